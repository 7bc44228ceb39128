import { type Change, EFFECTS, showDifferences, showValue } from "../../core/plan/worded";
import { differences, type Fields, hasUnknown, isUnknown, same } from "../../core/values";
import { namespaceOf } from "../id";
import type { ObjectSpec } from "../spec";
import { asDeclared, type Edit, isEmpty, valueAt } from "./manifest";
import { versionIn } from "./wire";

export interface FieldChange extends Change {
  /** The fields concerned, also those that need no write. */
  paths: string[][];
  edits: Edit[];
}

/** What changing a field does. `note` goes into its line. */
export type Outcome = Omit<Change, "what" | "property"> & { note?: string };

/** By dotted path. The longest that leads to a field decides, and "" stands for every other field. */
export type Outcomes = Record<string, Outcome> & { "": Outcome };

export const each = (paths: string[], outcome: Outcome): Record<string, Outcome> =>
  Object.fromEntries(paths.map((path) => [path, outcome]));

export const startsWith = (path: string[], prefix: string[]): boolean => prefix.every((key, i) => path[i] === key);

function outcomeAt(outcomes: Outcomes, path: string[], to: unknown): Outcome {
  const rows = Object.entries(outcomes).map(([dotted, outcome]) => ({
    keys: dotted ? dotted.split(".") : [],
    outcome,
  }));
  const [nearest] = rows.filter(({ keys }) => startsWith(path, keys)).sort((a, b) => b.keys.length - a.keys.length);
  if (!hasUnknown(to)) return nearest!.outcome;
  // An unknown object may hold a change to any field below it.
  const possible = [nearest!, ...rows.filter(({ keys }) => startsWith(keys, path))].map(({ outcome }) => outcome);
  const [worst] = possible.sort((a, b) => EFFECTS.indexOf(a.effect) - EFFECTS.indexOf(b.effect));
  return { ...worst!, uncertain: true };
}

export interface Comparison {
  olds: Fields;
  news: Fields;
  defaults: Fields;
  /** Only tells that the server has a value already. */
  live?: Fields;
}

/** One change for each input and outcome, but one for all that rolls, since the machines roll once. */
export function fieldChanges({ olds, news, defaults, live }: Comparison, outcomes: Outcomes): FieldChange[] {
  const changes = new Map<string, FieldChange & { note?: string }>();
  for (const { path, from, to } of differences(olds, news)) {
    const before = live ? valueAt(live, path) : (from ?? valueAt(defaults, path));
    const after = to ?? valueAt(defaults, path);
    const usual = outcomeAt(outcomes, path, to);
    // What is newly declared may leave out parts that the server filled in.
    const isThere = same(from === undefined && before && after ? asDeclared(before, after) : before, after);
    // An absent list is an empty one, and `fips: false` is no reason for a new cluster.
    const isNothing = [before, after].every(isEmpty) && (usual.effect === "replaces" || Array.isArray(before ?? after));
    const inEffect = isThere || isNothing;
    const outcome: Outcome = inEffect
      ? { effect: "in place", pool: usual.pool, note: "the server has this already" }
      : usual;
    const key = [outcome.effect, outcome.note, outcome.effect !== "rolls" && path[0]].join();
    const earlier = changes.get(key);
    changes.set(key, {
      ...outcome,
      uncertain: outcome.uncertain && (!earlier || earlier.uncertain),
      property: path[0],
      what: [earlier?.what, showDifferences(from, to, ...path)].filter(Boolean).join(", "),
      paths: [...(earlier?.paths ?? []), path],
      edits: [...(earlier?.edits ?? []), ...(inEffect ? [] : [{ path, to: after }])],
    });
  }
  return [...changes.values()].map(({ note, ...change }) =>
    note ? { ...change, what: `${change.what} (${note})` } : change,
  );
}

/** A change that writes no field. */
export const fieldless = (change: Change): FieldChange => ({ ...change, paths: [], edits: [] });

/** A replacement, if what says where the object lives has changed. */
export function moved(property: string, from: string, to: string, outcome: Outcome): FieldChange[] {
  const what = `${property} ${showValue(from)} -> ${showValue(to)}`;
  return from === to ? [] : [fieldless({ ...outcome, property, what, uncertain: isUnknown(to) })];
}

type Located = ObjectSpec & { name: string };

export const relocation = (olds: Located, news: Located, replaces: Outcome): FieldChange[] => [
  ...moved("name", olds.name, news.name, { ...replaces, alongside: true }),
  ...moved("namespace", namespaceOf(olds), namespaceOf(news), { ...replaces, alongside: true }),
];

const isPaused = ({ pausedUntil = "false" }: ObjectSpec): boolean => !/^false$/i.test(pausedUntil);

/** The end of a pause sets off whatever was changed during it, which no longer shows as a difference. */
export const unpausing = (olds: ObjectSpec, news: ObjectSpec, mayRoll: Outcome): Record<string, Outcome> =>
  isPaused(olds) && news.pausedUntil !== "true" ? { pausedUntil: mayRoll } : {};

function minorOf(version: unknown): number {
  const [, major, minor] = (typeof version === "string" && /^(\d+)\.(\d+)/.exec(version)) || [];
  return Number(major) * 1000 + Number(minor);
}

/** Measured from what runs, not from the last spec, so that a rejected upgrade can be taken back. */
export function downgrade(running: unknown, image: string | undefined, pool?: string): Record<string, Outcome> {
  if (!(minorOf(versionIn(image ?? "")) < minorOf(running))) return {};
  const note = `it runs ${String(running)}, and cannot go back to an older minor version`;
  return { release: { effect: "refused", pool, note } };
}
