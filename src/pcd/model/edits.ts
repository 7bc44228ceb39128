import type { Owner } from "../../core/backend";
import type { Change } from "../../core/plan/worded";
import { Refusal } from "../../core/errors";
import { threeWayMerge, copy, differences, entriesOf, keysOf, own } from "../../core/values";
import { OWNER_ANNOTATION, writeAnnotation } from "../../kube/owner";
import { type ClusterSpec, FLAG_LISTS, isByoh, isMachineVariable, MACHINE_VARIABLES, type Pool } from "../spec";
import {
  declaredIn,
  describeHolder,
  holdersOf,
  OWNS_ANNOTATION,
  ownsOf,
  poolAnnotation,
  setOwned,
  variablesOf,
} from "./marks";
import { effectivePool, setOverride, writePool } from "./pool";
import {
  infrastructureOf,
  POOL_CLASSES,
  poolOf,
  poolsOf,
  valueIn,
  variableOf,
  type WireCluster,
  type WirePool,
  withVariable,
} from "./wire";

/** What a change writes. Each can be made twice, as after a lost answer, with the same result. */
export type Edit =
  | { op: "add pool"; pool: string; to: Pool }
  | { op: "set pool"; pool: string; from: Pool; to: Pool }
  | { op: "take pool"; pool: string; claim: string | undefined }
  | { op: "remove pool"; pool: string }
  | { op: "keep machines"; variable: string }
  | { op: "set metadata"; map: "labels" | "annotations"; key: string; to: string | undefined }
  | { op: "set variable"; variable: string; from: unknown; to: unknown }
  | { op: "set flags"; variable: string; added: string[]; removed: string[] };

export interface PcdChange extends Change {
  edit?: Edit;
}

/** Whose pools are being edited: the Cluster resource's, or a NodePool's. */
export type Editor = { by: "cluster" } | { by: "node pool"; owner: Owner };

function newPool(cluster: WireCluster, name: string, to: Pool): WirePool {
  const pool = { name, class: POOL_CLASSES[infrastructureOf(cluster)] };
  // Against a cluster without variables, so that the pool gets exactly what it is given.
  writePool({ ...cluster, spec: { topology: { version: "" } } }, pool, {}, to);
  return pool;
}

export function holdPool(cluster: WireCluster, pool: string, editor: Editor | undefined): void {
  setOwned(cluster, "pools", pool, editor?.by === "cluster");
  writeAnnotation(cluster, poolAnnotation(pool), editor?.by === "node pool" ? editor.owner : undefined);
}

function editPool(cluster: WireCluster, edit: Extract<Edit, { pool: string }>, editor: Editor): void {
  const { topology } = cluster.spec;
  const pool = poolOf(cluster, edit.pool);
  const holder = holdersOf(cluster)(edit.pool);
  const ours = holder.by === editor.by && (editor.by === "cluster" || holder.owner?.claim === editor.owner.claim);
  if (edit.op === "remove pool") {
    if (!ours) return;
    if (pool)
      topology.workers = {
        ...topology.workers,
        machineDeployments: poolsOf(cluster).filter((other) => other !== pool),
      };
    return holdPool(cluster, edit.pool, undefined);
  }
  if (!pool) {
    if (edit.op !== "add pool")
      throw new Refusal(`pool "${edit.pool}" was deleted outside Pulumi. Run \`pulumi refresh\`.`);
    topology.workers = {
      ...topology.workers,
      machineDeployments: [...poolsOf(cluster), newPool(cluster, edit.pool, edit.to)],
    };
    return holdPool(cluster, edit.pool, editor);
  }
  if (edit.op === "take pool" && holder.owner?.claim === edit.claim) return holdPool(cluster, edit.pool, editor);
  if (!ours) throw new Refusal(`pool "${edit.pool}" belongs to ${describeHolder(holder)}.`);
  if (edit.op === "set pool") writePool(cluster, pool, edit.from, edit.to);
}

function setVariable(cluster: WireCluster, name: string, value: unknown): void {
  cluster.spec.topology.variables = withVariable(cluster.spec.topology.variables, name, value);
}

/** The live list goes along, with the system's flags in it, and only a flag that we added is ever removed. */
function editFlags(cluster: WireCluster, { variable, added, removed }: Extract<Edit, { op: "set flags" }>): void {
  const live = (variableOf(cluster, variable) ?? []) as string[];
  const going = removed.filter((flag) => ownsOf(cluster)[variable]?.includes(flag));
  const coming = added.filter((flag) => !live.includes(flag));
  for (const flag of [...going, ...coming]) setOwned(cluster, variable, flag, coming.includes(flag));
  const flags = [...live.filter((flag) => !going.includes(flag)), ...coming];
  setVariable(cluster, variable, flags.length > 0 ? flags : undefined);
}

