import { type Change, counted, type Effect } from "./worded";

/** Each outcome as a fact and as a possibility. `#` is the machines; `@` is "cluster" or "pool". */
const OUTCOMES: [Effect, string, string][] = [
  ["replaces", "replaces the @, and its workloads go with it (#)", "may replace the @, and its workloads with it (#)"],
  ["deletes", "deletes #", "may delete #"],
  ["rolls", "replaces #", "may replace #"],
  ["reconfigures", "reconfigures the control plane", "may reconfigure the control plane"],
  ["scales", "adds #", "may add #"],
  ["in place", "in place", "may change in place"],
];

/** By these words `pcdk review` knows that what one resource lets go, another keeps. */
export const ADOPTED = "adopted";
export const TAKEN_OVER = "taken over";

const LONGEST_DESCRIPTION = 400;

export function outcomeOf({ effect, pool, machines, atATime, uncertain }: Change): string {
  const [, certain, possible] = OUTCOMES.find(([known]) => known === effect) ?? [effect, effect, effect];
  const outcome = (uncertain ? possible : certain)
    .replace("#", machines === undefined ? "machines" : counted(machines, "machine"))
    .replace("@", pool === undefined ? "cluster" : "pool");
  return atATime === undefined ? outcome : `${outcome}, ${atATime} at a time`;
}

export const subjectOf = ({ pool, what }: Change): string =>
  pool === undefined ? what : `pool ${JSON.stringify(pool)} ${what}`;

/** `pcdk review` reads these lines back with `parsePlanLine`, so the two change together. */
export function planLine(name: string, change: Change): string {
  const what = change.what.replace(/\s+/g, " ");
  const shortened = what.length > LONGEST_DESCRIPTION ? `${what.slice(0, LONGEST_DESCRIPTION)}…` : what;
  return `${name}: ${subjectOf({ ...change, what: shortened })}: ${outcomeOf(change)}`;
}

export function parsePlanLine(line: string): Change | undefined {
  // Users' text is all in the middle: neither a name nor an outcome holds ": ".
  const [, pool, what, outcome] = /^\S+: (?:pool "([^"]*)" )?(.*): (.*)$/.exec(line) ?? [];
  if (what === undefined || outcome === undefined) return undefined;
  const number = (pattern: RegExp): number | undefined => {
    const digits = pattern.exec(outcome)?.[1];
    return digits === undefined ? undefined : Number(digits);
  };
  const facts = { pool, what, machines: number(/(\d+) machine/), atATime: number(/(\d+) at a time/) };
  return OUTCOMES.map(([effect]) => ({ ...facts, effect, uncertain: outcome.startsWith("may ") })).find(
    (candidate) => outcomeOf(candidate) === outcome,
  );
}
