import type { Owner } from "../../core/backend";
import { hasStatus } from "../../core/http/error";
import { copy, same } from "../../core/values";
import { patchObject, rewrite, sendPatch } from "../../kube/edit";
import { statusOf } from "../../kube/object";
import { applyEdits, type Edit, type Editor, goesByApply } from "../model/edits";
import { OWNS_ANNOTATION, ownsOf, setOwned, vanishedPools } from "../model/marks";
import { API_VERSION, KEYED_LISTS, type WireCluster } from "../model/wire";
import { explainRefusal } from "./refusals";
import type { Connection } from "./site";

/** Who writes, and what proves their right to. */
export interface Writer {
  site: Connection;
  editor: Editor;
  owner: Owner;
  /** The annotation that holds the writer's claim. */
  mark: string;
  /** Throws unless the writer may still write to this cluster. */
  assertOurs(cluster: WireCluster): void;
}

const DRY_RUN = { dryRun: "All" };
const TYPE = { apiVersion: API_VERSION, kind: "Cluster" };

const patchRules = (mark: string): { keyedLists: string[]; marks: string[] } => ({
  keyedLists: KEYED_LISTS,
  marks: [mark, OWNS_ANNOTATION],
});

export async function postCluster(site: Connection, cluster: WireCluster, dryRun = false): Promise<WireCluster> {
  const request = { body: { ...TYPE, ...cluster }, query: dryRun ? DRY_RUN : undefined, repeatable: dryRun };
  return site.clusters.write(undefined, request).catch((error: unknown) => {
    throw explainRefusal(error, cluster);
  });
}

/** One guarded JSON Patch with whatever `edit` changes, or none. */
export async function patchCluster(
  writer: Writer,
  known: WireCluster,
  edit: (draft: WireCluster) => void,
  dryRun = false,
): Promise<WireCluster> {
  let sent: WireCluster | undefined;
  const checkedEdit = (draft: WireCluster): void => {
    writer.assertOurs(draft);
    edit((sent = draft));
  };
  const options = { ...patchRules(writer.mark), query: dryRun ? DRY_RUN : undefined };
  return patchObject(writer.site.clusters, known, checkedEdit, options).catch((error: unknown) => {
    throw explainRefusal(error, sent);
  });
}

/** Names every variable that is ours, since one that the same manager applied before would otherwise lose its value. */
function applyBody(draft: WireCluster): unknown {
  const { name, uid, resourceVersion, annotations } = draft.metadata;
  const owns = ownsOf(draft);
  const variables = (draft.spec.topology.variables ?? [])
    .filter((variable) => owns.variables?.includes(variable.name) || Object.hasOwn(owns, variable.name))
    .map(({ name, value }) => ({ name, value }));
  // With the uid a deleted cluster is not created again; with the version, nobody's write in between is undone.
  const metadata = { name, uid, resourceVersion, annotations: { [OWNS_ANNOTATION]: annotations?.[OWNS_ANNOTATION] } };
  return { ...TYPE, metadata, spec: { topology: { variables } } };
}

async function applyVariables(writer: Writer, known: WireCluster, edits: Edit[]): Promise<WireCluster> {
  const { clusters } = writer.site;
  const edit = (draft: WireCluster): void => applyEdits(draft, edits, writer.editor);
  let sent: WireCluster | undefined;
  const apply = async (current: WireCluster): Promise<WireCluster> => {
    writer.assertOurs(current);
    edit((sent = copy(current)));
    if (same(sent, current)) return current;
    // A manager for each claim: after an adoption we apply other variables than the last owner did.
    const query = { fieldManager: `pulumi-pcdk-${writer.owner.claim.slice(0, 8)}`, force: "true" };
    const headers = { "content-type": "application/apply-patch+yaml" };
    try {
      return await clusters.write(current.metadata.name, { body: applyBody(sent), query, headers });
    } catch (error) {
      const forceWasDropped = statusOf(error)?.details?.causes?.some(({ reason }) => reason === "FieldManagerConflict");
      if (!hasStatus(error, 409) || !forceWasDropped) throw error;
      return sendPatch(clusters, current, edit, patchRules(writer.mark));
    }
  };
  return rewrite(clusters, known, apply).catch((error: unknown) => {
    throw explainRefusal(error, sent);
  });
}

/** Pools, metadata and removals go in one JSON Patch, along with what `also` adds; then variables go by apply. */
export async function writeEdits(
  writer: Writer,
  known: WireCluster,
  edits: Edit[],
  also?: (draft: WireCluster) => void,
): Promise<WireCluster> {
  const applied = edits.filter((edit) => goesByApply(known, edit));
  const patched = await patchCluster(writer, known, (draft) => {
    applyEdits(
      draft,
      edits.filter((edit) => !applied.includes(edit)),
      writer.editor,
    );
    if (writer.editor.by === "cluster") for (const pool of vanishedPools(draft)) setOwned(draft, "pools", pool, false);
    also?.(draft);
  });
  return applied.length > 0 ? applyVariables(writer, patched, applied) : patched;
}
