import type { Owner } from "../../core/backend";
import { Refusal } from "../../core/errors";
import { hasStatus } from "../../core/http/error";
import type { Permit } from "../../core/safety/permit";
import { differences, own, same } from "../../core/values";
import { JSON_PATCH, rewrite } from "../../kube/edit";
import { statusOf } from "../../kube/object";
import { guardedPatch } from "../../kube/patch";
import { applyBody, KEYED_LISTS, type WireCluster, wireOf, writeCluster } from "../api/cluster";
import { adapterFor, isV1beta1 } from "../api/kinds";
import { assertConvertible, explainRefusal } from "../api/refusals";
import { type Cluster, poolOf } from "../model/cluster";
import { applyEdits, draftOf, type Edit, edited, type Editor } from "../model/edits";
import { OWNS_ANNOTATION, ownsOf, setOwned, vanishedPools } from "../model/ownership";
import { poolFields } from "../model/pool-fields";
import type { FlavorRules } from "../model/rules";
import type { Connection } from "./connection";

/** Who writes, and what proves their right to. */
export interface Writer {
  connection: Connection;
  editor: Editor;
  owner: Owner;
  /** The annotation that holds the writer's claim. */
  annotation: string;
  appliesVariables?: boolean;
  /** Throws unless the writer may still write to this cluster. */
  assertOurs(cluster: Cluster): void;
}

const DRY_RUN = { dryRun: "All" };

/** A server drops a field that it lacks, and still answers 200. */
export function assertNothingDropped(sent: Cluster, stored: Cluster): void {
  if (sent.topology.classNamespace && !stored.topology.classNamespace) {
    throw new Refusal("this server drops classNamespace, which needs Cluster API 1.10 or later.");
  }
  const parts = [
    ["the control plane", sent.topology.controlPlane ?? {}, stored.topology.controlPlane ?? {}] as const,
    ...sent.topology.pools.map((pool) => [`pool "${pool.name}"`, pool, poolOf(stored, pool.name) ?? pool] as const),
  ];
  for (const [subject, part, kept] of parts) {
    const [field, { since = "" } = {}] =
      poolFields.find(
        ([name, { since }]) => since && [part[name as "taints"] ?? []].flat().length > 0 && !(name in kept),
      ) ?? [];
    if (field) throw new Refusal(`${subject}: this server drops ${field}, which needs Cluster API ${since} or later.`);
  }
}

export async function postCluster(
  { clusters }: Connection,
  cluster: Cluster,
  rules: FlavorRules,
  { dryRun = false } = {},
): Promise<Cluster> {
  return clusters.inServedVersion(async ({ apiVersion }) => {
    const api = adapterFor(apiVersion);
    const wire = writeCluster(api, undefined, cluster);
    assertConvertible(undefined, wire, apiVersion);
    const request = {
      body: { apiVersion, kind: "Cluster", ...wire },
      query: dryRun ? DRY_RUN : undefined,
      repeatable: dryRun,
    };
    return clusters.write(undefined, request, apiVersion).catch((error: unknown) => {
      throw explainRefusal(error, api, wire, rules);
    });
  });
}

/** Lets `send` write what `edit` makes of the cluster, again on a fresh read if a guard fails. */
async function writeDraft(
  writer: Writer,
  known: Cluster,
  edit: (draft: Cluster) => void,
  send: (current: Cluster, draft: Cluster, wire: WireCluster) => Promise<Cluster>,
): Promise<Cluster> {
  let explain = (error: unknown): unknown => error;
  const write = async (current: Cluster): Promise<Cluster> => {
    writer.assertOurs(current);
    const [api, draft] = [adapterFor(current.apiVersion), draftOf(current)];
    edit(draft);
    const wire = writeCluster(api, current, draft);
    if (same(wire, wireOf(current))) return current;
    assertConvertible(current, wire, current.apiVersion);
    explain = (error) => explainRefusal(error, api, wire, writer.editor.rules);
    const stored = await send(current, draft, wire);
    assertNothingDropped(draft, stored);
    return stored;
  };
  return rewrite(writer.connection.clusters, known, write).catch((error: unknown) => {
    throw explain(error);
  });
}

