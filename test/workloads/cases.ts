import type { Random } from "../preview-check/random";
import { type App, required, TEAM, termsFor } from "./apps";
import { ZONE } from "./kubelet";

type Pools = Record<string, any>;

export interface Case {
  change: string;
  before: Pools;
  after: Pools;
  apps: App[];
}

const DEDICATED = { key: "dedicated", value: "b", effect: "NoSchedule" };
const RETIRED = { key: "retired", effect: "NoExecute" };

function poolsOf(random: Random): Pools {
  const pool = (team: string, replicas: number) => ({
    class: "default-worker",
    replicas,
    failureDomain: random.pick(["z1", "z1", "z2"]),
    variables: { flavor: random.pick(["small", "small", "medium"]) },
    nodeLabels: { [TEAM]: team },
  });
  const drain = random.weighted([
    [16, {}],
    [3, { nodeDrainTimeout: "30s" }],
    [1, { annotations: { "machine.cluster.x-k8s.io/exclude-node-draining": "" } }],
  ]);
  return {
    a: { ...pool("a", random.pick([1, 2, 2, 3])), ...drain },
    b: { ...pool("b", random.pick([1, 1, 2])), taints: random.chance(0.2) ? [DEDICATED] : undefined },
  };
}

/** Each changes the pool "a". A new kind of machine is always large, since no preview can know its size. */
const CHANGES: Record<string, (pools: Pools, random: Random) => Pools> = {
  removal: ({ b }) => ({ b }),
  shrink: ({ a, b }, random) => ({ a: { ...a, replicas: random.between(a.replicas > 1 ? 1 : 0, a.replicas - 1) }, b }),
  roll: ({ a, b }, random) => {
    const rollingUpdate = random.pick([undefined, { maxSurge: 2 }, { maxSurge: 0, maxUnavailable: 1 }]);
    return { a: { ...a, variables: { flavor: "large" }, rollingUpdate }, b };
  },
  "new zone": ({ a, b }, random) => ({ a: { ...a, failureDomain: random.other(["z1", "z2"], a.failureDomain) }, b }),
  "blue and green": ({ a, b }, random) => ({
    b,
    c: {
      ...a,
      replicas: random.between(1, a.replicas),
      ...random.pick([{}, { nodeLabels: undefined }, { variables: { flavor: "large" } }, { failureDomain: "z3" }]),
    },
  }),
  taint: ({ a, b }) => ({ a: { ...a, taints: [RETIRED] }, b }),
};

function appOf(name: string, { a }: Pools, random: Random): App {
  const kind = random.weighted<App["kind"]>([
    [10, "Deployment"],
    [6, "StatefulSet"],
    [3, "Pod"],
    [1, "Job"],
    [1, "DaemonSet"],
  ]);
  if (kind === "DaemonSet")
    return { name, kind, replicas: 0, spec: random.pick([{}, { tolerations: [{ operator: "Exists" }] }]) };
  const replicas = random.pick([1, 1, 2, 2, 3]);
  const labelSelector = { matchLabels: { app: name } };
  const volume = kind === "StatefulSet" ? random.pick([undefined, "zone", "local"] as const) : undefined;
  const spec = random.weighted<object>([
    [8, {}],
    [4, { nodeSelector: { [TEAM]: "a" } }],
    [2, { affinity: { nodeAffinity: required(termsFor(ZONE, a.failureDomain)) } }],
    [1, { affinity: { nodeAffinity: required(termsFor(TEAM, "b", "NotIn")) } }],
    [2, { affinity: { podAntiAffinity: required([{ topologyKey: "kubernetes.io/hostname", labelSelector }]) } }],
    [1, { affinity: { podAntiAffinity: required([{ topologyKey: ZONE, labelSelector }]) } }],
    [2, { tolerations: [DEDICATED] }],
    [1, { tolerations: [{ key: RETIRED.key, operator: "Exists" }] }],
  ]);
  const budgets = random.weighted<object[]>([
    [9, []],
    [2, [{ minAvailable: replicas }]],
    [1, [{ maxUnavailable: 0 }]],
    [4, [{ maxUnavailable: 1 }]],
    [2, [{ minAvailable: 1 }]],
    [1, [{ minAvailable: "50%", unhealthyPodEvictionPolicy: "AlwaysAllow" }]],
    [1, [{ maxUnavailable: 1 }, { minAvailable: 0 }]],
  ]);
  return {
    name,
    kind,
    replicas,
    millicores: random.pick([100, 100, 400, 700, 1200]),
    spec: volume ? {} : spec,
    budgets,
    volume,
    drain: random.weighted<App["drain"]>([
      [22, undefined],
      [1, "skip"],
      [1, "wait-completed"],
    ]),
    byRule: random.chance(0.5),
    ailing: replicas > 1 && random.chance(0.1),
  };
}

export function caseOf(random: Random): Case {
  const before = poolsOf(random);
  const change = random.pick([...Object.keys(CHANGES), "removal", "shrink"]);
  const apps = Array.from({ length: random.between(3, 5) }, (_, index) => appOf(`app${index}`, before, random));
  return { change, before, after: CHANGES[change]!(before, random), apps };
}
