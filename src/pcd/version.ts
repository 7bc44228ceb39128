import { type Live, poolOf } from "../capi/model/cluster";
import type { CapiChange } from "../capi/model/edits";
import type { PlanContext } from "../core/backend";
import { change, isKnown } from "../core/plan/change";
import { entriesOf, isUnknown, own } from "../core/values";
import { compareVersions, versionParts } from "../core/version";
import type { ClusterSpec, WorkerNode } from "./spec";
import { effectivePool } from "./topology";

// PCD-K publishes no upgrade call. A cluster is upgraded in the UI, which also moves its image, and the program follows.

const runningIn = ({ outputs }: PlanContext<Live>): string => outputs.liveVersion as string;

/** How the program's version stands to the cluster's: below 0 if it is behind. */
const leadOf = ({ version }: ClusterSpec, context: PlanContext<Live>): number =>
  isUnknown(version) ? 0 : compareVersions(version, runningIn(context));

const RAISE = "Raise `version` first, and take it out of `ignoreChanges` if it is there.";

export function versionWarnings(news: ClusterSpec, context: PlanContext<Live>): string[] {
  if (leadOf(news, context) >= 0) return [];
  return [
    `it runs ${runningIn(context)}, but the program says ${news.version}. Raise \`version\`, and check the images.`,
  ];
}

/** The pools that would leave an image for one whose name does not have the version, as when an upgrade moved theirs. */
function staleImages(olds: ClusterSpec, news: ClusterSpec, context: PlanContext<Live>): string[] {
  const { cluster } = context.live ?? {};
  const [major, minor] = versionParts(runningIn(context));
  const namesVersion = (image: string): boolean => new RegExp(`(?<!\\d)${major}[._-]?${minor}(?!\\d)`).test(image);
  const imageIn = (node: unknown): string | undefined => (node as WorkerNode | undefined)?.imageName;
  return entriesOf(news.pools).flatMap(([name, pool]) => {
    const before = own(olds.pools, name);
    if (!before || isUnknown(pool)) return [];
    const live =
      cluster && imageIn(own({ ...cluster.topology.variables, ...poolOf(cluster, name)?.variables }, "workerNode"));
    const [chosen, declared] = [
      live ?? imageIn(effectivePool(olds, before).workerNode),
      imageIn(effectivePool(news, pool).workerNode),
    ];
    if (!chosen || !declared || chosen === declared || isUnknown(declared) || namesVersion(declared)) return [];
    if (olds.version === news.version && !namesVersion(chosen)) return [];
    const holder = imageIn(pool.workerNode) ? `pools.${name}` : "the cluster";
    return [
      `pool "${name}" runs ${runningIn(context)} on the image ${chosen}, and the program says ${declared}, which may be for ` +
        `another version. To keep the present image, set this in ${holder}:\n  workerNode: { imageName: ${JSON.stringify(chosen)} }`,
    ];
  });
}

export function withVersionRules(
  changes: CapiChange[],
  olds: ClusterSpec,
  news: ClusterSpec,
  context: PlanContext<Live>,
): CapiChange[] {
  const [lead, running] = [leadOf(news, context), runningIn(context)];
  if (lead > 0) {
    const advice = "Upgrade it in the PCD UI first (then `pulumi refresh`), or set `version` back.";
    const note = `version ${news.version} is ahead of the cluster, which runs ${running}. ${advice}`;
    return [...changes, change({ effect: "refused", note })];
  }
  if (lead === 0) {
    const [first, ...rest] = changes;
    return first
      ? [{ ...first, warnings: [...(first.warnings ?? []), ...staleImages(olds, news, context)] }, ...rest]
      : [];
  }
  const stale = `machines, but the program says version ${news.version} and the cluster runs ${running}, so the image may be stale too. ${RAISE}`;
  return changes.map((line) => {
    const refused = (verb: string): CapiChange => ({ ...line, effect: "refused", note: `would ${verb} ${stale}` });
    if (line.effect === "rolls" && line.action !== "resume" && line.fields.every(isKnown)) return refused("replace");
    return line.edit?.op === "add pool" && line.edit.to.variables?.workerNode ? refused("create") : line;
  });
}
