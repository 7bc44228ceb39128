import type { ClusterSpec } from "../../src/capi/plain/spec";

export interface Step {
  name: string;
  spec: ClusterSpec;
  /** Every machine from before the step has to go. */
  rolls?: boolean;
  /** No new machine boots. */
  stalls?: boolean;
}

/** The recorder puts its tenant's namespace in place of this one. */
export const CLUSTER = { name: "dev", namespace: "traces", class: "quick-start", classNamespace: "classes" };

/** Pool "a" keeps one machine, where a count that is off by one looks finished. */
const specOf = (version: string, flavor: string, replicas: number): ClusterSpec => ({
  ...CLUSTER,
  version,
  variables: { flavor },
  pools: { a: { class: "default-worker", replicas: 1 }, b: { class: "default-worker", replicas } },
});

/** The life of the recorded cluster. After a change here, record the traces again. */
export const STEPS: Step[] = [
  { name: "create", spec: specOf("1.33.2", "small", 2) },
  { name: "roll", spec: specOf("1.33.2", "medium", 2), rolls: true },
  { name: "scale up", spec: specOf("1.33.2", "medium", 3) },
  { name: "scale down", spec: specOf("1.33.2", "medium", 1) },
  { name: "upgrade", spec: specOf("1.34.1", "medium", 1), rolls: true },
  { name: "stall", spec: specOf("1.34.1", "large", 1), rolls: true, stalls: true },
];
