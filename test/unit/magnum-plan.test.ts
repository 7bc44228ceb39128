import fc from "fast-check";
import { maskAnswer } from "../../src/core/http/server-text";
import { planLine } from "../../src/core/plan/render";
import { Secrets } from "../../src/core/secrets";
import { copy, UNKNOWN } from "../../src/core/values";
import { backend } from "../../src/magnum/backend";
import { driverOf } from "../../src/magnum/model/driver";
import { GROUP_LABEL, OWNER_LABEL, ownerLabel } from "../../src/magnum/model/labels";
import { outcomeOf, readiness } from "../../src/magnum/model/readiness";
import { stepsOf } from "../../src/magnum/model/steps";
import type { Live } from "../../src/magnum/model/wire";
import { failure, Stack } from "../support/stack";

const requester = { project: "infra", stack: "test", name: "dev" };
const COMPLETE = { status: "UPDATE_COMPLETE" };

const group = (name: string, fields: object = {}) => ({
  ...COMPLETE,
  uuid: name,
  name,
  is_default: name.startsWith("default-"),
  node_count: 3,
  labels: { kube_tag: "v1.33.0", [GROUP_LABEL]: "infra/test/dev" },
  ...fields,
});

const liveWith = (groups: ReturnType<typeof group>[], cluster: object = {}): Live => ({
  requester,
  template: { uuid: "t", name: "old", image_id: "ub22", labels: { kube_tag: "v1.33.0" } },
  groups: [group("default-master", { node_count: 1 }), group("default-worker"), ...groups],
  cluster: {
    ...COMPLETE,
    uuid: "c",
    name: "dev",
    cluster_template_id: "t",
    stack_id: "kube-a1b2c",
    coe_version: "v1.33.0",
    health_status: "HEALTHY",
    labels: { kube_tag: "v1.33.0", [OWNER_LABEL]: ownerLabel({ ...requester, claim: "x" }) },
    ...cluster,
  },
});

const specOf = (inputs: object = {}) => copy({ name: "dev", clusterTemplate: "old", ...inputs });

function plan(seen: object, wanted: object, live: Live) {
  const { outputs } = backend.observe(live, specOf(seen));
  return backend.plan(specOf(seen), specOf(wanted), { requester, hints: {}, outputs, live });
}

const lines = (seen: object, wanted: object, live = liveWith([group("a")])) =>
  plan(seen, wanted, live).map((change) => planLine("dev", change).slice("dev: ".length));

const a = (fields: unknown) => ({ nodeGroups: { a: fields } });

describe("inputs", () => {
  const preview = (inputs: Record<string, unknown>) =>
    new Stack({ env: {} }).preview({ dev: { kind: "magnum:Cluster", inputs } });

  test("every bad one is named at once", async () => {
    const message = await failure(
      preview({
        name: "1st",
        node_count: 2,
        masterCount: 3,
        masterLbEnabled: "false",
        labels: { [OWNER_LABEL]: "me" },
        nodeGroups: {
          "default-worker": {},
          a: { nodeCount: 9, maxNodeCount: 2, role: "master" },
          "b/c": { maxNodeCount: 0 },
        },
      }),
    );
    expect(message.split("\n").sort()).toEqual([
      "clusterTemplate is required",
      "labels.pulumi_pcdk_owner is reserved: it records the owner",
      "masterCount above 1 needs masterLbEnabled",
      "name must be a letter, then at most 241 letters, digits or _.-",
      "nodeGroups.a.nodeCount is above maxNodeCount",
      'nodeGroups.a.role cannot be "master": use masterCount',
      "nodeGroups.default-worker is made by Magnum: use the cluster's nodeCount and flavorId",
      'nodeGroups["b/c"] must be a letter or digit, then letters, digits or _.-',
      'nodeGroups["b/c"].maxNodeCount must be 1 or more',
      'node_count is not an input; did you mean "nodeCount"?',
    ]);
  });

  test("they work as typed, and a preview needs no login", async () => {
    const nodeGroups = { constructor: { minNodeCount: "2" }, idle: { nodeCount: 0 } };
    const { lines, warnings } = await preview({ clusterTemplate: " k8s\n", nodeCount: "4", keypair: null, nodeGroups });
    expect(lines).toEqual(["dev: created with clusterTemplate k8s: adds 7 machines"]);
    expect(warnings).toEqual([expect.stringMatching(/not checked.*OS_USERNAME/)]);
  });
});

