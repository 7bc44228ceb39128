import { change, type Change, fieldChanges } from "../../src/core/plan/change";
import { planHeading, planLine } from "../../src/core/plan/render";
import { mapValues, UNKNOWN } from "../../src/core/values";

// Previews in the shape that `pulumi preview --json` gives them without PCDK_PLAN=json. The engine leaves out the step
// of a resource that stays as it is. test/e2e holds the review to the real CLI.

const POOLS: Record<string, Record<string, number>> = {
  edge: { general: 2 },
  docs: { general: 3 },
  shop: { general: 12, old: 4 },
};

const urnOf = (name: string) =>
  `urn:pulumi:test::infra::pulumi-nodejs:dynamic/pcd:${["gpu", "old"].includes(name) ? "NodePool" : "Cluster"}::${name}`;
const idOf = (name: string) => `tenant/${name}/uid-of-${name}?unit=pcd&domain=example.com&region=r1`;

const cluster = (name: string, inputs: object = {}) => ({
  id: idOf(name),
  inputs: { name, deploymentUnit: { name: "pcd", domain: "example.com", region: "r1" }, ...inputs },
  outputs: { name, uid: `uid-of-${name}`, poolStatus: mapValues(POOLS[name] ?? {}, (desired) => ({ desired })) },
});
const gpu = () => ({
  id: `${idOf("docs")}#gpu`,
  inputs: { name: "gpu", cluster: idOf("docs") },
  outputs: { name: "gpu", clusterName: "docs", poolStatus: { gpu: { desired: 1 } } },
});

const stack = (op = "same") => ({ op, urn: "urn:pulumi:test::infra::pulumi:pulumi:Stack::infra-test" });
const step = (op: string, name: string, oldState?: object, newState?: object) => ({
  op,
  urn: urnOf(name),
  oldState,
  newState,
});
const changed = (name: string, op = "update") => step(op, name, cluster(name), { inputs: cluster(name).inputs });
const created = (name: string, inputs: object, dependencies?: string[]) =>
  step("create", name, undefined, { inputs, dependencies, propertyDependencies: { cluster: dependencies } });

function plan(name: string, ...changes: Change[]) {
  const text = [planHeading(changes), ...changes.map((line) => planLine(name, line))].join("\n");
  const warns = changes.some(({ effect }) => effect === "replaces");
  return { urn: urnOf(name), severity: warns ? "warning" : "info", message: `${warns ? "warning: " : ""}${text}\n` };
}
const unchecked = (name: string, why: string) => ({
  urn: urnOf(name),
  severity: "warning",
  message: `warning: cluster "${name}": not checked against the server: ${why}\n`,
});

const creation = (count: number) => change({ action: "create", effect: "scales", machines: { count } });
const addition = (pool: string, count: number) => ({
  ...creation(count),
  pool,
  fields: fieldChanges(undefined, count, ["replicas"]),
});
const resize = (from: number, to: number) =>
  change({
    effect: to > from ? "scales" : "deletes",
    pool: "general",
    fields: fieldChanges(from, to, ["replicas"]),
    machines: { count: Math.abs(to - from) },
  });
const newImage = (count: number, image = "ub24"): Change[] => [
  change({
    effect: "rolls",
    pool: "general",
    fields: fieldChanges("ub22", image, ["imageName"]),
    machines: { count, atATime: 1 },
    unchecked: image === UNKNOWN ? ["unknownInput"] : [],
  }),
  change({ effect: "in place", note: `default workerNode.imageName ub22 -> ${image}` }),
];
const inPlace = (action: Change["action"], pool?: string) => change({ action, pool, effect: "in place" });

const preview = (steps: object[], ...diagnostics: object[]) => ({
  steps: [stack(), ...steps],
  diagnostics,
  changeSummary: { same: 1 },
});

/** "edge" moves to another resource, "gpu" into its cluster's `pools`, and "old" out of them. */
const moves = () => [
  changed("docs"),
  created("border", cluster("edge", { adopt: true }).inputs),
  changed("shop"),
  created("old", { name: "old", cluster: idOf("shop") }),
  step("delete", "edge", cluster("edge")),
  step("delete", "gpu", gpu()),
];

const PREVIEWS: Record<string, () => object> = {
  unchanged: () => preview([]),
  changes: () =>
    preview(
      [changed("edge"), changed("docs"), changed("shop")],
      plan("edge", ...newImage(2)),
      plan("docs", ...newImage(3), resize(3, 5)),
      plan(
        "shop",
        change({ action: "delete", effect: "deletes", pool: "old", machines: { count: 4 } }),
        ...newImage(12),
      ),
    ),
  create: () =>
    preview(
      [
        ...["docs", "edge"].map((name) => created(name, cluster(name).inputs)),
        created("gpu", { name: "gpu", cluster: UNKNOWN }, [urnOf("docs")]),
      ],
      plan("docs", creation(3)),
      plan("edge", creation(2)),
      plan("gpu", addition("gpu", 1)),
    ),
  deletes: () => preview([step("delete", "shop", cluster("shop")), step("delete", "gpu", gpu())]),
  drift: () => ({
    ...preview([], plan("edge", resize(5, 2))),
    steps: [stack("refresh"), changed("edge", "refresh"), stack(), changed("edge")],
  }),
  forced: () =>
    preview(
      [
        step("delete-replaced", "edge", cluster("edge")),
        changed("edge", "replace"),
        changed("edge", "create-replacement"),
      ],
      plan("edge", creation(2)),
    ),
  leftover: () =>
    preview(
      [step("update", "shop", cluster("store"), cluster("store")), step("delete-replaced", "shop", cluster("shop"))],
      plan("shop", inPlace("resume")),
    ),
  rename: () =>
    preview(
      [step("replace", "edge", cluster("edge"), { inputs: cluster("border").inputs })],
      plan(
        "edge",
        change({ effect: "replaces", fields: fieldChanges("edge", "border", ["name"]), machines: { count: 2 } }),
      ),
      plan("edge", creation(2)),
    ),
  unknown: () =>
    preview(
      [
        {
          op: "create",
          urn: "urn:pulumi:test::infra::pulumi-nodejs:dynamic:Resource::image",
          newState: { custom: true },
        },
        changed("edge"),
      ],
      plan("edge", newImage(2, UNKNOWN)[0]!),
      unchecked("edge", "some inputs are not known yet"),
    ),
  moves: () =>
    preview(
      moves(),
      plan("docs", inPlace("adopt", "gpu")),
      plan("border", inPlace("adopt")),
      plan("shop", inPlace("handOver", "old")),
      plan("old", inPlace("adopt", "old")),
    ),
  "moves-offline": () =>
    preview(
      moves(),
      ...["border", "docs", "shop", "old"].map((name) => unchecked(name, "there are no credentials.")),
      plan("docs", { ...addition("gpu", 1), unchecked: ["offline"] }),
      plan("border", { ...inPlace("adopt"), unchecked: ["offline"] }),
      plan("shop", inPlace("handOver", "old")),
      plan("old", { ...inPlace("adopt", "old"), unchecked: ["offline"] }),
    ),
  retained: () =>
    preview([
      step("same", "docs", { ...cluster("docs"), protect: true }, cluster("docs")),
      step("delete", "edge", { ...cluster("edge"), retainOnDelete: true }),
    ]),
  refused: () =>
    preview([], { urn: urnOf("edge"), severity: "error", message: 'error: cluster "edge": version 1.34.0 is ahead\n' }),
  crashed: () => preview([], { severity: "error", message: "error: the program gave up\n" }),
};

export const previewText = (name: string) => JSON.stringify(PREVIEWS[name]!(), undefined, 4);
