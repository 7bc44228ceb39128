import { groups } from "./names";

const versioned = new RegExp(`^/apis/${groups.core}/([^/?]+)`);

/** Whether a path belongs to a Cluster API version that is not among `served`. */
export function isUnserved(path: string, served: string[]): boolean {
  const version = versioned.exec(path)?.[1];
  return version !== undefined && !served.includes(version);
}

export const isDiscovery = (path: string) => new RegExp(`^/apis(/${groups.core})?/?(\\?|$)`).test(path);

/** An APIGroup or APIGroupList, as a server that has only these Cluster API versions would send it. */
export function withOnly(served: string[], discovery: any): object {
  if (discovery.groups) return { ...discovery, groups: discovery.groups.map((group: any) => withOnly(served, group)) };
  if (discovery.name !== groups.core) return discovery;
  const versions = discovery.versions.filter(({ version }: any) => served.includes(version));
  return { ...discovery, versions, preferredVersion: versions[0] };
}
