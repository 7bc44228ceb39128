/** No credential is configured. A preview goes on without the server; anything else stops. */
export class NoCredentials extends Error {}

/** The change cannot be made, by our rules or the server's. It fails a preview, which other errors do not. */
export class Refusal extends Error {}

export const messageOf = (error: unknown): string => (error as Error | undefined)?.message ?? String(error);

/** The cluster that an id names no longer exists. */
export class ClusterGone extends Error {}
