export type ApiVersion = "v1beta1" | "v1beta2";
export type Release = "1.10" | "1.14";

/** The Cluster API releases that the rig can run. */
export const RELEASES: Record<Release, { versions: ApiVersion[]; stored: ApiVersion; gates: string[] }> = {
  "1.10": { versions: ["v1beta1"], stored: "v1beta1", gates: ["ClusterTopology=true"] },
  "1.14": {
    versions: ["v1beta1", "v1beta2"],
    stored: "v1beta2",
    // The rate limit allows each object one reconcile a second, which only makes tests longer.
    gates: ["ClusterTopology=true", "MachineTaintPropagation=true", "ReconcilerRateLimiting=false"],
  },
};
