import { problemIf } from "../../core/inputs";
import { type Change, fieldChanges, uncheckedIf } from "../../core/plan/change";
import { cannotFinish, preflightMode, stopsChange } from "../../core/preflight";
import { hasUnknown, isFields, isUnknown, mapValues, own } from "../../core/values";
import { formatId, parseId } from "../../kube/id";
import { refOf } from "../../kube/owner";
import type { Endpoint } from "../client/connection";
import { missingClass } from "../client/classes";
import { type ClusterFlavor, poolIn, type PreflightRequest } from "../flavor";
import type { Pool, Topology } from "../model/cluster";
import { present } from "../model/observe";
import { topologyRules } from "../model/pool-fields";
import type { FlavorRules } from "../model/rules";
import { connect } from "./connect";
import { clusterSchema, nodePoolSchema } from "./schema";
import type { ClusterSpec, NodePoolSpec } from "./spec";

// Any ClusterClass on any management cluster. Its inputs are the topology itself.

const rules: FlavorRules = {
  machineVariables: [],
  upgrades: "patch",
  variablePath: (name) => ["variables", name],
  variableFields(name, before, after, pool = []) {
    const path = [...pool, "variables", name];
    const fields = fieldChanges(before, after, path);
    // An empty object has no field that could differ, and is a value all the same.
    return fields.length > 0 ? fields : [{ path, before, after, style: "event" }];
  },
  replacesDefaults: true,
};

function toTopology(spec: ClusterSpec): Topology {
  const {
    namespace: _namespace,
    adopt: _adopt,
    forceDestroy: _force,
    connection: _connection,
    waitFor: _wait,
    timeouts: _timeouts,
    ...rest
  } = spec;
  const { variables, clusterNetwork } = spec;
  return {
    ...rest,
    clusterNetwork: clusterNetwork as Topology["clusterNetwork"],
    variables: isFields(variables) ? variables : {},
    variablesUnknown: isUnknown(variables),
  };
}

/** A pool without overrides reads as the program wrote it: with no `variables`, or with empty ones. */
const asDeclared = (pool: Pool, declared?: Pool): Pool => ({
  ...pool,
  variables: present(Object.entries(pool.variables ?? {}), declared?.variables),
});

function toInputs(observed: Topology, declared: ClusterSpec): ClusterSpec {
  const { variables, controlPlane, pools, machinePools, fixedVariables: _fixed, flags: _flags, ...settings } = observed;
  return {
    ...declared,
    ...settings,
    variables: present(Object.entries(variables), declared.variables),
    pools: pools && mapValues(pools, (pool, name) => asDeclared(pool, own(declared.pools, name))),
    machinePools:
      machinePools && mapValues(machinePools, (pool, name) => asDeclared(pool, own(declared.machinePools, name))),
    controlPlane: controlPlane && asDeclared(controlPlane, declared.controlPlane),
  } as ClusterSpec;
}

const replacements = (olds: ClusterSpec, news: ClusterSpec): Pick<Change, "fields" | "unchecked" | "alongside">[] =>
  (["namespace", "clusterNetwork"] as const).map((input) => ({
    fields: fieldChanges(olds[input], news[input], [input]),
    unchecked: uncheckedIf(hasUnknown(news[input]), "unknownInput"),
    alongside: input === "namespace",
  }));

/** Cluster API accepts a cluster whose class is missing, checks none of its variables, and never builds it. */
async function preflight({ connection, class: named, preview, ...request }: PreflightRequest<Endpoint>): Promise<void> {
  const mode = preflightMode(connection.settings);
  const problem = named && mode !== "off" && (await missingClass(connection, named));
  if (!problem) return;
  if (stopsChange(mode, { preview })) throw cannotFinish([problem], connection.settings);
  return request.warn(problem, "cannotFinish");
}

export const plainFlavor: ClusterFlavor<ClusterSpec, NodePoolSpec, Endpoint> = {
  rules,
  // A NodePool's id is its cluster's, then "#" and the pool's name.
  parseId: (id) => parseId(id.split("#")[0]!),
  preflight,
  cluster: {
    schema: clusterSchema,
    problems: (spec) => [
      ...topologyRules(spec),
      ...problemIf(
        spec.controlPlane?.replicas === 0,
        ["controlPlane", "replicas"],
        "is 0, which would leave the cluster without an API server",
      ),
    ],
    address: (spec) => [spec.namespace],
    connect: (spec, session) => connect(session, spec),
    formatId: (cluster, _spec, { namespace }) => formatId(refOf(cluster, namespace)),
    toTopology,
    toInputs,
    replacements,
  },
  nodePool: {
    schema: nodePoolSchema,
    connect: ({ cluster, connection }, session) => connect(session, { ...parseId(cluster)!, connection }),
    toPool: poolIn,
    toInputs: asDeclared,
  },
};
