import { Session } from "../../src/core/session";
import type { NodeGroup } from "../../src/workloads/model/disruption";
import { findingsOf } from "../../src/workloads/model/findings";
import { deprecatedApiIn, removedApiFindings } from "../../src/workloads/model/removed-apis";
import { parseQuantity } from "../../src/workloads/model/resources";
import { NoAnswer, Patience } from "../../src/workloads/patience";
import { budgetSchema, nodeSchema, podSchema, volumeSchema } from "../../src/workloads/schemas";
import { budget, claiming, node, pod, volume } from "../support/workload-api";

const ZONE = "topology.kubernetes.io/zone";
const NODES = [node("a1", { [ZONE]: "z1" }), node("a2", { [ZONE]: "z1" }), node("b1", { [ZONE]: "z2" })];
const required = (terms: unknown) => ({ requiredDuringSchedulingIgnoredDuringExecution: terms });

type Change = (nodes: any[]) => Partial<NodeGroup>;
const removal: Change = (going) => ({ going, count: going.length, atATime: going.length, shrinks: true });
const shrink: Change = (going) => ({ going, count: 1, atATime: 1, shrinks: true });
const roll: Change = (going) => ({
  ...{ going, count: going.length, atATime: 1 },
  coming: { count: going.length, taints: [], labels: {}, like: going, sameBuild: false },
});
const taint: Change = (nodes) => {
  const evicting = [{ key: "retired", effect: "NoExecute" }];
  return { evicting, nodes: nodes.map((each) => ({ ...each, taints: evicting })) };
};

/** What the change to the pool "a" does, each as "effect workload", with a "?" for "may". */
function effects(
  change: Change,
  pods: any[],
  { budgets = [], volumes = [], nodes = NODES }: Record<string, any[]> = {},
) {
  const workloads = {
    nodes: nodes.map((each) => nodeSchema.parse(each)),
    pods: pods.flatMap((each) => podSchema.parse(each) ?? []),
    budgets: budgets.map((each) => budgetSchema.parse(each)),
    volumes: volumes.flatMap((each) => volumeSchema.parse(each) ?? []),
  };
  const groups = ["a", "b"].map((pool): NodeGroup => {
    const nodes = workloads.nodes.filter(({ name }) => name.startsWith(pool));
    const drain = { takesTimeout: true, doubtful: false, behaviorOf: ({ labels }: any) => labels.drain ?? "Drain" };
    const still = {
      pool,
      title: pool,
      nodes,
      going: [],
      count: 0,
      atATime: 0,
      exact: true,
      shrinks: false,
      deletesFirst: false,
      mayChange: false,
      evicting: [],
      drain,
    };
    return { ...still, ...(pool === "a" && change(nodes)) };
  });
  return findingsOf(groups, { ...workloads, readAt: Date.parse("2027-01-01T12:00:00Z") }, () => true).map(
    ({ effect, certain, workload = "/all" }) => `${effect}${certain ? "" : "?"} ${workload.split("/")[1]}`,
  );
}

const pair = (more = {}) => [pod("web", "a1", more), pod("web", "a2", more)];
const under = (...specs: object[]) => ({ budgets: specs.map((spec, index) => budget("web", spec, `keep${index}`)) });

