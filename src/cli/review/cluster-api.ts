import type { Connection } from "../../capi/client/connection";
import type { plainFlavor } from "../../capi/plain/flavor";
import type { Session } from "../../core/session";

/** What the review needs of a Cluster API backend, to ask about a resource that is deleted. */
export interface ClusterApiServer {
  flavor: Pick<typeof plainFlavor, "rules" | "nodePool">;
  connect(session: Session, resource: { id: string; connection?: string }): Promise<Connection>;
}
