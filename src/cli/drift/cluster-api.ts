import type { Endpoint } from "../../capi/client/connection";
import { readClass } from "../../capi/client/classes";
import type { ClusterFlavor, NodePoolSpec } from "../../capi/flavor";
import { storedInputs } from "../../capi/import";
import { isPaused, PAUSED, reachesNodes } from "../../capi/model/annotations";
import { isDefault } from "../../capi/model/variables";
import {
  type Cluster,
  declaredPools,
  type Live,
  type LivePool,
  type Pool,
  poolOf,
  type StoredPool,
} from "../../capi/model/cluster";
import { poolCounts } from "../../capi/model/counts";
import { liveFlags } from "../../capi/model/flags";
import { declaredIn, ownsOf, poolOwners } from "../../capi/model/ownership";
import { asStored } from "../../capi/model/pool";
import { CONTROLLERS_LABEL, MACHINE_POOL_FIELDS } from "../../capi/model/pool-fields";
import type { CommonSpec, Named } from "../../core/common";
import { filtered } from "../../core/import/draft";
import { isMachinePool, poolPath } from "../../core/plan/pool-names";
import { differences, isUnknown, keysOf, leavesOf, own, type Path, same } from "../../core/values";
import { isBookkeeping } from "../../kube/fields";
import { isManagersMark } from "../../kube/managers";
import { type Finding, type Inspector, sharedWith, undeclaredField, undeclaredPool } from "./finding";

/** What a platform writes into every cluster by itself. */
export interface Platform {
  isMetadata(key: string): boolean;
  variables: string[];
  flag?: RegExp;
  /** The class is needed to tell a default from someone's value. A platform that lists its own has no need. */
  needsClass?: boolean;
}

/** A pool's size is always compared, and its class is never left out. The last two are looked at item by item. */
const NOT_FIELDS = ["name", "class", "replicas", "autoscale", "variables", "taints"];

const hasNoLeaf = (value: unknown): boolean => leavesOf(value).every(([, leaf]) => leaf === undefined || leaf === null);

const paused = (text: string, pool?: string): Finding => ({ kind: "paused", pool, text });

/** The inputs that `pcdk import` would give a pool or the control plane, and that `declared` lacks. */
function undeclaredIn(cluster: Cluster, live: StoredPool, declared: Pool, inherited: readonly string[]): string[][] {
  const stored = asStored(declared);
  const importable = asStored(storedInputs(live, "", []));
  // An annotation that may be a secret is not imported, and can be declared all the same.
  const annotations = filtered(
    live.annotations,
    (key) => !isBookkeeping(key) && !isManagersMark(key) && key !== PAUSED,
  );
  const fields = differences(stored, { ...importable, annotations })
    .filter(({ path, from, to }) => !NOT_FIELDS.includes(path[0]!) && from === undefined && !hasNoLeaf(to))
    .map(({ path }) => path);
  const ours = Array.isArray(stored.taints) ? stored.taints : [];
  const taints = (isUnknown(stored.taints) ? [] : (importable.taints ?? []))
    .filter(({ key, effect }) => !ours.some((taint) => taint.key === key && taint.effect === effect))
    .map(({ key, effect }) => ["taints", `${key}:${effect}`]);
  // A server may copy the cluster's value into a pool.
  const variables = keysOf(isUnknown(stored.variables) ? {} : live.variables)
    .filter((name) => own(stored.variables, name) === undefined && !inherited.includes(name))
    .filter((name) => !same(own(live.variables, name), own(cluster.topology.variables, name)))
    .map((name) => ["variables", name]);
  return [...fields, ...taints, ...variables];
}

function inspectPool(
  cluster: Cluster,
  live: LivePool,
  declared: Pool,
  at: Path,
  inherited: readonly string[],
): Finding[] {
  if (isUnknown(declared)) return [];
  const isOfMachinePool = isMachinePool(live.name);
  const fields = undeclaredIn(cluster, live, declared, inherited)
    .filter(([input]) => !isOfMachinePool || [...MACHINE_POOL_FIELDS, "variables"].includes(input!))
    .map(([input, ...rest]) => [
      input === "labels" && !isOfMachinePool && reachesNodes(rest[0]!) ? "nodeLabels" : input!,
      ...rest,
    ]);
  return [
    ...(isPaused(live) && !isPaused(asStored(declared)) ? [paused(`has the annotation ${PAUSED}`, live.name)] : []),
    ...fields.map((path) => undeclaredField(path, live.name, at)),
  ];
}

