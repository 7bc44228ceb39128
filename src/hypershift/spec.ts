import type { CommonSpec } from "../core/common";

/** `T`, and any other field of the API, which is passed through and validated by the server. */
export type Open<T> = T & { [field: string]: unknown };

export const PLATFORMS = [
  "AWS",
  "Agent",
  "KubeVirt",
  "None",
  "Azure",
  "IBMCloud",
  "PowerVS",
  "OpenStack",
  "GCP",
] as const;
export type PlatformType = (typeof PLATFORMS)[number];

/** A Secret or ConfigMap in the same namespace. */
export interface LocalReference {
  name: string;
}

export interface AwsReference {
  id?: string;
  filters?: { name: string; values: string[] }[];
}

export type AwsTag = Open<{ key: string; value: string }>;

/** The inputs of both resources. */
export interface ObjectSpec extends CommonSpec {
  /** The namespace on the management cluster, which must exist. Default: "clusters". Another one replaces it. */
  namespace?: string;
  /** The object's own labels and annotations. Default: none. Others' stay. Changes no machine. */
  metadata?: { labels?: Record<string, string>; annotations?: Record<string, string> };
  /** `"true"`, or an RFC 3339 time. Default: not paused. Changes wait for its end, so ending it may roll machines. */
  pausedUntil?: string;
}
