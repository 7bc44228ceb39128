import { approvalOf } from "../approval";
import { showPath } from "../inputs";
import { change, fieldChanges, isKnown } from "../plan/change";
import { digested } from "../plan/declared";
import { agree, type Line } from "../safety/lines";
import { same, valueAt } from "../values";
import type { ProviderCall } from "./call";

/** The inputs that differ from those with which the review creates the resource, or one of its pools. */
export function alteredInputs(call: ProviderCall, approved: Line[], { exists }: { exists: boolean }): string[] {
  // The create of a replacement is not about the object that it replaces.
  const isReplaced = exists && approved.some(({ effect }) => effect === "replaces");
  const creates = approved
    .flatMap(({ declared }) => declared ?? [])
    .filter(({ path }) => path.length > 0 || !isReplaced);
  // Where a cluster only may be replaced, its pools are previewed with its old id.
  const followsCluster = (id: unknown): boolean =>
    !!approvalOf(call.run.session)
      ?.deletionsOf(String(id))
      .some(({ effect }) => effect === "replaces");
  const fields = creates
    .flatMap(({ path, inputs }) => {
      const now = valueAt(call.spec, path);
      // Leaving a pool out is doing less.
      return now === undefined ? [] : fieldChanges(inputs, digested(now), path);
    })
    .filter((field) => isKnown(field) && !agree(field.before, field.after))
    .filter(({ path, before }) => !(same(path, ["cluster"]) && followsCluster(before)));
  const masked = call.mask(change({ effect: "in place", fields }));
  return [...new Set(masked.fields.map(({ path }) => showPath(path)))];
}
