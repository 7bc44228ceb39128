import { CLUSTER_CLASSES, CLUSTERS, DEPLOYMENTS } from "../../src/capi/api/kinds";
import type { Cluster, Deployment, Live } from "../../src/capi/model/cluster";
import type { Kind } from "../../src/kube/collection";
import { areDone } from "./machines";
import { type Step, STEPS } from "./steps";
import { objectsAfter, type Trace } from "./trace-file";

export const STREAMS = ["clusters", "machinedeployments"] as const;
export type Stream = (typeof STREAMS)[number];

/** The server just after one event of the two streams. */
export interface State {
  /** Milliseconds since the provider's write. */
  at: number;
  stream: Stream;
  object: Cluster | Deployment;
  deployments: Deployment[];
  machinesDone: boolean;
}

/** One step of a trace, parsed as the provider parses it. */
export interface History {
  step: Step;
  /** What the provider plans from. A create has none. */
  before?: Live;
  /** The first is the provider's write. */
  states: State[];
}

const parse = <T>(kinds: Kind<T>[], object: any): T =>
  kinds.find(({ apiVersion }) => apiVersion === object.apiVersion)!.schema.parse(object);

export function historyOf({ clusterClass, steps }: Trace, step: Step): History {
  const earlier = STEPS.slice(0, STEPS.indexOf(step)).flatMap(({ name }) => steps[name]!);
  const events = [...earlier, ...steps[step.name]!];
  const generation = objectsAfter(earlier, "clusters")[0]?.metadata.generation ?? 0;
  const write = events.findIndex(
    ({ resource, object }) => resource === "clusters" && object.metadata.generation > generation,
  );
  const upToWrite = events.slice(0, write);
  const oldMachines = objectsAfter(upToWrite, "machines");
  const [cluster] = objectsAfter(upToWrite, "clusters").map((object) => parse(CLUSTERS, object));
  let deployments = objectsAfter(upToWrite, "machinedeployments").map((object) => parse(DEPLOYMENTS, object));
  const before = cluster && { cluster, deployments, class: parse(CLUSTER_CLASSES, clusterClass) };

  const states: State[] = [];
  for (const [index, { at, resource: stream, name, object: wire }] of events.entries()) {
    if (index < write || stream === "machines") continue;
    const object = stream === "clusters" ? parse(CLUSTERS, wire) : parse(DEPLOYMENTS, wire);
    if ("pool" in object) deployments = [...deployments.filter(({ metadata }) => metadata.name !== name), object];
    const machinesDone = areDone(objectsAfter(events.slice(0, index), "machines"), step, oldMachines);
    states.push({ at: at - events[write]!.at, stream, object, deployments, machinesDone });
  }
  return { step, before, states };
}
