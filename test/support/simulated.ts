import type { SimulatorOptions } from "../../src/simulator";
import { launch } from "../../src/simulator/launch";
import { testClientHeader, type Platform } from "./platform";

/** `API_VERSIONS=v1beta2 jest ...` runs any test on a simulator that serves those versions. */
const apiVersions = process.env.API_VERSIONS?.split(",") as SimulatorOptions["apiVersions"];

export async function openSimulated(options: SimulatorOptions = {}): Promise<Platform> {
  const { simulator, tenant } = await launch(
    { stepMs: 10, hosts: 0, apiVersions, ...options },
    ({ headers }) => testClientHeader in headers,
  );
  const { endpoint, namespace, token, close } = simulator;

  /** The cluster's controller, woken so that it acts on what the caller does to it. */
  function controllerOf(cluster: string) {
    const controller = tenant().controllers.get(cluster);
    if (!controller) throw new Error(`no cluster "${cluster}"`);
    tenant().wake(cluster);
    return controller;
  }

  return {
    endpoint,
    namespace,
    token,
    close,
    versions: ["v1beta1", "v1beta2"],
    async serve(versions) {
      simulator.serve(versions);
    },
    async blockDrains(cluster) {
      simulator.stall([...tenant().settings.stalls(), { cause: "blockedDrain", cluster }]);
    },
    async stall(stalls) {
      simulator.stall(stalls);
    },
    async machines(cluster) {
      return [...(tenant().controllers.get(cluster)?.deployments ?? [])].flatMap(([pool, { machines }]) =>
        machines.map(({ name, healthy, set }) => ({ name, pool, ready: healthy, imageName: set.server?.imageName })),
      );
    },
    async holdMachines(held) {
      tenant().machinesHeld = held;
      tenant().wakeAll();
    },
    async holdRollouts(cluster, held) {
      controllerOf(cluster).rolloutsHeld = held;
    },
    async fail(cluster, reason) {
      controllerOf(cluster).failure = reason;
      controllerOf(cluster).step();
    },
    async repair(cluster) {
      controllerOf(cluster).failure = undefined;
      controllerOf(cluster).step();
    },
    async autoscale(cluster, pool, machines) {
      const deployment = controllerOf(cluster).deployments.get(pool);
      if (!deployment) throw new Error(`no pool "${pool}" in cluster "${cluster}"`);
      deployment.scale(machines);
    },
    async upgrade(cluster, version) {
      const old = tenant().clusters.get(cluster);
      if (!old) throw new Error(`no cluster "${cluster}"`);
      tenant().clusters.put({
        ...old,
        metadata: { ...old.metadata, generation: old.metadata.generation! + 1 },
        spec: { ...old.spec, topology: { ...old.spec.topology, version: version.replace(/^v?/, "v") } },
      });
    },
    async addHosts(count) {
      tenant().hosts.add(count);
    },
  };
}
