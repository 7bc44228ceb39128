import { forecastClassEdit } from "../../src/capi/model/class-edit";
import { type ClassPatch, type ClusterClass, mapTemplates } from "../../src/capi/model/cluster-class";
import { afterClusterUpdate, planNodePool } from "../../src/capi/model/node-pool";
import { poolStates } from "../../src/capi/model/pool-states";
import { statusOf } from "../../src/capi/model/readiness";
import { plainFlavor } from "../../src/capi/plain/flavor";
import { planLine } from "../../src/core/plan/render";
import { UNKNOWN } from "../../src/core/values";
import { classOf, forecaster, liveOf, patch, type Server, worker } from "../support/class-plan";

const pools = { web: worker(2) };
const X = { x: { type: "string" } };
const fromX = { variable: "x" };
const [a, b] = ["a", "b"].map((x) => ({ pools, variables: { x } })) as [object, object];
const CONFIG = "kubeadmConfigSpec";

/** The lines of changing the variable `x`, under these patches. */
const ofX = (patches: ClassPatch[], server?: Server) => forecaster(classOf(patches, X)).linesOf(a, b, server);

const IN_PLACE = "variables.x a -> b: in place";
const POOL_ROLLS = 'pool "web" variables.x a -> b: replaces 2 machines, 1 at a time';
const KEPT = "variables.x a -> b (the control plane keeps its machines): in place";
const ALL_THREE = "variables.x a -> b (the control plane): replaces 3 machines";

test.each<[string, ClassPatch[], unknown[]]>([
  ["a pool's template", [patch("pool", "x", fromX)], [POOL_ROLLS, IN_PLACE]],
  ["a field that a later patch overwrites", [patch("pool", "x", fromX), patch("pool", "x", { value: 1 })], [IN_PLACE]],
  [
    "a patch that writes what the template has",
    [patch("pool", "flavor", { value: "small" }, '{{ eq .x "b" }}')],
    [IN_PLACE],
  ],
  [
    "a template with variables, a range and a pipeline",
    [
      patch("pool", "x", {
        template: '{{ $n := .builtin.cluster.name }}{{ range list .x }}{{ printf "%s-%s" $n . }}{{ end }}',
      }),
    ],
    [POOL_ROLLS, IN_PLACE],
  ],
  [
    "a function that we lack",
    [patch("pool", "x", { template: "{{ adler32sum .x }}" })],
    [expect.stringMatching(/^pool "web" .*patch "x"\): may replace 2 machines/), IN_PLACE],
  ],
  [
    "nothing, beside such a function",
    [patch("pool", "y", { template: "{{ adler32sum .builtin.cluster.name }}" })],
    [IN_PLACE],
  ],
  [
    "one field for certain, and another perhaps",
    [patch("pool", "y", { template: "{{ adler32sum .x }}" }), patch("pool", "x", fromX)],
    [POOL_ROLLS, IN_PLACE],
  ],
  [
    "the infrastructure alone",
    [patch("infrastructure", "x", fromX)],
    ["variables.x a -> b (changes the CloudCluster, if its provider allows that): in place"],
  ],
  ["the control plane's machine template", [patch("control plane machine", "x", fromX)], [ALL_THREE]],
  ["kubeadm's settings", [patch("control plane", `${CONFIG}/clusterConfiguration/x`, fromX)], [ALL_THREE]],
  [
    "the DNS image",
    [patch("control plane", `${CONFIG}/clusterConfiguration/dns`, { template: "imageTag: {{ .x }}" })],
    [KEPT],
  ],
  ["the control plane's own strategy", [patch("control plane", "rollout", fromX)], [KEPT]],
  ["initConfiguration alone", [patch("control plane", `${CONFIG}/initConfiguration/bootstrapTokens`, fromX)], [KEPT]],
  [
    "an initConfiguration that differs from joinConfiguration",
    [patch("control plane", `${CONFIG}/initConfiguration/skipPhases`, fromX)],
    [expect.stringContaining("first machine): may replace 1 machine")],
  ],
  [
    "joinConfiguration alone, which the first machine may lack",
    [patch("control plane", `${CONFIG}/joinConfiguration/skipPhases`, fromX)],
    [expect.stringContaining("may replace 3 machines")],
  ],
  [
    "both",
    ["init", "join"].map((step) => patch("control plane", `${CONFIG}/${step}Configuration/skipPhases`, fromX)),
    [ALL_THREE],
  ],
])("a variable that reaches %s", (_what, patches, lines) => {
  expect(ofX(patches)).toEqual(lines);
});

