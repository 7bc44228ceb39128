import { type Action, EFFECTS, type Machines, UNCHECKED, type Unchecked } from "../../core/plan/change";
import { type ChangeRecord, WARNING_KINDS, type WarningKind } from "../../core/plan/record";
import { OUTCOMES, REASONS, WARNING_PREFIXES } from "../../core/plan/render";

// Turns text back into records, for a preview that ran without PCDK_PLAN=json. No other code reads a sentence.

/** Only a record has `fields`. A delete that another resource may take over is `uncertain` with nothing `unchecked`. */
export type ReadChange = Omit<ChangeRecord, "fields"> & Partial<Pick<ChangeRecord, "fields">> & { uncertain: boolean };

const MACHINES = "(?:(?<atLeast>at least )?(?<count>\\d+) )?machines?";
const PACE = "(?:, (?:(?<atATime>\\d+) at a time|(?<all>all at once)))?(?:, up to (?<unavailable>\\d+) unavailable)?";

const PATTERNS = EFFECTS.filter((effect) => effect !== "refused").flatMap((effect) =>
  OUTCOMES[effect].map((template, index) => {
    const words = template.replace(/[()]/g, "\\$&").replace("@", "(?:cluster|pool)").replace("#", MACHINES);
    return { effect, uncertain: index === 1, pattern: new RegExp(`^${words}${PACE}(?: \\((?<reasons>[^()]+)\\))?$`) };
  }),
);

const ACTIONS: [Action, RegExp][] = [
  ["adopt", /^(adopted|taken over)($|[ ,;])/],
  ["create", /^(created|added)($| with )/],
  ["delete", /^removed($|[ ,;])/],
  ["handOver", /^handed over/],
  ["resume", /^resumes /],
];

function machinesIn({ count, atLeast, atATime, all, unavailable }: Record<string, string | undefined>): Machines {
  const number = (digits: string | undefined): number | undefined => (digits ? Number(digits) : undefined);
  return {
    count: number(count),
    atLeast: atLeast ? true : undefined,
    atATime: number(all ? count : atATime),
    unavailable: number(unavailable),
  };
}

const HEADING = /^\d+ changes? \([a-z, ]+\):\r?\n/;

/** `undefined` if the message is no plan. */
export const planLinesIn = (text: string): string[] | undefined =>
  HEADING.test(text) ? text.replace(HEADING, "").split(/\r?\n/) : undefined;

export function parsePlanLine(line: string): ReadChange | undefined {
  // Users' text is all in the middle: neither a name nor an outcome holds ": ".
  const [, pool, what, outcome] = /^\S+: (?:pool "([^"]*)" )?(.*): (.*)$/s.exec(line) ?? [];
  if (what === undefined || outcome === undefined) return undefined;
  const match = PATTERNS.find(({ pattern }) => pattern.test(outcome));
  if (!match) return undefined;
  const parts = match.pattern.exec(outcome)!.groups!;
  const reasons = (parts.reasons?.split("; ") ?? []).map((text) => UNCHECKED.find((known) => REASONS[known] === text));
  if (reasons.includes(undefined)) return undefined;
  return {
    action: ACTIONS.find(([, pattern]) => pattern.test(what))?.[0] ?? "update",
    pool,
    what,
    effect: match.effect,
    machines: machinesIn(parts),
    unchecked: reasons as Unchecked[],
    uncertain: match.uncertain,
  };
}

/** A warning without the name of its resource. */
export const warningIn = (text: string): string => text.replace(/^(cluster|pool) "[^"]*": /, "");

export const kindOfWarning = (text: string): WarningKind | undefined =>
  WARNING_KINDS.find((kind) => text.startsWith(WARNING_PREFIXES[kind]));
