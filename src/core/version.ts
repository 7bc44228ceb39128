export const isVersion = (value: unknown): value is string => typeof value === "string" && /^v?\d+\.\d/.test(value);

/** Major, minor and patch. A leading "v" and any suffix are ignored. */
export const versionParts = (version: string): number[] => (version.match(/\d+/g) ?? []).slice(0, 3).map(Number);

/** Below 0 if `a` is older than `b`, and above 0 if it is newer. */
export function compareVersions(a: string, b: string): number {
  const others = versionParts(b);
  return versionParts(a).reduce((order, part, index) => order || part - (others[index] ?? 0), 0);
}

/** How many minor versions `to` is ahead of `from`. Infinite across major versions, and NaN if either is no version. */
export function minorsBetween(from: unknown, to: unknown): number {
  if (!isVersion(from) || !isVersion(to)) return NaN;
  const [major = 0, minor = 0] = versionParts(from);
  const [nextMajor = 0, nextMinor = 0] = versionParts(to);
  return major === nextMajor ? nextMinor - minor : (nextMajor - major) * Infinity;
}
