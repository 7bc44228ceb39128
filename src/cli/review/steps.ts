import { isOfUnknownKind } from "../urn";
import type { PreviewStep } from "./preview";

// What the engine's steps for one resource mean, whoever its provider is.

export const PASSIVE = ["same", "read", "read-replacement", "refresh", "discard", "discard-replaced"];
export const REMOVING = ["delete", "delete-replaced"];

export const hasUnknownKind = ({ urn, oldState, newState }: PreviewStep): boolean =>
  isOfUnknownKind({ urn, inputs: { ...oldState?.inputs, ...newState?.inputs } });

export const replacementIn = (steps: PreviewStep[]): PreviewStep | undefined =>
  steps.find(({ op }) => op === "replace");

/** The steps that delete for good, also an old object that an unfinished replacement left. */
export function deletionsIn(steps: PreviewStep[]): PreviewStep[] {
  const replaced = replacementIn(steps);
  return steps.filter(
    ({ op, oldState }) => REMOVING.includes(op) && oldState && !(replaced && oldState.id === replaced.oldState?.id),
  );
}
