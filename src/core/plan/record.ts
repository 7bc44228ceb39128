import { createHash } from "node:crypto";
import { z } from "zod";
import { jsonOf } from "../text";
import { hasUnknown, parseJson, UNKNOWN } from "../values";
import { ACTIONS, type Change, EFFECTS, UNCHECKED } from "./change";
import { labelsSchema } from "./labels";
import { summaryOf } from "./render";
import { workloadFindingSchema } from "./workloads";

// With PCDK_PLAN=json, each plan is also logged as one line of JSON. `pcdk review` reads these, and so may other tools.

/** Raise it when a field changes its meaning. A new optional field needs no new version. */
const VERSION = 1;
const RECORD_PREFIX = "pcdk-plan ";
export const RECORD_HEADING = "plan record:";
const LONGEST_VALUE = 1_000;

const count = z.int().min(0).optional();
const path = z.array(z.union([z.string(), z.number()]));

export const changeSchema = z.object({
  action: z.enum(ACTIONS),
  pool: z.string().optional(),
  /** The line's words for what differs. */
  what: z.string(),
  fields: z.array(z.object({ path, before: z.unknown().optional(), after: z.unknown().optional() })),
  effect: z.enum(EFFECTS),
  machines: z
    .object({ count, atLeast: z.boolean().optional(), atATime: count, surge: count, unavailable: count })
    .optional(),
  unchecked: z.array(z.enum(UNCHECKED)),
  /** The Pulumi id of the old resource that an unfinished replacement has yet to delete. */
  id: z.string().optional(),
  /** For a create: the inputs of the new cluster or pool, and where the resource has them. */
  declared: z.object({ path, inputs: z.unknown() }).optional(),
});

export const waveSchema = z.object({
  fleet: z.string(),
  name: z.string(),
  index: z.int(),
  maxParallel: count,
  soak: z.string().optional(),
  gate: z.boolean().optional(),
  window: z
    .object({
      days: z.array(z.string()).optional(),
      start: z.string(),
      duration: z.string(),
      timeZone: z.string().optional(),
    })
    .optional(),
  freezes: z.array(z.object({ from: z.string(), to: z.string() })).optional(),
  maxWait: z.string().optional(),
});

/**
 * "unchecked": the server did not validate the plan. "safeguard": the program lowers a protection. "cannotFinish": the
 * cloud is sure to refuse a machine, or a drain is sure to hang. "held": a soak, a gate, a window or a freeze holds
 * the change.
 */
export const WARNING_KINDS = ["unchecked", "safeguard", "cannotFinish", "held"] as const;
export type WarningKind = (typeof WARNING_KINDS)[number];

const recordSchema = z.object({
  version: z.literal(VERSION),
  /** The name on the server. */
  name: z.string(),
  wave: waveSchema.optional(),
  /** Logged once for each resource that is in the stack already, also if it does not change. */
  resource: z
    .object({
      id: z.string(),
      organization: z.string().optional(),
      connection: z.string().optional(),
      /** Of a cluster that can have `NodePool`s: those that the program declares. */
      labels: labelsSchema.optional(),
    })
    .optional(),
  /** How many machines each pool that changes has on the server. `null` if the server hides that. */
  poolSizes: z.record(z.string(), z.int().min(0).nullable()).optional(),
  changes: z.array(changeSchema).optional(),
  /** Says of what kind a warning is, which is also logged as text. */
  warning: z.object({ kind: z.enum(WARNING_KINDS), text: z.string() }).optional(),
  /** What holds its change, and the earliest time at which that ends. `deferred`: this `up` would not wait for it. */
  hold: z.object({ reason: z.string(), until: z.string().optional(), deferred: z.boolean() }).optional(),
  /** What `Remote.preflight` returned. */
  preflight: z.record(z.string(), z.unknown()).optional(),
  /** What its change does to workloads. The log may have only the first of these as warnings. */
  workloads: z.array(workloadFindingSchema).optional(),
});

export type ChangeRecord = z.infer<typeof changeSchema>;
/** A resource may log several. Together they are its plan. */
export type PlanRecord = z.infer<typeof recordSchema>;

const poolStatusSchema = z.object({ running: count, desired: count });

/** Of an entry in the output `poolStatus`. NVKE leaves machines running beyond a lowered count. */
export function machinesIn(status: unknown): number | undefined {
  const { data } = poolStatusSchema.safeParse(status);
  return data?.running ?? data?.desired;
}

/** A long value is cut to a digest, which an approval can still compare. */
export function bounded(value: unknown): unknown {
  const text = JSON.stringify(value) ?? "";
  if (text.length <= LONGEST_VALUE) return value;
  return hasUnknown(value)
    ? UNKNOWN
    : `(too long to show, sha256 ${createHash("sha256").update(text).digest("hex").slice(0, 16)})`;
}

/** `change` must be masked already. */
export function recordOf(change: Change): ChangeRecord {
  const { action, pool, effect, machines, unchecked, id } = change;
  const fields = change.fields.map(({ path, before, after, style }) =>
    style === "event" ? { path } : { path, before: bounded(before), after: bounded(after) },
  );
  return { action, pool, what: summaryOf(change), fields, effect, machines, unchecked: [...new Set(unchecked)], id };
}

export const formatRecord = (record: Omit<PlanRecord, "version">): string =>
  RECORD_PREFIX + jsonOf({ version: VERSION, ...record });

/** `undefined` if the line is no record that this release can read. */
export const parseRecord = (line: string): PlanRecord | undefined =>
  line.startsWith(RECORD_PREFIX) ? recordSchema.safeParse(parseJson(line.slice(RECORD_PREFIX.length))).data : undefined;
