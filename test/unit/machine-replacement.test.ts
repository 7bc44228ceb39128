import { controlPlaneSchema } from "../../src/capi/api/control-plane";
import { CLUSTERS, DEPLOYMENTS, MACHINES } from "../../src/capi/api/kinds";
import { judgeReplacement } from "../../src/capi/model/replacement";

// From v1beta2 objects to the verdict. No test server has a stacked etcd, so its quorum is tested here alone.

const condition = (type: string, status: string, reason = type) => ({ type, status, reason });
const UP = ["Ready", "NodeReady", "NodeHealthy", "EtcdMemberHealthy"].map((type) => condition(type, "True"));
const NOT_READY = condition("Ready", "False");

/** A machine's conditions, by the letter that a test gives it. The first of a type counts. */
const STATES: Record<string, object[]> = {
  h: UP,
  /** Its kubelet has stopped. */
  u: [NOT_READY, condition("NodeReady", "Unknown", "NodeReadyUnknown"), condition("EtcdMemberHealthy", "Unknown")],
  /** Its etcd member has failed. */
  e: [NOT_READY, condition("EtcdMemberHealthy", "False"), ...UP],
  /** Nothing is said of its etcd member. */
  n: UP.slice(0, 3),
  /** Its Node is ready, and under pressure. */
  p: [NOT_READY, condition("NodeHealthy", "False"), ...UP],
  /** Cluster API has lost its connection to the cluster. */
  c: [NOT_READY, condition("NodeReady", "Unknown", "ConnectionDown")],
  /** Booting, without a Node. */
  b: [NOT_READY],
  /** Being deleted. */
  d: UP,
};

interface More {
  size?: number;
  old?: number;
  counted?: number;
  available?: number;
  spec?: object;
  annotations?: object;
  ofTarget?: object;
  kind?: string;
  version?: string;
  initialized?: boolean;
}

/** The first of `states` is the machine to replace. */
function judge(group: "pool" | "control plane", states: string, more: More) {
  const { size = states.length, old = 0, counted = states.length, kind = "KubeadmControlPlane", annotations } = more;
  const labels =
    group === "pool"
      ? { "cluster.x-k8s.io/deployment-name": "md", "topology.cluster.x-k8s.io/deployment-name": "a" }
      : { "cluster.x-k8s.io/control-plane": "" };
  const machines = [...states].map((state, index) =>
    MACHINES[0]!.schema.parse({
      metadata: {
        ...{ name: `m${index}`, uid: `m${index}`, labels },
        ownerReferences: [{ kind: group === "pool" ? "MachineSet" : kind }],
        deletionTimestamp: state === "d" ? "2027-01-01T00:00:00Z" : undefined,
        ...(index === 0 && more.ofTarget),
      },
      spec: {},
      status: { conditions: STATES[state], nodeRef: state === "b" ? undefined : { name: `m${index}` } },
    }),
  );
  const cluster = CLUSTERS[0]!.schema.parse({
    metadata: { name: "dev", uid: "dev" },
    spec: {
      controlPlaneRef: { apiGroup: "controlplane.cluster.x-k8s.io", kind, name: "dev" },
      topology: {
        version: more.version ?? "v1.33.2",
        workers: { machineDeployments: [{ name: "a", replicas: size }] },
      },
    },
    status: { initialization: { controlPlaneInitialized: more.initialized ?? true } },
  });
  const available = more.available ?? machines.filter(({ stage }) => stage === "running").length;
  const object = {
    metadata: { name: "md", uid: "md", labels, annotations },
    spec: { replicas: size, version: "v1.33.2", template: { spec: { version: "v1.33.2" } }, ...more.spec },
    status: { replicas: counted, upToDateReplicas: counted - old, availableReplicas: available },
  };
  const live = { cluster, deployments: [DEPLOYMENTS[0]!.schema.parse(object)] };
  const controlPlane = controlPlaneSchema.parse(object);
  const verdict = judgeReplacement({ live: { ...live, controlPlane }, machine: machines[0]!, machines });
  return "refusal" in verdict
    ? `refused: ${verdict.refusal}`
    : [`${verdict.costsAvailability ? "leaves" : "keeps"} ${verdict.left}`, ...verdict.warnings].join("; ");
}

const strategy = (type: string, maxUnavailable?: unknown) => ({
  spec: { rollout: { strategy: { type, rollingUpdate: { maxUnavailable } } } },
});
const paused = { annotations: { "cluster.x-k8s.io/paused": "" } };