describe("drains", () => {
  test.each([
    [{ minAvailable: 2 }, ["blocks web"]],
    [{ minAvailable: "51%" }, ["blocks web"]],
    [{ maxUnavailable: 0 }, ["blocks web"]],
    [{ maxUnavailable: "1%" }, []],
    [{ minAvailable: 1 }, []],
    [{ minAvailable: 2, selector: {} }, ["blocks web"]],
    [{ minAvailable: 2, selector: null }, []],
  ])("of two pods under %j", (spec, expected) => expect(effects(roll, pair(), under(spec))).toEqual(expected));

  test("the controller's counts win, and a budget that it cannot count allows nothing", () => {
    const withStatus = (status: object) => ({ budgets: [budget("web", { maxUnavailable: 1 }, "keep", status)] });
    expect(effects(roll, pair(), withStatus({ expectedPods: 3, desiredHealthy: 2, currentHealthy: 2 }))).toEqual([
      "delays? web",
    ]);
    const conditions = [{ type: "DisruptionAllowed", status: "False", reason: "SyncFailed" }];
    expect(effects(roll, pair(), withStatus({ conditions }))).toEqual(["blocks web"]);
  });

  test("two budgets refuse every eviction, but not that of a pod that has yet to start or has ended", () => {
    const two = under({ minAvailable: 0 }, { maxUnavailable: 5 });
    expect(effects(roll, pair(), two)).toEqual(["blocks web"]);
    for (const phase of ["Pending", "Succeeded"]) expect(effects(roll, pair({ phase, ready: false }), two)).toEqual([]);
  });

  test("a pod that is not ready goes if its budget says so", () => {
    const pods = [pod("web", "a1", { ready: false })];
    expect(effects(roll, pods, under({ minAvailable: 1 }))).toEqual(["blocks web"]);
    expect(effects(roll, pods, under({ minAvailable: 1, unhealthyPodEvictionPolicy: "AlwaysAllow" }))).toEqual([]);
  });

  test("a budget runs out on pods that do not come back", () => {
    const pods = pair({ nodeSelector: { [ZONE]: "z1" } });
    expect(effects(removal, pods, under({ maxUnavailable: 1 }))).toEqual(["blocks web", "pending web"]);
    expect(effects(shrink, pods, under({ maxUnavailable: 1 }))).toEqual([]);
  });

  test("a pod that must complete holds a drain for good only if it never does", () => {
    const labels = { drain: "WaitCompleted" };
    expect(effects(roll, pair({ labels }))).toEqual(["blocks web"]);
    expect(effects(roll, pair({ labels, kind: "Job", restartPolicy: "Never" }))).toEqual(["delays? web"]);
  });

  test("a block is only a may for a pod that completes, or that an operator looks after", () => {
    const never = under({ minAvailable: 2 });
    expect(effects(roll, pair({ kind: "Job", restartPolicy: "Never" }), never)).toEqual(["delays? web"]);
    expect(effects(roll, pair({ kind: "Cluster" }), never)).toEqual(["blocks? web"]);
    Object.assign(never.budgets[0]!.metadata, { ownerReferences: [{ kind: "Cluster" }] });
    expect(effects(roll, pair(), never)).toEqual(["blocks? web"]);
  });

  test("a pod that has ended does not make up for a replica", () => {
    const budgets = [
      budget("web", { minAvailable: 1 }, "keep", { expectedPods: 2, desiredHealthy: 1, currentHealthy: 1 }),
    ];
    expect(effects(roll, [pod("web", "a1"), pod("web", "a2", { phase: "Failed" })], { budgets })).toEqual([
      "blocks web",
    ]);
  });

  test("without a surge, pods whose only place is their Node's successor use their budget up", () => {
    const nodeSelector = { [ZONE]: "z1" };
    const pods = [pod("web", "a1", { nodeSelector }), pod("web", "a1", { nodeSelector, name: "second" })];
    const inPlace: Change = (nodes) => ({ ...roll(nodes), deletesFirst: true });
    const alone = { ...under({ minAvailable: 1 }), nodes: [NODES[0], NODES[2]] };
    expect([effects(inPlace, pods, alone), effects(roll, pods, alone)]).toEqual([["blocks? web"], []]);
    expect(effects(inPlace, pods, under({ minAvailable: 1 }))).toEqual([]);
  });

  test("a deleted pod that finalizers have held for long may hold the drain", () => {
    const deleted = (deletionTimestamp: string) => {
      const { metadata, ...rest } = pod("web", "a1");
      return [{ ...rest, metadata: { ...metadata, deletionTimestamp, finalizers: ["example.com/hold"] } }];
    };
    expect(effects(roll, deleted("2027-01-01T11:00:00Z"))).toEqual(["blocks? web"]);
    expect(effects(roll, deleted("2027-01-01T11:59:00Z"))).toEqual([]);
  });

  test("DaemonSets, static pods and pods that are skipped hold nothing up", () => {
    const mirror = pod("web", "a1", { kind: null });
    Object.assign(mirror.metadata, { annotations: { "kubernetes.io/config.mirror": "x" } });
    const pods = [...pair({ kind: "DaemonSet" }), mirror, ...pair({ labels: { drain: "Skip" } })];
    expect(effects(roll, pods, under({ maxUnavailable: 0 }))).toEqual([]);
  });
});

