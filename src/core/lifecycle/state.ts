import type { AnySpec, Outputs, Requester } from "../backend";
import type { CommonSpec, ForceDestroy } from "../common";
import type { Hints } from "../hints";
import { copy, type Fields, type Path } from "../values";

/** Raise it only with a migration in `openState`, and a fixture of the old format. */
export const STATE_FORMAT = 1;

/** What the program tells the provider beside the inputs, as the input `__pcdk`. */
export interface Caller extends Requester {
  urn: string;
  /** The paths of the secret inputs. */
  secrets: Path[];
  /** The inputs that hold a value from the server which no program has held in plain. The provider sets it. */
  observed?: Path[];
  hints: Hints;
  deleteBeforeReplace?: boolean;
  retainOnDelete?: boolean;
}

/** The resource's options after every transformation, as the input `__options`. `check` takes it out. */
export interface FinalOptions extends Pick<Caller, "deleteBeforeReplace" | "retainOnDelete"> {
  customTimeouts?: CommonSpec["timeouts"];
}

/** What differs between a preview and its `up`. `check` takes it out, so that it never reaches state. */
export interface RunOptions extends Pick<FinalOptions, "customTimeouts"> {
  preview: boolean;
  parallel?: number;
  /** The inputs as the constructor saw them, without secrets. Transformations run later. */
  declared?: Fields;
  /** The inputs that the program gives as an Output. */
  fromOutputs?: string[];
  /** The program gives no `name`, so the one in the inputs is the resource's. */
  defaultName?: boolean;
  /** The file in which the program says what it declares. */
  declarations?: string;
}

/** What finds an object on its server, and proves it ours. */
export interface Whereabouts {
  /** The declared inputs, as last written or refreshed. */
  spec: AnySpec;
  /** The one in the Pulumi id. */
  uid: string;
  /** The one that the object was last seen with, if it was restored or moved. */
  liveUid?: string;
  claim: string;
  place: string;
  authority?: string;
  /** The names that the stack has had. Its pools' owners on the server keep one until their own next update. */
  earlierStacks?: Omit<Requester, "name">[];
}

/** Machines that an operation asked for. */
export interface Growth {
  /** The whole resource is new. */
  created?: boolean;
  pools: string[];
}

/** What we keep between runs, as the always-secret output `__state`. It holds no logic and no credential. */
export interface State extends Whereabouts {
  caller: Caller;
  /** The next `up` must resume. */
  unfinished?: boolean;
  /** What a failed operation was asked for. Any part of it may have reached the server. */
  attempted?: AnySpec;
  /** For an unfinished update in a fleet: the inputs before it. No hold keeps a program from going back to them. */
  revertsTo?: AnySpec;
  /** For an unfinished update in a fleet: what its rerun has once let go first. */
  gaveWayTo?: string;
  /** When the last change to its machines was complete, by the server's clock. A soak counts from then. */
  readyAt?: number;
  /** Its last operation ended at this time without its workers, which are awaited after the add-ons. */
  leftUnreadyAt?: number;
  /** What was never seen ready, as with `waitFor: "none"`. No resource is deleted until it is. */
  unproved?: Growth;
  /** The objects that this one replaces. Pulumi deletes them last, and its JSON does not show that it still has to. */
  replaced?: (Whereabouts & { id: string })[];
}

export type StoredState = State & { outputs: Outputs };

export const lastFinished = ({ unfinished, revertsTo, spec }: State): AnySpec | undefined =>
  unfinished ? revertsTo : spec;

export function sealState(state: State, outputs: Outputs): Fields {
  return copy({ ...outputs, __format: STATE_FORMAT, __state: state });
}

export function openState(stored: Fields): StoredState {
  const { __format, __state, __provider, ...outputs } = stored;
  if (__format !== STATE_FORMAT) {
    throw new Error(`its state has format ${String(__format)}, which this release cannot read. Upgrade pulumi-pcdk.`);
  }
  return { ...(__state as State), outputs: outputs as Outputs };
}

export function openInputs(inputs: Fields): { spec: AnySpec; caller: Caller; options: RunOptions } {
  const { __pcdk, __provider, __options, ...spec } = inputs;
  const { customTimeouts, ...flags } = (__options ?? {}) as FinalOptions;
  // The program sends JSON, and `check` returns the object, which is what state has.
  const sent = (typeof __pcdk === "string" ? JSON.parse(__pcdk) : __pcdk) as Caller & { options?: RunOptions };
  const { options = { preview: false }, ...caller } = sent;
  return { spec: spec as unknown as AnySpec, caller: { ...caller, ...flags }, options: { ...options, customTimeouts } };
}

/** The inputs that steer us and are never written to the server. */
export function settingsOf(spec: AnySpec): CommonSpec & ForceDestroy {
  const { adopt, connection, waitFor, timeouts, forceDestroy } = spec as CommonSpec & ForceDestroy;
  return { adopt, connection, waitFor, timeouts, forceDestroy };
}
