import { type Live, poolNames } from "../model/cluster";
import { observed, openInformers } from "./await";
import type { Connection } from "./connection";
import { readLive } from "./reads";

/** A cluster as the run's informers have it now. `onChange` is called once, when that may be out of date. */
export async function followLive(
  connection: Connection,
  name: string,
  onChange: () => void,
): Promise<Live | undefined> {
  const clusters = await connection.clusters.informer();
  const [listed] = clusters.store.group(name);
  const informers = await openInformers(connection, listed ? poolNames(listed) : []);
  const all = [informers.clusters, informers.deployments, ...(informers.machinePools ? [informers.machinePools] : [])];
  // An informer lists again only for a listener.
  const stops = all.map(({ store }) =>
    store.listen(name, () => {
      stops.forEach((stop) => stop());
      onChange();
    }),
  );
  const [cluster] = informers.clusters.store.group(name);
  const outage = all.find(({ error, broken }) => error !== undefined && !broken);
  // The informer may recover during the read below, which clears its error.
  const cause = outage?.error;
  if (cluster && !informers.clusters.broken && !outage) return observed(informers, cluster);
  // A proxy may filter lists, and what was last seen before an outage proves nothing.
  stops.forEach((stop) => stop());
  onChange();
  const live = await readLive(connection, name, "fresh", { all: true });
  if (live?.fault && outage) throw cause;
  return live;
}