describe("plan", () => {
  test.each<[object, object, string]>([
    [{ nodeCount: 3 }, { nodeCount: 0 }, 'pool "default-worker" nodeCount 3 -> 0: deletes 3 machines'],
    [{ nodeCount: 1 }, { nodeCount: 2 }, 'pool "default-worker" nodeCount 3 -> 2: deletes 1 machine'],
    [{ nodeCount: 3 }, {}, 'pool "default-worker" nodeCount 3 -> (none): in place'],
    [{}, { nodeCount: 2, nodesToRemove: ["x", "y"] }, "names more machines than would go: shorten it.: refused"],
    [a({}), a({ maxNodeCount: 9 }), 'pool "a" maxNodeCount (none) -> 9: in place'],
    [a({}), a({ flavorId: "big" }), "flavorId (none) -> big cannot be changed. Give the group a new name"],
    [a({}), a({ labels: { kube_tag: "v1.33.0" } }), 'pool "a" labels.kube_tag (none) -> v1.33.0: in place'],
    [{}, { name: "prod" }, "name dev -> prod: replaces the cluster, and its workloads go with it (7 machines)"],
    [{}, { labels: { x: "1" } }, "labels.x (none) -> 1: replaces the cluster"],
    [
      { labels: { x: "1" } },
      { labels: { x: "1" }, mergeLabels: true },
      "mergeLabels false -> true: replaces the cluster",
    ],
  ])("%j -> %j", (seen, wanted, line) => {
    expect(lines(seen, wanted)).toEqual([expect.stringContaining(line)]);
  });

  test("inputs that only steer are no change", () => {
    expect(lines({}, { createTimeout: 5, maxBatchSize: 3, nodesToRemove: ["x"], mergeLabels: true })).toEqual([]);
  });

  test("an unknown input, at any depth, is said as a possibility", () => {
    const inGroup = { nodeCount: 3, flavorId: "f", labels: { x: "1" }, mergeLabels: false };
    const seen = { ...inGroup, ...a(inGroup) };
    const unknowns = (keys: string[]) => [...keys.map((key) => ({ [key]: UNKNOWN })), { labels: { x: UNKNOWN } }];
    const variants = [
      ...unknowns([...Object.keys(seen), "name", "clusterTemplate"]),
      ...unknowns(Object.keys(inGroup)).map((fields) => a({ ...inGroup, ...fields })),
      ...["minNodeCount", "maxNodeCount"].map((bound) => a({ ...inGroup, nodeCount: undefined, [bound]: UNKNOWN })),
      a(UNKNOWN),
      { nodeGroups: { a: inGroup, b: UNKNOWN } },
    ];
    for (const variant of variants) {
      const said = lines(seen, { ...seen, ...variant }).filter((line) => !line.endsWith("(none): in place"));
      expect([variant, said.length > 0, said.filter((line) => !line.includes(": may "))]).toEqual([variant, true, []]);
    }
  });

  test("a declared kube_tag must follow an upgrade", () => {
    const live = { ...liveWith([]), target: { uuid: "n", labels: { kube_tag: "v1.34.0" } } };
    const upgrade = (kube_tag: string) =>
      lines({ labels: { kube_tag: "v1.33.0" } }, { clusterTemplate: "next", labels: { kube_tag } }, live).join("\n");
    expect(upgrade("v1.34.0")).not.toMatch(/refused|replaces the cluster/);
    expect(upgrade("v1.33.0")).toMatch(/sets the template's kube_tag, v1.34.0: declare that in labels.: refused/);
  });

  test("a template of the same image and version may replace no machine", () => {
    const live = { ...liveWith([]), target: { uuid: "n", image_id: "ub22", labels: { kube_tag: "v1.33.0" } } };
    expect(plan({}, { clusterTemplate: "next" }, live).map(({ unchecked }) => unchecked)).toEqual([
      ["unpublished"],
      ["unpublished"],
    ]);
  });

  test("the stale tag and the lost image that the first release's refresh recorded replace and block nothing", () => {
    const template = { uuid: "t", name: "old", image_id: "ub24", labels: { kube_tag: "v1.34.0" } };
    const live = { ...liveWith([group("a", { image_id: "ub24" })], { coe_version: "v1.34.0" }), template };
    const recorded = { labels: { kube_tag: "v1.33.0" }, ...a({ imageId: "ub24" }) };
    const effects = (kube_tag: string) =>
      plan(recorded, { labels: { kube_tag }, ...a({ imageId: "gpu" }) }, live).map(({ effect }) => effect);
    expect(effects("v1.34.0")).toEqual(["in place", "in place"]);
    expect(effects("v1.35.0")).toEqual(["replaces", "in place"]);
  });

  test.each([
    ["49dc23f5-ffc9-40c3-9d34-7be7f9e34d63", "heat"],
    ["49dc23f5-ffc9-40c3-9d34-abcdef234567", "heat"],
    ["kube-7x0ab", "vexxhost"],
    ["kube-7xqab2kzmdw4", "helm"],
    ["stack", "unknown"],
    [null, "unknown"],
  ])("the stack_id %s is of the driver %s", (stackId, driver) => expect(driverOf(stackId)).toBe(driver));

  test("the Helm driver may not shrink a group whose machines to remove are named", () => {
    const live = liveWith([], { stack_id: "kube-7xqab2kzmdw4" });
    const effects = (wanted: object) => plan({ nodeCount: 3 }, wanted, live).map(({ effect }) => effect);
    expect(lines({ nodeCount: 3 }, { nodeCount: 2, nodesToRemove: ["x"] }, live)).toEqual([
      expect.stringMatching(/ignores nodesToRemove.*: refused$/),
    ]);
    expect(effects({ nodeCount: 2 })).toEqual(["deletes"]);
    expect(effects({ nodeCount: 4, nodesToRemove: ["x"] })).toEqual(["scales"]);
  });

  test("where the driver is not known, each driver's worst outcome is said", () => {
    const live = liveWith([group("a")], { stack_id: "stack" });
    const warnings = (wanted: object) => plan({}, wanted, live).flatMap((change) => change.warnings ?? []);
    expect(warnings({ nodeCount: 2, nodesToRemove: ["x"] })).toEqual([expect.stringMatching(/ignores nodesToRemove/)]);
    expect(warnings({ nodeGroups: { A_: {} } })).toEqual([
      expect.stringMatching(/Vexxhost driver fails/),
      expect.stringMatching(/Helm driver gives/),
    ]);
  });

  test.each([
    [undefined, "infra/test/dev", true],
    ["acme", "infra/test/dev", true],
    [undefined, "acme/infra/test/dev", true],
    ["acme", "acme/infra/test/dev", true],
    ["beta", "acme/infra/test/dev", false],
  ])("to the organization %s, an undeclared group labelled %s is its own: %s", (organization, label, ours) => {
    const live = {
      ...liveWith([group("a", { labels: { [GROUP_LABEL]: label } })]),
      requester: { ...requester, organization },
    };
    expect(backend.observe(live, specOf()).spec.nodeGroups).toEqual(ours ? { a: {} } : undefined);
  });

  test("a group that another made under our name is neither changed nor removed", () => {
    const live = liveWith([group("a", { labels: {} })]);
    expect(backend.observe(live, specOf(a({}))).spec.nodeGroups).toEqual({});
    expect(plan(a({}), {}, live)).toEqual([expect.objectContaining({ effect: "in place", pool: "a" })]);
    expect(plan(a({}), a({ nodeCount: 1 }), live).map(({ effect }) => effect)).toEqual(["refused"]);
  });

  test("an adopted cluster's groups are ours by name, and its booleans match", () => {
    const live = liveWith([group("a", { labels: {} }), group("b", { labels: {} })], { labels: { on: "True" } });
    const declared = specOf({ labels: { on: "true" }, ...a({ nodeCount: 3 }) });
    expect(backend.observe(live, declared, { adopting: true }).spec).toEqual(declared);
  });

  test("any change of size and bounds keeps the size within the bounds, and ends as announced", () => {
    const sizing = fc
      .tuple(
        fc.array(fc.nat(9), { minLength: 3, maxLength: 3 }),
        fc.array(fc.boolean(), { minLength: 3, maxLength: 3 }),
      )
      .map(([numbers, given]) => {
        const [min, size, max] = numbers.sort() as [number, number, number];
        const [minNodeCount, nodeCount, maxNodeCount] = [min, size, max || 1].map((n, i) => (given[i] ? n : undefined));
        return { size, minNodeCount, nodeCount, maxNodeCount };
      });
    const property = fc.property(sizing, sizing, ({ size, ...from }, { size: _size, ...to }) => {
      const bounds = { min_node_count: from.minNodeCount ?? 0, max_node_count: from.maxNodeCount };
      const held: any = group("a", { node_count: size, ...bounds });
      const live = liveWith([held]);
      const changes = plan(a(from), a(to), live);
      for (const step of stepsOf({ spec: specOf(a(to)), changes, start: live, template: "t", resuming: false })) {
        if (step.isDone(live, false)) continue;
        const body: any = step.request(live).body;
        if (step.action === "resize") held.node_count = body.node_count;
        else for (const { path, value } of body) held[path.slice(1)] = value;
        expect(held.min_node_count <= held.node_count && held.node_count <= (held.max_node_count ?? 99)).toBe(true);
        expect(step.isDone(live, true)).toBe(true);
      }
      const added = changes.reduce(
        (total, { effect, machines: { count = 0 } = {} }) => total + (effect === "deletes" ? -count : count),
        0,
      );
      expect([held.node_count, held.min_node_count, held.max_node_count]).toEqual([
        size + added,
        to.minNodeCount ?? 0,
        to.maxNodeCount,
      ]);
      expect(plan(backend.observe(live, specOf(a(to))).spec, a(to), live)).toEqual([]);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe("readiness", () => {
  const [BUSY, FAILED] = [{ status: "UPDATE_IN_PROGRESS" }, { status: "UPDATE_FAILED" }];
  const theirs = (fields: object) => group("theirs", { labels: {}, ...fields });

  test.each<[string, Live, object]>([
    ["our group is busy", liveWith([group("a", BUSY)]), { state: "waiting" }],
    ["the cluster is busy", liveWith([group("a")], BUSY), { state: "waiting" }],
    ["another's group is busy", liveWith([group("a"), theirs(BUSY)], BUSY), { state: "ready" }],
    ["another's group failed", liveWith([group("a"), theirs(FAILED)], FAILED), { state: "ready" }],
    ["it was rolled back", liveWith([group("a")], { status: "ROLLBACK_COMPLETE" }), { state: "failed" }],
    [
      "our group failed",
      liveWith([group("a", FAILED)], FAILED),
      { state: "failed", reason: 'pool "a" is UPDATE_FAILED' },
    ],
    ["no health is known", liveWith([group("a")], { health_status: null }), { unchecked: expect.any(String) }],
    [
      "a node is not ready",
      liveWith([group("a")], {
        health_status: "UNHEALTHY",
        health_status_reason: { api: "ok", cluster: "Ready", "n1.Ready": "False" },
      }),
      { state: "waiting", detail: "n1.Ready is False" },
    ],
  ])("when %s", (_name, live, expected) => {
    expect(readiness(live, specOf(a({})))).toMatchObject(expected);
  });

  test.each([COMPLETE, FAILED])("the $status from before a write says nothing of it", (status) => {
    const start = liveWith([group("a", status)], status);
    const wanted = a({ nodeCount: 5 });
    const changes = plan(a({}), wanted, start);
    const [step] = stepsOf({ spec: specOf(wanted), changes, start, template: "t", resuming: false });
    expect(outcomeOf(step!, start, false, false)).toBeUndefined();
  });
});

describe("the order of writes", () => {
  const stepsFor = (seen: object, wanted: object, start: Live) =>
    stepsOf({ spec: specOf(wanted), changes: plan(seen, wanted, start), start, template: "t", resuming: true });

  test("a group that still grows from an unknown size is waited for before another shrinks", () => {
    const growing = liveWith([group("a", { node_count: 5, status: "UPDATE_IN_PROGRESS" })]);
    const steps = stepsFor({ nodeCount: 3, ...a({}) }, { nodeCount: 1, ...a({ nodeCount: 5 }) }, growing);
    expect(steps.map(({ pool, shrinking }) => [pool, shrinking?.pools])).toEqual([
      ["a", undefined],
      ["default-worker", ["default-worker"]],
    ]);
  });

  test("a first maximum is written before the count falls, since the Helm driver takes the count for it", () => {
    const live = liveWith([group("a", { node_count: 5, min_node_count: 1 })]);
    const [first] = stepsFor(
      a({ nodeCount: 5, minNodeCount: 1 }),
      a({ nodeCount: 1, minNodeCount: 1, maxNodeCount: 8 }),
      live,
    );
    expect(first!.request(live).body).toEqual([{ op: "replace", path: "/max_node_count", value: 8 }]);
  });
});

test("a secret that Magnum quotes in a reason is not stored in the outputs", () => {
  const secrets = new Secrets();
  secrets.add("hidden-value");
  const reasons = { status_reason: "bad label hidden-value", health_status_reason: { api: "hidden-value" } };
  const live = liveWith([], maskAnswer(reasons, secrets) as object);
  expect(backend.observe(live, specOf({})).outputs).toMatchObject({
    statusReason: "bad label [secret]",
    healthStatusReason: { api: "[secret]" },
  });
});

test("an upgrade is under way while any group is, though the cluster's status is complete", () => {
  const live = liveWith([group("a", { status: "UPDATE_IN_PROGRESS" })]);
  const seen = { ...a({}), lastSettled: { clusterTemplate: "older" } };
  expect(plan(seen, a({}), live).map(({ pool, effect, unchecked }) => [pool, effect, unchecked[0]])).toEqual(
    ["default-master", "default-worker", "a"].map((pool) => [pool, "rolls", "underWay"]),
  );
  expect(backend.observe(live, specOf(seen)).spec.lastSettled?.clusterTemplate).toBe("older");
});