test("a control plane of another kind, and a template that may not be read, say may", () => {
  const clusterClass = classOf([patch("control plane machine", "x", fromX), patch("pool", "x", fromX)], X);
  clusterClass.controlPlane.templates[0]!.kind = "RKE2ControlPlaneTemplate";
  expect(forecaster(clusterClass).linesOf(a, b)[1]).toContain("(the control plane): may replace 3 machines");
  const unread = forecaster(mapTemplates(clusterClass, (template) => ({ ...template, spec: undefined })));
  expect(unread.linesOf(a, b)[1]).toMatch(/^pool "web" .*may replace 2 machines/);
  expect(unread.linesOf(a, { ...a, labels: { team: "a" } })).toEqual(["labels.team (none) -> a: in place"]);
});

test("a value that is not known yet may roll what reads it, and fails no patch", () => {
  const { linesOf } = forecaster(classOf([patch("pool", "x", { template: "{{ upper .x }}" })], X));
  expect(linesOf(a, { pools, variables: { x: UNKNOWN } })[0]).toMatch(/^pool "web" .*may replace 2 .*not known yet\)$/);
});

test("a patch that reads a size, and an external one, make a roll of a resize", () => {
  const bySize = patch("control plane", `${CONFIG}/size`, { variable: "builtin.controlPlane.replicas" });
  expect(forecaster(classOf([bySize])).linesOf({}, { controlPlane: { replicas: 5 } })).toEqual([
    "controlPlane.replicas 3 -> 5 (the control plane): replaces 3 machines",
    "controlPlane.replicas 3 -> 5: adds 2 machines",
  ]);
  const { linesOf } = forecaster(classOf([{ name: "hook", external: [], definitions: [] }]));
  expect(linesOf({ pools }, { pools: { web: worker(3) } })[0]).toMatch(/patch "hook"\): may replace 2 machines/);
  expect(linesOf({ pools }, { pools: { ...pools, next: worker(1) } })).toEqual([
    expect.stringContaining("adds 1 machine"),
  ]);
});

test("what the program does not declare is forecast too", () => {
  const edit: Server["edit"] = ({ topology }) => {
    topology.pools.push({ name: "machinePools/web", class: "worker", replicas: 4 });
    topology.controlPlane!.variables = { x: "c" };
  };
  const patches = [patch("machine pool", "x", fromX), patch("control plane machine", "x", fromX)];
  expect(ofX(patches, { edit })).toEqual([
    expect.stringMatching(
      /^pool "machinePools.web" variables.x a -> b .*: may replace 4 machines \(the platform does not say\)$/,
    ),
    IN_PLACE,
  ]);
  const changes = forecaster(classOf([])).plan({}, { version: "1.34.0" }, { edit });
  expect(changes).toContainEqual(expect.objectContaining({ pool: "machinePools/web", machines: { count: 4 } }));
});

describe("a patch that would fail", () => {
  const { linesOf } = forecaster(classOf([patch("pool", "x", fromX)], X));

  test("is refused by its name", () => {
    expect(linesOf(a, { pools })).toEqual([
      expect.stringMatching(
        /^variables.x a -> \(none\) would stop .*pool "web", the class's patch "x" fails: .*variable x.*: refused$/,
      ),
    ]);
    expect(ofX([patch("pool", "absent/x", fromX, '{{ eq .x "b" }}')])[0]).toContain(
      "cannot add /spec/template/spec/absent/x",
    );
    expect(linesOf({}, { pools })[0]).toMatch(/for pool "web", .*refused$/);
  });

  test("only while the old pools wait for the new ones is refused too", () => {
    const swapped = { pools: { next: worker(2, { variables: { x: "b" } }) } };
    expect(linesOf(a, swapped)).toEqual([expect.stringMatching(/while its pools grow: for pool "web"/)]);
  });

  test.each([
    [{}, { pools, variables: UNKNOWN }],
    [a, { pools: UNKNOWN }],
    [a, { pools: { web: UNKNOWN } }],
  ])("is not certain while a whole map is unknown: %#", (olds, news) => {
    expect(linesOf(olds, news).join()).not.toContain("refused");
  });

  test("and does already lets only a label through, and its fix may roll anything", () => {
    expect(linesOf({ pools }, { pools: { web: worker(3) } })).toEqual([expect.stringContaining("applies no change")]);
    expect(linesOf({ pools }, { pools, labels: { a: "b" } })).toEqual(["labels.a (none) -> b: in place"]);
    expect(linesOf({ pools }, a)).toContainEqual(expect.stringContaining("has held back): may replace machines"));
  });
});

