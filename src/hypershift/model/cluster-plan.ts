import type { PlanContext } from "../../core/backend";
import { change, type FieldChange, type Unchecked, uncheckedIf } from "../../core/plan/change";
import { each, type FieldOutcome, startsWith } from "../../core/plan/fields";
import { type Fields, hasUnknown, isUnknown, same, sum, valueAt } from "../../core/values";
import { minorsBetween } from "../../core/version";
import { conditionOf } from "../../kube/object";
import type { ClusterSpec } from "../cluster-spec";
import { clusterDefaults } from "./defaults";
import { changesIn, compare, type Comparison, downgrade, IN_PLACE, type ObjectChange } from "./plan";
import { relocation, unlessPaused, unpausing } from "./plan";
import { isRolling } from "./readiness";
import { CLUSTER_ROLLS, rollable, rollCauses, rollsSilently } from "./rolls";
import { annotationPath, type Live, PREFIX, sizeOf, versionIn, type WireCluster, type WirePool } from "./wire";

type Context = PlanContext<Live<WireCluster>>;

const under = (parent: string, ...fields: string[]): string[] => fields.map((field) => `${parent}.${field}`);

export const IMMUTABLE = [
  ...["services", "controllerAvailabilityPolicy", "capabilities", "fips", "issuerURL", "olmCatalogPlacement"],
  ...["infraID", "clusterID", "dns", "platform.type", "configuration.ingress.domain"],
  ...under("networking", "clusterNetwork", "serviceNetwork", "machineNetwork", "allocateNodeCIDRs"),
  ...under("networking.apiServer", "port", "advertiseAddress"),
  ...under("etcd", "managementType", "managed.storage"),
  ...under("platform.kubevirt", "baseDomainPassthrough", "generateID", "credentials", "storageDriver"),
  // The API calls these immutable, but the server accepts a change.
  ...["networking.networkType", "platform.aws.region", "platform.aws.rolesRef", "platform.agent", "auditWebhook"],
];

const QUIET = ["metadata", "channel", "updateService", "pausedUntil", "autoscaling", "platform.aws.resourceTags"];

const machinesIn = (pools: WirePool[]): number => sum(pools.map(sizeOf));

const rollingPools = ({ object, pools = [] }: Live<WireCluster>): WirePool[] =>
  rollable(pools).filter((pool) => isRolling(pool) || rollsSilently(object, pool));

/** A roll of the `possible` pools, of which the `certain` ones surely roll. */
function rolling(
  live: Live<WireCluster> | undefined,
  possible: WirePool[],
  certain: WirePool[],
  doubt: Unchecked,
): FieldOutcome {
  if (!live?.pools)
    return { effect: "rolls", note: "(in every pool)", unchecked: uncheckedIf(live !== undefined, "hidden") };
  if (possible.length === 0) return { effect: "reconfigures" };
  // A new target may be the one that a rolling pool's machines still have.
  const underWay = rollingPools(live).filter((pool) => possible.includes(pool));
  const sure = certain.filter((pool) => !underWay.includes(pool));
  const names = possible.map(
    ({ metadata, spec }) => metadata.name + (spec.management.upgradeType === "InPlace" ? " by rebooting" : ""),
  );
  const atLeast = sure.length > 0 && sure.length < possible.length;
  return {
    effect: "rolls",
    note: `(in ${names.sort().join(", ")})`,
    machines: atLeast ? { count: machinesIn(sure), atLeast } : { count: machinesIn(possible) },
    unchecked: [
      ...uncheckedIf(certain.length < possible.length, doubt),
      ...uncheckedIf(underWay.length > 0, "underWay"),
    ],
  };
}

/** A row for each changed input that goes into machines. They share one outcome, since the machines roll once. */
function rollRows(
  { current, next }: Comparison,
  live: Live<WireCluster> | undefined,
): Record<string, () => FieldOutcome> {
  const causesFor = (pool?: WirePool): ReturnType<typeof rollCauses> => rollCauses(CLUSTER_ROLLS, current, next, pool);
  const pools = rollable(live?.pools ?? []);
  const causes = live?.pools ? pools.flatMap(causesFor) : causesFor();
  const possible = pools.filter((pool) => causesFor(pool).length > 0);
  const certain = pools.filter((pool) => causesFor(pool).some((cause) => cause.certain));
  const outcome = rolling(live, possible, certain, hasUnknown(next) ? "unknownInput" : "unpublished");
  return each(
    causes.map(({ path }) => path.join(".")),
    () => outcome,
  );
}

/** Whether any of the fields can go into this cluster's machines, also if the server has its value already. */
export const mayReachMachines = (fields: FieldChange[], cluster: Fields): boolean =>
  CLUSTER_ROLLS.some(
    ({ path, reaches }) =>
      reaches?.(cluster, undefined) !== false && fields.some((field) => startsWith(field.path, path)),
  );

