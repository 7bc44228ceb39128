import type { Tenant } from "../tenant";

/** A request that has passed the proxy. */
export interface Call {
  tenant: Tenant;
  region: string;
  /** The group and version in the path. */
  apiVersion: string;
  versions: { readonly hasV1beta2: boolean };
  /** Empty for the collection. */
  name: string;
  query: URLSearchParams;
  mediaType: string;
  /** `undefined` if there is none, `unparsable` if it is malformed. */
  body: unknown;
}

export const unparsable = Symbol("unparsable");

export interface Reply {
  status: number;
  /** Text is sent as it is, anything else as JSON. */
  body?: unknown;
  warnings?: string[];
  stream?: Stream;
}

/** Starts a watch, and returns what stops it. */
export type Stream = (send: (event: { type: string; object: unknown }) => void, end: () => void) => () => void;

export function isSet(query: URLSearchParams, flag: string): boolean {
  return !["false", "0", undefined].includes(query.get(flag)?.toLowerCase());
}
