import type { Owner, Requester } from "../backend";
import type { Path } from "../values";
import type { Line, Size } from "./lines";

/** What is about to be written. */
export interface Step {
  /** "delete" is that of a whole resource. A pool that leaves `pools` is an update. */
  action: "update" | "delete";
  noun: "cluster" | "pool";
  lines: Line[];
}

/** A pool or a cluster that the program adds or grows, and that may be meant to take the place of what goes. */
export interface Successor {
  /** Such as `pool "next"`. */
  subject: string;
  /** It is a pool of the cluster that loses machines. */
  sameCluster: boolean;
  /** The count that the program gives it. */
  written: number;
  /** The most that its autoscaler may give it. Default: `written`. */
  most?: number;
  /** Absent if the server does not count its ready machines. */
  ready?: number;
  /** Why it is not usable, whatever its counts. */
  trouble?: string;
  /** It is a resource that depends on this one, so Pulumi starts it afterwards. */
  comesLater?: boolean;
}

/** What the program of this run has done, as far as the step depends on it. */
export type Program =
  /** `destroy` declares nothing. */
  | { state: "carried out" }
  | { state: "unknown" }
  /** These resources failed, were skipped, or are not targeted and do not exist. */
  | { state: "incomplete"; missing: string[] }
  /** Pulumi deletes this for a replacement, before the create. */
  | { state: "deletes first"; rehearsed: boolean };

export interface Ownership {
  /** Who has the object instead of us. */
  other?: Owner | "nobody";
  /** Another resource of this stack has it too, where the API cannot record that. */
  sharedWith?: string;
  /** The pools that other stacks have in it. Absent if they could not be listed. */
  othersPools?: { pool: string; owner: Requester }[];
  forceDestroy?: boolean;
}

export interface Drift {
  /** The inputs whose live value is neither the one in state nor the one in the program. */
  fields: { path: Path; now?: number }[];
  /** The plan from state alone. */
  asRead: Line[];
}

export interface Evidence {
  /** What `check` and `diff` said in this run. Pulumi itself announces a delete, and asks no provider. */
  announced: Line[] | "by Pulumi";
  /** What the review in PCDK_APPROVED lists for this resource, if that is set. */
  approved?: Line[];
  /** The inputs that differ from those with which that review creates the resource, or one of its pools. */
  altered?: string[];
  /** What that review adds, and the program no longer does. Half of a swap is more harmful than all of it. */
  dropped?: string[];
  /** The bounds of the autoscaled pools. */
  autoscaled: Record<string, Size>;
  drift?: Drift;
  program: Program;
  successors: Successor[];
  /** Some machine of the cluster is ready after the step. */
  stillServes: boolean;
  ownership: Ownership;
  /** Why its fleet lets no machine go now. Only a delete has this: any other step is deferred. */
  hold?: string;
}
