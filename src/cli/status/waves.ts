import { resourceName } from "../urn";
import type { ClusterReading, ClusterReport } from "./report";
import { type Members, rolloutsOf } from "./rollout";

const byName = (a: { name: string }, b: { name: string }): number => (a.name < b.name ? -1 : 1);

/** In the order in which `up` changes them. Clusters of no wave come last. */
export function inOrder(clusters: ClusterReading[], members: Members = new Map()): ClusterReport[] {
  const rolloutOf = rolloutsOf(clusters, members);
  function waveOf(uid: string): ClusterReport["wave"] {
    const { wave } = members.get(uid) ?? {};
    const rollout = wave && rolloutOf(wave);
    // A fleet without waves has one, with no name.
    if (!wave || !(wave.name || rollout)) return undefined;
    return { fleet: resourceName(wave.fleet), name: wave.name, index: wave.index, ...rollout };
  }
  return clusters
    .map(({ soak: _soak, ...cluster }) => ({
      ...cluster,
      wave: waveOf(cluster.uid),
      pools: cluster.pools.toSorted(byName),
      machines: cluster.machines?.toSorted(byName),
    }))
    .sort(
      ({ wave: a, ...first }, { wave: b, ...second }) =>
        (a && b ? a.fleet.localeCompare(b.fleet, "en") || a.index - b.index : Number(!a) - Number(!b)) ||
        byName(first, second),
    );
}
