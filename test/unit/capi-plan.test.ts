import { controlPlaneSchema } from "../../src/capi/api/control-plane";
import { CLUSTERS } from "../../src/capi/api/kinds";
import { assertNothingDropped } from "../../src/capi/client/writes";
import type { ClassPatch, ClusterClass, Live, MachineCounts } from "../../src/capi/model/cluster";
import { edited, editsOf, newCluster } from "../../src/capi/model/edits";
import { withEarlierTaints } from "../../src/capi/model/pool";
import { controlPlaneReadiness } from "../../src/capi/model/readiness/control-plane";
import { reportedControlPlane } from "../../src/capi/model/readiness/phase";
import { backend } from "../../src/capi/plain/cluster-backend";
import { plainFlavor } from "../../src/capi/plain/flavor";
import { worstFirst } from "../../src/core/plan/change";
import { planLine } from "../../src/core/plan/render";
import { UNKNOWN } from "../../src/core/values";
import { inputProblems } from "../../src/input-problems";

const { rules } = plainFlavor;
const requester = { project: "infra", stack: "test", name: "dev" };
const worker = (replicas: number, more = {}) => ({ class: "worker", replicas, ...more });
const BASE = { name: "dev", namespace: "team", class: "base", version: "1.33.2", controlPlane: { replicas: 3 } };

const patch = (name: string, value: object, more: Partial<ClassPatch> = {}, pools = false): ClassPatch => ({
  name,
  definitions: [
    {
      type: pools ? "machine" : "control plane",
      poolClasses: pools ? ["*"] : [],
      controlPlane: !pools,
      patches: [{ op: "add", path: `/spec/${name}`, ...value }],
    },
  ],
  ...more,
});

const CLASS: ClusterClass = {
  metadata: { name: "base", uid: "1" },
  controlPlaneMachines: true,
  variables: {},
  pools: [{ name: "worker", templates: [{ type: "machine", name: "worker" }] }],
  patches: [
    patch("image", { variable: "image" }),
    patch("team", { variable: "builtin.cluster.metadata.labels.team" }),
    patch("audit", { template: "on" }, { enabledIf: "{{ if .a }}{{ if .b }}true{{ end }}{{ end }}" }),
    patch("extras", { variable: "extras" }, {}, true),
    patch("digest", { template: "{{ .script | sha256sum }}" }, {}, true),
  ],
};

const clusterOf = (inputs: object) =>
  newCluster(plainFlavor.cluster.toTopology({ ...BASE, ...inputs }), rules, { ...requester, claim: "c" });

function plan(olds: object, news: object, running = BASE.version, controlPlane?: MachineCounts) {
  const cluster = clusterOf(olds);
  if (controlPlane) cluster.status.totals = { controlPlane };
  const deployments = cluster.topology.pools.map(({ name, replicas: size = 0, annotations }) => ({
    metadata: { name, uid: name },
    pool: name,
    counts: { desired: size, existing: size, upToDate: size, available: size },
    observed: true,
    version: annotations ? running : BASE.version,
  }));
  const live: Live = { cluster, deployments, class: CLASS };
  const context = { requester, hints: {}, outputs: { name: "dev", poolStatus: {} }, live, unfinished: !!controlPlane };
  return backend.plan({ ...BASE, ...olds }, { ...BASE, ...news }, context);
}

const linesOf = (...args: Parameters<typeof plan>) =>
  worstFirst(plan(...args)).map((change) => planLine("dev", change).slice("dev: ".length));

test.each<[string, object, object, unknown[]]>([
  [
    "an upgrade with a new image rolls the control plane once, and then each pool",
    { variables: { image: "a" }, pools: { web: worker(12) } },
    { version: "1.34.1", variables: { image: "b" }, pools: { web: worker(12) } },
    [
      "version 1.33.2 -> 1.34.1 (the control plane): replaces 3 machines",
      expect.stringMatching(/^pool "web" version 1.33.2 -> 1.34.1.*: replaces 12 machines, 1 at a time$/),
      "variables.image a -> b (in the control plane's roll): in place",
    ],
  ],
  [
    "a control plane that loses its size may shrink to one machine",
    {},
    { controlPlane: undefined },
    [expect.stringContaining("may delete 2 machines")],
  ],
  [
    "a label that a patch reads rolls the control plane, and another does not",
    { labels: { team: "a", tier: "a" } },
    { labels: { team: "b", tier: "b" } },
    ["labels.team a -> b (the control plane): replaces 3 machines", "labels.tier a -> b: in place"],
  ],
  [
    "two variables that enable a patch only together",
    { variables: { a: false, b: false } },
    { variables: { a: true, b: true } },
    [expect.stringMatching(/replaces? 3 machines/), expect.anything()],
  ],
  [
    "an override that is an empty object",
    { variables: { extras: { a: 1 } }, pools: { web: worker(2) } },
    { variables: { extras: { a: 1 } }, pools: { web: worker(2, { variables: { extras: {} } }) } },
    ['pool "web" variables.extras added: replaces 2 machines, 1 at a time'],
  ],
  [
    "a template that cannot be worked out is named",
    { variables: { script: "a" }, pools: { web: worker(2) } },
    { variables: { script: "b" }, pools: { web: worker(2) } },
    [expect.stringMatching(/patch "digest"\): may replace 2 machines/), "variables.script a -> b: in place"],
  ],
])("%s", (_name, olds, news, expected) => {
  expect(linesOf(olds, news)).toEqual(expected);
});

