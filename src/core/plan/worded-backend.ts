import type { Backend, Remote } from "../backend";
import type { CommonSpec, Named } from "../common";
import { change, type Change, uncheckedIf } from "./change";
import { type Change as Worded, NOT_KNOWN } from "./worded";

// Serves the backends whose changes are still sentences. It goes, with worded*.ts, when the last one has moved.

export type WordedRemote<Spec, Live, C extends Worded = Worded> = Omit<Remote<Spec, Live>, "reconcile" | "dryRun"> & {
  reconcile(live: Live, changes: C[], operation: Parameters<Remote<Spec, Live>["reconcile"]>[2]): Promise<void>;
  dryRun?(live: Live | undefined, changes: C[], spec: Spec, owner: import("../backend").Owner): Promise<string[]>;
};

type Of<Spec extends Named<CommonSpec>, Live> = Backend<Spec, Live>;
export type WordedBackend<Spec extends Named<CommonSpec>, Live, C extends Worded = Worded> = Omit<
  Of<Spec, Live>,
  "plan" | "creation" | "connect"
> & {
  creation(spec: Spec): Worded[];
  plan(...args: Parameters<Of<Spec, Live>["plan"]>): C[];
  connect(
    ...args: Parameters<Of<Spec, Live>["connect"]>
  ): WordedRemote<Spec, Live, C> | Promise<WordedRemote<Spec, Live, C>>;
};

export const fromWorded = (worded: Worded): Change =>
  change({
    effect: worded.effect,
    pool: worded.pool,
    note: worded.what,
    fields: [],
    machines: { count: worded.machines, atATime: worded.atATime },
    unchecked: uncheckedIf(!!worded.uncertain, worded.what.includes(NOT_KNOWN) ? "unknownInput" : "unpublished"),
    alongside: worded.alongside,
    edit: { worded },
  });

const toWorded = (changes: Change[]): Worded[] => changes.map(({ edit }) => (edit as { worded: Worded }).worded);

export function adaptWorded<Spec extends Named<CommonSpec>, Live>(old: WordedBackend<Spec, Live>): Backend<Spec, Live> {
  return {
    ...old,
    creation: (spec) => old.creation(spec).map(fromWorded),
    plan: (...args) => old.plan(...args).map(fromWorded),
    async connect(...args) {
      const remote = await old.connect(...args);
      return {
        ...remote,
        reconcile: (live, changes, operation) => remote.reconcile(live, toWorded(changes), operation),
        dryRun: remote.dryRun && ((live, changes, ...rest) => remote.dryRun!(live, toWorded(changes), ...rest)),
      };
    },
  };
}
