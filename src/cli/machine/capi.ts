import { openConnection } from "../../capi/plain/reads";
import type { OpenMachines } from "./open";

export const open: OpenMachines = (session, { connection, namespace = "default" }) =>
  openConnection(session, { connection, namespace });
