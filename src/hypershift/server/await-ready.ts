import type { Operation } from "../../core/backend";
import type { Verdict } from "../../core/wait";
import type { Collection } from "../../kube/collection";
import type { Feed } from "../../kube/feed";
import { Tracker } from "../../kube/tracker";
import type { Live, WireObject } from "../model/wire";

export interface Judge<T> {
  verdict(object: T): Verdict;
  /** For news from other objects that the verdict depends on. */
  subscribe?(wake: () => void): () => void;
}

export function awaitReady<T extends WireObject>(
  collection: Collection<T>,
  feed: Feed<T>,
  written: T,
  judge: Judge<T>,
  operation: Pick<Operation<unknown, Live<T>>, "saw" | "until">,
): Promise<void> {
  const { clock, timing } = collection.http.session;
  const tracker = new Tracker(collection, feed, written);
  let failingSince: number | undefined;

  async function look(): Promise<Verdict> {
    const object = await tracker.current();
    if (!object) return { state: "failed", reason: "it was deleted during the wait" };
    operation.saw({ object });
    const verdict = judge.verdict(object);
    failingSince = verdict.state === "failed" ? (failingSince ?? clock.now()) : undefined;
    if (verdict.state !== "failed") return tracker.annotate(verdict);
    // The operator also objects in passing: to a Secret that is about to be created, or after a registry's hiccup.
    const recheckIn = failingSince! + timing.changeToShow - clock.now();
    return recheckIn > 0
      ? tracker.annotate({ state: "waiting", awaited: "it is held up", detail: verdict.reason, recheckIn })
      : verdict;
  }

  return operation.until(look, (wake) => {
    const stops = [tracker.subscribe(wake), judge.subscribe?.(wake)];
    return () => stops.forEach((stop) => stop?.());
  });
}
