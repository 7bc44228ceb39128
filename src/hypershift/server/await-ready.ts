import type { Operation } from "../../core/backend";
import type { Readiness } from "../../core/wait";
import type { Collection } from "../../kube/collection";
import type { Informer } from "../../kube/informer";
import { Tracker } from "../../kube/tracker";
import type { Live, WireObject } from "../model/wire";

export interface Judge<T> {
  readiness(object: T): Readiness;
  /** For news from other objects that the verdict depends on. */
  subscribe?(wake: () => void): () => void;
}

export function awaitReady<T extends WireObject>(
  collection: Collection<T>,
  informer: Informer<T>,
  written: T,
  judge: Judge<T>,
  operation: Pick<Operation<unknown, Live<T>>, "onObserved" | "until">,
): Promise<void> {
  const { clock, timing } = collection.http.session;
  const tracker = new Tracker(collection, informer, written);
  let failingSince: number | undefined;

  async function look(): Promise<Readiness> {
    const object = await tracker.current();
    if (!object) return { state: "failed", reason: "it was deleted during the wait" };
    operation.onObserved({ object });
    const readiness = judge.readiness(object);
    failingSince = readiness.state === "failed" ? (failingSince ?? clock.now()) : undefined;
    if (readiness.state !== "failed") return tracker.annotate(readiness);
    // The operator also objects in passing: to a Secret that is about to be created, or after a registry's hiccup.
    const recheckIn = failingSince! + timing.changeToShow - clock.now();
    return recheckIn > 0
      ? tracker.annotate({ state: "waiting", awaited: "it is held up", detail: readiness.reason, recheckIn })
      : readiness;
  }

  return operation.until(look, (wake) => {
    const stops = [tracker.subscribe(wake), judge.subscribe?.(wake)];
    return () => stops.forEach((stop) => stop?.());
  });
}
