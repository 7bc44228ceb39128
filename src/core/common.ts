// The types that users see. They import nothing, so that a program's compiler never has to load zod's.

/** The inputs that every resource has. */
export interface CommonSpec {
  /** The name on the server. Default: the resource's name when it was created. A new name creates a new one, then deletes the old. */
  name?: string;
  /**
   * Takes over an existing one instead of creating it: its uid, or `true` for one of this name that no other stack
   * has (created if there is none). The program must match it. Default: an existing one is refused. Changes no machine.
   */
  adopt?: boolean | string;
  /** Selects a named set of connection settings. Default: the unprefixed ones. Changes no machine. */
  connection?: string;
  /**
   * What `up` waits for: `"workers"` (the default) until every declared pool is at its size and up to date,
   * `"provisioned"` until the platform says so, or `"none"`. Changes no machine.
   */
  waitFor?: "workers" | "provisioned" | "none";
  /** How long to wait, such as `"90m"`. Default: `customTimeouts`, then 45m, 60m and 20m. Changes no machine. */
  timeouts?: { create?: string; update?: string; delete?: string };
}

/** For a cluster in which other stacks may have pools. */
export interface ForceDestroy {
  /**
   * Lets a delete take other stacks' `NodePool`s along. It must be deployed before the cluster leaves the program.
   * Default: such a delete is refused. Changes no machine.
   */
  forceDestroy?: boolean;
}

/** The type of an input that must be left out. The compiler's message quotes `Why`. */
export interface Refused<Why extends string> {
  refused: Why;
}

type No<Key extends string, Why extends string> = { [_ in Key]?: Refused<Why> };

/** At most one of two optional inputs. */
export type NotBoth<A extends string, B extends string, Why extends string> = No<A, Why> | No<B, Why>;

/** Checked inputs. During a preview any value in them, at any depth, may be `UNKNOWN`. */
export type Named<Spec> = Spec & { name: string };

export interface PoolStatus {
  /** How many machines the pool should have now. A count that the server hides is absent. */
  desired?: number;
  ready?: number;
  upToDate?: number;
}
