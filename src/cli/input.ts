import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { messageOf } from "../core/errors";
import type { Terminal } from "./command";

/** A file's bytes, or those of standard input for "-". `what` names it in an error. */
export const readInput = (file: string, what: string, { stdin }: Terminal): Promise<Uint8Array> =>
  file === "-"
    ? buffer(stdin)
    : readFile(file).catch((error: unknown) => {
        throw new Error(`cannot read ${what}: ${messageOf(error)}`);
      });