test("no pool goes for the sake of one whose growth is deferred", () => {
  const deferred = { annotations: { "topology.cluster.x-k8s.io/defer-upgrade": "" } };
  const [olds, news] = [{ a: worker(2, deferred), b: worker(2) }, { a: worker(4, deferred) }];
  expect(linesOf({ pools: olds }, { pools: news }, "1.32.0")[0]).toMatch(
    /"b" removed would come before pool "a".*refused/,
  );
});

test("a variable that is declared for the first time is not mixed with the stored default", () => {
  const stored = clusterOf({ variables: { image: { filter: "ub22" } } });
  const edits = editsOf(plan({}, { variables: { image: { id: "abc" } } }), rules);
  expect(edited(stored, edits, { by: "cluster", rules }).topology.variables).toEqual({ image: { id: "abc" } });
});

test("a version may have a build suffix, in the program or only in the control plane's status", () => {
  expect(inputProblems("capi:Cluster", { ...BASE, version: "v1.33.2+k3s1" })).toEqual([]);
  expect(inputProblems("capi:Cluster", { ...BASE, version: "1.33" })).toEqual([
    expect.stringContaining("patch number"),
  ]);
  const stateOf = (version: string, target: string) => controlPlaneReadiness({ observed: true, version }, target).state;
  expect(stateOf("1.33.2+x", "1.33.2")).toBe("ready");
  expect(stateOf("1.33.2+k3s1", "1.33.2+k3s2")).toBe("waiting");
});

test("a count that the control plane's provider does not report is not waited for", () => {
  const stateOf = (counts: object) => {
    const controlPlane = { desiredReplicas: 3, replicas: 3, ...counts };
    const status = { controlPlaneReady: true, v1beta2: { controlPlane } };
    const spec = { topology: { controlPlane: { replicas: 3 } } };
    const cluster = CLUSTERS.at(-1)!.schema.parse({ metadata: { name: "dev", uid: "1" }, spec, status });
    return reportedControlPlane(cluster)?.state ?? "ready";
  };
  expect([{}, { readyReplicas: 2 }, { upToDateReplicas: 0 }].map(stateOf)).toEqual(["ready", "waiting", "waiting"]);
  const own = controlPlaneSchema.parse({
    metadata: {},
    spec: { replicas: 1 },
    status: { replicas: 1, readyReplicas: 1 },
  });
  expect(controlPlaneReadiness(own, "1.33.2").state).toBe("ready");
});

test("a server that drops classNamespace is refused", () => {
  expect(() => assertNothingDropped(clusterOf({ classNamespace: "classes" }), clusterOf({}))).toThrow("1.10 or later");
});

test("taints that are not known yet are left as they are", () => {
  const unknown = { taints: UNKNOWN as never };
  expect(withEarlierTaints(unknown, unknown)).toEqual(unknown);
  expect(withEarlierTaints(unknown, { taints: [{ key: "a", effect: "NoSchedule" }] })).toEqual(unknown);
});

test.each<[string, number[], object, RegExp[]]>([
  ["a roll", [4, 1, 3], {}, [/^resumes .* \(the control plane\): may replace 4 machines/]],
  ["a scale-up", [2, 2, 1], {}, [/^resumes .*: may add 2 machines/]],
  ["a scale-down", [5, 5, 5], {}, [/^resumes .*: may delete 2 machines/]],
  ["a scale-up that is undone", [2, 2, 1], { controlPlane: { replicas: 1 } }, [/3 -> 1: may delete 2/, /may add/]],
  ["a scale-down with a roll", [5, 0, 5], {}, [/may delete 1 machine/, /may replace 5 machines/]],
  ["nothing", [3, 3, 3], {}, []],
])("a rerun names what is left of %s of the control plane", (_what, [existing, upToDate, available], news, lines) => {
  const counts = { desired: 3, existing, upToDate, available };
  expect(linesOf({}, news, BASE.version, counts)).toEqual(lines.map((line) => expect.stringMatching(line)));
});
