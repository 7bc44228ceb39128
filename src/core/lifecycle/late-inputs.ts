import { showPath } from "../inputs";
import { isUnder } from "../secrets";
import { type Fields, isUnknown, leavesOf, type Path, valueAt } from "../values";
import { openInputs } from "./state";

export interface LateInputs {
  /** Set by a transformation. The provider is not told whether they are secret, so they count as that. */
  secrets: Path[];
  /** Put back to their old value by `ignoreChanges`. */
  ignored: string[];
}

/** The inputs that reach `check` with another value than the resource's constructor saw. */
export function lateInputs(olds: Fields, news: Fields): LateInputs {
  const { spec, caller, options } = openInputs(news);
  const { declared } = options;
  if (!declared) return { secrets: [], ignored: [] };
  const { secrets = [], observed = [] } = olds.__pcdk ? openInputs(olds).caller : {};
  const wereSecret = [...secrets, ...observed];
  const late = leavesOf(spec).filter(
    ([path, value]) =>
      (typeof value === "string" || typeof value === "number") &&
      !isUnknown(value) &&
      !isUnder(path, caller.secrets) &&
      value !== valueAt(declared, path),
  );
  const isKept = ([path, value]: [Path, unknown]): boolean => value === valueAt(olds, path);
  const wasPlain = (leaf: [Path, unknown]): boolean => isKept(leaf) && !isUnder(leaf[0], wereSecret);
  return {
    // The name is part of the id, which is never secret.
    secrets: late.filter((leaf) => !wasPlain(leaf) && leaf[0][0] !== "name").map(([path]) => path),
    ignored: late.filter((leaf) => isKept(leaf) && valueAt(declared, leaf[0]) != null).map(([path]) => showPath(path)),
  };
}