test("an even control plane is refused only with stacked etcd", () => {
  const two = [{}, { controlPlane: { replicas: 2 } }] as const;
  expect(forecaster(classOf([])).linesOf(...two)).toEqual(["controlPlane.replicas 3 -> 2: deletes 1 machine"]);
  const stacked = patch("control plane", `${CONFIG}/clusterConfiguration/etcd`, { value: {} });
  expect(forecaster(classOf([stacked])).linesOf(...two)[0]).toMatch(/is even.*refused$/);
});

describe("a move to another class", () => {
  const { linesOf, written } = forecaster(classOf([], { old: { default: 1 } }));
  const [from, to] = [{ pools }, { pools, class: "next" }];

  test("replaces the machines whose templates differ, and no other", () => {
    expect(linesOf(from, to, { nextClass: classOf([]) })).toEqual(["class base -> next: in place"]);
    expect(linesOf(from, to, { nextClass: classOf([patch("pool", "x", { value: 1 })]) })[0]).toBe(
      'pool "web" class base -> next: replaces 2 machines, 1 at a time',
    );
    expect(linesOf(from, to)[0]).toContain("may replace machines");
  });

  test("drops a stored default that the new class lacks, and nothing that someone chose", () => {
    const storing = (old: number): Server => ({
      nextClass: classOf([]),
      edit: ({ topology }) => (topology.variables = { old }),
    });
    expect([1, 2].map((old) => written(from, to, storing(old)).variables.old)).toEqual([undefined, 2]);
  });

  test("may bring the versions that allow a chain of upgrades, each of which rolls the control plane", () => {
    const nextClass = { ...classOf([]), versions: ["1.33.2", "1.34.1", "1.35.0"] };
    expect(linesOf({}, { class: "next", version: "1.35.0" }, { nextClass })[0]).toMatch(
      /2 minor versions\): replaces 6 machines$/,
    );
  });
});

test.each([
  ["1.36.0", ": replaces 2 machines"],
  ["1.37.0", " (in 2 rolls, one for every 3 minor versions): replaces 4 machines"],
  ["1.39.0", " (in 2 rolls, one for every 3 minor versions): replaces 4 machines"],
  ["1.40.0", " (in 3 rolls, one for every 3 minor versions): replaces 6 machines"],
])("a chain of upgrades to %s counts each roll of a pool", (version, outcome) => {
  const versions = ["1.33.2", ...[34, 35, 36, 37, 38, 39, 40].map((minor) => `1.${minor}.0`)];
  expect(forecaster({ ...classOf([]), versions }).linesOf({ pools }, { pools, version })).toContain(
    `pool "web" version 1.33.2 -> ${version}${outcome}, 1 at a time`,
  );
});

test("an upgrade may be taken back under Cluster API's own switch", () => {
  const annotations = { "unsafe.topology.cluster.x-k8s.io/disable-update-version-check": "" };
  const { plan } = forecaster(classOf([]));
  const effects = (more: object) => plan({}, { version: "1.32.0", ...more }).map(({ effect }) => effect);
  expect([effects({}), effects({ annotations })]).toEqual([["refused"], ["in place", "rolls"]]);
});

test("removing the hook that holds an upgrade announces that upgrade", () => {
  const held = { pools, annotations: { "before-upgrade.hook.cluster.cluster.x-k8s.io/backup": "" } };
  const { linesOf } = forecaster(classOf([]));
  expect(linesOf(held, { pools }, { running: { web: "1.32.0" } }).slice(0, 2)).toEqual([
    'pool "web" version 1.32.0 -> 1.33.2: replaces 2 machines, 1 at a time',
    expect.stringContaining("(the control plane): may replace 3 machines"),
  ]);
  expect(linesOf(held, { pools })).toEqual([expect.stringMatching(/in place$/)]);
});