test.each<[string, More, RegExp]>([
  ["hhh", {}, /^leaves 2$/],
  ["h", {}, /^leaves 0; .* no ready machine/],
  ["hhu", {}, /^refused: .* 1 of 3 machines ready, and may lack only 1\. "m2" is not ready/],
  ["hhd", {}, /^refused: .* "m2" is deleting/],
  ["hh", { size: 3 }, /^refused: .* 1 of 3/],
  ["hhh", { available: 2 }, /^refused: .* 1 of 3/],
  ["hhu", strategy("RollingUpdate", 2), /^leaves 1$/],
  ["hhu", strategy("RollingUpdate", "66%"), /^refused: .* may lack only 1/],
  ["uuu", {}, /^keeps 0$/],
  ["ppp", {}, /^leaves 2$/],
  ["phu", {}, /^refused: .* may lack only 1/],
  ["ccc", {}, /^refused: Cluster API cannot see its Node/],
  ["hhhh", { size: 3, old: 3 }, /^refused: .* is rolling/],
  ["bhhh", { size: 3, old: 3 }, /^keeps 3$/],
  ["hhh", { old: 3, ...strategy("OnDelete") }, /^leaves 2$/],
  ["hhh", { size: 2 }, /^refused: .* is shrinking/],
  ["hhh", { counted: 4 }, /^refused: the server lists 3 .* counts 4/],
  ["uhh", { version: "v1.34.1" }, /^refused: .* no new machine until its upgrade/],
  ["uhh", { initialized: false }, /^refused: the control plane is not ready/],
  ["uhh", paused, /^refused: the MachineDeployment .* is paused/],
  ["uhh", { ofTarget: paused }, /^refused: its Machine is paused/],
  ["uhh", { ofTarget: { ownerReferences: [] } }, /^refused: .* nothing would recreate it/],
  ["uhh", { ofTarget: { ownerReferences: [{ kind: "MachinePool" }] } }, /^refused: it belongs to a MachinePool/],
  ["hh", { ofTarget: { annotations: { "pre-drain.delete.hook.machine.cluster.x-k8s.io/x": "" } } }, /deletion waits/],
])("of a pool %s with %j, the first: %s", (states, more, verdict) => {
  expect(judge("pool", states, more)).toMatch(verdict);
});

const external = {
  spec: { kubeadmConfigSpec: { clusterConfiguration: { etcd: { external: { endpoints: ["e"] } } } } },
};

test.each<[string, More, RegExp]>([
  ["hhh", {}, /^leaves 2; .* loses its quorum if another member fails\.$/],
  ["hhhhh", {}, /^leaves 4$/],
  ["uhh", {}, /^keeps 2;/],
  ["ehh", {}, /^keeps 2;/],
  ["hhu", {}, /^refused: etcd needs 2 healthy members .* only 1/],
  ["hhe", {}, /^refused: etcd needs 2/],
  ["uhu", {}, /^refused: etcd needs 2/],
  ["nnn", {}, /^refused: etcd needs 2 .* only 0/],
  ["nnn", external, /^leaves 2$/],
  ["uuu", external, /^refused: no healthy machine would be left/],
  ["hhhhu", {}, /^refused: .* no new machine until "m4" is healthy or gone/],
  ["uhhhu", {}, /^keeps 3; .* no new machine until "m4"/],
  ["uhhuu", {}, /^refused: etcd needs 3/],
  ["uhd", {}, /^refused: .* one machine at a time/],
  ["h", {}, /^refused: .* only machine/],
  ["u", {}, /^refused: .* only machine/],
  ["b", { initialized: false }, /^keeps 0$/],
  ["bh", { size: 1, old: 1 }, /^keeps 1/],
  ["uh", { size: 1, old: 1 }, /^refused: etcd needs 2/],
  ["hhhh", { size: 3, old: 3 }, /^refused: .* rolling or scaling/],
  ["hhh", { size: 5 }, /^refused: .* rolling or scaling/],
  ["hhh", { version: "v1.34.1" }, /^refused: .* rolling or scaling/],
  ["hhh", { size: 1 }, /^refused: .* is shrinking/],
  ["hhh", { counted: 4 }, /^refused: the server lists 3/],
  ["hhh", paused, /^refused: the KubeadmControlPlane is paused/],
  ["hhh", { kind: "RKE2ControlPlane" }, /^refused: its quorum cannot be checked/],
])("of a control plane %s with %j, the first: %s", (states, more, verdict) => {
  expect(judge("control plane", states, more)).toMatch(verdict);
});
