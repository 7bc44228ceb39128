import type { PlanContext } from "../../core/backend";
import { type Change, NOT_KNOWN, resizing, showValue } from "../../core/plan/worded";
import { threeWayMerge, hasUnknown, isUnknown, overlay, own, same } from "../../core/values";
import { atATime } from "../../kube/rollout";
import { namespaceOf } from "../id";
import type { PoolManagement, PoolSpec } from "../pool-spec";
import { poolDefaults } from "./defaults";
import { declaredFields, liveFields } from "./manifest";
import {
  downgrade,
  each,
  type FieldChange,
  fieldChanges,
  fieldless,
  moved,
  type Outcome,
  relocation,
  unpausing,
} from "./plan";
import { type Live, rollsOnDelete, type WirePool } from "./wire";

export const IMMUTABLE = ["arch", "management.upgradeType", "platform.type"];

const QUIET = [
  "metadata",
  "management",
  "pausedUntil",
  "nodeDrainTimeout",
  "nodeVolumeDetachTimeout",
  "platform.aws.resourceTags",
];

const NO_MACHINES = "the platform None makes no machines";

function showSize({ replicas, autoScaling: bounds }: PoolSpec): string {
  if (bounds === undefined) return `replicas ${showValue(replicas)}`;
  return `autoScaling ${isUnknown(bounds) ? NOT_KNOWN : `${showValue(bounds.min)}..${showValue(bounds.max)}`}`;
}

/** The size after the change: the operator clamps an autoscaled pool to its bounds. */
function nextSize({ replicas, autoScaling, platform }: PoolSpec, size: number | undefined): number | undefined {
  if (platform.type === "None") return 0;
  if (hasUnknown([replicas, autoScaling])) return undefined;
  return autoScaling
    ? size === undefined
      ? undefined
      : Math.min(autoScaling.max, Math.max(autoScaling.min, size))
    : replicas;
}

function sizeChange(olds: PoolSpec, news: PoolSpec, size: number | undefined): FieldChange[] {
  if (same([olds.replicas, olds.autoScaling], [news.replicas, news.autoScaling])) return [];
  const sameKind = !olds.autoScaling === !news.autoScaling;
  const what = `${showSize(olds)} -> ${showSize(news).replace(sameKind ? /^\w+ / : /^/, "")}`;
  // Both are written, because the server refuses one beside the other.
  const edits = ["replicas", "autoScaling"].map((field) => ({ path: [field], to: news[field] }));
  return [
    { ...resizing(size, nextSize(news, size)), pool: olds.name, what, edits, paths: edits.map(({ path }) => path) },
  ];
}

function rolling(pool: string, machines: number | undefined, management: PoolManagement): Outcome {
  if (machines === 0) return { effect: "in place", pool };
  if (rollsOnDelete(management))
    return { effect: "in place", pool, note: "OnDelete: each machine stays until you delete it" };
  if (management.upgradeType !== "InPlace") {
    return { effect: "rolls", pool, machines, atATime: atATime(management.replace?.rollingUpdate, machines) };
  }
  const pace = { maxSurge: 0, maxUnavailable: management.inPlace?.maxUnavailable ?? 1 };
  return {
    effect: "rolls",
    pool,
    machines,
    atATime: atATime(pace, machines),
    note: "InPlace: by rebooting, on the same hosts",
  };
}

function clusterChange(olds: PoolSpec, news: PoolSpec, replaces: Outcome): FieldChange[] {
  if (olds.cluster !== news.cluster) return moved("cluster", olds.cluster, news.cluster, replaces);
  if (olds.clusterUid === news.clusterUid || namespaceOf(olds) !== namespaceOf(news)) return [];
  if (!olds.clusterUid || !news.clusterUid) {
    return [fieldless({ effect: "in place", pool: olds.name, what: "refers to its cluster in another way" })];
  }
  // The old pool went with the old cluster, so its name is free.
  const uncertain = isUnknown(news.clusterUid);
  return [
    fieldless({ ...replaces, property: "clusterUid", what: "its cluster is replaced", alongside: true, uncertain }),
  ];
}

export function planPool(
  olds: PoolSpec,
  news: PoolSpec,
  { live, outputs }: PlanContext<Live<WirePool>>,
): FieldChange[] {
  const pool = olds.name;
  const size = own(outputs.poolStatus, pool)?.desired;
  const survivors = size === undefined ? undefined : Math.min(size, nextSize(news, size) ?? size);
  const defaults = poolDefaults(olds);
  const current = live?.object.spec.management ?? olds.management;
  const carried = threeWayMerge(current, olds.management, news.management);
  const management = overlay(defaults.management!, (isUnknown(carried) ? olds.management : carried) as PoolManagement);
  const rolls = { ...rolling(pool, survivors, management), ...(hasUnknown(carried) && { atATime: undefined }) };
  const mayRoll = { ...rolls, uncertain: rolls.effect === "rolls" };
  const onlyNew: Outcome = { effect: "in place", pool, note: "reaches only new machines" };
  const replaces: Outcome = { effect: "replaces", pool, machines: size };
  const sizeless = { replicas: undefined, autoScaling: undefined };
  const comparison = {
    olds: declaredFields({ ...olds, ...sizeless }),
    news: declaredFields({ ...news, ...sizeless }),
    defaults,
    live: live && liveFields(live.object),
  };
  return [
    ...relocation(olds, news, replaces),
    ...clusterChange(olds, news, replaces),
    ...sizeChange(olds, news, size),
    ...fieldChanges(comparison, {
      "": mayRoll,
      ...each(["release", "config"], rolls),
      platform: management.upgradeType === "InPlace" ? onlyNew : rolls,
      ...each(["nodeLabels", "taints"], onlyNew),
      ...each(QUIET, { effect: "in place", pool }),
      ...unpausing(olds, news, mayRoll),
      // Machines that OnDelete left outdated are rolled as soon as the strategy allows it.
      ...(current?.replace?.strategy === "OnDelete" && { "management.replace.strategy": mayRoll }),
      ...each(IMMUTABLE, replaces),
      ...downgrade(outputs.liveVersion, news.release.image, pool),
    }),
  ];
}

export function poolCreation(spec: PoolSpec): Change[] {
  const [pool, what] = [isUnknown(spec.name) ? NOT_KNOWN : spec.name, `added with ${showSize(spec)}`];
  if (spec.platform.type === "None") return [{ effect: "in place", pool, what: `${what} (${NO_MACHINES})` }];
  const machines = nextSize(spec, 0);
  return [{ effect: "scales", pool, what, machines, uncertain: machines === undefined }];
}
