import { describeOwner, lostOwnership } from "../owner";
import { counted, outcomeOf, withPool } from "../plan/render";
import { own, sum } from "../values";
import type { Evidence, Step, Successor } from "./evidence";
import { beyond, type Line, sharesField, worseThan } from "./lines";

export interface Objection {
  /** What was kept, why, and the way forward. */
  reason: string;
  /** The object is another resource's now, so this one may leave the stack without it. */
  leavesStack?: boolean;
}

type Rule = (step: Step, evidence: Evidence) => Objection | string | undefined;

const NAMES_SHOWN = 5;
const REVIEW_AGAIN = "review a new preview, and name that review in PCDK_APPROVED.";

const show = (line: Line): string => `${withPool(line.pool, line.what)}: ${outcomeOf(line)}`;

const listing = (heading: string, lines: Line[]): string =>
  [`  ${heading}:`, ...(lines.length > 0 ? lines.map(show) : ["nothing"]).map((text) => `    ${text}`)].join("\n");

const names = (all: string[]): string =>
  all.slice(0, NAMES_SHOWN).join(", ") + (all.length > NAMES_SHOWN ? ` and ${all.length - NAMES_SHOWN} more` : "");

/** The lines that surely take machines from a pool. */
export const shrinking = (lines: Line[]): Line[] =>
  lines.filter(
    ({ pool, effect, machines, unchecked }) =>
      pool !== undefined && effect === "deletes" && machines?.count !== 0 && !unchecked.includes("unknownInput"),
  );

function kept({ action, lines }: Step): string {
  if (action === "delete") return "not deleted";
  const pools = [...new Set(shrinking(lines).map(({ pool }) => `pool "${pool}"`))];
  return `${names(pools)} ${pools.length > 1 ? "keep their" : "keeps its"} machines`;
}

const wasAnnounced: Rule = ({ action, lines }, { announced, approved, altered = [], dropped = [], autoscaled }) => {
  const outcome = action === "delete" ? "not deleted" : "stopped";
  const unapproved = approved ? beyond(lines, approved, autoscaled) : [];
  if (unapproved.length > 0) {
    return [
      `${outcome}: this is more than the review in PCDK_APPROVED lists.`,
      listing("Approved", approved!),
      listing("Now", unapproved),
      `Run \`pulumi refresh\`, ${REVIEW_AGAIN}`,
    ].join("\n");
  }
  if (altered.length > 0) {
    return `${outcome}: the review in PCDK_APPROVED creates it with other inputs: ${names(altered)}. Put those back, or ${REVIEW_AGAIN}`;
  }
  if (dropped.length > 0 && (action === "delete" || shrinking(lines).length > 0)) {
    return `${outcome}: the review in PCDK_APPROVED deletes machines only with those of ${names(dropped)}, which the program no longer adds. Put that back, or ${REVIEW_AGAIN}`;
  }
  if (announced === "by Pulumi") return undefined;
  const unannounced = beyond(lines, announced, autoscaled);
  if (unannounced.length === 0) return undefined;
  return [
    `${outcome}: the server has changed since this run made its plan.`,
    listing("Planned", announced),
    listing("Now", unannounced),
    "Run `pulumi refresh`, then `pulumi up`.",
  ].join("\n");
};

const meansWhatItReads: Rule = ({ lines }, { drift, autoscaled }) => {
  if (!drift || drift.fields.length === 0) return undefined;
  const asRead = drift.asRead.map((line) => (line.effect === "rolls" ? { ...line, machines: undefined } : line));
  // A removal starts from no value, and a roll of a pool that someone has resized is still the roll that it reads as.
  const affected = lines.filter(
    (line) =>
      line.action === "update" && (line.effect === "deletes" || (line.effect === "rolls" && sharesField(line, drift))),
  );
  const worse = worseThan(affected, asRead, autoscaled);
  if (worse.length === 0) return undefined;
  const drifted = drift.fields.map(({ path, now }) => path.join(".") + (now === undefined ? "" : ` (now ${now})`));
  return [
    `not changed: ${names(drifted)} changed outside Pulumi, so this does more than it reads.`,
    ...worse.map((line) => `  ${show(line)}`),
    "Run `pulumi refresh`, so that the preview starts from what is there.",
  ].join("\n");
};

const programWasCarriedOut: Rule = (step, { program }) => {
  switch (program.state) {
    case "carried out":
      return undefined;
    case "unknown":
      return (
        `${kept(step)}: the program's record of what it declares cannot be read. ` +
        "Give the program and the Pulumi CLI one writable temporary folder, and run `pulumi up` again."
      );
    case "incomplete":
      return (
        `${kept(step)}: ${names(program.missing)} failed or was left out in this run, and may be meant to take its ` +
        "place. Fix that, and run `pulumi up` without --target. If a resource was renamed, give it `aliases`."
      );
    case "deletes first":
      if (program.rehearsed) return undefined;
      return (
        `${kept(step)}: Pulumi deletes it first, and its replacement could not be checked. Remove \`adopt\` if that ` +
        "is a uid, and `replaceWith` or `replaceOnChanges` if another resource's replacement brought this about. " +
        "Then give it `name` and `deleteBeforeReplace`, deploy any change if it was renamed, and pass --replace."
      );
  }
};

