import type { AnyLive, Remote } from "../backend";
import { Refusal } from "../errors";
import { change, type Change, type FieldChange } from "../plan/change";
import { sum } from "../values";
import type { ProviderCall } from "./call";
import { consult } from "./consult";
import { isSameObject } from "./ownership";
import { poolsOf } from "./pools";
import { forecastDelete } from "./removal";
import { settingsOf, type State, type Whereabouts } from "./state";

// The old half of a replacement.

type Old = Whereabouts & { id: string };

export function assertReplaceable(call: ProviderCall, causes: Change[]): void {
  const named = causes.map((cause) => call.subjectOf(cause)).join(", ");
  if (!causes.some(({ alongside }) => alongside) && !call.caller.deleteBeforeReplace) {
    throw new Refusal(
      `${named} cannot be changed in place. Give it a new name, which creates the new one first, or set the option ` +
        `\`deleteBeforeReplace: true\`. Either way the ${call.noun}'s workloads go with it.`,
    );
  }
  if (typeof call.spec.adopt === "string") {
    throw new Refusal(
      `${named} needs a new ${call.noun}, which cannot have the uid in \`adopt\`. Remove \`adopt\`, ` +
        "or make it `true` to take over one that exists.",
    );
  }
}

/** One replacement, with all its causes. */
export const merged = (causes: Change[]): Change => ({
  ...causes[0]!,
  fields: causes.flatMap(({ fields }) => fields),
  note: causes.flatMap(({ note }) => note || []).join(", "),
  warnings: causes.flatMap(({ warnings = [] }) => warnings),
});

/** What makes a replacement more harmful than its own line says, so that a review has that too. */
export function termsOf({ caller, noun }: ProviderCall, causes: Change[], settings: FieldChange[]): Change[] {
  const fields = settings.filter(({ path, after }) => path[0] === "forceDestroy" && after === true);
  const first = { path: ["deleteBeforeReplace"], before: undefined, after: true };
  const note = `(the old ${noun} goes before the new one is created)`;
  const couldWait = caller.deleteBeforeReplace && causes.some(({ alongside }) => alongside);
  return [
    ...(fields.length > 0 ? [change({ effect: "in place", fields })] : []),
    ...(couldWait ? [change({ effect: "in place", fields: [first], note })] : []),
  ];
}

/** Pulumi gives `delete` the old inputs alone, so the run remembers that the new ones have `forceDestroy`. */
export function passOnForce(call: ProviderCall, id: string): void {
  if (settingsOf(call.spec).forceDestroy === true) call.run.replacements.forced.add(id);
}

/** What a new object's state must remember of those that Pulumi deletes after it. */
export function replacedBy({ run, urn }: ProviderCall): Old[] | undefined {
  const { old, deletesFirst } = run.replacements.of(urn) ?? {};
  const state = old?.state;
  if (!state) return undefined;
  const { spec, uid, liveUid, claim, place, authority, earlierStacks, replaced = [] } = state;
  const last =
    deletesFirst || old.retained ? [] : [{ id: old.id, spec, uid, liveUid, claim, place, authority, earlierStacks }];
  return replaced.length + last.length > 0 ? [...replaced, ...last] : undefined;
}

async function find(there: ProviderCall, remote: Remote, old: Old): Promise<AnyLive | undefined> {
  const live = await remote.get(old.id, "shared");
  return live && isSameObject(there.backend.identify(live, there.context), old) ? live : undefined;
}

/** Those of the replaced objects that are not known to be gone. */
export async function stillThere(call: ProviderCall, { replaced = [] }: State): Promise<Old[] | undefined> {
  const isThere = async (old: Old): Promise<boolean> => {
    const there = call.about(old.spec);
    return (await find(there, await there.connect(), old)) !== undefined;
  };
  const found = await Promise.all(replaced.map((old) => isThere(old).catch(() => true)));
  return found.includes(true) ? replaced.filter((_old, index) => found[index]) : undefined;
}

/** A line for each delete that an earlier replacement has left to this run. */
export async function owedDeletes(call: ProviderCall, { replaced = [], unfinished }: State): Promise<Change[]> {
  const lines = replaced.map(async (old): Promise<Change[]> => {
    const [there, { id }] = [call.about(old.spec), old];
    const note = `(the old ${call.noun} "${there.name}", which this one replaces, with its workloads)`;
    const line = change({ action: "delete", effect: "deletes", pool: there.pool, note, id });
    passOnForce(call, id);
    call.run.waves.begun.add(id);
    const found = await consult(there, async (remote) => {
      const live = await find(there, remote, old);
      if (!live || !forecastDelete({ call: there, remote, id, state: old, live })) return [];
      const pools = poolsOf(there, live)?.filter(({ pool }) => (there.pool ?? pool) === pool);
      return [
        { ...line, machines: { count: pools && sum(pools.map(({ desired = 0 }) => desired)), atLeast: !there.pool } },
      ];
    });
    // Pulumi deletes the old one as soon as the new one works, so it is likely gone.
    return found ?? (unfinished ? [{ ...line, unchecked: ["offline"] }] : []);
  });
  return (await Promise.all(lines)).flat();
}
