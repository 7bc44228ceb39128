import type { Environment } from "../../src/core/session";
import type { Program, Stack } from "../support/stack";
import type { Tapped, Wiretap } from "../support/wiretap";

/** One backend on a server of its own, as the contract drives it. The cluster's resource is named "dev". */
export interface Subject {
  /** Settings that lead through `tap`. */
  env: Record<string, string>;
  tap: Wiretap;
  /** For a server that cannot take the usual rate of polls. */
  timing?: Environment["timing"];
  /** A token or password that those settings use. */
  credential: string;
  /** The API lets an owner be rewritten, so that an adoption shuts the former owner out. */
  rewritesOwner: boolean;
  /** Only a list shows whether another stack has a pool in the cluster. */
  poolsAreObjects?: boolean;
  /** A cluster whose one pool has this many machines. `common` goes into each resource's inputs. */
  program(machines: number, common?: object): Program;
  /** The path of an input of "dev" that takes any text. `fixed` if a change of it is refused. */
  text: { path: string[]; fixed?: boolean };
  isCreate(request: Tapped): boolean;
  /** Whether it reads something that a cluster can be deleted without, such as its machines. */
  isRelatedRead(request: Tapped): boolean;
  /** A response body with which the API refuses a write. */
  refusal(message: string): unknown;
  /** The uid of each such cluster, asked of the server itself. */
  clusters(): Promise<string[]>;
  /** The pool's ready machines, asked of the server itself. */
  machines(): Promise<number>;
  /** Scales the pool outside Pulumi, and waits for that. */
  scaleOutside(machines: number): Promise<void>;
  /** Deletes the cluster outside Pulumi, and waits for that. */
  deleteOutside(): Promise<void>;
  /** While held, no new machine becomes ready. */
  hold(held: boolean): Promise<void>;
  close(): Promise<void>;
}

/** Declares a test that gets a server and a stack of its own. */
export type Clause = (name: string, run: (subject: Subject, stack: Stack) => Promise<void>) => void;

export const expectUnchanged = ({ steps }: { steps: Record<string, string> }) =>
  expect(new Set(Object.values(steps))).toEqual(new Set(["same"]));

export const kubernetesRefusal = (message: string) => ({ kind: "Status", status: "Failure", code: 400, message });

/** The flags that point `pcdk` at the backend and the namespace of a resource in state. */
export const targetFlags = ({ kind, outputs }: { kind: string; outputs: any }): string[] => [
  ...["--backend", kind.split(":")[0]!],
  ...(outputs.namespace ? ["--namespace", outputs.namespace] : []),
];
