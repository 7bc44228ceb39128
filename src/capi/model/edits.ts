import type { Owner } from "../../core/backend";
import { Refusal } from "../../core/errors";
import { describeOwner } from "../../core/owner";
import type { Change, FieldChange } from "../../core/plan/change";
import { copy, entriesOf, type Fields, isFields, isUnknown, keysOf, own } from "../../core/values";
import { OWNER_ANNOTATION, writeAnnotation } from "../../kube/owner";
import {
  type Cluster,
  declaredPools,
  type Live,
  type LivePool,
  poolOf,
  type StoredPool,
  type Topology,
  type TopologySettings,
} from "./cluster";
import type { ClusterClass } from "./cluster-class";
import { editFlags } from "./flags";
import {
  declaredIn,
  OWNS_ANNOTATION,
  ownsOf,
  poolAnnotation,
  poolOwners,
  setAllOwned,
  setOwned,
  setPause,
} from "./ownership";
import { asStored, mergePool } from "./pool";
import { CONTROL_PLANE, forgetPool, recordNewPool, recordPoolEdit } from "./pool-ownership";
import type { Roll } from "./rolls";
import type { FlavorRules } from "./rules";
import { isDefault, mergeVariable } from "./variables";

/** Those of the class's variables, which tell a default from what another writer chose. */
type Schemas = ClusterClass["variables"];

/** What a change writes. Each can be made twice, as after a lost answer, with the same result. */
export type Edit =
  | { op: "add pool"; pool: string; to: StoredPool }
  | { op: "set pool"; pool: string; from: StoredPool; to: StoredPool; schemas?: Schemas }
  | { op: "take pool"; pool: string; claim: string | undefined }
  | { op: "remove pool"; pool: string }
  | { op: "set control plane"; from: StoredPool; to: StoredPool; schemas?: Schemas }
  | { op: "pause"; from: boolean | undefined; to: boolean | undefined }
  | { op: "keep machines"; variable: string }
  | { op: "set topology"; to: Partial<TopologySettings>; obsolete?: string[]; nextClass?: ClusterClass }
  | { op: "set metadata"; map: "labels" | "annotations"; key: string; to: string | undefined }
  | { op: "set variable"; variable: string; from: unknown; to: unknown; schemas?: Schemas }
  | { op: "set flags"; variable: string; from: string[]; to: string[] };

/** What one pool asks of the cloud. A count that is not known is absent. */
export interface Demand {
  pool: string;
  /** The variables in effect for its machines, afterwards and now. */
  variables: Fields;
  oldVariables?: Fields;
  failureDomain?: string;
  oldFailureDomain?: string;
  /** Its machines now, and afterwards. */
  existing?: number;
  desired?: number;
  /** How many of them are certain to be replaced, and at what pace. */
  replaced: number;
  surge?: number;
  maxUnavailable?: number;
  autoscaleMax?: number;
}

export interface CapiChange extends Change<Edit> {
  /** Which of a pool's or the control plane's fields it changes, if they can move machines. */
  group?: "size" | "machine";
  demands?: Demand[];
  /** The fields of the templates that it changes. */
  rendered?: FieldChange[];
  /** The roll of the control plane that it causes. */
  roll?: Roll;
  /** Its effect is on the control plane. */
  ofControlPlane?: boolean;
  /** It changes the infrastructure provider's object. */
  ofInfrastructure?: boolean;
  /** Its pool keeps old machines until someone deletes them, and stays or is about to shrink. */
  onDelete?: "stays" | "shrinks";
}

/** Whose pools are being edited: the Cluster resource's, or a NodePool's. */
export type Editor = { rules: FlavorRules } & ({ by: "cluster" } | { by: "node pool"; owner: Owner });

function newPool(cluster: Cluster, name: string, pool: StoredPool, rules: FlavorRules): LivePool {
  return copy({ name, ...pool, class: pool.class ?? rules.poolClass?.(cluster) });
}

export function setPoolOwner(cluster: Cluster, pool: string, editor: Editor | undefined): void {
  // What the last owner added is another writer's to the next.
  if (!editor || !ownsPool(cluster, pool, editor)) forgetPool(cluster, pool);
  setOwned(cluster, "pools", pool, editor?.by === "cluster");
  writeAnnotation(cluster, poolAnnotation(pool), editor?.by === "node pool" ? editor.owner : undefined);
}

export function ownsPool(cluster: Cluster, pool: string, editor: Editor): boolean {
  const { by, owner } = poolOwners(cluster)(pool);
  return by === editor.by && (editor.by === "cluster" || owner?.claim === editor.owner.claim);
}

