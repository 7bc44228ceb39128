import { type Change, type FieldChange, isKnown, uncheckedIf } from "../../core/plan/change";
import { applyTable, type EffectTable, type FieldOutcome, type Row } from "../../core/plan/fields";
import { counted } from "../../core/plan/render";
import type { Comparison, Edit } from "./fields";

/** A line of the preview, with the fields that it writes. Its action says whether a pool is added or removed. */
export type NvkeChange = Change<Edit[]>;

export const IN_PLACE: FieldOutcome = { effect: "in place" };
const KEPT: FieldOutcome = { effect: "in place", note: "(no longer declared, and keeps its value)" };

export const refused = (reason: string): FieldOutcome => ({ effect: "refused", note: `, ${reason}` });
export const inPlace = (remark: string): FieldOutcome => ({ effect: "in place", note: `, which ${remark}` });

export const leaving = (running: number): string =>
  running === 1 ? "leaves the running node as it is" : `leaves the ${counted(running, "running node")} as they are`;

export const forNewNodes = (running: number): FieldOutcome => (running > 0 ? inPlace(leaving(running)) : IN_PLACE);

/** The table's "" row is for the fields that NVKE cannot change. */
export function changesIn({ edits, fields, at }: Comparison, table: EffectTable, pool?: string): NvkeChange[] {
  function except(field: FieldChange): Row | undefined {
    const edit = edits.get(field);
    if (!edit) return IN_PLACE;
    const isMutable = Object.keys(table).some((dotted) => `${edit.path.join(".")}.`.startsWith(`${dotted}.`));
    return edit.to === undefined && isMutable ? KEPT : undefined;
  }
  return applyTable(fields, table, { pool, at, except }).map((line) => {
    const edit = line.fields.flatMap((field) => edits.get(field) ?? []);
    // One cause is enough for a replacement, but any other outcome depends on all its fields.
    const quantifier = line.effect === "replaces" ? "every" : "some";
    const unchecked = new Set([
      ...line.unchecked,
      ...uncheckedIf(
        line.fields[quantifier]((field) => !isKnown(field)),
        "unknownInput",
      ),
      ...uncheckedIf(edit.length > 0 && edit[quantifier](({ unseen }) => unseen), "offline"),
    ]);
    return { ...line, edit, unchecked: [...unchecked] };
  });
}
