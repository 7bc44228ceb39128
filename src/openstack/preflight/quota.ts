import { counted } from "../../core/plan/render";
import { listed } from "../../core/text";
import { sum } from "../../core/values";
import { createsMachines, error, type Finding, type PoolChange, warning } from "./demand";
import type { Room } from "./ledger";
import { type Estimate, estimate, type Resource } from "./resources";
import { poolsNamed } from "./wording";

/** What a change needs of one resource, and what there is. */
export interface Balance {
  resource: Resource;
  need: Estimate;
  room: Room;
}

/** The change's own use and the other changes', at the moment when their sum is surely highest. */
function certainPeak({ need: { low }, room: { taken } }: Balance): { own: number; others: number } {
  const moments = [
    { own: low.least, others: taken.least },
    { own: low.start || -Infinity, others: taken.start },
    { own: Math.min(low.least, low.end), others: taken.end },
  ];
  return moments.reduce((peak, next) => (next.own + next.others > peak.own + peak.others ? next : peak));
}

function surelyShort(balance: Balance): boolean {
  const { own, others } = certainPeak(balance);
  return own + others > balance.room.free;
}

const maybeShort = ({ need, room }: Balance): boolean => need.high.most + room.taken.most > room.free;

/** The change could not finish even if it were the run's only one. */
export const shortAlone = ({ need, room }: Balance): boolean =>
  need.low.least + Math.min(0, room.taken.least) > room.free;

/** The largest surge at which every resource suffices, if a lower one helps. */
function surgeThatFits(balances: Balance[], stages: PoolChange[][]): number | undefined {
  const fits = (surge: number): boolean => {
    const lowered = stages.map((pools) => pools.map((pool) => ({ ...pool, surge: Math.min(pool.surge, surge) })));
    return !balances.some((balance) => maybeShort({ ...balance, need: estimate(balance.resource, lowered) }));
  };
  if (!fits(0)) return undefined;
  let [fitting, tooLarge] = [0, Math.max(...stages.flat().map(({ surge }) => surge))];
  while (tooLarge - fitting > 1) {
    const middle = Math.floor((fitting + tooLarge) / 2);
    if (fits(middle)) fitting = middle;
    else tooLarge = middle;
  }
  return fitting;
}

function adviceFor(balance: Balance, surge: number | undefined): string {
  const ways = [
    balance.room.concurrent && !shortAlone(balance) && "change fewer clusters at once",
    surge !== undefined && (surge > 0 ? `lower maxSurge to ${surge}` : "set maxSurge to 0 and maxUnavailable to 1"),
  ].flatMap((way) => way || []);
  const text = [...(ways.length > 0 ? ways : ["ask for less"]), `or ${balance.resource.remedy ?? "raise the quota"}.`];
  return text.join(", ").replace(/^./, (letter) => letter.toUpperCase());
}

export function whatIsFree(room: Room, taken: number): string {
  const { limit, others } = room;
  // What earlier changes give back is free by then.
  const free = Math.min(limit, room.free - Math.min(0, taken));
  const now =
    free < 0 ? `${limit - free} of ${limit} are in use` : `${free} of ${limit} ${free === 1 ? "is" : "are"} free`;
  const verb = others === 1 ? "takes" : "take";
  return taken > 0 ? `${now}, but ${counted(others, "other change")} of this run ${verb} ${taken}` : now;
}

function shortage(balance: Balance, stages: PoolChange[][], surge: number | undefined): Finding {
  const { resource, need, room } = balance;
  const takers = stages.flat().filter((pool) => createsMachines(pool) && resource.sizeOf(pool.template));
  const pools = [...new Set(takers.map(({ pool }) => pool))];
  const certain = surelyShort(balance);
  const { own: amount, others: taken } = certain
    ? certainPeak(balance)
    : { own: need.high.most, others: room.taken.most };
  const verb = !certain ? "may need" : pools.length > 1 ? "need" : "needs";
  const wanted =
    amount > 0 ? `${resource.show(amount)} at ${pools.length > 1 ? "their" : "its"} peak` : "room for new machines";
  const unit = amount > 0 ? "" : ` (${resource.show(room.limit)} at most)`;
  const facts = `${poolsNamed(pools)} ${verb} ${wanted}${unit}, and ${whatIsFree(room, taken)}.`;
  return (certain ? error : warning)(`${facts} ${adviceFor(balance, surge)}`);
}

function autoscalerWarnings(balances: Balance[], stages: PoolChange[][]): Finding[] {
  const lastStates = [...new Map(stages.flat().map((pool) => [pool.pool, pool])).values()];
  const growing = lastStates.filter(({ desired, autoscaleMax = 0 }) => autoscaleMax > desired);
  const lacking = balances.flatMap(({ resource, need, room }) => {
    const more = sum(
      growing.map((pool) => (pool.autoscaleMax! - pool.desired) * (resource.sizeOf(pool.template) ?? 0)),
    );
    const left = Math.max(0, Math.min(room.limit, room.free - need.low.end - room.taken.end));
    return more > left ? [`${resource.show(more)} more (${left} will be free)`] : [];
  });
  if (lacking.length === 0) return [];
  const subject = `${poolsNamed(growing.map(({ pool }) => pool))}: autoscale.max`;
  return [warning(`${subject} would take ${listed(lacking, Infinity)}. Lower it, or raise the quota.`)];
}

export function checkQuota(balances: Balance[], stages: PoolChange[][]): Finding[] {
  const short = balances.filter((balance) => surelyShort(balance) || maybeShort(balance));
  if (short.length === 0) return autoscalerWarnings(balances, stages);
  const surge = surgeThatFits(balances, stages);
  return short.map((balance) => shortage(balance, stages, surge));
}
