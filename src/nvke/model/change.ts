import { type Change, counted } from "../../core/plan/worded";
import type { Pool } from "../spec";
import { type Edit, isDoubtful, type Reach, showEdits } from "./fields";

/** A line of the preview, with the write that it stands for. */
export interface NvkeChange extends Change {
  edits?: Edit[];
  add?: Pool;
  remove?: boolean;
}

/** What some edits do together. `note` follows them in the line. */
export type Outcome = Omit<Change, "what"> & { note?: string };

export const IN_PLACE: Outcome = { effect: "in place" };

export const leaving = (running: number): string =>
  running === 1 ? "leaves the running node as it is" : `leaves the ${counted(running, "running node")} as they are`;

export const forNewNodes = (running: number): Outcome =>
  running > 0 ? { effect: "in place", note: `which ${leaving(running)}` } : IN_PLACE;

/** One line for all the edits of these reaches, so that no machine is counted twice. */
export function lineFor(all: Edit[], reaches: Reach[], outcomeOf: (edits: Edit[]) => Outcome): NvkeChange[] {
  const edits = all.filter(({ reach }) => reaches.includes(reach));
  if (edits.length === 0) return [];
  const { note, ...outcome } = outcomeOf(edits);
  const uncertain = outcome.uncertain || edits.some(isDoubtful);
  return [{ ...outcome, uncertain, what: [showEdits(edits), note].filter(Boolean).join(", "), edits }];
}
