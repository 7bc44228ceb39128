import type { Operation } from "../../core/backend";
import { messageOf, Refusal } from "../../core/errors";
import { urlPath } from "../../core/http/client";
import { isAmbiguous } from "../../core/http/error";
import { same } from "../../core/values";
import type { Readiness } from "../../core/wait";
import type { MagnumChange } from "../model/group-plan";
import { isDeleting } from "../model/groups";
import { objectionsToUpgrade } from "../model/objections";
import { groupsReadiness, mayBegin, outcomeOf, readiness } from "../model/readiness";
import { stepsOf } from "../model/steps";
import type { Live, WireTemplate } from "../model/wire";
import { type ClusterSpec, WORKERS } from "../spec";
import { declaredTemplate, isGone, readCluster, readLive } from "./reads";
import { type Connection, versioned } from "./site";

type MagnumOperation = Operation<ClusterSpec, Live>;

export function refuseFor(objections: string[]): void {
  if (objections.length > 0) throw new Refusal(objections.join("\n"));
}

/** The template that the plan's upgrades lead to, if nothing speaks against it. */
export async function upgradeTarget(
  site: Connection,
  live: Live,
  changes: MagnumChange[],
  spec: ClusterSpec,
): Promise<WireTemplate> {
  const whole = changes.some(({ pool, write }) => pool === WORKERS && write?.action === "upgrade");
  const template = whole ? await declaredTemplate(site, spec.clusterTemplate) : live.template;
  refuseFor(objectionsToUpgrade(spec, changes, template, live));
  return template;
}

/** Magnum's conductor acts after the answer, and drops what it cannot do without a word. So patience has an end. */
function awaitingSign({ http }: Connection, what: string, doubt?: unknown): () => Readiness {
  const { clock, timing } = http.session;
  const due = clock.now() + timing.rollToShow;
  const reason = doubt
    ? `${what} did not arrive: ${messageOf(doubt)}`
    : `Magnum accepted ${what}, but did not carry it out`;
  return () =>
    clock.now() < due ? { state: "waiting", awaited: `Magnum has not begun ${what}` } : { state: "failed", reason };
}

/** One write at a time, each to its end: Magnum has one status for all that goes on in a cluster. */
export async function reconcile(
  site: Connection,
  start: Live,
  changes: MagnumChange[],
  operation: MagnumOperation,
): Promise<void> {
  const { spec, resuming, action } = operation;
  const id = start.cluster.uuid;
  const template = (await upgradeTarget(site, start, changes, spec)).uuid;
  const steps = stepsOf({ spec, changes, start, template, resuming });
  const unborn = awaitingSign(site, "the create");
  let live = start;
  const until = (judge: (live: Live) => Readiness): Promise<void> =>
    operation.until(async () => {
      const latest = await readLive(site, id, start.mark);
      if (latest) operation.onObserved((live = latest));
      if (latest) return judge(latest);
      return action === "create" && live === start
        ? unborn()
        : { state: "failed", reason: "it was deleted outside Pulumi" };
    });

  for (const step of steps) {
    await until((live) => (step.action === "remove" ? groupsReadiness(live, spec) : mayBegin(step, live)));
    const before = live;
    let doubt: unknown;
    if (!step.isDone(before, false)) {
      const request = step.request(before);
      await site.http
        .request(versioned(site, { ...request, path: urlPath`/clusters/${id}` + request.path }))
        .catch((error: unknown) => {
          if (!isAmbiguous(error)) throw new Error(`pool "${step.pool}": ${messageOf(error)}`);
          doubt = error;
        });
    }
    const noSign = awaitingSign(
      site,
      `the ${step.action === "bound" ? "bounds" : step.action} of pool "${step.pool}"`,
      doubt,
    );
    const untilBegun = spec.waitFor === "none" && step === steps.at(-1);
    await until((live) => outcomeOf(step, before, live, untilBegun) ?? noSign());
  }
  // Even "none" looks once: until the conductor has stored a new cluster, a refresh would take it for deleted.
  await until((live) => (spec.waitFor === "none" ? { state: "ready" } : readiness(live, spec, start)));
}

export async function deleteAndWait(
  site: Connection,
  { cluster: before }: Live,
  operation: MagnumOperation,
): Promise<void> {
  const id = before.uuid;
  if (!isDeleting(before)) {
    const request = versioned(site, { method: "DELETE", path: urlPath`/clusters/${id}`, repeatable: true });
    await site.http.request(request).catch((error: unknown) => {
      if (!isGone(error, id)) throw error;
    });
  }
  const noSign = awaitingSign(site, "the delete");
  await operation.until(async () => {
    const cluster = await readCluster(site, id);
    if (!cluster) return { state: "ready" };
    const { status, status_reason: reason, updated_at } = cluster;
    if (isDeleting(cluster)) return { state: "waiting", awaited: "it is not deleted", detail: reason ?? status };
    const failed = status === "DELETE_FAILED" && !same([status, updated_at], [before.status, before.updated_at]);
    return failed ? { state: "failed", reason: `it is ${status}: ${reason ?? "no reason is given"}` } : noSign();
  });
}