function applyEdit(cluster: WireCluster, edit: Edit, editor: Editor): void {
  switch (edit.op) {
    case "keep machines": {
      // An adopted pool may inherit the cluster's default, and would roll with it though the plan says otherwise.
      const holderOf = holdersOf(cluster);
      for (const pool of poolsOf(cluster).filter(({ name }) => holderOf(name).by === "cluster")) {
        setOverride(
          pool,
          edit.variable,
          valueIn(pool.variables?.overrides, edit.variable) ?? variableOf(cluster, edit.variable),
        );
      }
      return;
    }
    case "set metadata":
      if (edit.to === undefined) delete cluster.metadata[edit.map]?.[edit.key];
      else cluster.metadata[edit.map] = { ...cluster.metadata[edit.map], [edit.key]: edit.to };
      return setOwned(cluster, edit.map, edit.key, edit.to !== undefined);
    case "set variable":
      setVariable(
        cluster,
        edit.variable,
        edit.to === undefined ? undefined : threeWayMerge(variableOf(cluster, edit.variable), edit.from, edit.to),
      );
      return setOwned(cluster, "variables", edit.variable, edit.to !== undefined);
    case "set flags":
      return editFlags(cluster, edit);
    default:
      return editPool(cluster, edit, editor);
  }
}

export function applyEdits(cluster: WireCluster, edits: Edit[], editor: Editor): void {
  for (const edit of edits) applyEdit(cluster, edit, editor);
}

/** What a plan writes, in order. */
export function editsOf(changes: PcdChange[]): Edit[] {
  const edits = changes.flatMap(({ edit }) => edit ?? []);
  const defaults = edits.flatMap((edit) =>
    edit.op === "set variable" && isMachineVariable(edit.variable) ? [edit.variable] : [],
  );
  return [...defaults.map((variable): Edit => ({ op: "keep machines", variable })), ...edits];
}

/** Server-side apply cannot remove what another request wrote, so whatever removes anything is a JSON Patch. */
export function goesByApply(cluster: WireCluster, edit: Edit): boolean {
  if (edit.op !== "set variable" && edit.op !== "set flags") return false;
  const edited = copy(cluster);
  applyEdit(edited, edit, { by: "cluster" });
  const [before, after] = [variableOf(cluster, edit.variable), variableOf(edited, edit.variable)];
  return after !== undefined && differences(before, after).every(({ to }) => to !== undefined);
}

/** What a create sends. */
export function newCluster(spec: ClusterSpec, owner: Owner): WireCluster {
  const values = {
    deploymentUnit: spec.deploymentUnit,
    infrastructure: isByoh(spec) ? spec.infrastructure : undefined,
    network: spec.network,
    ...variablesOf(spec),
    ...Object.fromEntries(FLAG_LISTS.map((list) => [list, spec[list]?.length ? [...new Set(spec[list])] : undefined])),
  };
  const variables = entriesOf<unknown>(values).flatMap(([name, value]) =>
    value === undefined ? [] : [{ name, value }],
  );
  const metadata = { name: spec.name, labels: spec.labels, annotations: { ...spec.annotations } };
  const cluster = { metadata, spec: { topology: { version: spec.version, variables } } } as unknown as WireCluster;
  const pools = keysOf(spec.pools).map((name) => newPool(cluster, name, effectivePool(spec, own(spec.pools, name)!)));
  cluster.spec.topology.workers = { machineDeployments: pools };
  writeAnnotation(cluster, OWNER_ANNOTATION, owner);
  writeAnnotation(cluster, OWNS_ANNOTATION, declaredIn(spec));
  return copy(cluster);
}

/** A NodePool takes the cluster's defaults once, so that no other stack's change rolls it by surprise. */
export function withClusterDefaults(cluster: WireCluster, pool: Pool): Pool {
  if (infrastructureOf(cluster) === "byoh") {
    const given = MACHINE_VARIABLES.filter((name) => pool[name] !== undefined);
    if (given.length > 0) throw new Refusal(`${given.join(", ")} does not apply to a BYOH cluster`);
    return pool;
  }
  const defaults = { workerNode: variableOf(cluster, "workerNode"), rootVolume: variableOf(cluster, "rootVolume") };
  const filled = effectivePool(defaults as Pool, pool);
  if (filled.workerNode?.flavor && filled.workerNode.imageName) return filled;
  throw new Refusal(
    "workerNode.flavor and workerNode.imageName are required, since the cluster has no default for them",
  );
}
