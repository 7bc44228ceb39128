import type { AnyLive, Remote, WorkloadQuestion } from "../backend";
import type { Change } from "../plan/change";
import { counted } from "../plan/render";
import { hangsForEver, withTitle, type WorkloadFinding } from "../plan/workloads";
import { cannotFinish, preflightMode } from "../preflight";
import { groupsOf } from "../values";
import type { ProviderCall } from "./call";

/** Of each effect. Most clusters have many workloads with one replica, which go down in every roll. */
const shownOf = ({ effect }: WorkloadFinding): number => (effect === "down" ? 3 : 20);

export function notePoolPlan({ run, spec, pool }: ProviderCall, changes: Change[]): void {
  if (pool) run.poolPlansOf(spec.cluster).set(pool, changes);
}

/** What the run does to the resource's cluster beside the resource's own changes. */
function companyOf(
  { run, backend, context, spec, pool }: ProviderCall,
  live: AnyLive,
  { preview, deletes }: { preview: boolean; deletes: boolean },
): Pick<WorkloadQuestion<Change>, "others" | "growing" | "unplanned"> {
  // Pulumi deletes last, so the server shows all the rest.
  if (deletes && !preview) return {};
  const cluster = pool ? spec.cluster : backend.identify(live, context).id;
  // In `up` any part of a plan may be done by now.
  const plans = new Map([...run.poolPlansOf(cluster)].filter(([, changes]) => preview || changes.length === 0));
  const open = (run.laterPools.get(cluster ?? "") ?? []).filter(
    (other) => other.pool !== pool && !plans.has(other.pool),
  );
  const growing = open.filter(({ change }) => change).map((other) => other.pool);
  // A cluster's own changes are complete before those of its NodePools begin.
  if (!pool) return { growing };
  plans.delete(pool);
  const others = [...((preview && run.planOf(cluster)) || []), ...[...plans.values()].flat()];
  return { others, growing, unplanned: open.map((other) => other.pool) };
}

/**
 * Says what the changes do to the workloads. An owner may move a pod by hand, so only `strict` stops a change for it.
 * `successor` is the create of the pool that takes this one's place.
 */
export async function checkWorkloads(
  call: ProviderCall,
  remote: Remote,
  live: AnyLive,
  changes: Change[] | "removal",
  { preview, successor = [] }: { preview: boolean; successor?: Change[] },
): Promise<void> {
  if (!remote.workloads) return;
  const { others = [], ...company } = companyOf(call, live, { preview, deletes: changes === "removal" });
  const answer = await remote.workloads(live, { ...company, changes, others: [...others, ...successor], preview });
  if (!answer || answer.findings.length === 0) return;

  const findings = answer.findings.map(withTitle).map(({ workload, pool, text, ...finding }) => ({
    ...finding,
    workload: workload && call.safe(workload),
    pool: pool && call.safe(pool),
    text: call.safe(text),
  }));
  await call.record({ workloads: findings });
  const isStrict = preflightMode(answer.settings) === "strict";
  const stops = (finding: WorkloadFinding): boolean => isStrict && hangsForEver(finding);
  const rest = findings.filter((finding) => !stops(finding));
  // A finding names its pool itself.
  const cluster = call.backend.clusterOf?.(call.spec);
  for (const alike of groupsOf(rest, ({ effect }) => effect)) {
    const shown = alike.slice(0, shownOf(alike[0]));
    for (const finding of shown)
      await call.warn(finding.text, hangsForEver(finding) ? "cannotFinish" : undefined, cluster);
    const more = counted(alike.length - shown.length, "more finding");
    if (alike.length > shown.length)
      await call.warn(`${more} of that kind. With PCDK_PLAN=json, the review lists all.`, undefined, cluster);
  }
  const stopping = answer.findings.filter(stops);
  if (!stopping[0]) return;
  // The error of a `NodePool` starts with its name.
  const reasons = stopping
    .slice(0, shownOf(stopping[0]))
    .map((finding) => call.safe((call.pool && finding.pool === call.pool ? finding : withTitle(finding)).text));
  throw cannotFinish(reasons, answer.settings);
}
