import { own, same } from "../../core/values";
import type { Cluster } from "./cluster";
import { ownsOf, setOwned } from "./ownership";

// Lists of command-line flags, in which the platform has flags of its own.

const nameOf = (flag: string): string => flag.split("=")[0]!;

const byName = (flags: string[]): string[] =>
  [...new Set(flags)].sort((a, b) => nameOf(a).localeCompare(nameOf(b), "en"));

/** Order matters only among flags of one name, where the first or the last wins. */
export const sameFlags = (a: string[], b: string[]): boolean => same(byName(a), byName(b));

export function liveFlags(cluster: Cluster, list: string): string[] {
  const flags = own(cluster.topology.variables, list);
  return Array.isArray(flags) ? (flags as string[]) : [];
}

/** The live list goes along, with the system's flags in it, and only a flag that we added is ever removed. */
export function editFlags(cluster: Cluster, list: string, from: string[], to: string[]): string[] | undefined {
  const live = liveFlags(cluster, list);
  const going = from.filter((flag) => !to.includes(flag) && ownsOf(cluster)[list]?.includes(flag));
  const coming = [...new Set(to)].filter((flag) => !from.includes(flag) && !live.includes(flag));
  for (const flag of [...going, ...coming]) setOwned(cluster, list, flag, coming.includes(flag));
  const flags = [...live.filter((flag) => !going.includes(flag)), ...coming];
  const [declared, present] = [
    [...new Set(to)].filter((flag) => flags.includes(flag)),
    flags.filter((flag) => to.includes(flag)),
  ];
  const ordered = sameFlags(declared, present) ? flags : [...flags.filter((flag) => !to.includes(flag)), ...declared];
  return ordered.length > 0 ? ordered : undefined;
}
