import { locate } from "../../pcd/connect";
import { pcdFlavor } from "../../pcd/flavor";
import { parseId } from "../../pcd/id";
import { isHostOf, originOf } from "../../pcd/installation";
import { openConnection } from "../../pcd/reads";
import type { ClusterApiServer } from "./cluster-api";

export const server: ClusterApiServer = {
  flavor: pcdFlavor,
  /** The id may name another region of the installation that the environment leads to. */
  async connect(session, { id, connection }) {
    const { unit, namespace } = parseId(id)!;
    const { target } = await locate(session, { connection });
    const isSame = unit && (target.typed || isHostOf(target.unit!, new URL(originOf(unit)).hostname));
    return openConnection(session, { connection, namespace, deploymentUnit: isSame ? unit : undefined });
  },
};
