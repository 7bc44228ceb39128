import type { Remote } from "../backend";
import type { CommonSpec, Named } from "../common";
import type { Change } from "../plan/change";
import { counted } from "../plan/render";
import { hangsForEver } from "../plan/workloads";
import { cannotFinish, preflightMode } from "../preflight";
import { groupsOf } from "../values";
import type { ProviderCall } from "./call";

/** Of each effect. A large cluster may have hundreds of workloads with one replica. */
const FINDINGS_SHOWN = 20;

/**
 * Says what the changes do to the workloads. An owner may move a pod by hand, so only `strict` stops a change for it.
 * `successor` is the pool that takes this one's place.
 */
export async function checkWorkloads<Spec extends Named<CommonSpec>, Live>(
  call: ProviderCall<Spec, Live>,
  remote: Remote<Spec, Live>,
  live: Live,
  changes: Change[] | "removal",
  { preview, successor }: { preview: boolean; successor?: string },
): Promise<void> {
  if (!remote.workloads) return;
  const { run, backend, context, spec, pool } = call;
  const cluster = pool ? (spec as { cluster?: string }).cluster : backend.identify(live, context).id;
  // In `up` a pool's cluster has been changed by now, and `live` shows that.
  const clusterChanges = pool && preview ? run.planOf(cluster) : undefined;
  const later = (run.laterPools.get(cluster ?? "") ?? []).filter((other) => other.change && other.pool !== pool);
  const growing = [...later.map((other) => other.pool), ...(successor ? [successor] : [])];
  const answer = await remote.workloads(live, {
    changes,
    growing,
    clusterChanges: clusterChanges || undefined,
    preview,
  });
  if (!answer || answer.findings.length === 0) return;

  const findings = answer.findings.map(({ workload, pool, text, ...finding }) => ({
    ...finding,
    workload: workload && call.safe(workload),
    pool: pool && call.safe(pool),
    text: call.safe(text),
  }));
  await call.record({ workloads: findings });
  const stopping = preflightMode(answer.settings) === "strict" ? findings.filter(hangsForEver) : [];
  const others = findings.filter((finding) => !stopping.includes(finding));
  for (const alike of groupsOf(others, ({ effect }) => effect)) {
    for (const finding of alike.slice(0, FINDINGS_SHOWN))
      await call.warn(finding.text, hangsForEver(finding) ? "cannotFinish" : undefined);
    const rest = alike.length - FINDINGS_SHOWN;
    if (rest > 0)
      await call.warn(`${counted(rest, "more finding")} of that kind. With PCDK_PLAN=json, the review lists all.`);
  }
  if (stopping.length > 0)
    throw cannotFinish(
      stopping.slice(0, FINDINGS_SHOWN).map(({ text }) => text),
      answer.settings,
    );
}
