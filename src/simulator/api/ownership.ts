import { canonical, isFields, type Fields } from "../objects";
import { ApiError } from "./errors";

/** The field paths that each manager owns. One name is two managers: one for applies, one for other writes. */
export type Ownership = ReadonlyMap<string, ReadonlySet<string>>;

/** Lists whose items merge by name. Every other list is one value. */
const keyedList = /^\.spec\.topology\.(variables|workers\.machineDeployments(\[[^\]]*\]\.variables\.overrides)?)$/;
const ownable = /^\.(spec|metadata\.(labels|annotations|finalizers))/;
const branch = Symbol("branch");

/** After a POST or a JSON Patch, the writer owns whatever it changed. */
export function recordUpdate(ownership: Ownership, manager: string, before: unknown, after: unknown): Ownership {
  const [old, now] = [flatten(before), flatten(after)];
  const changed = new Set([...now.keys()].filter((path) => old.get(path) !== now.get(path)));
  const key = `"${manager}" using ${String(isFields(after) && after.apiVersion)}`;
  const result = filtered(ownership, (path) => now.has(path) && !changed.has(path));
  return result.set(key, new Set([...(result.get(key) ?? []), ...changed]));
}

/** Server-side apply: merges `intent` in, and drops what only this manager had applied and now omits. */
export function apply(
  live: unknown,
  ownership: Ownership,
  request: { intent: Fields; manager: string; force: boolean },
): { merged: unknown; ownership: Ownership } {
  const key = `"${request.manager}"`;
  const [old, wanted] = [flatten(live), flatten(request.intent)];
  const changed = new Set([...wanted.keys()].filter((path) => old.has(path) && old.get(path) !== wanted.get(path)));
  const others = [...ownership].filter(([manager]) => manager !== key);

  const causes = others.flatMap(([manager, paths]) =>
    [...changed]
      .filter((path) => paths.has(path))
      .map((field) => ({ reason: "FieldManagerConflict", message: `conflict with ${manager}`, field })),
  );
  if (causes.length && !request.force) {
    const count = `${causes.length} conflict${causes.length > 1 ? "s" : ""}`;
    const all = causes.map(({ message, field }) => `${message}: ${field}`).join("\n");
    throw new ApiError(409, "Conflict", `Apply failed with ${count}: ${all}`, { causes });
  }

  const dropped = (path: string): boolean =>
    !wanted.has(path) &&
    ownership.get(key)?.has(path) === true &&
    !others.some(([, paths]) => paths.has(path)) &&
    // A map stays for the sake of keys that others wrote; an item of a list goes whole.
    (old.get(path) !== branch || path.endsWith("]") || path.endsWith("].value"));
  return {
    merged: merge(live, request.intent, "", dropped),
    ownership: filtered(ownership, (path) => !changed.has(path)).set(key, new Set(wanted.keys())),
  };
}

function merge(live: unknown, intent: unknown, path: string, dropped: (path: string) => boolean): unknown {
  const [old, wanted] = [childrenOf(live, path), childrenOf(intent, path)];
  if (!old || (intent !== undefined && !wanted)) return intent === undefined ? live : intent;
  const entries = [...new Set([...old.keys(), ...(wanted?.keys() ?? [])])]
    .filter((step) => !dropped(path + step))
    .map((step) => [step.slice(1), merge(old.get(step), wanted?.get(step), path + step, dropped)] as const);
  return Array.isArray(live) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

/** What merges separately inside a value, by the step that each adds to the path. */
function childrenOf(value: unknown, path: string): Map<string, unknown> | undefined {
  if (isFields(value)) return new Map(Object.entries(value).map(([key, field]) => [`.${key}`, field]));
  if (!Array.isArray(value)) return undefined;
  if (path === ".metadata.finalizers") return new Map(value.map((item) => [`[=${JSON.stringify(item)}]`, item]));
  if (!keyedList.test(path)) return undefined;
  return new Map(value.map((item) => [`[name=${JSON.stringify(isFields(item) && item.name)}]`, item]));
}

function flatten(value: unknown, path = "", into = new Map<string, unknown>()): Map<string, unknown> {
  const children = childrenOf(value, path);
  if (value !== undefined && ownable.test(path)) into.set(path, children ? branch : canonical(value));
  for (const [step, child] of children ?? []) flatten(child, path + step, into);
  return into;
}

function filtered(ownership: Ownership, keep: (path: string) => boolean): Map<string, Set<string>> {
  return new Map([...ownership].map(([manager, paths]) => [manager, new Set([...paths].filter(keep))]));
}
