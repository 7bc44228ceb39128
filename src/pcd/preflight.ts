import { z } from "zod";
import type { Session } from "../core/session";
import { type Fields, isFields, isUnknown } from "../core/values";
import { checkChange } from "../openstack/preflight/check";
import type { Finding, Template } from "../openstack/preflight/demand";
import type { PcdConnection } from "./connect";

const PROPERTIES = { flavor: "workerNode.flavor", image: "workerNode.imageName" };

const known = (value: unknown): string | undefined =>
  typeof value === "string" && value !== "" && !isUnknown(value) ? value : undefined;

/** PCD does not publish the fields of `rootVolume`, so only those of the OpenStack provider are understood. */
const rootVolumeSchema = z.strictObject({
  sizeGiB: z.int().positive(),
  type: z.string().refine(known).optional(),
  availabilityZone: z.unknown().optional(),
});

function templateOf({ workerNode, rootVolume, network }: Fields, failureDomain?: string): Template {
  const { flavor, imageName } = isFields(workerNode) ? workerNode : ({} as Fields);
  const { networkID, subnetID } = isFields(network) ? network : ({} as Fields);
  return {
    flavor: known(flavor),
    image: known(imageName),
    zone: known(failureDomain),
    networkID: known(networkID),
    subnetID: known(subnetID),
    rootVolume: rootVolume === undefined || rootVolume === null ? "none" : rootVolumeSchema.safeParse(rootVolume).data,
  };
}

export interface LivePool {
  pool: string;
  /** Its effective `workerNode`, `rootVolume` and `network`. */
  variables: Fields;
  failureDomain?: string;
  /** It rolls with `maxSurge` 0. Default: a replacement is created before the old machine goes. */
  deletesFirst?: boolean;
}

/** Whether a pool could replace one machine now: no finding means yes. `undefined` without an OpenStack login. */
export async function checkReplacement(
  session: Session,
  connection: Pick<PcdConnection, "cloud">,
  version: string | undefined,
  { pool, variables, failureDomain, deletesFirst }: LivePool,
): Promise<Finding[] | undefined> {
  const counts = {
    existing: 1,
    desired: 1,
    replaced: 1,
    surge: Number(!deletesFirst),
    maxUnavailable: Number(!!deletesFirst),
  };
  const stages = [[{ pool, template: templateOf(variables, failureDomain), ...counts }]];
  const change = { key: pool, version, stages, properties: PROPERTIES };
  return (await checkChange(session, () => connection.cloud(), change, "alone"))?.findings;
}
