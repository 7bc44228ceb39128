import { plainFlavor } from "../../capi/plain/flavor";
import { openConnection } from "../../capi/plain/reads";
import type { ClusterApiServer } from "./cluster-api";

export const server: ClusterApiServer = {
  flavor: plainFlavor,
  connect: (session, { id, connection }) => openConnection(session, { connection, namespace: id.split("/")[0]! }),
};
