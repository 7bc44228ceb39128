/** Major, minor and patch. A leading "v" and any suffix are ignored. */
export const versionParts = (version: string): number[] => (version.match(/\d+/g) ?? []).slice(0, 3).map(Number);

/** Below 0 if `a` is older than `b`, and above 0 if it is newer. */
export function compareVersions(a: string, b: string): number {
  const others = versionParts(b);
  return versionParts(a).reduce((order, part, index) => order || part - (others[index] ?? 0), 0);
}
