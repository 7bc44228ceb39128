import { plainFlavor } from "../../capi/plain/flavor";
import { type Fields, isUnknown, keysOf, own, valueAt } from "../../core/values";
import * as hypershift from "../../hypershift/model/wire";
import { isManagersMark } from "../../kube/managers";
import { ownerOf } from "../../kube/owner";
import { ourGroups } from "../../magnum/model/groups";
import { GROUP_LABEL } from "../../magnum/model/labels";
import type * as magnum from "../../magnum/model/wire";
import type { ClusterSpec as MagnumSpec } from "../../magnum/spec";
import { ownerIn } from "../../nvke/model/ownership";
import * as nvke from "../../nvke/model/wire";
import type { ClusterSpec as NvkeSpec } from "../../nvke/spec";
import { pcdFlavor } from "../../pcd/flavor";
import { ADDON_LABELS, PLATFORM_LABEL, PLATFORM_VARIABLES, SYSTEM_FLAG } from "../../pcd/spec";
import { inspectors } from "./cluster-api";
import { isBookkeeping } from "../../kube/fields";
import { type Finding, type Inspector, sharedWith, undeclaredField, undeclaredPool } from "./finding";

export const pcd = inspectors(pcdFlavor, {
  isMetadata: (key) => PLATFORM_LABEL.test(key) || ADDON_LABELS.includes(key),
  variables: PLATFORM_VARIABLES,
  flag: SYSTEM_FLAG,
});

export const capi = inspectors(plainFlavor, { isMetadata: () => false, variables: [], needsClass: true });

/** The operator fills in much of a spec, and nothing tells its fields from a person's. So only metadata is looked at. */
export const hyperShift = (noun: "cluster" | "pool"): Inspector<Fields, hypershift.Live<hypershift.WireObject>> => ({
  version: (spec) => hypershift.versionIn(String(valueAt(spec, ["release", "image"]))),
  inspect({ object, pools = [] }, spec) {
    const pool = noun === "pool" ? object.metadata.name : undefined;
    const { pausedUntil } = object.spec;
    const stopped = pausedUntil === "true" || (hypershift.isPaused(object.spec) && hypershift.isStopped(object));
    const pause: Finding = {
      kind: "paused",
      pool,
      text: `${pool ? "" : "the cluster "}has pausedUntil ${pausedUntil}`,
    };
    const shared = sharedWith(object, (map, key) => valueAt(spec, ["metadata", map, key]) !== undefined, pool);
    const keys = (["labels", "annotations"] as const).flatMap((map) => {
      const declared = valueAt(spec, ["metadata", map]) as Fields | undefined;
      return keysOf([spec.metadata, declared].some(isUnknown) ? {} : object.metadata[map])
        .filter((key) => own(declared, key) === undefined && !isBookkeeping(key) && !key.startsWith(hypershift.PREFIX))
        .filter((key) => !(shared.length > 0 && isManagersMark(key)))
        .map((key) => undeclaredField(["metadata", map, key], pool));
    });
    const strays = pools.filter((other) => !ownerOf(other) && !other.metadata.deletionTimestamp);
    return [
      ...shared,
      ...(stopped && spec.pausedUntil === undefined ? [pause] : []),
      ...keys,
      ...strays.map((other) => undeclaredPool(other.metadata.name, hypershift.sizeOf(other))),
    ];
  },
});

export const magnumCluster: Inspector<MagnumSpec, magnum.Live> = {
  inspect(live, spec) {
    const ours = ourGroups(live, spec);
    return live.groups
      .filter((group) => !ours.includes(group) && !(GROUP_LABEL in group.labels))
      .map(({ name, node_count }) => undeclaredPool(name, node_count));
  },
};

export const nvkeCluster: Inspector<NvkeSpec, nvke.Live> = {
  version: (spec) => spec.controlPlaneKubernetesVersion,
  inspect: ({ pools }, { nodePools }) =>
    pools
      .filter((pool) => !own(nodePools, pool.name) && !ownerIn(pool) && !nvke.isDeleting(pool))
      .map(({ name, desiredNodeCount }) => undeclaredPool(name, desiredNodeCount)),
};
