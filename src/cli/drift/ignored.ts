import { parseJson } from "../../core/values";
import type { Finding } from "./finding";

// The resource option `ignoreChanges`, as a stack's export has it.

/** One key of a property path such as `pools.*.taints[0]` or `labels["example.com/team"]`. */
const KEY = /\[("(?:[^"\\]|\\.)*")\]|[^.[\]]+/g;

const keysIn = (propertyPath: string): unknown[] =>
  [...propertyPath.matchAll(KEY)].map(([bare, quoted]) => (quoted === undefined ? bare : parseJson(quoted)));

/** Whether a finding is about an input that the program leaves to others. A pool that is gone is about no input. */
export const isIgnored = ({ path }: Finding, ignoreChanges: string[] = []): boolean =>
  path !== undefined &&
  ignoreChanges
    .map(keysIn)
    .some((keys) => keys.length <= path.length && keys.every((key, i) => key === "*" || key === String(path[i])));
