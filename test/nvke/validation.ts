/** What NVKE answers with a status other than 2xx. */
export class Rejection extends Error {
  constructor(
    readonly status: number,
    message = "",
  ) {
    super(message);
  }
}

export function demand(holds: unknown, message: string): asserts holds {
  if (!holds) throw new Rejection(400, message);
}

/** The fields that a body may have. `true` is any value but null. */
type Shape = { [field: string]: Shape | true };
const fields = (names: string, nested: Shape = {}): Shape => ({
  ...Object.fromEntries(names.split(" ").map((name) => [name, true])),
  ...nested,
});

const METADATA = "nodeLabels machineLabels machineAnnotations launchLayer";
const PLANE =
  "desiredCount maxSurge autoScaleDownDisabled nodeRebalanceDisabled provisioningMonitorDisabled systemReservedMemory";
const POOL =
  "desiredNodeCount recycleBudget description systemReservedMemory kubeReservedMemory " +
  "autoProvisionDisabled autoModeDisabled provisioningMonitorDisabled";
const POOL_NICO = "release subnetIDs vpcPrefixIDs diskSelectionStrategy";
const inPlane = {
  nico: fields("release instanceTypePreference subnetIDs vpcPrefixIDs sshKeyGroupIDs"),
  nodeAgentConfig: fields("version"),
};

export const SHAPES = {
  newCluster: fields(
    "name controlPlaneKubernetesVersion etcdEncrypted controlPlaneVIP network nodePools nico launchLayer",
    { controlPlaneConfig: fields(`${PLANE} ${METADATA}`, inPlane) },
  ),
  clusterPatch: fields("controlPlaneKubernetesVersion enableCPNodeRecycling enableEtcdEncryption", {
    controlPlaneConfig: fields(PLANE, inPlane),
  }),
  newPool: fields(`name nodeNamePrefix nodeTaints ${POOL} ${METADATA}`, {
    nico: fields(`${POOL_NICO} instanceTypeID sshKeyGroupIDs infinibandPartitionID nvLinkLogicalPartitionID`),
  }),
  poolPatch: fields(`kubernetesVersion maxSurge ${POOL}`, { nico: fields(POOL_NICO) }),
};

export function conform(body: object, shape: Shape) {
  for (const [field, value] of Object.entries(body)) {
    const inner = shape[field];
    demand(inner && value !== null, `property "${field}" is unsupported`);
    if (inner !== true) conform(value, inner);
  }
}

/** A field-level merge. An empty list or text is not read back, and ids lose their repeats. */
export function merged(object: any, patch: object): any {
  const result = { ...object };
  for (const [field, value] of Object.entries(patch)) {
    if (value.length === 0) delete result[field];
    else if (Array.isArray(value)) result[field] = [...new Set(value)];
    else result[field] = typeof value === "object" ? merged(result[field], value) : value;
  }
  return result;
}

export function checkMachines(machines: any, cluster: any) {
  demand(!machines.nico === !cluster.nico && !machines.launchLayer === !cluster.launchLayer, "wrong provider");
  if (!machines.nico) return;
  demand(machines.nico.release, "nico.release is required");
  demand(!machines.nico.subnetIDs !== !machines.nico.vpcPrefixIDs, "exactly one of subnetIDs and vpcPrefixIDs");
}

export const minorOf = (version: string) => Number(version.split(".")[1]);

export const isNewer = (a: string, b: string) => a.localeCompare(b, "en", { numeric: true }) > 0;