describe("losses", () => {
  test("a pod without a controller is lost, also if the drain skips it", () => {
    const pods = [pod("x", "a1", { kind: null, labels: { drain: "Skip" } }), pod("y", "b1", { kind: null })];
    expect([effects(roll, pods), effects(shrink, pods)]).toEqual([["lost x-a1"], ["lost? x-a1"]]);
  });

  test.each(["kubernetes.io/hostname", "topology.topolvm.io/node"])(
    "a volume that %s ties to a Node is lost, used or not",
    (key) => {
      const volumes = [volume("data", key, "a1"), volume("idle", key, "a2"), volume("safe", key, "b1")];
      expect(effects(roll, [pod("db", "a1", claiming("data"))], { volumes })).toEqual(["lost db", "lost idle"]);
    },
  );

  test.each([
    [{ path: "/mnt/data" }, {}, true],
    [{ path: "/var/lib/mysql", type: "DirectoryOrCreate" }, {}, true],
    [{ path: "/library" }, {}, true],
    [{ path: "/mnt/data" }, { readOnly: true }, false],
    [{ path: "/mnt/agent.sock", type: "Socket" }, {}, false],
    [{ path: "/var/run/docker.sock" }, {}, false],
    [{ path: "/" }, {}, false],
  ])("the hostPath %j, mounted with %j, may hold data: %s", (hostPath, mount, holds) => {
    const spec = { volumes: [{ name: "v", hostPath }], containers: [{ volumeMounts: [{ name: "v", ...mount }] }] };
    expect(effects(roll, [pod("db", "a1", spec)])).toEqual([...(holds ? ["lost? db"] : []), "down db"]);
    expect(effects(roll, [pod("agent", "a1", { ...spec, kind: "DaemonSet" })])).toEqual([]);
    expect(effects(taint, [pod("db", "a1", spec)])).toEqual(["down db"]);
  });

  test("an ephemeral volume, and one that no claim holds, is no loss", () => {
    const [scratch, free] = [
      volume("db-a1-tmp", "kubernetes.io/hostname", "a1"),
      volume("x", "kubernetes.io/hostname", "a1"),
    ];
    const volumes = [scratch, { ...free, spec: { ...free.spec, claimRef: {} } }];
    expect(effects(roll, [pod("db", "a1", { volumes: [{ name: "tmp", ephemeral: {} }] })], { volumes })).toEqual([
      "down db",
    ]);
  });

  test("a host from an inventory may come back with its disk", () => {
    const nodes = [node("a1", {}, { providerID: "byoh://a1/x" })];
    expect(effects(roll, [], { nodes, volumes: [volume("data", "kubernetes.io/hostname", "a1")] })).toEqual([
      "lost? data",
    ]);
  });

  test("a NoExecute taint heeds no budget, and spares only what tolerates it for good", () => {
    const tolerating = (more = {}) => ({ tolerations: [{ key: "retired", operator: "Exists", ...more }] });
    expect(effects(taint, pair(), under({ maxUnavailable: 0 }))).toEqual(["down web"]);
    expect(effects(taint, pair(tolerating()))).toEqual([]);
    expect(effects(taint, [pod("x", "a1", { kind: null, ...tolerating({ tolerationSeconds: 60 }) })])).toEqual([
      "lost x-a1",
    ]);
    expect(effects(taint, pair({ kind: "DaemonSet" }))).toEqual(["lost web"]);
  });
});

