// One event differs little from the next, so a trace is stored as compressed JSON. `zcat FILE | jq` shows it.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import type { ApiVersion, Release } from "../rig/releases";

export const RESOURCES = ["clusters", "machinedeployments", "machines"] as const;

export interface TraceEvent {
  /** Milliseconds since the step began. */
  at: number;
  resource: (typeof RESOURCES)[number];
  name: string;
  /** Absent if the object was deleted. */
  object?: any;
}

export interface Trace {
  clusterClass: unknown;
  /** By the step's name, in the order in which the server stored them. */
  steps: Record<string, TraceEvent[]>;
}

const fileOf = (release: Release, version: ApiVersion) =>
  join(__dirname, "../fixtures/traces", `${release}-${version}.json.gz`);

export const writeTrace = (release: Release, version: ApiVersion, trace: Trace): void =>
  writeFileSync(fileOf(release, version), gzipSync(JSON.stringify(trace), { level: 9 }));

export const readTrace = (release: Release, version: ApiVersion): Trace =>
  JSON.parse(gunzipSync(readFileSync(fileOf(release, version))).toString());

/** The objects of one resource after these events. */
export function objectsAfter(events: TraceEvent[], resource: TraceEvent["resource"]): any[] {
  const latest = new Map(events.filter((event) => event.resource === resource).map((event) => [event.name, event]));
  return [...latest.values()].flatMap(({ object }) => object ?? []);
}
