import { showPath } from "../../core/inputs";
import { counted } from "../../core/plan/render";
import type { Session } from "../../core/session";
import type { Path } from "../../core/values";
import { otherManagers } from "../../kube/managers";
import type { KubeObject } from "../../kube/object";

/** What can have happened, the most serious first. "unchecked" is no drift: the resource could not be compared. */
export const KINDS = [
  "unchecked",
  "deleted",
  "disowned",
  "shared",
  "unfinished",
  "paused",
  "upgraded",
  "edited",
  "undeclared",
] as const;

export type Kind = (typeof KINDS)[number];

/** One thing that happened to a resource. */
export interface Finding {
  kind: Kind;
  pool?: string;
  /** For people. It does not repeat the pool. */
  text: string;
  /** The input concerned, as the program writes it. */
  path?: Path;
  /** What state has, and what the server has. Secrets are masked, and what nobody declares has no value here. */
  before?: unknown;
  after?: unknown;
}

/** `pcdk drift --json` prints this, so its fields are a promise. */
export interface Drift {
  /** How many clusters and NodePools the stack has. */
  resources: number;
  findings: (Finding & { cluster: string; urn: string })[];
}

/** What `Backend.observe` does not say, since a refresh has no use for it. */
export interface Inspector<Spec = never, Live = never> {
  /** The version that the inputs ask for, if they name it. */
  version?(spec: Spec): unknown;
  /** Pauses, and what nobody declares. `spec` is the observed one. */
  inspect(live: Live, spec: Spec, session: Session): Finding[] | Promise<Finding[]>;
}

export const SHOW_SECRETS = "Export the stack with --show-secrets";

export const undeclaredPool = (pool: string, machines: number | undefined): Finding => ({
  kind: "undeclared",
  pool,
  text: `exists${machines === undefined ? "" : `, with ${counted(machines, "machine")}`}`,
});

/** Without its value: nothing says whether that is a secret. */
export const undeclaredField = (path: Path, pool?: string, at: Path = []): Finding => ({
  kind: "undeclared",
  pool,
  text: `${pool === undefined ? "the cluster has" : "has"} ${showPath(path)}`,
  path: [...at, ...path],
});

/** The other managers of an object. A label or an annotation that the program declares is no mark of theirs. */
export function sharedWith(
  { metadata }: KubeObject,
  isDeclared: (map: "labels" | "annotations", key: string) => boolean,
  pool?: string,
): Finding[] {
  const others = (map: "labels" | "annotations"): Record<string, string> =>
    Object.fromEntries(Object.entries(metadata[map] ?? {}).filter(([key]) => !isDeclared(map, key)));
  const undeclared = { ...metadata, labels: others("labels"), annotations: others("annotations") };
  return otherManagers({ metadata: undeclared }).map((text) => ({ kind: "shared", pool, text }));
}
