import { loadKind } from "./backends";
import { showPath } from "./core/inputs";
import { validate } from "./core/lifecycle/check";
import { subjectOf } from "./core/plan/render";

/** What `check` would refuse without asking a server. Under mocks no provider runs, so the program calls this. */
export function inputProblems(kind: string, inputs: unknown): string[] {
  const loaded = loadKind(kind);
  if (!("backend" in loaded)) return [];
  const { spec, problems } = validate(loaded.backend, inputs);
  if (problems.length > 0) return problems.map(({ path, message }) => `${showPath(path)} ${message}`);
  return loaded.backend
    .creation(spec)
    .filter(({ effect }) => effect === "refused")
    .map(subjectOf);
}
