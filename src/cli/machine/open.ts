import type { Connection } from "../../capi/client/connection";
import type { Session } from "../../core/session";

/** `id` is that of a cluster on the server, if a stack names one. */
export type OpenMachines = (
  session: Session,
  target: { connection?: string; namespace?: string; id?: string },
) => Promise<Connection>;
