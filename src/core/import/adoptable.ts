import type { Backend } from "../backend";
import type { CommonSpec, Named } from "../common";
import { parseInputs, type Problem, showPath } from "../inputs";
import type { Change } from "../plan/change";
import { subjectOf } from "../plan/render";
import { copy, type Fields, isFields, keysOf, leavesOf, own, type Path, same, valueAt } from "../values";
import { type Draft, isSecretText } from "./draft";
import { NOT_PLAIN, notPlainIn, type OwnerInputs, type OwnerLookup } from "./owned";

/** Why the provider would not adopt the object as these inputs have it. */
function problemsOf<Spec extends Named<CommonSpec>, Live, C extends Change>(
  backend: Backend<Spec, Live, C>,
  live: Live,
  inputs: Fields & { name: string },
): Problem[] {
  const secrets = leavesOf(inputs).filter(([, value]) => isSecretText(value));
  if (secrets.length > 0) return secrets.map(([path]) => ({ path, message: "may hold a secret" }));
  const { spec, problems } = parseInputs<Spec>(backend.schema, inputs);
  const all = [...problems, ...backend.rules(spec)];
  if (all.length > 0) return all;
  const { spec: observed, outputs } = backend.observe(live, spec, { adopting: true });
  const requester = { project: "", stack: "", name: inputs.name };
  return backend.plan(observed, spec, { requester, hints: {}, outputs, live }).flatMap((change) => {
    if (change.fields.length === 0) throw new Error(`no program matches it: ${subjectOf(change)}`);
    return change.fields.map(({ path }) => ({ path, message: "cannot be declared as it is" }));
  });
}

function isAdoptable<Spec extends Named<CommonSpec>, Live, C extends Change>(
  ...args: Parameters<typeof problemsOf<Spec, Live, C>>
): boolean {
  try {
    return problemsOf(...args).length === 0;
  } catch {
    return false;
  }
}

/** The innermost entry that holds a path. A list counts as one value. */
function entryAt(value: unknown, [key, ...rest]: Path): Path {
  const inner = typeof key === "string" ? own(value as Fields, key) : undefined;
  return inner === undefined ? [] : [key!, ...entryAt(inner, rest)];
}

function remove(inputs: Fields, path: Path): void {
  const holder = valueAt(inputs, path.slice(0, -1));
  if (!isFields(holder)) return;
  delete holder[path.at(-1)!];
  if (path.length > 1 && keysOf(holder).length === 0) remove(inputs, path.slice(0, -1));
}

/**
 * Takes out of a draft whatever the provider's own checks and plan find fault with. What is not declared stays on the
 * server as it is. `given` are the inputs that the program supplies in another way. Throws if too little is left.
 */
function withoutProblems<Spec extends Named<CommonSpec>, Live, C extends Change>(
  backend: Backend<Spec, Live, C>,
  live: Live,
  given: Fields & { name: string },
  draft: Draft,
): Draft {
  const { inputs, leftOut } = copy(draft);
  const explain = ({ path, message }: Problem): string => `${showPath(path)} ${message}`;
  const met: Problem[] = [];
  // Taking out a field can leave its parent incomplete, which shows only in the next round.
  for (;;) {
    const problems = problemsOf(backend, live, { ...inputs, ...given });
    if (problems.length === 0) return { inputs, leftOut };
    met.push(...problems);
    const entries = problems.map(({ path }) => entryAt(inputs, path));
    const fatal = problems.find((_problem, index) => entries[index]!.length === 0);
    if (fatal) throw new Error(explain(met.find(({ path }) => path[0] === fatal.path[0])!));
    problems.forEach((problem, index) => {
      const entry = entries[index]!;
      if (valueAt(inputs, entry) === undefined) return;
      remove(inputs, entry);
      const reason = entry.length === problem.path.length ? `it ${problem.message}` : explain(problem);
      leftOut.push(`${showPath(entry)}: ${reason}`);
    });
  }
}

/** Takes out what the owner's stack does not hold in plain. What the program cannot do without comes from config. */
function withoutOwnersSecrets<Spec extends Named<CommonSpec>, Live, C extends Change>(
  backend: Backend<Spec, Live, C>,
  live: Live,
  given: Fields & { name: string },
  draft: Draft,
  owner: OwnerInputs,
): Draft {
  const addressIn = (inputs: Fields): unknown => backend.address({ ...inputs, ...given } as unknown as Spec);
  const hidden = notPlainIn(backend.schema, draft.inputs, owner);
  let { inputs } = draft;
  const required = hidden.filter((path) => {
    const without = copy(inputs);
    remove(without, path);
    const isNeeded =
      !same(addressIn(without), addressIn(inputs)) || !isAdoptable(backend, live, { ...without, ...given });
    if (!isNeeded) inputs = without;
    return isNeeded;
  });
  // A note starts with a path, which may name a key of a secret map.
  const roots = [...hidden, ...owner.paths.secrets].map(showPath);
  const notes = draft.leftOut.map((note) => {
    const root = roots.find((path) => note.startsWith(`${path}.`) || note.startsWith(`${path}[`));
    return root ? `${root}: ${NOT_PLAIN}` : note;
  });
  const removed = hidden.filter((path) => !required.includes(path)).map((path) => `${showPath(path)}: ${NOT_PLAIN}`);
  const fromConfig = required.map((path) => ({ path, isText: typeof valueAt(inputs, path) === "string" }));
  return { inputs, leftOut: [...new Set([...notes, ...removed])], fromConfig };
}

/** The draft as a program that the provider would adopt the object with, and that shows no stack's secret. */
export function adoptable<Spec extends Named<CommonSpec>, Live, C extends Change>(
  backend: Backend<Spec, Live, C>,
  live: Live,
  given: Fields & { name: string },
  draft: Draft,
  ownerOf: OwnerLookup,
): Draft {
  const valid = withoutProblems(backend, live, given, draft);
  const owner = ownerOf(backend.identify(live, { requester: { project: "", stack: "", name: given.name }, hints: {} }));
  return owner ? withoutOwnersSecrets(backend, live, given, valid, owner) : valid;
}
