import { pausedAnnotation, timestamp, type Condition, type Metadata } from "../objects";

/** Why `TopologyReconciled` is false. */
export interface Pending {
  reason: string;
  message: string;
}

/** A condition that is true when all is well. Only a false one has the message. */
export function condition(
  type: string,
  holds: boolean,
  ifTrue: string | undefined,
  ifFalse: string,
  message?: string,
): Condition {
  return {
    type,
    status: holds ? "True" : "False",
    reason: holds ? ifTrue : ifFalse,
    message: holds ? undefined : message,
  };
}

/** A condition that is true while something goes on, such as `ScalingUp`. */
export function activity(type: string, active: boolean, message?: string, reason = type): Condition {
  return { ...condition(type, active, reason, `Not${type}`), message: active ? message : undefined };
}

export function pausedCondition(kind: string, metadata: Partial<Metadata>, clusterPaused: boolean): Condition {
  const causes = [
    clusterPaused && "Cluster spec.paused is set to true",
    metadata.annotations?.[pausedAnnotation] !== undefined && `${kind} has the ${pausedAnnotation} annotation`,
  ].filter(Boolean);
  return activity("Paused", causes.length > 0, causes.join(", "));
}

/**
 * Writes conditions over the earlier ones, keeping the time of each whose status is the same. With a generation they
 * are in the style of v1beta2, which always has a message.
 */
export function setConditions(before: Condition[] = [], conditions: Condition[], generation?: number): Condition[] {
  const byType = new Map(before.map((each) => [each.type, each]));
  for (const now of conditions) {
    const old = byType.get(now.type);
    const lastTransitionTime = old?.status === now.status ? old.lastTransitionTime : timestamp();
    const style = generation === undefined ? {} : { message: now.message ?? "", observedGeneration: generation };
    byType.set(now.type, { ...now, ...style, lastTransitionTime });
  }
  return [...byType.values()];
}

/** `Machine a`, or `Machines a, b, c, ... (2 more)`. */
export function nameList(kind: string, names: string[]): string {
  const more = names.length > 3 ? `, ... (${names.length - 3} more)` : "";
  return `${kind}${names.length > 1 ? "s" : ""} ${names.toSorted().slice(0, 3).join(", ")}${more}`;
}
