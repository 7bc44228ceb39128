import { startsWith } from "../../../core/plan/fields";
import { type Fields, isFields, keysOf, own, same, valueAt } from "../../../core/values";
import { compareTemplates, type Difference, strongest } from "./compare";
import { overlaps, type Rendered } from "./patches";

// Which changes make KubeadmControlPlane replace its machines, after `controlplane/kubeadm/pkg/filters.go`.

const CONFIG = ["template", "spec", "kubeadmConfigSpec"];
const INIT = [...CONFIG, "initConfiguration"];
const JOIN = [...CONFIG, "joinConfiguration"];

const IGNORED = [
  [...CONFIG, "clusterConfiguration", "dns"],
  [...CONFIG, "clusterConfiguration", "controlPlaneEndpoint"],
  [...JOIN, "discovery"],
  ...[INIT, JOIN].map((path) => [...path, "timeouts", "controlPlaneComponentHealthCheckSeconds"]),
];
const DEFAULTS: Fields = { format: "cloud-config", imagePullPolicy: "IfNotPresent" };

/** Whether Go reads it as unset. An empty list of taints is not, nor is a command or a flag without a value. */
function isUnset(value: unknown, path: string[]): boolean {
  if (path.at(-1) === "taints" || /extraArgs$/i.test(path.at(-2) ?? "")) return false;
  return value === "" || same(value, []) || same(value, {}) || value === own(DEFAULTS, path.at(-1)!);
}

/** The part of a rendered KubeadmControlPlaneTemplate that lies under `root`, and under none of `others`. */
function narrowed(rendered: Rendered, root: string[], others: string[][] = []): Rendered {
  const counts = (path: string[]): boolean =>
    overlaps(path, root) && ![...IGNORED, ...others].some((ignored) => startsWith(path, ignored));
  const kept = (value: unknown, path: string[]): unknown => {
    if (!isFields(value)) return value;
    const entries = keysOf(value)
      .filter((key) => counts([...path, key]))
      .map((key): [string, unknown] => [key, kept(value[key], [...path, key])]);
    // The objects above `root` stay, so that a difference is named by its own field.
    return Object.fromEntries(
      entries.filter(([key, item]) => startsWith(root, [...path, key]) || !isUnset(item, [...path, key])),
    );
  };
  const skeleton = root.reduceRight<unknown>((inner, key) => ({ [key]: inner }), valueAt(rendered.spec, root) ?? {});
  return {
    ...rendered,
    spec: rendered.spec && (kept(skeleton, []) as Fields),
    doubts: rendered.doubts.filter(({ path }) => counts(path)),
  };
}

/** From 1.12 the first machine counts as up to date if a machine that joins would get the same settings. */
function initEqualsJoin(rendered: Rendered): boolean {
  const sides = [INIT, JOIN].map((root) => narrowed(rendered, root));
  const [init, join] = [valueAt(sides[0]!.spec, INIT), valueAt(sides[1]!.spec, JOIN)] as [Fields, Fields];
  return (
    sides.every(({ spec, doubts }) => spec && doubts.length === 0) &&
    ["timeouts", "patches", "skipPhases", "nodeRegistration"].every((key) => same(init[key], join[key])) &&
    same(init.localAPIEndpoint, valueAt(join, ["controlPlane", "localAPIEndpoint"]))
  );
}

/** Each side is the control plane's template, then its machines'. `comparesWithJoin`: see `initEqualsJoin`. */
export function kubeadmRoll(
  [before, machineBefore]: Rendered[],
  [after, machineAfter]: Rendered[],
  comparesWithJoin: boolean,
): (Difference & { onlyFirst?: boolean }) | undefined {
  const within = (root: string[], others?: string[][]): Difference | undefined =>
    compareTemplates(narrowed(before!, root, others), narrowed(after!, root, others));
  const all = strongest([compareTemplates(machineBefore, machineAfter), within(CONFIG, [INIT, JOIN])]);
  const [init, join] = [within(INIT), within(JOIN)];
  if (all?.unchecked.length === 0) return all;
  if (init?.unchecked.length === 0 && join?.unchecked.length === 0) return strongest([init, join]);
  // The first machine has `initConfiguration` and the others `joinConfiguration`. Whether it is still there does not show.
  const orFirst = (found: Difference): Difference => ({ ...found, unchecked: [found.unchecked[0] ?? "unpublished"] });
  if (all ?? join) return all ?? orFirst(join!);
  return !init || (comparesWithJoin && initEqualsJoin(before!)) ? undefined : { ...orFirst(init), onlyFirst: true };
}

/** With stacked etcd, its webhook refuses an even number of machines. */
export const hasStackedEtcd = ([{ spec, doubts } = { spec: undefined, doubts: [] }]: Pick<
  Rendered,
  "spec" | "doubts"
>[]): boolean => {
  const external = [...CONFIG, "clusterConfiguration", "etcd", "external"];
  return !!spec && valueAt(spec, external) === undefined && !doubts.some(({ path }) => overlaps(path, external));
};
