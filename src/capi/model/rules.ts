import type { FieldChange } from "../../core/plan/change";
import type { Path } from "../../core/values";
import type { Cluster } from "./cluster";

/** What a plan needs to know of a flavor. */
export interface FlavorRules {
  /**
   * The variables known to make up a machine. A change replaces the machines that use it. Our pools carry their own
   * copy, so that a new default rolls each of them once.
   */
  machineVariables: readonly string[];
  /** Those of them that a pool overrides whole: its first value takes no field of the one that it had from the cluster. */
  wholeOverrides?: readonly string[];
  /** "external": the version is never written after the create. */
  upgrades: "patch" | "external";
  /** A variable that the program starts to declare replaces a stored default, as in a create. Default: it is merged. */
  replacesDefaults?: boolean;
  /** The input that holds a variable, below the cluster or a pool. */
  variablePath(name: string): Path;
  /** A changed variable in the program's terms. `pool` is the path of the pool that overrides it. */
  variableFields(name: string, before: unknown, after: unknown, pool?: Path): FieldChange[];
  /** The class of a new pool that names none. */
  poolClass?(cluster: Cluster): string;
}
