import type { Program, Stack } from "../support/stack";
import type { Wiretap } from "../support/wiretap";
import type { Random } from "./random";

/** In the place of a pool's name, for the machines of the control plane. */
export const CONTROL_PLANE = "(control plane)";

/** A machine that exists and is not being deleted. A replacement has a new name. */
export interface Machine {
  name: string;
  pool: string;
  ready: boolean;
}

/** One step's program. It has one cluster at most, and any number of pool resources. */
export interface Draft {
  program: Program;
  /** What was edited, for the trace. */
  edits: string[];
  /** By resource, the pools that it declares. */
  pools: Record<string, string[]>;
  /** The same program with some values unknown, if the preview is to see that. */
  withUnknowns?: Program;
  /** The program asks for something that the provider may rightly refuse. */
  mayBeRefused?: boolean;
  /** It has a NodePool or an empty pool, which cannot take the place of another pool in one `up`. */
  mayNeedTwoSteps?: boolean;
  withoutFaults?: boolean;
}

/** Something that another writer has done. */
export interface Event {
  what: string;
  /** The pools whose machines or settings it changed. Default: none. */
  pools?: string[];
  /** It changed something that the program declares, so a refresh will show a difference. */
  drift?: boolean;
  /** Called when the step has been judged, for an event that does not last, such as a pause. */
  undo?(): Promise<void>;
}

/** What is known of the steps so far, so that a subject can avoid what Pulumi itself cannot follow. */
export interface Past {
  /** The last `up` did not pass. */
  unfinished: boolean;
  /** Another writer, or a killed run, has changed something since the last refresh. */
  stale: boolean;
}

/** A backend and the server behind it, as one sequence of steps sees them. None of it may use the provider's code. */
export interface Subject {
  stack: Stack;
  /** The stack's environment variables without credentials. Default: no preview is made offline. */
  offlineEnv?: Record<string, string | undefined>;
  /** The proxy that the stack goes through. Default: no write fails, and no `up` is killed at a write. */
  tap?: Wiretap;
  /** The backend promises that a resource's pools grow and are ready before its others shrink or go. */
  growsFirst?: boolean;
  /** The cluster's control plane has machines, which are reported too. */
  hasControlPlane?: boolean;

  /** Edits the last program, or makes the first. */
  next(random: Random, past: Past): Draft;
  /** Forgets the edits of the last `next`, which were rightly refused, and returns the program before them. */
  revert(): Draft;
  /** The pools that the server has now. */
  livePools(): Promise<string[]>;
  /** Resolves when the server has nothing more that it can do, and every machine has been reported. */
  settle(): Promise<void>;

  /** While held, no new machine becomes ready. Default: every machine boots. */
  holdMachines?(held: boolean): Promise<void>;
  /** An upgrade is under way. A hold stops that too, perhaps before any worker is booting. */
  isUpgrading?(): Promise<boolean>;
  /** Acts as another writer before a preview. It may find nothing to do. */
  interfere?(random: Random): Promise<Event | undefined>;
  /** The same during `up`: just before its first write, or while it waits for machines of the pools in `awaited`. */
  interrupt?(random: Random, awaited: string[]): Promise<Event | undefined>;
  close(): Promise<void>;
}

/** `report` must be given all the machines each time that any changes: the check sees nothing else of them. */
export type OpenSubject = (random: Random, report: (machines: Machine[]) => void) => Promise<Subject>;
