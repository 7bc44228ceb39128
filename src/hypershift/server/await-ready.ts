import type { Operation } from "../../core/backend";
import type { Readiness } from "../../core/wait";
import type { Collection } from "../../kube/collection";
import type { Informer } from "../../kube/informer";
import { Tracker } from "../../kube/tracker";
import type { Live, WireObject } from "../model/wire";

/** What an operation waits for. It is made before the write, so that it can tell what the write sets off. */
export interface Expectation<T> {
  readiness(object: T): Readiness;
  /** For events of other objects that readiness depends on. */
  subscribe?(wake: () => void): () => void;
  /** Adds to the write what a later run needs in order to resume this wait. */
  record?(current: T, draft: T): void;
}

export function awaitReady<T extends WireObject>(
  collection: Collection<T>,
  informer: Informer<T>,
  written: T,
  expected: Expectation<T>,
  operation: Pick<Operation<unknown, Live<T>>, "onObserved" | "until">,
): Promise<void> {
  const { clock, timing } = collection.http.session;
  const tracker = new Tracker(collection, informer, written);
  let failingSince: number | undefined;

  async function look(): Promise<Readiness> {
    const object = await tracker.current();
    if (!object) return { state: "failed", reason: "it was deleted during the wait" };
    operation.onObserved({ object });
    const readiness = expected.readiness(object);
    failingSince = readiness.state === "failed" ? (failingSince ?? clock.now()) : undefined;
    if (readiness.state !== "failed") return tracker.annotate(readiness);
    // The operator also objects in passing: to a Secret that is about to be created, or after a registry's hiccup.
    const recheckIn = failingSince! + timing.changeToShow - clock.now();
    return recheckIn > 0
      ? tracker.annotate({
          state: "waiting",
          awaited: "the operator reports a problem",
          detail: readiness.reason,
          recheckIn,
        })
      : readiness;
  }

  return operation.until(look, (wake) => {
    const stops = [tracker.subscribe(wake), expected.subscribe?.(wake)];
    return () => stops.forEach((stop) => stop?.());
  });
}
