import { change } from "../../core/plan/change";
import type { Cluster, Live } from "./cluster";
import { mapTemplates } from "./cluster-class";
import { type CapiChange, isOpenLine } from "./edits";
import { startsPause } from "./pause";
import { blueprintOf, failureIn } from "./render";
import { variableProblems } from "./variables";

// A dry run applies no patch. One that fails shows only afterwards, and Cluster API then holds back every change.

export const STOPS = "would stop Cluster API from reconciling the cluster";

function failureAfter(live: Live, cluster: Cluster): string | undefined {
  const blueprint = blueprintOf(live, cluster);
  return blueprint && failureIn(blueprint);
}

function refusal(changes: CapiChange[], failure: string, failsAlready: boolean): CapiChange[] {
  if (!failsAlready) {
    const inputs = changes.filter(({ edit, group }) => group === "machine" || (edit && !("pool" in edit)));
    return [
      change({ effect: "refused", fields: inputs.flatMap(({ fields }) => fields), note: `${STOPS}: ${failure}.` }),
    ];
  }
  // The cluster's own labels and annotations need no controller, and nor does a pause.
  if (changes.length > 0 && changes.every((line) => line.edit?.op === "set metadata" || startsPause(line)))
    return changes;
  const note = `Cluster API applies no change to the cluster: ${failure}. Fix that in the same update.`;
  return [change({ effect: "refused", note })];
}

/** What `movements` forecasts, unless a patch fails before the plan or after it. */
export function unlessPatchFails(
  changes: CapiChange[],
  live: Live,
  after: Cluster,
  movements: (live: Live) => CapiChange[],
): CapiChange[] {
  const [now, afterwards] = [failureAfter(live, live.cluster), failureAfter(live, after)];
  // The server's dry run refuses an invalid variable, in words that help more.
  if (
    afterwards &&
    !changes.some(isOpenLine) &&
    variableProblems(blueprintOf(live, after)!.clusterClass, after).length === 0
  )
    return refusal(changes, afterwards, afterwards === now);
  if (!now) return movements(live);
  // The machines are those of some earlier spec, so nothing is certain of the templates that they have.
  const unread = mapTemplates(live.class!, (template) => ({ ...template, spec: undefined }));
  const note = "(what a failing patch has held back)";
  return [
    ...movements({ ...live, class: unread }),
    change({ action: "resume", effect: "rolls", note, unchecked: ["underWay"] }),
  ];
}

/** `between` is the cluster while new pools grow. It has the cluster's new inputs, and still the pools that are to go. */
export function failureBetweenStages(live: Live, between: Cluster): CapiChange | undefined {
  const failure = failureAfter(live, between);
  const note = `${STOPS} while its pools grow: ${failure}. Change the pools in one update, and the cluster in the next.`;
  return failure ? change({ effect: "refused", note }) : undefined;
}