describe("places", () => {
  const pending = (...args: Parameters<typeof effects>) =>
    effects(...args).filter((each) => each.startsWith("pending"));
  const affinity = (operator: string, ...values: string[]) => ({
    affinity: {
      nodeAffinity: required({ nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator, values }] }] }),
    },
  });

  test("a selector, an affinity, a taint or a volume's zone can leave none", () => {
    expect(pending(removal, pair())).toEqual([]);
    expect(pending(removal, pair(affinity("In", "z1", "z2")))).toEqual([]);
    expect(pending(removal, pair(affinity("NotIn", "z2")))).toEqual(["pending web"]);
    expect(pending(removal, pair(claiming("data")), { volumes: [volume("data", ZONE, "z1")] })).toEqual([
      "pending web",
    ]);
    const tainted = (key: string) => ({
      nodes: [...NODES.slice(0, 2), node("b1", {}, { taints: [{ key, effect: "NoSchedule" }] })],
    });
    expect(pending(removal, pair(), tainted("gpu"))).toEqual(["pending web"]);
    expect(pending(removal, pair({ tolerations: [{ operator: "Exists" }] }), tainted("gpu"))).toEqual([]);
    expect(pending(removal, pair(), tainted("node.kubernetes.io/unschedulable"))).toEqual(["pending? web"]);
  });

  test("a new Node is like the old ones, but for its name", () => {
    expect(pending(roll, pair({ nodeSelector: { [ZONE]: "z1" }, cpu: "4" }))).toEqual([]);
    expect(pending(roll, [pod("web", "a1", { nodeSelector: { "kubernetes.io/hostname": "a1" } })])).toEqual([
      "pending web",
    ]);
  });

  test("requests are compared with all that is left, whichever machines go", () => {
    expect(pending(removal, pair({ cpu: "2" }))).toEqual([]);
    expect(pending(removal, pair({ cpu: "2001m" }))).toEqual(["pending web"]);
    const all = (cpu: string) => NODES.map(({ metadata }, index) => pod(`app${index}`, metadata.name, { cpu }));
    expect(pending(shrink, all("1900m"))).toEqual([]);
    expect(pending(shrink, all("3"))).toContain("pending all");
  });

  test("pods of a lower priority, and those that complete, make room", () => {
    const beside = (more: object) => [pod("web", "a1", { cpu: "3" }), pod("other", "b1", { cpu: "3", ...more })];
    expect(pending(removal, beside({}))).toEqual(["pending web"]);
    expect(pending(removal, beside({ priority: -1 }))).toEqual([]);
    expect(pending(removal, beside({ restartPolicy: "Never" }))).toEqual([]);
  });

  test("replicas that avoid each other need a Node each", () => {
    const podAntiAffinity = required([
      { topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: { app: "web" } } },
    ]);
    const pods = NODES.map(({ metadata }) => pod("web", metadata.name, { affinity: { podAntiAffinity } }));
    expect([pending(shrink, pods), pending(shrink, pods.slice(1)), pending(roll, pods)]).toEqual([
      ["pending web"],
      [],
      [],
    ]);
  });

  test("a pod's request is that of its busiest moment", () => {
    const container = (cpu: string, restartPolicy?: string) => ({ resources: { requests: { cpu } }, restartPolicy });
    const requested = (initContainers: object[]) =>
      podSchema.parse(pod("web", "a1", { cpu: "1", initContainers, overhead: { cpu: "500m" } }))!.requests;
    expect(requested([container("3"), container("1", "Always")])).toEqual({ cpu: 3.5, pods: 1 });
    expect(requested([container("1", "Always"), container("3")])).toEqual({ cpu: 4.5, pods: 1 });
    expect(["250m", "2", "1Ki", "1.5Gi", "1e3", "2k", "1E"].map(parseQuantity)).toEqual([
      0.25,
      2,
      1024,
      1.5 * 2 ** 30,
      1000,
      2000,
      1e18,
    ]);
  });
});

test("a workload goes down if all its ready pods can be evicted at once", () => {
  const together = [pod("web", "a1"), pod("web", "a1", { name: "second" })];
  expect([effects(roll, together), effects(shrink, together)]).toEqual([["down web"], ["down? web"]]);
  expect(effects(roll, together, under({ maxUnavailable: 1 }))).toEqual([]);
  expect([effects(roll, pair()), effects(removal, pair())]).toEqual([[], ["down? web"]]);
  expect(effects(removal, [pod("web", "a1"), pod("web", "b1")])).toEqual([]);
  expect(effects(removal, [pod("web", "a1"), pod("web", "b1", { ready: false })])).toEqual(["down? web"]);
});

test("an API counts once, if the new version is the one that removes it or a later one", () => {
  const line = (release: string, subresource = "") =>
    `apiserver_requested_deprecated_apis{group="g.io",removed_release="${release}",resource="things",subresource="${subresource}",version="v1beta1"} 1`;
  const apis = [line("1.32"), line("1.32", "status"), line(""), "# HELP"].flatMap(
    (each) => deprecatedApiIn(each) ?? [],
  );
  expect(["1.31.9", "1.32.0", "1.100.1"].map((version) => removedApiFindings(apis, version).length)).toEqual([0, 1, 1]);
});

test("silent clusters shorten the wait for the next, and a slow answer lengthens it again", async () => {
  let now = 0;
  const waits: number[] = [];
  const sleep = async (ms: number) => void waits.push(ms);
  const patience = Patience.of(new Session({ env: {}, clock: { now: () => now, sleep } }), "any");
  const silence = () => expect(patience.wait(new Promise(() => {}))).rejects.toThrow(NoAnswer);
  for (let cluster = 0; cluster < 50; cluster++) await silence();
  expect(waits[0]).toBe(9000);
  expect(waits.reduce((sum, wait) => sum + wait)).toBeLessThan(5 * 9000);

  let answer!: () => void;
  await expect(patience.wait(new Promise<void>((resolve) => (answer = resolve)))).rejects.toThrow(NoAnswer);
  now += 600;
  await answer();
  await silence();
  expect(waits.at(-1)).toBe(1200);
});
