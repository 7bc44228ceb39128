import type { Session } from "../core/session";

/** The part of `process` that a command uses. */
export interface Terminal {
  env: Record<string, string | undefined>;
  stdin: AsyncIterable<Uint8Array> & { isTTY?: boolean };
  stdout: { write(text: string): unknown; isTTY?: boolean };
  stderr: { write(text: string): unknown };
  /** Aborts when nobody reads the output any more. */
  signal?: AbortSignal;
}

export interface Invocation {
  switches: Set<string>;
  /** Every value that each option was given. */
  values: Record<string, string[]>;
  operands: string[];
  terminal: Terminal;
  session: Session;
}

export interface Command {
  usage: string;
  about: string;
  /** An option with a `value`, which is its name in the help, takes one. */
  options: Record<string, { help: string; value?: string }>;
  /** The operands are another command, whose options are not ours. */
  wraps?: boolean;
  /** Resolves to the exit code. */
  run(invocation: Invocation): Promise<number>;
}

/** The command line is wrong, so the message points to the help. */
export class UsageError extends Error {}