function editPool(cluster: Cluster, edit: Extract<Edit, { pool: string }>, editor: Editor): void {
  const { topology } = cluster;
  const pool = poolOf(cluster, edit.pool);
  const ours = ownsPool(cluster, edit.pool, editor);
  if (edit.op === "remove pool") {
    if (!ours) return;
    topology.pools = topology.pools.filter((other) => other !== pool);
    // A NodePool keeps its annotation until its machines are gone, so that a second delete finds it and waits.
    return editor.by === "cluster" ? setPoolOwner(cluster, edit.pool, undefined) : undefined;
  }
  if (!pool) {
    if (edit.op !== "add pool")
      throw new Refusal(`pool "${edit.pool}" was deleted outside Pulumi. Run \`pulumi refresh\`.`);
    topology.pools.push(newPool(cluster, edit.pool, edit.to, editor.rules));
    setPoolOwner(cluster, edit.pool, editor);
    forgetPool(cluster, edit.pool);
    return recordNewPool(cluster, edit.pool, edit.to, editor.rules);
  }
  const { owner } = poolOwners(cluster)(edit.pool);
  if (edit.op === "take pool" && owner?.claim === edit.claim) return setPoolOwner(cluster, edit.pool, editor);
  if (!ours) throw new Refusal(`pool "${edit.pool}" belongs to ${describeOwner(owner)}.`);
  if (edit.op !== "set pool") return;
  mergePool(cluster, pool, edit.from, edit.to, editor.rules, edit.schemas);
  recordPoolEdit(cluster, edit.pool, edit.from, edit.to);
}

function setVariable({ topology }: Cluster, name: string, value: unknown): void {
  topology.variables = { ...topology.variables, [name]: value };
}

type MetadataEdit = Extract<Edit, { op: "set metadata" }>;

function setMetadata(cluster: Cluster, edits: MetadataEdit[]): void {
  for (const map of ["labels", "annotations"] as const) {
    const values = new Map(edits.filter((edit) => edit.map === map).map(({ key, to }) => [key, to]));
    if (values.size === 0) continue;
    const entries = [...new Map([...entriesOf(cluster.metadata[map]), ...values])].filter(([, to]) => to !== undefined);
    if (cluster.metadata[map] || entries.length > 0)
      cluster.metadata[map] = Object.fromEntries(entries) as Record<string, string>;
    setAllOwned(cluster, map, new Map([...values].map(([key, to]) => [key, to !== undefined])));
  }
}

function applyEdit(cluster: Cluster, edit: Exclude<Edit, MetadataEdit>, editor: Editor): void {
  const current = "variable" in edit ? own(cluster.topology.variables, edit.variable) : undefined;
  switch (edit.op) {
    case "keep machines": {
      // An adopted pool may inherit the cluster's default, and would roll with it though the plan says otherwise.
      const ownerOf = poolOwners(cluster);
      for (const pool of cluster.topology.pools.filter(({ name }) => ownerOf(name).by === "cluster")) {
        pool.variables = copy({ [edit.variable]: current, ...pool.variables });
      }
      return;
    }
    case "pause":
      return setPause(cluster, edit.to);
    case "set topology":
      for (const name of edit.obsolete ?? []) setVariable(cluster, name, undefined);
      return void Object.assign(cluster.topology, edit.to);
    case "set control plane":
      mergePool(cluster, (cluster.topology.controlPlane ??= {}), edit.from, edit.to, editor.rules, edit.schemas);
      return recordPoolEdit(cluster, CONTROL_PLANE, edit.from, edit.to);
    case "set variable": {
      const { variable, from, to, schemas = {} } = edit;
      const replacesDefault =
        from === undefined && editor.rules.replacesDefaults && isDefault({ variables: schemas }, variable, current);
      const whole = to === undefined || replacesDefault;
      setVariable(cluster, variable, whole ? to : mergeVariable(current, from, to, own(schemas, variable)));
      return setOwned(cluster, "variables", edit.variable, edit.to !== undefined);
    }
    case "set flags":
      return setVariable(cluster, edit.variable, editFlags(cluster, edit.variable, edit.from, edit.to));
    default:
      return editPool(cluster, edit, editor);
  }
}

export function applyEdits(cluster: Cluster, edits: Edit[], editor: Editor): void {
  for (const edit of edits) if (edit.op !== "set metadata") applyEdit(cluster, edit, editor);
  // All at once: there may be hundreds, and each would rewrite the record of what is ours.
  setMetadata(
    cluster,
    edits.filter((edit) => edit.op === "set metadata"),
  );
}

/** A copy to make edits in. */
export const draftOf = (cluster: Cluster): Cluster => ({
  ...cluster,
  metadata: copy(cluster.metadata),
  topology: copy(cluster.topology),
});