test("a pool's first taint shows that the class's taints go", () => {
  const clusterClass = classOf([]);
  clusterClass.pools[0]!.defaults.taints = [{ key: "gpu", effect: "NoSchedule" }];
  const tainted = { pools: { web: worker(2, { taints: [{ key: "team", effect: "NoSchedule" }] }) } };
  const { linesOf } = forecaster(clusterClass);
  expect(linesOf({ pools }, tainted)).toEqual([
    expect.stringContaining("taints[0].key gpu -> team (in place of the class's)"),
  ]);
  expect(linesOf(tainted, { pools })).toEqual([expect.stringMatching(/team -> gpu .the class's again/)]);
});

describe("a stored variable", () => {
  const dataDisk = { properties: { sizeGiB: {}, type: { default: "ssd" } } };
  const { written } = forecaster(
    classOf([], { image: { default: { filter: "ub22" } }, machine: { properties: { dataDisk } } }),
  );
  const storing = (variables: object): Server => ({
    edit: ({ topology }) => Object.assign(topology.variables, variables),
  });

  test("that the program starts to declare keeps another writer's fields, and not the default's", () => {
    const declared = (image: object) =>
      written({}, { variables: { image: { id: "b" } } }, storing({ image })).variables;
    expect(declared({ filter: "ub22" })).toEqual({ image: { id: "b" } });
    expect(declared({ owner: "ops" })).toEqual({ image: { id: "b", owner: "ops" } });
  });

  test("loses a block along with its defaults, and keeps what another writer chose in it", () => {
    const [olds, news] = [{ dataDisk: { sizeGiB: 9 } }, {}].map((machine) => ({ variables: { machine } })) as [
      object,
      object,
    ];
    const left = (type: string) =>
      written(olds, news, storing({ machine: { dataDisk: { sizeGiB: 9, type } } })).variables;
    expect([left("ssd"), left("hdd")]).toEqual([{ machine: {} }, { machine: { dataDisk: { type: "hdd" } } }]);
  });
});

describe("an edit of the class", () => {
  function linesOf(edit: (after: ClusterClass) => unknown, inputs: object = a) {
    const [before, after] = [classOf([], structuredClone(X)), classOf([], structuredClone(X))];
    edit(after);
    const lines = forecastClassEdit(liveOf(inputs), { before, after, missing: [] }, plainFlavor.rules);
    return lines.flatMap((line) => [planLine("dev", line).slice("dev: ".length), ...(line.warnings ?? [])]);
  }
  const newFlavor = ({ pools }: ClusterClass) =>
    (pools[0]!.templates[1]!.spec = { template: { spec: { flavor: "large" } } });
  const ROLLS = 'pool "web" CloudMachineTemplate spec.template.spec.flavor changed: replaces 2 machines, 1 at a time';

  test.each<[string, (after: ClusterClass) => unknown, unknown[]]>([
    ["nothing", () => undefined, []],
    ["a template's field", newFlavor, [ROLLS]],
    [
      "a pool's timeout",
      ({ pools }) => (pools[0]!.defaults.nodeDrainTimeout = "5m"),
      ['pool "web" nodeDrainTimeout added: in place'],
    ],
    [
      "a pool class that goes",
      (after) => (after.pools = []),
      [expect.stringContaining('lacks the class "worker" of pool "web"')],
    ],
    [
      "a variable that goes",
      (after) => (after.variables = {}),
      [expect.stringContaining("variables.x is not defined")],
    ],
    [
      "a narrower schema",
      ({ variables }) => (variables.x!.enum = ["b"]),
      [expect.stringContaining("none of the allowed")],
    ],
    [
      "a new required variable",
      (after) => after.requiredVariables.push("y"),
      [expect.stringContaining("variables.y is required")],
    ],
    [
      "another kind of template",
      (after) => (after.infrastructure.templates[0]!.kind = "X"),
      [expect.stringContaining("another kind")],
    ],
  ])("%s", (_what, edit, lines) => {
    expect(linesOf(edit)).toEqual(lines);
  });

  test("reaches a paused cluster when the pause ends", () => {
    const paused = { ...a, annotations: { "cluster.x-k8s.io/paused": "" } };
    expect(linesOf(newFlavor, paused)).toEqual([ROLLS, expect.stringContaining("waits until that ends")]);
  });
});

test("labels that are not known at all may roll what reads one", () => {
  const { linesOf } = forecaster(classOf([patch("pool", "env", { variable: "builtin.cluster.metadata.labels.env" })]));
  expect(linesOf({ pools, labels: { env: "a" } }, { pools, labels: UNKNOWN })[0]).toMatch(
    /^pool "web" .*may replace 2/,
  );
});

test("another extension, or unread templates in another namespace, may roll a pool", () => {
  const external = (extension: string) => classOf([{ name: "hook", external: [], extension, definitions: [] }]);
  const unread = (namespace: string) => ({
    ...mapTemplates(classOf([]), (template) => ({ ...template, spec: undefined })),
    metadata: { name: "base", namespace, uid: namespace },
  });
  for (const [from, nextClass] of [
    [external("v1"), external("v2")],
    [unread("team"), unread("other")],
  ] as const) {
    const lines = forecaster(from).linesOf({ pools }, { pools, classNamespace: "other" }, { nextClass });
    expect(lines).toContainEqual(expect.stringMatching(/^pool "web" .*may replace 2/));
  }
});

test("before 1.14, a setting of the first machine may replace it", () => {
  const patches = [patch("control plane", `${CONFIG}/initConfiguration/bootstrapTokens`, fromX)];
  expect(ofX(patches, { edit: ({ status }) => (status.totals = {}) })).toEqual([
    expect.stringContaining("may replace 1 "),
  ]);
});

test("a NodePool is forecast by the class that its cluster gets in the same run", () => {
  const [{ rules }, current] = [plainFlavor, classOf([], X)];
  const nextClass = classOf([patch("pool", "big", { value: true }, '{{ eq .x "big" }}')], X);
  const ofCluster = forecaster(current).plan({ pools }, { pools, class: "next" }, { nextClass });
  const found = { ...liveOf({ pools }), class: current, clusterId: "", name: "web" };
  const live = afterClusterUpdate(found, ofCluster, rules);
  const requester = { project: "infra", stack: "test", name: "web" };
  const context = { requester, hints: {}, outputs: { name: "web", poolStatus: {} }, live };
  expect(planNodePool("web", worker(2), worker(2, { variables: { x: "big" } }), context, rules)).toMatchObject([
    { effect: "rolls", machines: { count: 2 }, unchecked: [] },
  ]);
});

test("a pool's line names the variables that reach its templates, and no other", () => {
  const { linesOf } = forecaster(classOf([patch("pool", "x", fromX)], { ...X, y: {} }));
  expect(linesOf(a, { pools, variables: { x: "b", y: "b" } })[0]).toBe(POOL_ROLLS);
});

test.each<[string, unknown[], string]>([
  [
    "a field",
    [{ port: 1 }, { port: 3, to: [{ cidr: "b" }] }],
    "variables.x[1].port 2 -> 3, variables.x[1].to[0].cidr a -> b",
  ],
  ["an item more", [{ port: 0 }, { port: 1 }, { port: 2, to: [{ cidr: "a" }] }], 'variables.x gains {"port":0}'],
  [
    "an empty object",
    [
      { port: 1, tls: {} },
      { port: 2, to: [{ cidr: "a" }] },
    ],
    "variables.x[0].tls (none) -> {}",
  ],
  ["an item twice", [{ port: 1 }, { port: 1 }, { port: 2, to: [{ cidr: "a" }] }], 'variables.x gains {"port":1}'],
  ["an item less", [{ port: 2, to: [{ cidr: "a" }] }], 'variables.x loses {"port":1}'],
])("a change inside a list of objects shows %s", (_what, x, line) => {
  const olds = { variables: { x: [{ port: 1 }, { port: 2, to: [{ cidr: "a" }] }] } };
  expect(forecaster(classOf([])).linesOf(olds, { variables: { x } })).toEqual([`${line}: in place`]);
});

test("a plan renders the class as often for 800 new labels as for 30", () => {
  function renderings(count: number): number {
    const clusterClass = classOf([patch("pool", "x", fromX)], X);
    const { patches } = clusterClass;
    let reads = 0;
    Object.defineProperty(clusterClass, "patches", { get: () => (reads++, patches) });
    const labels = Object.fromEntries(Array.from({ length: count }, (_item, index) => [`l${index}`, "a"]));
    expect(forecaster(clusterClass).plan(a, { ...b, labels })).toHaveLength(count + 2);
    return reads;
  }
  expect(renderings(800)).toBe(renderings(30));
});

test("with an extension that updates machines in place, only rolloutAfter is certain to replace them", () => {
  const patches = [patch("pool", "x", fromX), patch("control plane machine", "x", fromX)];
  const more = { updatesInPlace: true };
  expect(ofX(patches, { more }).slice(0, 2)).toEqual(Array(2).fill(expect.stringMatching(/may replace .*in place\)$/)));
  const timed = { controlPlane: { replicas: 3, rolloutAfter: "2026-01-02T00:00:00Z" } };
  const machines = [1, 1, 3].map((day) => ({ controlPlane: true, createdAt: Date.UTC(2026, 0, day) }) as never);
  expect(forecaster(classOf([])).linesOf({}, timed, { more: { ...more, machines } })).toEqual([
    expect.stringMatching(/rolloutAfter .*\(the control plane\): replaces 2 machines$/),
  ]);
});

describe("the control plane", () => {
  const config = [patch("control plane", `${CONFIG}/clusterConfiguration/x`, fromX)];
  const stuck = { desired: 3, existing: 4, upToDate: 1, available: 3 };

  test("may get its old machines back when a stuck change of its settings is reverted, but not of its machine template", () => {
    expect(ofX(config, { controlPlane: stuck })).toEqual([expect.stringMatching(/may replace 4 machines/)]);
    expect(ofX([patch("control plane machine", "x", fromX)], { controlPlane: stuck })).toEqual([
      expect.stringMatching(/^resumes .*deletes 1 machine$/),
      ALL_THREE,
    ]);
  });

  test("is refused a move while it is paused, and the end of that pause announces what it held", () => {
    const { linesOf } = forecaster(classOf([]));
    const paused = (replicas: number) => ({
      controlPlane: { replicas, annotations: { "cluster.x-k8s.io/paused": "" } },
    });
    expect(linesOf(paused(3), paused(5))).toEqual([expect.stringMatching(/control plane is paused.*refused$/)]);
    const edit: Server["edit"] = ({ status }) => (status.totals!.controlPlane = { ...stuck, existing: 3, upToDate: 0 });
    expect(linesOf(paused(3), {}, { edit })[0]).toMatch(/^resumes .*replaces 3 machines$/);
  });

  test("warns of a taint that evicts pods, also without a size", () => {
    const taints = [{ key: "a", effect: "NoExecute" }];
    const [line] = forecaster(classOf([])).plan({ controlPlane: {} }, { controlPlane: { taints } });
    expect(line!.warnings).toEqual([expect.stringContaining("the control plane gets a NoExecute taint")]);
  });

  test("goes with a cluster that is renamed", () => {
    const settled = { desired: 3, existing: 3, upToDate: 3, available: 3 };
    const [line] = forecaster(classOf([])).plan({ pools }, { pools, name: "next" }, { controlPlane: settled });
    expect(line).toMatchObject({ effect: "replaces", machines: { count: 5 }, note: undefined });
  });

  test("rolls for its own override, and may do anything while its inputs are not known", () => {
    const { linesOf } = forecaster(classOf(config, X));
    expect(linesOf(a, { ...a, controlPlane: { replicas: 3, variables: { x: "b" } } })).toEqual([
      "controlPlane.variables.x (none) -> b (the control plane): replaces 3 machines",
    ]);
    expect(linesOf(a, { ...a, controlPlane: UNKNOWN })).toEqual([
      expect.stringContaining("may delete machines"),
      expect.stringContaining("may replace machines"),
    ]);
  });
});

test("MachinePools that are not known at all leave the other pools exact", () => {
  const olds = { pools, machinePools: { spot: worker(1) } };
  const changes = forecaster(classOf([])).plan(olds, { pools: { web: worker(3) }, machinePools: UNKNOWN });
  expect(changes.map(({ pool, effect, unchecked }) => [pool, effect, ...unchecked]).sort()).toEqual([
    [undefined, "deletes", "unknownInput"],
    [undefined, "rolls", "unknownInput"],
    ["web", "scales"],
  ]);
});

test("a pool that has a variable's name does not hide that name", () => {
  const named = (x: string) => ({ pools: { x: worker(1) }, variables: { x } });
  const { linesOf } = forecaster(classOf([patch("pool", "x", fromX)], X));
  expect(linesOf(named("a"), named("b"))[0]).toMatch(/^pool "x" variables.x a -> b/);
});

test("a wait says which MachinePools it could not check, and ends", () => {
  const live = liveOf({ pools, machinePools: { spot: worker(1) } }, { more: { hidesMachinePools: true } });
  Object.assign(live.cluster.status, { phase: "Provisioned", controlPlaneUp: true });
  live.deployments.shift();
  expect(statusOf(live, ["web"])).toEqual({ state: "ready" });
  expect(statusOf(live, ["web", "machinePools/spot"])).toEqual({
    state: "ready",
    unchecked: expect.stringContaining("not checked"),
  });
  expect(poolStates(live).map(({ ready }) => ready)).toEqual([undefined, 2]);
});
