// Records test/fixtures/traces on the real controllers: `npx tsx test/traces/record.ts [RELEASE...]`.
import type { RigAddress } from "../rig/address";
import { KubeClient } from "../rig/client";
import { pathOf } from "../rig/names";
import { type Release, RELEASES } from "../rig/releases";
import { startRig } from "../rig/start";
import { openRigTenant } from "../rig/tenant";
import { installUpstreamClasses } from "../rig/upstream-classes";
import { Stack } from "../support/stack";
import { areDone, type Machine } from "./machines";
import { Recording, stripped } from "./recording";
import { CLUSTER, type Step, STEPS } from "./steps";
import { objectsAfter, type Trace, type TraceEvent, writeTrace } from "./trace-file";

/** v1beta1 has the status of v1beta2 in a field of that name. */
const statusOf = ({ status }: any) => status?.v1beta2 ?? status ?? {};

const conditionOf = (object: any, type: string) => statusOf(object).conditions?.find((each: any) => each.type === type);

/** Whether the Machines have come as far as they will, and the Cluster and the MachineDeployments say so. */
function hasEnded(step: Step, before: Machine[], events: TraceEvent[]): boolean {
  const [cluster] = objectsAfter(events, "clusters");
  const deployments = objectsAfter(events, "machinedeployments");
  const machines: Machine[] = objectsAfter(events, "machines");
  // In a stall each pool has one machine more, which never boots.
  const machinesEnded = step.stalls
    ? machines.length === before.length + deployments.length
    : areDone(machines, step, before);
  if (!cluster || !machinesEnded) return false;

  const running = machines.filter(({ hasNode }) => hasNode).length;
  const total = (count: (deployment: any) => number) => deployments.reduce((sum, each) => sum + count(each), 0);
  const { workers } = statusOf(cluster);
  const topology = conditionOf(cluster, "TopologyReconciled");
  return (
    topology?.status === "True" &&
    topology.observedGeneration === cluster.metadata.generation &&
    conditionOf(cluster, "ControlPlaneAvailable")?.status === "True" &&
    [cluster, ...deployments].every(
      (each) => conditionOf(each, "RollingOut")?.status === (step.stalls ? "True" : "False"),
    ) &&
    deployments.every(({ metadata, status }) => status.observedGeneration === metadata.generation) &&
    [workers?.replicas, total(({ status }) => status.replicas)].every((count) => count === machines.length) &&
    [workers?.availableReplicas, total(({ status }) => status.availableReplicas)].every((count) => count === running)
  );
}

interface Start {
  step: string;
  at: number;
  resourceVersion: number;
}

/** Cuts a recording where each step began. */
function stepsOf({ events }: Recording, starts: Start[]): Trace["steps"] {
  const steps: Trace["steps"] = Object.fromEntries(starts.map(({ step }) => [step, []]));
  for (const { resourceVersion, at, ...event } of events) {
    const start = starts.findLast((each) => each.resourceVersion < resourceVersion)!;
    const earlier = steps[start.step]!;
    // One watch may deliver an event after another has delivered a later one.
    earlier.push({ ...event, at: Math.max(at - start.at, earlier.at(-1)?.at ?? 0) });
  }
  return steps;
}

async function record(release: Release, address: RigAddress, client: KubeClient): Promise<void> {
  await installUpstreamClasses(client, CLUSTER.classNamespace);
  const { namespace, kubeconfig, holdMachines } = await openRigTenant({ release }, { plain: true, address });
  const stack = new Stack({ env: { KUBECONFIG: kubeconfig } });
  const recordings = RELEASES[release].versions.map((version) => new Recording(address.api, namespace, version));
  const starts: Start[] = [];
  try {
    for (const step of STEPS) {
      console.log(`${release}: ${step.name}`);
      if (step.stalls) await holdMachines(true);
      const before = objectsAfter(recordings[0]!.events, "machines");
      const { metadata } = await client.call("GET", pathOf("clusters", { namespace }));
      starts.push({ step: step.name, at: Date.now(), resourceVersion: Number(metadata.resourceVersion) });
      // The provider only writes. Its wait is what the trace will test, so it must not decide where a step ends.
      await stack.up({ dev: { kind: "capi:Cluster", inputs: { ...step.spec, namespace, waitFor: "none" } } });
      await Promise.all(recordings.map((recording) => recording.until((events) => hasEnded(step, before, events))));
    }
  } finally {
    for (const recording of recordings) recording.close();
  }
  for (const recording of recordings) {
    const path = pathOf(
      "clusterclasses",
      { namespace: CLUSTER.classNamespace, name: CLUSTER.class },
      recording.version,
    );
    const clusterClass = stripped(await client.call("GET", path));
    writeTrace(release, recording.version, { clusterClass, steps: stepsOf(recording, starts) });
  }
}

async function main(releases: string[]): Promise<void> {
  if (releases.some((release) => !Object.hasOwn(RELEASES, release))) {
    throw new Error(`usage: tsx test/traces/record.ts [${Object.keys(RELEASES).join("|")}]...`);
  }
  for (const release of releases as Release[]) {
    const { address, stop } = await startRig(release);
    const client = new KubeClient(address.api);
    try {
      await record(release, address, client);
    } finally {
      client.close();
      await stop();
    }
  }
}

main(process.argv.length > 2 ? process.argv.slice(2) : Object.keys(RELEASES)).then(
  () => process.exit(),
  (error) => {
    console.error(error);
    process.exit(1);
  },
);
