import { openConnection } from "../../capi/plain/reads";
import { clusterApiReader } from "./cluster-api";
import type { OpenReader } from "./report";

export const open: OpenReader = async (session, { connection, namespace = "default" }) =>
  clusterApiReader(await openConnection(session, { connection, namespace }));
