import { parseId } from "../../pcd/id";
import { openConnection } from "../../pcd/reads";
import type { OpenMachines } from "./open";

export const open: OpenMachines = (session, { id = "", ...target }) =>
  openConnection(session, { ...target, deploymentUnit: parseId(id)?.unit });