export function edited(cluster: Cluster, edits: Edit[], editor: Editor): Cluster {
  const draft = draftOf(cluster);
  applyEdits(draft, edits, editor);
  return draft;
}

/** The cluster after these changes, whoever owns the pools that they touch. It is never written. */
export function foreseen(cluster: Cluster, changes: CapiChange[], rules: FlavorRules): Cluster {
  const draft = draftOf(cluster);
  const { topology } = draft;
  for (const edit of editsOf(changes, rules)) {
    const pool = "pool" in edit ? poolOf(draft, edit.pool) : undefined;
    if (!("pool" in edit)) applyEdits(draft, [edit], { by: "cluster", rules });
    else if (edit.op === "remove pool") topology.pools = topology.pools.filter((other) => other !== pool);
    else if (edit.op === "add pool" && !pool) topology.pools.push(newPool(draft, edit.pool, edit.to, rules));
    else if (edit.op === "set pool" && pool) mergePool(draft, pool, edit.from, edit.to, rules, edit.schemas);
  }
  return draft;
}

export const isClassEdit = (edit: Edit): edit is Extract<Edit, { op: "set topology" }> =>
  edit.op === "set topology" && ("class" in edit.to || "classNamespace" in edit.to);

/** A map that is not known at all has a line and no edit. */
export const isOpenLine = ({ edit, unchecked }: CapiChange): boolean => !edit && unchecked.includes("unknownInput");

/** The line, with what its edit needs to know of the class. */
export function withClassFacts(line: CapiChange, { cluster, class: current, nextClass }: Live): CapiChange {
  const { edit } = line;
  if (!current || !edit) return line;
  if (edit.op === "set variable" || edit.op === "set pool" || edit.op === "set control plane")
    return { ...line, edit: { ...edit, schemas: current.variables } };
  if (!nextClass || !isClassEdit(edit)) return line;
  // The server stored these defaults, and refuses a variable that the new class does not define.
  const obsolete = entriesOf(cluster.topology.variables)
    .filter(([name, value]) => !own(nextClass.variables, name) && isDefault(current, name, value))
    .map(([name]) => name);
  return {
    ...line,
    edit: { ...edit, nextClass, obsolete: obsolete.filter((name) => !ownsOf(cluster).variables?.includes(name)) },
  };
}

/** What a plan writes, in order. */
export function editsOf(changes: CapiChange[], { machineVariables }: FlavorRules): Edit[] {
  const edits = changes.flatMap(({ edit }) => edit ?? []);
  const defaults = edits.flatMap((edit) =>
    edit.op === "set variable" && machineVariables.includes(edit.variable) ? [edit.variable] : [],
  );
  return [...defaults.map((variable): Edit => ({ op: "keep machines", variable })), ...edits];
}

/** The cluster that a create asks for. Without a server, it is also the best guess at one that exists. */
export function newCluster(declared: Topology, rules: FlavorRules, owner?: Owner): Cluster {
  const { name, labels, annotations, fixedVariables, flags, controlPlane, paused, ...rest } = declared;
  const { pools: _pools, machinePools: _machinePools, variablesUnknown: _unknown, ...settings } = rest;
  const pools = declaredPools(declared);
  const lists = entriesOf(flags).map(([list, items]) => [list, items?.length ? [...new Set(items)] : undefined]);
  const variables = copy({ ...fixedVariables, ...settings.variables, ...(Object.fromEntries(lists) as Fields) });
  const cluster: Cluster = {
    apiVersion: "",
    metadata: { name, uid: "", labels, annotations: Object.fromEntries(entriesOf(annotations)) },
    topology: {
      ...settings,
      variables,
      controlPlane: isFields(controlPlane) ? copy(asStored(controlPlane)) : undefined,
      pools: [],
    },
    status: { phase: "Pending", controlPlaneUp: false, failureDomains: [], conditions: [] },
    strategyFields: ["rollingUpdate"],
  };
  cluster.topology.pools = keysOf(pools).map((pool) => {
    const given = own(pools, pool)!;
    return newPool(cluster, pool, isUnknown(given) ? {} : asStored(given), rules);
  });
  if (paused === true) setPause(cluster, true);
  writeAnnotation(cluster, OWNER_ANNOTATION, owner);
  writeAnnotation(cluster, OWNS_ANNOTATION, declaredIn(declared));
  for (const pool of cluster.topology.pools) recordNewPool(cluster, pool.name, pool, rules);
  recordPoolEdit(cluster, CONTROL_PLANE, {}, cluster.topology.controlPlane ?? {});
  return cluster;
}
