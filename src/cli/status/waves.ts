import { waveSchema } from "../../core/plan/record";
import { valueAt } from "../../core/values";
import { kindOf, resourceName } from "../review/resources";
import { type Deployment, revealed } from "../stack";
import type { ClusterReport } from "./report";

// A wave is no diff, so nothing writes it to the server. Only the stack's state knows it.

export type Waves = Map<unknown, ClusterReport["wave"]>;

/** By the cluster's uid. */
export function wavesIn({ resources }: Deployment): Waves {
  const ours = resources.filter(({ urn }) => kindOf(urn));
  return new Map(
    ours.map(({ id, inputs, outputs }) => {
      const hint = waveSchema.safeParse(valueAt(revealed(inputs.__pcdk), ["hints", "wave"])).data;
      // A fleet without waves has one, with no name.
      const wave = hint?.name ? { fleet: resourceName(hint.fleet), name: hint.name, index: hint.index } : undefined;
      return [outputs.uid ?? id, wave];
    }),
  );
}

const byName = (a: { name: string }, b: { name: string }): number => (a.name < b.name ? -1 : 1);

/** In the order in which `up` changes them. Clusters of no wave come last. */
export function inOrder(clusters: ClusterReport[], waves?: Waves): ClusterReport[] {
  return clusters
    .map((cluster) => ({
      ...cluster,
      wave: waves?.get(cluster.uid),
      pools: cluster.pools.toSorted(byName),
      machines: cluster.machines?.toSorted(byName),
    }))
    .sort(
      ({ wave: a, ...first }, { wave: b, ...second }) =>
        (a && b ? a.fleet.localeCompare(b.fleet, "en") || a.index - b.index : Number(!a) - Number(!b)) ||
        byName(first, second),
    );
}