const TWO_STEPS = "Add the new machines in one `pulumi up`, and remove the old ones in the next.";

function againstSuccessor({ action }: Step, successor: Successor): string | undefined {
  const { subject, written, ready, trouble, comesLater } = successor;
  const retry = "Fix that, or put the old one back in its place. Then run `pulumi refresh` and `pulumi up`.";
  if (trouble) return `${subject} may be meant to take its place, but ${trouble}. ${retry}`;
  if (written === 0) return undefined;
  if (comesLater) return `${subject} is a NodePool, which Pulumi creates or grows only after its cluster. ${TWO_STEPS}`;
  if (ready === undefined) {
    const advice = action === "delete" ? "Check it yourself, then run `pulumi up` again." : TWO_STEPS;
    return `the server does not show whether the machines of ${subject} are ready. ${advice}`;
  }
  if (ready >= written) return undefined;
  return `${subject} may be meant to take its place, but has ${ready} of ${counted(written, "machine")} ready. ${retry}`;
}

/**
 * A program does not show how far the autoscaler has grown a pool, and a new pool starts at its minimum. A fall of up to
 * half passes, since the autoscaler may move between a review and its `up`.
 */
function againstStartingSmall(step: Step, { successors, autoscaled }: Evidence): string | undefined {
  const grown = shrinking(step.lines).filter(
    ({ action, pool, machines, unchecked }) =>
      action === "delete" &&
      unchecked.length === 0 &&
      (machines?.count ?? 0) > (own(autoscaled, pool!)?.min ?? Infinity),
  );
  const beside = successors.filter(({ sameCluster }) => sameCluster);
  const small = beside.find(({ written, most = written }) => most > written);
  const lost = sum(grown.map(({ machines }) => machines!.count!));
  const there = sum(beside.map(({ written, ready = 0 }) => Math.max(written, ready)));
  const wanted = Math.min(lost, sum(beside.map(({ written, most = written }) => most)));
  if (!small || 2 * there >= wanted) return undefined;
  const advice =
    step.action === "delete"
      ? "Put this one back until that has grown, or run `pulumi up` again to delete it anyway."
      : `Raise that minimum for this update, or take two steps. ${TWO_STEPS}`;
  return `${kept(step)}: the pods of ${counted(lost, "machine")} would be drained onto ${there}, as ${small.subject} starts at its autoscaler's minimum. ${advice}`;
}

const successorWorks: Rule = (step, evidence) => {
  const { successors, stillServes } = evidence;
  const takesMachines = shrinking(step.lines).length > 0;
  if (!takesMachines && !(step.action === "delete" && step.noun === "cluster")) return undefined;
  const reason = successors.map((successor) => againstSuccessor(step, successor)).find(Boolean);
  if (reason) return `${kept(step)}: ${reason}`;
  const empty = successors.find(({ sameCluster }) => sameCluster);
  if (!empty || stillServes || successors.some(({ sameCluster, written }) => sameCluster && written > 0))
    return againstStartingSmall(step, evidence);
  const advice = step.action === "delete" ? "Give it a machine for this `pulumi up`." : TWO_STEPS;
  return `${kept(step)}: ${empty.subject} starts with no machine, so none would be left in the cluster. ${advice}`;
};

const isOursAlone: Rule = ({ action }, { ownership: { other, sharedWith, othersPools, forceDestroy } }) => {
  if (other === "nobody" || (other && action !== "delete")) return lostOwnership(other).message;
  if (other) return { reason: `not deleted: it now belongs to ${describeOwner(other)}.`, leavesStack: true };
  if (sharedWith) return { reason: `not deleted: ${sharedWith} of this stack has taken it over.`, leavesStack: true };
  if (action !== "delete" || forceDestroy || othersPools?.length === 0) return undefined;
  const force = "deploy the cluster with `forceDestroy: true` first";
  if (!othersPools)
    return `not deleted: its pools cannot be listed, and some may be another stack's. Allow that, or ${force}.`;
  const pools = othersPools.map(({ pool, owner }) => `pool "${pool}" belongs to ${describeOwner(owner)}`);
  return `not deleted: ${names(pools)}, and would go with it. Remove it there, or ${force}.`;
};

const isDue: Rule = (step, { hold }) => hold && `${kept(step)}: ${hold}`;

/** In this order: an object that is not ours needs no other answer. */
export const RULES: Record<string, Rule> = {
  isOursAlone,
  meansWhatItReads,
  wasAnnounced,
  programWasCarriedOut,
  isDue,
  successorWorks,
};
