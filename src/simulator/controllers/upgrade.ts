import { poolsOf, type Cluster } from "../objects";
import { nameList, type Pending } from "./conditions";

export const deferAnnotation = "topology.cluster.x-k8s.io/defer-upgrade";
export const holdAnnotation = "topology.cluster.x-k8s.io/hold-upgrade-sequence";
const concurrencyAnnotation = "topology.cluster.x-k8s.io/upgrade-concurrency";

interface Deployed {
  name: string;
  version: string;
  /** Some machine has another version than the MachineDeployment. */
  upgrading: boolean;
}

export interface UpgradePlan {
  /** The pools that get none of their changes for now. */
  waiting: Set<string>;
  pending?: Pending;
}

/** The control plane upgrades first, and then the pools in the order of their list. */
export function planUpgrade(
  cluster: Cluster,
  controlPlaneVersion: string,
  deployments: ReadonlyMap<string, Deployed>,
  hasV1beta2: boolean,
): UpgradePlan {
  const { version } = cluster.spec.topology;
  const controlPlaneBusy = controlPlaneVersion !== version;
  const concurrency = Number(cluster.metadata.annotations?.[concurrencyAnnotation]) || 1;
  const upgrading = [...deployments.values()].filter((each) => each.upgrading).map(({ name }) => name);
  const [waiting, queued, deferred] = [new Set<string>(), [] as string[], [] as string[]];
  let held = false;
  for (const { name, metadata: { annotations = {} } = {} } of poolsOf(cluster)) {
    held ||= holdAnnotation in annotations;
    const deployed = deployments.get(name);
    if (!deployed && controlPlaneBusy) waiting.add(name);
    if (!deployed || deployed.version === version) continue;
    const busy = controlPlaneBusy || upgrading.length >= concurrency;
    const list = held || deferAnnotation in annotations ? deferred : busy ? queued : upgrading;
    list.push(deployed.name);
    if (list !== upgrading) waiting.add(name);
  }

  if (!hasV1beta2) {
    // 1.10 reports a deferred pool just as one that waits its turn.
    const names = [...queued, ...deferred];
    const message = `MachineDeployment(s) ${names.join(", ")} rollout and upgrade to version ${version} on hold.`;
    if (names.length) return { waiting, pending: { reason: "MachineDeploymentsUpgradePending", message } };
    const creation = `MachineDeployment(s) for Topologies ${[...waiting].join(", ")} creation on hold.`;
    return {
      waiting,
      pending: waiting.size ? { reason: "MachineDeploymentsCreatePending", message: creation } : undefined,
    };
  }
  const line = (names: string[], text: string): string =>
    names.length ? `\n  * ${nameList("MachineDeployment", names)} ${text}` : "";
  const active = [
    controlPlaneBusy ? `\n  * HostedControlPlane upgrading to version ${version}` : "",
    line(upgrading, `upgrading to version ${version}`),
    line(queued, `pending upgrade to version ${version}`),
  ].join("");
  const lines =
    active +
    line(deferred, `upgrade to version ${version} deferred using defer-upgrade or hold-upgrade-sequence annotations`);
  const reason = active ? "ClusterUpgrading" : "MachineDeploymentsUpgradeDeferred";
  return { waiting, pending: lines ? { reason, message: `Cluster is upgrading to ${version}${lines}` } : undefined };
}
