/** A cluster's wave in its `Fleet`. */
export interface Wave {
  /** The fleet's URN. */
  fleet: string;
  name: string;
  /** From 0, among the waves that have clusters. */
  index: number;
  maxParallel?: number;
  /** How long the wave must stay healthy before a later one starts, such as "15m". */
  soak?: string;
  /** The wave has a `gate`. */
  gate?: boolean;
}

/** What the program knows about a resource that its inputs do not say. A hint is never a diff. */
export interface Hints {
  wave?: Wave;
  /** A later wave waits for this cluster, so `up` waits for all its pools. */
  gates?: boolean;
  /** A rollout that the server cannot confirm is a failure. */
  verifyRolls?: boolean;
  /** On a cluster: the pools that `NodePool`s of this program declare. */
  nodePools?: string[];
  /** On a `NodePool`: it was given the cluster's resource, which lists it in `nodePools`. */
  attached?: boolean;
  /** On a `NodePool`: that cluster does not declare the pool itself. */
  released?: boolean;
}
