import { appendFileSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Hints } from "./hints";
import { parseJson, type Path } from "./values";

// The engine tells a provider nothing of a resource that it skips. So the program, which knows what it declared and
// what became of it, writes that to a private file, and the provider reads it before it deletes anything.

/** A cluster or a NodePool of the program. It holds no secret. */
export interface Declared {
  key: string;
  kind: string;
  name: string;
  /** For a pool: the key of its cluster, if it was given that resource. */
  cluster?: string;
  urn?: string;
  /** Absent until the engine has answered. False if it failed, was skipped, or is not targeted and does not exist. */
  exists?: boolean;
  /** From its state, if it has one. */
  uid?: string;
  claim?: string;
  /** Its create returned before it was seen ready. */
  unproved?: boolean;
  /** For a cluster of a fleet. What comes before it must know whether it has changes, before the engine plans it. */
  member?: { inputs: unknown; secrets: Path[]; hints: Pick<Hints, "wave"> };
  /** For a pool: its input `cluster`. */
  clusterInput?: string;
  /** For a pool: what shows whether it grows, before the engine plans it. Its other inputs may be known later. */
  size?: { name?: string; replicas?: number; autoscale?: { min: number; max: number } };
}

/** A later entry adds to an earlier one of its key. `run` tells two runs apart whose engines had the same port. */
type Entry = Pick<Declared, "key"> & Partial<Declared> & { run: string };

const KEPT_FOR = 7 * 24 * 3600 * 1000;

const folder = (): string => join(tmpdir(), `pulumi-pcdk-${process.getuid?.() ?? "runs"}`);

/** The engine's port is all that both processes know of the run. */
export const declarationsFile = (engineAddress: string): string =>
  join(folder(), `${engineAddress.split(":").at(-1)}.jsonl`);

function assertPrivate(path: string): void {
  const { uid } = lstatSync(path);
  if (uid !== (process.getuid?.() ?? uid))
    throw new Error(`${path} belongs to another user. Remove it, or set TMPDIR.`);
}

/** No process of a run outlives its deletes, so files are removed by later runs. */
export function prepareFolder(): void {
  mkdirSync(folder(), { recursive: true, mode: 0o700 });
  assertPrivate(folder());
  for (const file of readdirSync(folder()).map((name) => join(folder(), name))) {
    const { mtimeMs = Date.now() } = statSync(file, { throwIfNoEntry: false }) ?? {};
    if (Date.now() - mtimeMs > KEPT_FOR) rmSync(file, { force: true });
  }
}

export function declare(file: string, entry: Entry): void {
  appendFileSync(file, `${JSON.stringify(entry)}\n`, { mode: 0o600 });
}

/** `undefined` if there is no such file, or it was last written before `since`. */
export function readDeclarations(file: string, since = 0): Declared[] | undefined {
  if ((statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? -1) < since) return undefined;
  assertPrivate(file);
  // The program may be in the middle of the last line.
  const entries = readFileSync(file, "utf8")
    .split("\n")
    .flatMap((line) => (parseJson(line) as Entry | undefined) ?? []);
  const declared = new Map<string, Declared>();
  for (const { run, ...entry } of entries) {
    if (run === entries.at(-1)!.run) declared.set(entry.key, { ...declared.get(entry.key)!, ...entry });
  }
  return [...declared.values()];
}
