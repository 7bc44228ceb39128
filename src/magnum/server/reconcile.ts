import { messageOf } from "../../core/errors";
import { keysOf } from "../../core/values";
import type { Readiness } from "../../core/wait";
import type { MagnumChange } from "../model/edit";
import { DELETED_OUTSIDE } from "../model/group-plan";
import { isLost } from "../model/groups";
import { failure, hasMoved, mayBegin, outcomeOf, readiness } from "../model/readiness";
import { type Step, stepsOf } from "../model/steps";
import { versionMismatch } from "../model/version";
import type { Live } from "../model/wire";
import { type ClusterSpec, WORKERS } from "../spec";
import type { Connection } from "./connection";
import { complete, declaredTemplate, readLive } from "./reads";
import { awaitingSign, type MagnumOperation, send } from "./writes";

/** The UUID of the template that the plan's upgrades lead to. Refuses one that cannot be used. */
export async function upgradeTarget(
  magnum: Connection,
  live: Live,
  changes: MagnumChange[],
  spec: ClusterSpec,
): Promise<string> {
  const isNew = changes.some(({ pool, edit }) => pool === WORKERS && edit?.action === "upgrade" && !edit.again);
  return isNew ? (await declaredTemplate(magnum, spec.clusterTemplate)).uuid : live.cluster.cluster_template_id;
}

/** Reads the cluster until `check` is satisfied. A declared group that was there once must stay. */
function waiter(
  magnum: Connection,
  start: Live,
  operation: MagnumOperation,
): (check: (live: Live) => Readiness) => Promise<Live> {
  const { spec, action, requester } = operation;
  const notStored = awaitingSign(magnum, "the create");
  const seen = new Set(keysOf(spec.nodeGroups).filter((pool) => !isLost(start, pool)));
  let live = start;
  return async (check) => {
    await operation.until(async () => {
      const latest = complete(await readLive(magnum, start.cluster.uuid, { requester }));
      if (!latest)
        return action === "create" && live === start ? notStored() : failure("it was deleted outside Pulumi");
      operation.onObserved((live = latest));
      const lost = [...seen].filter((pool) => isLost(latest, pool));
      if (lost.length > 0 && !latest.cluster.status.startsWith("DELETE_")) {
        return failure(lost.map((pool) => `pool "${pool}" was deleted outside Pulumi during this run`).join("\n"));
      }
      for (const pool of keysOf(spec.nodeGroups)) if (!isLost(latest, pool)) seen.add(pool);
      return check(latest);
    });
    return live;
  };
}

async function sendStep(magnum: Connection, step: Step, live: Live): Promise<string | undefined> {
  const request = step.request(live);
  return send(magnum, live.cluster.uuid, request).catch((error: unknown) => {
    throw new Error(`pool "${step.pool}": ${messageOf(error)}`);
  });
}

/** One write at a time, each to its end: Magnum has one status for all that goes on in a cluster. */
export async function reconcile(
  magnum: Connection,
  start: Live,
  changes: MagnumChange[],
  operation: MagnumOperation,
): Promise<void> {
  const { spec, resuming, action } = operation;
  const template = await upgradeTarget(magnum, complete(start), changes, spec);
  const steps = stepsOf({ spec, changes, start, template, resuming: resuming && action === "update" });
  const until = waiter(magnum, start, operation);

  for (const step of steps) {
    const before = await until((live) => mayBegin(step, live, spec));
    // Its group may be busy with an earlier run's write, which is then awaited in its place.
    const doubt = step.isDone(before, false) ? undefined : await sendStep(magnum, step, before);
    const noSign = awaitingSign(magnum, `the ${step.action} of pool "${step.pool}"`, doubt);
    const untilBegun = spec.waitFor === "none" && step === steps.at(-1);
    let moved = false;
    await until((live) => outcomeOf(step, live, (moved ||= hasMoved(step, before, live)), untilBegun) ?? noSign());
  }
  // Even "none" reads once: until the conductor has stored a new cluster, a refresh would take it for deleted.
  const end = await until((live) => (spec.waitFor === "none" ? { state: "ready" } : readiness(live, spec)));

  for (const pool of keysOf(spec.nodeGroups).filter((pool) => isLost(end, pool))) {
    await operation.warn(`pool "${pool}" ${DELETED_OUTSIDE}`);
  }
  const upgraded = changes.some(({ fields, effect }) => effect === "rolls" && fields[0]?.path[0] === "clusterTemplate");
  const mismatch = upgraded && spec.waitFor !== "none" && versionMismatch(end);
  if (mismatch) throw new Error(`Magnum calls the upgrade complete, but ${mismatch}`);
}
