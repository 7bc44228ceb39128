import type { PlanContext } from "../../core/backend";
import { type Change, showValue } from "../../core/plan/worded";
import { hasUnknown, same, sum } from "../../core/values";
import type { ClusterSpec } from "../cluster-spec";
import { clusterDefaults } from "./defaults";
import { declaredFields, liveFields } from "./manifest";
import {
  downgrade,
  each,
  type FieldChange,
  fieldChanges,
  type Outcome,
  relocation,
  startsWith,
  unpausing,
} from "./plan";
import { type Live, rollsOnDelete, sizeOf, type WireCluster, type WirePool } from "./wire";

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

/** These go into every node's configuration. */
const ROLLING = [
  "pullSecret",
  "sshKey",
  "additionalTrustBundle",
  "imageContentSources",
  ...under("configuration", "proxy", "image"),
];

const QUIET = ["metadata", "channel", "updateService", "pausedUntil", "autoscaling", "platform.aws.resourceTags"];

export const rollsPools = ({ paths }: FieldChange): boolean =>
  paths.some((path) => ROLLING.some((rolling) => startsWith(path, rolling.split("."))));

/** The pools whose machines the operator rolls by itself. */
export const rollable = (pools: WirePool[]): WirePool[] =>
  pools.filter((pool) => sizeOf(pool) > 0 && !rollsOnDelete(pool.spec.management));

function rolling(pools: WirePool[] | undefined): Outcome {
  if (!pools) return { effect: "rolls", note: "in every pool" };
  const affected = rollable(pools);
  if (affected.length === 0) return { effect: "reconfigures" };
  const names = affected.map(
    ({ metadata, spec }) => metadata.name + (spec.management.upgradeType === "InPlace" ? " by rebooting" : ""),
  );
  return { effect: "rolls", machines: sum(affected.map(sizeOf)), note: `in ${names.sort().join(", ")}` };
}

/** Changes that are allowed in one direction only. */
function oneWay(olds: ClusterSpec, news: ClusterSpec): Record<string, Outcome> {
  const sources = hasUnknown(news.imageContentSources) ? [] : (news.imageContentSources ?? []);
  const remirrored = sources.find(({ source, mirrors = [] }) => {
    const earlier = (olds.imageContentSources ?? []).filter((entry) => entry.source === source);
    return earlier.length > 0 && !earlier.some((entry) => same(entry.mirrors ?? [], mirrors));
  });
  const refused = (note: string): Outcome => ({ effect: "refused", note });
  return {
    ...(remirrored && {
      imageContentSources: refused("a source's mirrors are immutable: remove the source, then add it again"),
    }),
    ...(!news.secretEncryption && { secretEncryption: refused("encryption cannot be turned off: declare it again") }),
  };
}

export function planCluster(
  olds: ClusterSpec,
  news: ClusterSpec,
  { live, outputs }: PlanContext<Live<WireCluster>>,
): FieldChange[] {
  const replaces: Outcome = { effect: "replaces", machines: live?.pools && sum(live.pools.map(sizeOf)) };
  const fixed = IMMUTABLE.filter((path) => path !== "services" || olds.platform.type !== "IBMCloud");
  const relocated = relocation(olds, news, replaces);
  // The control plane runs a release long before its upgrade is complete.
  const begun = live?.object.status?.version?.history?.[0]?.version;
  const comparison = {
    olds: declaredFields(olds),
    news: declaredFields(news),
    defaults: clusterDefaults(olds),
    live: live && liveFields(live.object),
  };
  return [
    ...relocated,
    ...fieldChanges(comparison, {
      "": { effect: "reconfigures" },
      ...each(QUIET, { effect: "in place" }),
      ...each(ROLLING, rolling(live?.pools)),
      ...unpausing(olds, news, { ...rolling(live?.pools), uncertain: true }),
      ...each(fixed, replaces),
      ...oneWay(olds, news),
      ...downgrade(begun ?? outputs.liveVersion, news.release.image),
    }),
  ];
}

export const clusterCreation = ({ platform, release }: ClusterSpec): Change[] => [
  {
    effect: "in place",
    what: `created on ${showValue(platform.type ?? platform)}, release ${showValue(release.image ?? release)}`,
  },
];