export function inspectors<Spec extends Named<CommonSpec>, PoolSpec extends NodePoolSpec, E extends Endpoint>(
  flavor: ClusterFlavor<Spec, PoolSpec, E>,
  platform: Platform,
): { cluster: Inspector<Spec, Live>; nodePool: Inspector<PoolSpec, Live> } {
  const inspectCluster: Inspector<Spec, Live>["inspect"] = async (live, spec, session) => {
    const { cluster } = live;
    const { metadata, topology } = cluster;
    const declared = flavor.cluster.toTopology(spec);
    const named = declaredIn(declared);
    const recorded = ownsOf(cluster);
    const ownerOf = poolOwners(cluster);
    const isOurs = (kind: string, item: string): boolean =>
      [named, recorded].some((owns) => own(owns, kind)?.includes(item));

    const shared = sharedWith(cluster, isOurs);
    const keys = (["labels", "annotations"] as const).flatMap((map) =>
      keysOf(metadata[map])
        .filter(
          (key) =>
            !isOurs(map, key) && !isBookkeeping(key) && !CONTROLLERS_LABEL.test(key) && !platform.isMetadata(key),
        )
        .filter((key) => key !== PAUSED && !(shared.length > 0 && isManagersMark(key)))
        .map((key) => [map, key]),
    );
    // A flag's value may be a secret, and its name is not.
    const flags = Object.keys(declared.flags ?? {}).flatMap((list) =>
      liveFlags(cluster, list)
        .filter((flag) => !isOurs(list, flag) && !platform.flag?.test(flag))
        .map((flag) => [list, flag.split(/[=\s]/)[0]!]),
    );
    const spoken = [...Object.keys({ ...declared.fixedVariables, ...declared.flags }), ...platform.variables];
    const strays = keysOf(topology.variables).filter(
      (name) => !isOurs("variables", name) && !spoken.includes(name) && !hasNoLeaf(topology.variables[name]),
    );
    const clusterClass =
      strays.length > 0 ? await readClass(await flavor.cluster.connect(spec, session), topology) : undefined;
    const undecided = !clusterClass && platform.needsClass && strays.length > 0;
    if (undecided) {
      session.warn(`the ClusterClass "${topology.class}" cannot be read, so undeclared variables are not reported.`);
    }
    const variables = (undecided ? [] : strays)
      .filter((name) => !isDefault(clusterClass, name, topology.variables[name]))
      .map((name) => flavor.rules.variablePath(name));

    const counts = poolCounts(live);
    const pools = topology.pools.flatMap((pool) => {
      const { name } = pool;
      const given = own(declaredPools(declared), pool.name);
      if (ownerOf(name).by === "nobody") return [undeclaredPool(name, counts.get(name)?.desired)];
      return given ? inspectPool(cluster, pool, given, poolPath(name), []) : [];
    });
    // Where upgrades are the platform's, so is the control plane.
    const { controlPlane = {} } = declared;
    const ofControlPlane =
      flavor.rules.upgrades === "patch" && !isUnknown(controlPlane)
        ? undeclaredIn(cluster, topology.controlPlane ?? {}, controlPlane, []).map((path) => ["controlPlane", ...path])
        : [];
    const annotated = isPaused(metadata) && !isOurs("annotations", PAUSED);
    return [
      ...shared,
      ...(cluster.pausedBy && declared.paused === undefined ? [paused(`the cluster has ${cluster.pausedBy}`)] : []),
      ...(annotated ? [paused(`the cluster has the annotation ${PAUSED}`)] : []),
      ...[...keys, ...flags, ...variables, ...ofControlPlane].map((path) => undeclaredField(path)),
      ...pools,
    ];
  };
  return {
    cluster: { version: (spec) => flavor.cluster.toTopology(spec).version, inspect: inspectCluster },
    nodePool: {
      // A NodePool took its cluster's machine variables once, when it was created.
      inspect: ({ cluster }, spec) =>
        inspectPool(
          cluster,
          poolOf(cluster, spec.name)!,
          flavor.nodePool.toPool(spec),
          [],
          flavor.rules.machineVariables,
        ),
    },
  };
}
