import { z } from "zod";
import type { PreflightRequest } from "../capi/flavor";
import type { Demand } from "../capi/model/edits";
import type { Session } from "../core/session";
import { type Fields, hasUnknown, isFields, isUnknown, same } from "../core/values";
import { checkChange } from "../openstack/preflight/check";
import { type Finding, notChecked, type PoolChange, type Template } from "../openstack/preflight/demand";
import { enforcePreflight } from "../openstack/preflight/enforce";
import { MANAGED_SECURITY_GROUPS } from "../openstack/preflight/infrastructure";
import type { PcdConnection } from "./connect";

const PROPERTIES = { flavor: "workerNode.flavor", image: "workerNode.imageName" };

const known = (value: unknown): string | undefined =>
  typeof value === "string" && value !== "" && !isUnknown(value) ? value : undefined;

/** PCD does not publish the fields of `rootVolume`, so only those of the OpenStack provider are understood. */
const rootVolumeSchema = z.strictObject({
  sizeGiB: z.int().positive(),
  type: z.string().refine(known).optional(),
  availabilityZone: z
    .union([
      z.strictObject({ from: z.literal("Machine"), name: z.string().optional() }),
      z.strictObject({ from: z.literal("Name").optional(), name: z.string() }),
      // The provider's older APIs have only the name.
      z.string().transform((name) => ({ from: "Name", name })),
      z.custom(hasUnknown).transform(() => undefined),
    ])
    .optional(),
});

function rootVolumeOf(rootVolume: unknown, failureDomain: string | undefined): Template["rootVolume"] {
  if (rootVolume === undefined || rootVolume === null) return "none";
  const { data } = rootVolumeSchema.safeParse(rootVolume);
  if (!data) return undefined;
  const { sizeGiB, type, availabilityZone } = data;
  return { sizeGiB, type, zone: known(availabilityZone?.from === "Machine" ? failureDomain : availabilityZone?.name) };
}

function templateOf(
  { workerNode, rootVolume, network, allowedAddressPairs }: Fields,
  failureDomain?: string,
): Template {
  const { flavor, imageName } = isFields(workerNode) ? workerNode : ({} as Fields);
  const { networkID, subnetID } = isFields(network) ? network : ({} as Fields);
  return {
    flavor: known(flavor),
    image: known(imageName),
    zone: known(failureDomain),
    networkID: known(networkID),
    subnetID: known(subnetID),
    addressPairs: Array.isArray(allowedAddressPairs) ? allowedAddressPairs.map(known) : undefined,
    rootVolume: rootVolumeOf(rootVolume, failureDomain),
  };
}

/** A count that is not known adds nothing to the peak, so that only what is certain stops a change. */
function poolChangeOf(demand: Demand): PoolChange {
  const { pool, variables, oldVariables, failureDomain, existing, desired, replaced, autoscaleMax } = demand;
  const counted = existing !== undefined && desired !== undefined;
  return {
    pool,
    template: templateOf(variables, failureDomain),
    oldTemplate: oldVariables && templateOf(oldVariables, demand.oldFailureDomain),
    ...(counted ? { existing, desired, replaced } : { existing: 0, desired: 0, replaced: 0 }),
    surge: demand.surge ?? 0,
    maxUnavailable: demand.maxUnavailable ?? 0,
    autoscaleMax,
    mayCreate: desired !== 0 ? !counted : existing === 0,
  };
}

/** Only the class can tell whether new address pairs replace a pool's machines, and it may be hidden. */
function mayGetNewPairs({ stages, mayRoll = [], variables }: PreflightRequest<PcdConnection>): PoolChange[] {
  const { allowedAddressPairs } = variables;
  const changing = new Set(stages.flat().map(({ pool }) => pool));
  return mayRoll
    .filter((now) => !changing.has(now.pool) && !same(now.variables.allowedAddressPairs, allowedAddressPairs))
    .map((now) => poolChangeOf({ ...now, variables: { ...now.variables, allowedAddressPairs } }))
    .map((pool) => ({ ...pool, mayCreate: true }));
}

/** Asks OpenStack whether it can boot the machines that a change creates. */
export async function preflight(request: PreflightRequest<PcdConnection>): Promise<Fields | undefined> {
  const { connection, key, version, finished, hints, preview } = request;
  const stages = [...request.stages.map((stage) => stage.map(poolChangeOf)), mayGetNewPairs(request)];
  const unchecked = request.stages
    .flat()
    .filter(({ variables, desired }) => desired !== 0 && !hasUnknown(variables.rootVolume))
    .filter(({ variables }) => templateOf(variables).rootVolume === undefined)
    .map(({ pool }) =>
      notChecked(`the root volume of pool "${pool}"`, "only sizeGiB, type and availabilityZone are understood"),
    );
  // A create has a second stage only if the old cluster is deleted first, which gives back as many groups.
  const addsCluster = request.class !== undefined && request.stages.length === 1;
  const infrastructure = addsCluster ? MANAGED_SECURITY_GROUPS : undefined;
  const report = await enforcePreflight({
    settings: connection.settings,
    login: () => connection.cloud(),
    change: {
      key,
      version: known(version),
      stages,
      infrastructure,
      finished,
      wave: hints.wave,
      properties: PROPERTIES,
    },
    preview,
    warn: (message, kind) => request.warn(message, kind),
    unchecked,
  });
  return report && { ...report };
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
