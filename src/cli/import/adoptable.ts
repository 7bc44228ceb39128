import { parseInputs, type Problem, showPath } from "../../core/inputs";
import { subjectOf } from "../../core/plan/render";
import { type Fields, isFields } from "../../core/values";
import type { Live } from "../../capi/model/cluster";
import { backend } from "../../pcd/cluster-backend";
import { clusterRules, clusterSchema } from "../../pcd/schema";
import type { ClusterSpec } from "../../pcd/spec";
import { type Draft, draftOf } from "./inputs";

const REQUIRED = ["name", "version", "deploymentUnit", "infrastructure", "network"];
const MAPS = ["pools", "labels", "annotations", "variables"];

function check(name: string, inputs: Fields): { spec: ClusterSpec; problems: Problem[] } {
  const { spec, problems } = parseInputs<ClusterSpec>(clusterSchema, { ...inputs, name });
  return { spec, problems: [...problems, ...clusterRules(spec)] };
}

const explain = ({ path, message }: Problem): string => `${showPath(path)} ${message}`;

/** Takes out the entry or the input that a problem is in. What is not declared stays on the cluster as it is. */
function drop({ inputs, leftOut }: Draft, problem: Problem): void {
  const [input, key] = problem.path.map(String) as [string, string?];
  const [holder, name] = MAPS.includes(input) && key !== undefined ? [inputs[input], key] : [inputs, input];
  if (!isFields(holder) || !Object.hasOwn(holder, name)) return;
  delete holder[name];
  if (Object.keys(holder).length === 0) delete inputs[input];
  leftOut.push(`${holder === inputs ? input : showPath([input, name])}: ${explain(problem)}`);
}

/** Inputs that the provider's own checks and plan find no fault with. Throws if there are none. */
export function adoptable(live: Live): Draft {
  const { name, deletionTimestamp } = live.cluster.metadata;
  if (deletionTimestamp) throw new Error("it is being deleted");
  if (!live.cluster.topology.version) throw new Error("it was not made from a cluster class");
  const draft = draftOf(live.cluster);
  let { spec, problems } = check(name, draft.inputs);
  // Dropping a default can leave a pool incomplete, which shows only in the next round.
  while (problems.length > 0) {
    const dropped = draft.leftOut.length;
    for (const problem of problems) if (!REQUIRED.includes(String(problem.path[0]))) drop(draft, problem);
    if (draft.leftOut.length === dropped) throw new Error(problems.map(explain).join("; "));
    ({ spec, problems } = check(name, draft.inputs));
  }
  const { spec: seen, outputs } = backend.observe(live, spec, true);
  const changes = backend.plan(seen, spec, { requester: { project: "", stack: "", name }, hints: {}, outputs, live });
  if (changes.length > 0) throw new Error(`no program matches it: ${changes.map(subjectOf).join("; ")}`);
  return draft;
}
