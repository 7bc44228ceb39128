import { type ClusterFlavor, poolIn } from "../capi/flavor";
import type { Cluster, Live } from "../capi/model/cluster";
import type { FlavorRules } from "../capi/model/rules";
import { type Change, type FieldChange, fieldChanges, uncheckedIf } from "../core/plan/change";
import type { Session } from "../core/session";
import { hasUnknown, isUnknown, keysOf, type Path, same, UNKNOWN } from "../core/values";
import { refOf } from "../kube/owner";
import { type Address, connect, type PcdConnection } from "./connect";
import { warnOfHostShortage } from "./hosts";
import { formatId, parseId } from "./id";
import { clusterName, clusterRules, clusterSchema, nodePoolSchema, workerNodeRules } from "./schema";
import {
  type ClusterSpec,
  type DeploymentUnit,
  FIXED_VARIABLES,
  FLAG_LISTS,
  isByoh,
  isMachineVariable,
  MACHINE_VARIABLES,
  type NodePoolSpec,
  TYPED_VARIABLES,
} from "./spec";
import { infrastructureOf, toInputs, toPool, toPoolInputs, toTopology, withDefaults } from "./topology";
import { versionWarnings, withVersionRules } from "./version";

const POOL_CLASSES = { openstack: "ost-md", byoh: "byoh-md" };
const WITH_OWN_INPUT: readonly string[] = [...FIXED_VARIABLES, ...TYPED_VARIABLES, ...FLAG_LISTS];
const UNIT_DEFAULTS: Partial<DeploymentUnit> = { type: "saas", vip: "" };

const variablePath = (name: string): Path => (WITH_OWN_INPUT.includes(name) ? [name] : ["variables", name]);

function variableFields(name: string, before: unknown, after: unknown, pool?: Path): FieldChange[] {
  const path = variablePath(name);
  // Any other variable may be large, and its fields mean nothing to us.
  const typed = WITH_OWN_INPUT.includes(name) ? fieldChanges(before, after, path) : [];
  const fields = typed.length > 0 ? typed : [{ path, before, after, style: "event" as const }];
  return fields.map((field) => {
    if (!pool) return isMachineVariable(name) ? { ...field, label: `default ${field.path.join(".")}` } : field;
    const label = name === "workerNode" && field.path.length > 1 ? field.path.slice(1).join(".") : undefined;
    return { ...field, label, path: [...pool, ...field.path], defaultFrom: field.path };
  });
}

const rules: FlavorRules = {
  machineVariables: MACHINE_VARIABLES,
  wholeOverrides: ["rootVolume", "network"],
  upgrades: "external",
  variablePath,
  variableFields,
  poolClass: ({ topology }) => POOL_CLASSES[infrastructureOf(topology.variables)],
};

export const unitOf = ({ topology }: Cluster): DeploymentUnit | undefined =>
  topology.variables.deploymentUnit as DeploymentUnit | undefined;

type Cause = Pick<Change, "fields" | "unchecked">;

/** The differences in the deployment unit. Spelling out what the server defaulted is none. */
function unitDifferences(olds: DeploymentUnit, news: DeploymentUnit, live: Live | undefined): Cause[] {
  if (isUnknown(news)) {
    return [
      {
        fields: [{ path: ["deploymentUnit"], before: olds, after: UNKNOWN, style: "event" }],
        unchecked: ["unknownInput"],
      },
    ];
  }
  return (keysOf(olds, news) as (keyof DeploymentUnit)[]).flatMap((key) => {
    const [from, to] = [
      olds[key] ?? (live && unitOf(live.cluster)?.[key]) ?? UNIT_DEFAULTS[key],
      news[key] ?? UNIT_DEFAULTS[key],
    ];
    if (to === undefined || same(from?.toLowerCase(), to.toLowerCase())) return [];
    const unchecked = [
      ...uncheckedIf(isUnknown(to), "unknownInput"),
      ...uncheckedIf(!live && olds[key] === undefined, "offline"),
    ];
    return [{ fields: fieldChanges(from, to, ["deploymentUnit", key]), unchecked }];
  });
}

function replacements(olds: ClusterSpec, news: ClusterSpec, live: Live | undefined): Cause[] {
  const type = (spec: ClusterSpec): unknown =>
    hasUnknown(spec.infrastructure) ? UNKNOWN : isByoh(spec) ? "byoh" : "openstack";
  const fixed = { infrastructure: [type(olds), type(news)], network: [olds.network, news.network] };
  return [
    ...Object.entries(fixed).map(([input, [from, to]]) => ({
      fields: fieldChanges(from, to, [input]),
      unchecked: uncheckedIf(hasUnknown(to), "unknownInput"),
    })),
    ...unitDifferences(olds.deploymentUnit, news.deploymentUnit, live),
  ];
}

export async function connectToPcd(session: Session, address: Address): Promise<PcdConnection> {
  const connection = await connect(session, address);
  return Object.assign(connection, {
    // The proxy turns some names into the whole collection, so no name is sent that `check` would refuse.
    nameProblem: (name: string) => clusterName.safeParse(name).error?.issues[0]?.message,
    serverFault: async (name: string) =>
      (await import("../openstack/preflight/check.js")).novaFault(session, () => connection.cloud(), name),
  });
}

export const pcdFlavor: ClusterFlavor<ClusterSpec, NodePoolSpec, PcdConnection> = {
  rules,
  appliesVariables: true,
  parseId,
  preflight: async (request) =>
    infrastructureOf(request.variables) === "byoh"
      ? warnOfHostShortage(request)
      : (await import("./preflight.js")).preflight(request),
  cluster: {
    schema: clusterSchema,
    problems: clusterRules,
    address: (spec) => [spec.deploymentUnit],
    connect: (spec, session) => connectToPcd(session, spec),
    // The id must lead back here, so it has the tenant as we reached it, not as the server defaulted it.
    formatId: (cluster, spec, { namespace }) =>
      formatId({ ...refOf(cluster, namespace), server: cluster.server, unit: spec.deploymentUnit }),
    toTopology,
    toInputs,
    replacements,
    review: withVersionRules,
    warnings: versionWarnings,
  },
  nodePool: {
    schema: nodePoolSchema,
    problems: (spec) => workerNodeRules(spec),
    connect({ cluster, connection }, session) {
      const { unit, namespace } = parseId(cluster)!;
      return connectToPcd(session, { connection, deploymentUnit: unit, namespace });
    },
    toPool: (spec) => toPool(poolIn(spec)),
    toInputs: toPoolInputs,
    withDefaults,
  },
};
