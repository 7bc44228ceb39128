/** Far above real use. docs/reference/resources.md states them. */
export const LIMITS = {
  pools: 500,
  valueBytes: 256 * 1024,
  /** Kubernetes allows 256 KiB for all of an object's annotations, and ours need room too. */
  annotationsBytes: 224 * 1024,
  valueDepth: 32,
  replyBytes: 32 * 1024 * 1024,
  watchLineBytes: 4 * 1024 * 1024,
  concurrentRequests: 16,
};

export const formatBytes = (bytes: number): string =>
  bytes >= 2 ** 20 ? `${bytes / 2 ** 20} MiB` : `${bytes / 1024} KiB`;
