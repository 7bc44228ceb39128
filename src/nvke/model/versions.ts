import { compareVersions } from "../../core/version";
import { isUnknown } from "../../core/values";

/** How many minor versions a pool may trail its control plane by. */
export const LARGEST_SKEW = 3;

const isVersion = (version: string | undefined): version is string => !!version && !isUnknown(version);

export const isOlder = (a: string | undefined, b: string | undefined): boolean =>
  isVersion(a) && isVersion(b) && compareVersions(a, b) < 0;

/** How many minor versions `to` is ahead of `from`; 0 while either is not known. */
export function minorsBetween(from: string | undefined, to: string | undefined): number {
  if (!isVersion(from) || !isVersion(to)) return 0;
  const [[major, minor], [nextMajor, nextMinor]] = [from.split("."), to.split(".")];
  return major === nextMajor ? Number(nextMinor) - Number(minor) : (Number(nextMajor) - Number(major)) * Infinity;
}