function sendPatch(
  { connection, annotation }: Writer,
  current: Cluster,
  wire: WireCluster,
  { dryRun = false } = {},
): Promise<Cluster> {
  const body = guardedPatch(wireOf(current), wire, {
    keyedLists: KEYED_LISTS,
    ownerAnnotations: [annotation, OWNS_ANNOTATION],
  });
  const request = { body, headers: JSON_PATCH, query: dryRun ? DRY_RUN : undefined };
  return connection.clusters.write(current.metadata.name, request, current.apiVersion);
}

/** One guarded JSON Patch with whatever `edit` changes, or none. */
export const patchCluster = (
  writer: Writer,
  known: Cluster,
  edit: (draft: Cluster) => void,
  { dryRun = false } = {},
): Promise<Cluster> =>
  writeDraft(writer, known, edit, (current, _draft, wire) => sendPatch(writer, current, wire, { dryRun }));

function applyVariables(writer: Writer, known: Cluster, edits: Edit[]): Promise<Cluster> {
  const edit = (draft: Cluster): void => applyEdits(draft, edits, writer.editor);
  return writeDraft(writer, known, edit, async (current, draft, wire) => {
    if (!isV1beta1(current.apiVersion)) return sendPatch(writer, current, wire);
    // Every variable of ours, since one that the same manager applied before would otherwise lose its value.
    const owns = ownsOf(draft);
    const body = applyBody(draft, [...(owns.variables ?? []), ...Object.keys(owns)], OWNS_ANNOTATION);
    // A manager for each claim: after an adoption we apply other variables than the last owner did.
    const query = { fieldManager: `pulumi-pcdk-${writer.owner.claim.slice(0, 8)}`, force: "true" };
    const headers = { "content-type": "application/apply-patch+yaml" };
    try {
      return await writer.connection.clusters.write(
        current.metadata.name,
        { body, query, headers },
        current.apiVersion,
      );
    } catch (error) {
      const forceWasDropped = statusOf(error)?.details?.causes?.some(({ reason }) => reason === "FieldManagerConflict");
      if (!hasStatus(error, 409) || !forceWasDropped) throw error;
      return sendPatch(writer, current, wire);
    }
  });
}

/** Server-side apply cannot remove what another request wrote, and is faulty where two API versions have written. */
function goesByApply(writer: Writer, cluster: Cluster, edit: Edit): boolean {
  if (
    !writer.appliesVariables ||
    !isV1beta1(cluster.apiVersion) ||
    (edit.op !== "set variable" && edit.op !== "set flags")
  )
    return false;
  const [before, after] = [cluster, edited(cluster, [edit], writer.editor)].map(({ topology }) =>
    own(topology.variables, edit.variable),
  );
  return after !== undefined && differences(before, after).every(({ to }) => to !== undefined);
}

/**
 * Pools, metadata and removals go in one JSON Patch, along with what `also` adds; then variables go by apply. Each
 * attempt needs a permit for the cluster as it was just read.
 */
export async function writeEdits(
  writer: Writer,
  known: Cluster,
  edits: Edit[],
  permitFor: (current: Cluster) => Permit,
  also: (draft: Cluster) => void,
): Promise<Cluster> {
  const applied = edits.filter((edit) => goesByApply(writer, known, edit));
  const patched = await patchCluster(writer, known, (draft) => {
    permitFor(draft);
    applyEdits(
      draft,
      edits.filter((edit) => !applied.includes(edit)),
      writer.editor,
    );
    if (writer.editor.by === "cluster") for (const pool of vanishedPools(draft)) setOwned(draft, "pools", pool, false);
    also(draft);
  });
  return applied.length > 0 ? applyVariables(writer, patched, applied) : patched;
}