/** The rolls that an interrupted `up` started, and that this one waits for. */
function resumption({ fields, next }: Comparison, { live, unfinished }: Context): ObjectChange[] {
  if (!unfinished && !mayReachMachines(fields, next)) return [];
  const pools = live?.pools && rollingPools(live);
  if (pools ? pools.length === 0 : !unfinished) return [];
  return [change({ ...rolling(live, pools ?? [], pools ?? [], "underWay"), action: "resume" })];
}

/** Changes that are allowed in one direction only. */
function oneWay(olds: ClusterSpec, news: ClusterSpec): Record<string, FieldOutcome> {
  const sources = hasUnknown(news.imageContentSources) ? [] : (news.imageContentSources ?? []);
  const remirrored = sources.find(({ source, mirrors = [] }) => {
    const earlier = (olds.imageContentSources ?? []).filter((entry) => entry.source === source);
    return earlier.length > 0 && !earlier.some((entry) => same(entry.mirrors ?? [], mirrors));
  });
  const refused = (reason: string): FieldOutcome => ({ effect: "refused", note: `(${reason})` });
  return {
    ...(remirrored && {
      imageContentSources: refused("a source's mirrors are immutable: remove the source, then add it again"),
    }),
    ...(!news.secretEncryption && { secretEncryption: refused("encryption cannot be turned off: declare it again") }),
  };
}

/** The operator holds a minor upgrade, and every other change with it, while the cluster says that it is not upgradeable. */
function upgradeWarnings(next: Fields, running: unknown, object: WireCluster | undefined): string[] {
  const upgradeable = conditionOf(object?.status?.conditions ?? [], "ClusterVersionUpgradeable");
  const image = String(valueAt(next, ["release", "image"]));
  const forced = valueAt(next, annotationPath("force-upgrade-to")) === image;
  const isNewMinor = minorsBetween(running, versionIn(image)) > 0;
  if (!upgradeable || upgradeable.status === "True" || forced || !isNewMinor) return [];
  return [
    `HyperShift will block this upgrade, because ClusterVersionUpgradeable is ${upgradeable.status}: ` +
      `${upgradeable.message || "no reason given"}. The annotation ${PREFIX}force-upgrade-to overrides that.`,
  ];
}

export function planCluster(olds: ClusterSpec, news: ClusterSpec, context: Context): ObjectChange[] {
  const { live, outputs } = context;
  const replaces: FieldOutcome = { effect: "replaces", machines: { count: live?.pools && machinesIn(live.pools) } };
  const immutable = IMMUTABLE.filter((path) => path !== "services" || olds.platform.type !== "IBMCloud");
  const comparison = compare(olds, news, { defaults: clusterDefaults(olds), immutable, object: live?.object });
  // The control plane runs a release long before its upgrade is complete.
  const running = live?.object.status?.version?.history?.[0]?.version ?? outputs.liveVersion;
  const all = rollable(live?.pools ?? []);
  const changes = changesIn(comparison, {
    "": { effect: "reconfigures" },
    ...each(QUIET, IN_PLACE),
    ...rollRows(comparison, live),
    ...unpausing(comparison, rolling(live, all, [], "unpublished")),
    ...each(immutable, replaces),
    ...oneWay(olds, news),
    ...downgrade(running, news.release.image),
  }).map((line) =>
    line.fields.some(({ path }) => path[0] === "release")
      ? { ...line, warnings: upgradeWarnings(comparison.next, running, live?.object) }
      : line,
  );
  return [
    ...relocation(olds, news, replaces),
    ...unlessPaused([...changes, ...resumption(comparison, context)], comparison, news, live?.object),
  ];
}

const CLEANUP = annotationPath("cleanup-cloud-resources");

/** What a deletion of the cluster leaves in its cloud account, unless the annotation has it deleted too. */
export function leftInCloud(cluster: Fields): string | undefined {
  const type = valueAt(cluster, ["platform", "type"]);
  if (type === undefined || isUnknown(type) || ["None", "Agent", "KubeVirt"].includes(type as string)) return undefined;
  if (valueAt(cluster, CLEANUP) === "true") return undefined;
  return "its load balancers, volumes, registry storage and ingress DNS records stay in the cloud";
}

/** Pulumi does not ask a provider about a deletion in a preview, so the previews before it have to say this. */
export function cleanupWarnings(spec: ClusterSpec): string[] {
  const left = leftInCloud(spec);
  if (!left || valueAt(spec, CLEANUP) !== undefined || hasUnknown(spec.metadata)) return [];
  return [
    `when it is deleted, ${left}. Set the annotation ${CLEANUP.at(-1)} to "true" to delete them and their data ` +
      'with it, or to "false" to keep them without this warning.',
  ];
}

export function clusterCreation(spec: ClusterSpec): ObjectChange[] {
  const { platform, release } = spec;
  const fields = [
    { path: ["platform", "type"], label: "platform", before: undefined, after: platform.type ?? platform },
    { path: ["release", "image"], label: "release", before: undefined, after: release.image ?? release },
  ];
  return [change({ action: "create", effect: "in place", fields, warnings: cleanupWarnings(spec) })];
}
