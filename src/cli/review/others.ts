import { groupsOf } from "../../core/values";
import { isAuxiliary, isWait, kindOf, resourceName, typeOf } from "../urn";
import type { PreviewStep } from "./preview";
import { deletionsIn, hasUnknownKind, PASSIVE, replacementIn } from "./steps";

/** A resource that another provider deletes or replaces. */
export interface OtherChange {
  effect: "deletes" | "replaces";
  type: string;
  name: string;
  urn: string;
}

export interface Others {
  /** How many resources of other providers change in any way. */
  count: number;
  /** Deletes first. The engine's order varies from run to run, and a review should not. */
  destructive: OtherChange[];
}

const isOthers = (step: PreviewStep): boolean =>
  !kindOf(step.urn) &&
  !isWait(step.urn) &&
  !hasUnknownKind(step) &&
  !PASSIVE.includes(step.op) &&
  !!(step.newState ?? step.oldState)?.custom &&
  !typeOf(step.urn).startsWith("pulumi:providers:");

function destructiveIn(urn: string, steps: PreviewStep[]): OtherChange[] {
  const resource = { type: typeOf(urn), name: resourceName(urn), urn };
  if (isAuxiliary(urn)) return [];
  const changes: OtherChange[] = [];
  if (deletionsIn(steps).some(({ oldState }) => !oldState?.retainOnDelete))
    changes.push({ effect: "deletes", ...resource });
  if (replacementIn(steps)) changes.push({ effect: "replaces", ...resource });
  return changes;
}

export function othersIn(steps: PreviewStep[]): Others {
  const resources = groupsOf(steps.filter(isOthers), ({ urn }) => urn);
  const keyOf = ({ effect, type, name, urn }: OtherChange): string => [effect, type, name, urn].join(" ");
  const destructive = resources
    .flatMap((own) => destructiveIn(own[0].urn, own))
    .sort((a, b) => keyOf(a).localeCompare(keyOf(b), "en", { numeric: true }));
  return { count: resources.length, destructive };
}
