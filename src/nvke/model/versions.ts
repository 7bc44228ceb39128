import { compareVersions, isVersion } from "../../core/version";

/** How many minor versions a pool may trail its control plane by. */
export const LARGEST_SKEW = 3;

export const isOlder = (a: string | undefined, b: string | undefined): boolean =>
  isVersion(a) && isVersion(b) && compareVersions(a, b) < 0;
