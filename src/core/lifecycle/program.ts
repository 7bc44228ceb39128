import type { PoolState } from "../backend";
import type { Declared } from "../declarations";
import type { Program, Successor } from "../safety/evidence";
import type { ProviderCall } from "./call";
import { clusterKey } from "./pools";
import type { State } from "./state";

// What the program's declarations say about a step.

export const describeDeclared = ({ kind, name }: Declared): string =>
  `the ${kind.endsWith("NodePool") ? "pool" : "cluster"} "${name}"`;

const programOf = (missing: Declared[]): Program =>
  missing.length > 0 ? { state: "incomplete", missing: missing.map(describeDeclared) } : { state: "carried out" };

/** For a pool that shrinks: the other pools of its cluster, which the engine may not have reached yet. */
export function programBeside({ run, urn, kind }: ProviderCall): {
  program: Program;
  unplanned: Declared[];
} {
  const declared = run.declarations();
  if (!declared) return { program: { state: "unknown" }, unplanned: [] };
  const { cluster } = declared.find((each) => each.urn === urn) ?? {};
  const siblings = declared.filter(
    (each) => each.kind === kind && each.urn !== urn && (!cluster || !each.cluster || each.cluster === cluster),
  );
  return {
    program: programOf(siblings.filter(({ exists }) => exists === false)),
    unplanned: siblings.filter((each) => each.exists === undefined && !run.successors.isPlanned(each.urn)),
  };
}

const NOT_PLANNED = "Pulumi has not reached it (make this one `dependsOn` it, or grow it in an earlier `pulumi up`)";
const NO_SIZE =
  "Pulumi has not reached it, and its size is secret or not known yet (give it a plain one, or make this one `dependsOn` it)";

/** Of the siblings that the engine has not planned, those that may grow. To wait is no way: they may depend on this pool. */
export function unplannedSuccessors(
  { run, urn, spec }: ProviderCall,
  unplanned: Declared[],
  pools: PoolState[],
): Successor[] {
  const { cluster } = run.declarations()?.find((each) => each.urn === urn) ?? {};
  const isBeside = (each: Declared): boolean =>
    cluster && each.cluster ? each.cluster === cluster : each.clusterInput === spec.cluster;
  return unplanned.filter(isBeside).flatMap((each): Successor[] => {
    const { name, replicas, autoscale } = each.size ?? {};
    // It may be text. One that is secret or not known yet is absent.
    const written = Number(autoscale?.min ?? replicas ?? NaN);
    const found = pools.find(({ pool }) => pool === name);
    const successor = { subject: describeDeclared(each), sameCluster: true };
    if (Number.isNaN(written)) return [{ ...successor, written: 0, trouble: NO_SIZE }];
    if (written > (found?.desired ?? 0)) return [{ ...successor, written: 0, trouble: NOT_PLANNED }];
    // An earlier run may have grown it, and failed.
    return found?.owner?.pending || found?.owner?.unproved ? [{ ...successor, written, ready: found.ready }] : [];
  });
}

export interface BeforeDelete {
  declares: (urn: string) => boolean;
  program: Program;
  /** The resource that has the same object under another claim. */
  sharedWith?: string;
  /** The new resources that were never seen ready, and that this run did not look at. Absent if none need be ready. */
  unseen?: Successor[];
}

export function programBeforeDelete(call: ProviderCall, id: string, { uid, claim, caller }: State): BeforeDelete {
  const { run, kind, noun } = call;
  const declared = run.declarations();
  const declares = (urn: string): boolean => !!declared?.some((each) => each.urn === urn);
  if (!declared) return { program: { state: "unknown" }, declares };
  // Only `destroy --run-program` deletes what the program still declares.
  if (declared.some((each) => each.claim === claim))
    return { program: { state: "carried out" }, declares: () => false };
  const holder = declared.find((each) => each.kind === kind && each.uid === uid);
  const common = { declares, sharedWith: holder && describeDeclared(holder) };

  // The engine deletes in the middle of the program only to make way for a replacement.
  const pending = declared.filter(({ exists }) => exists === undefined);
  if (pending.length > 0) {
    const { urn = caller.urn } =
      run.replacements.deletingFirst(id, noun === "pool" ? clusterKey(call) : undefined) ?? {};
    const rehearsed = pending.some((each) => each.urn === urn) && run.replacements.wasRehearsed(urn);
    return { ...common, program: { state: "deletes first", rehearsed } };
  }
  const unseen = declared
    .filter((each) => each.unproved && !run.successors.isPlanned(each.urn))
    .map((each) => ({
      subject: describeDeclared(each),
      sameCluster: false,
      written: 0,
      trouble: "--target leaves it out",
    }));
  return { ...common, program: programOf(declared.filter(({ exists }) => !exists)), unseen };
}
