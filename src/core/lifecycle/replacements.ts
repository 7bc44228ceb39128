import type { AnyLive } from "../backend";
import type { Change } from "../plan/change";
import type { State } from "./state";

/** A resource whose object gives way to a new one in this run. */
export interface Replacement {
  urn: string;
  noun: "cluster" | "pool";
  /** The old object's cluster, from `clusterKey`. */
  cluster: string;
  deletesFirst: boolean;
  /** The old object. `up --replace` skips `diff`, so only some of this may be known. */
  old: { id: string; uid: string; name: string; live?: AnyLive; state?: State; retained?: boolean };
  /** The line that `diff` announced. */
  line?: Change;
}

export class Replacements {
  private readonly byUrn = new Map<string, Replacement>();
  /** By URN: whether the cloud was asked too. */
  private readonly rehearsals = new Map<string, boolean>();
  /** The ids of old objects whose new inputs have `forceDestroy`. */
  readonly forced = new Set<string>();

  note(replacement: Replacement): void {
    this.byUrn.set(replacement.urn, replacement);
  }

  of(urn: string): Replacement | undefined {
    return this.byUrn.get(urn);
  }

  /** The replacement that deletes this object first: its own, or that of the cluster whose pool it is. */
  deletingFirst(id: string | undefined, poolOf?: string): Replacement | undefined {
    const all = [...this.byUrn.values()].filter(({ deletesFirst }) => deletesFirst);
    return (
      all.find(({ old }) => old.id === id) ?? all.find(({ noun, cluster }) => noun === "cluster" && cluster === poolOf)
    );
  }

  /** The server has validated this create, in an `up`. */
  noteRehearsal(urn: string, { preflighted }: { preflighted: boolean }): void {
    this.rehearsals.set(urn, preflighted);
  }

  wasRehearsed(urn: string): boolean {
    return this.rehearsals.has(urn);
  }

  wasPreflighted(urn: string): boolean {
    return this.rehearsals.get(urn) === true;
  }
}
