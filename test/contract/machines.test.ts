import type { Platform } from "../support/platform";
import { bounds, byohManifest, conditionOf, contract, eventually, manifest, named, network } from "./api";
import { pools, workerNode, type Api } from "./api";

const sized = (replicas: number, more = {}) => manifest({ pools: [{ name: "a", replicas, ...more }] });
const setImage = (api: Api, imageName: string) => api.apply({ workerNode: { ...workerNode, imageName } });
const machinesUntil = (platform: Platform, expected: object[]) =>
  eventually(
    async () => (await platform.machines("dev")).sort((a, b) => Number(b.ready) - Number(a.ready)),
    (machines) => expect(machines).toMatchObject(expected),
  );

contract("Provisioned and Ready come before any worker", async (api, platform) => {
  await platform.holdMachines(true);
  await api.create(sized(2));
  const { metadata, status } = await api.until(({ status }) => {
    expect(status.conditions).toContainEqual(expect.objectContaining({ type: "Ready", status: "True" }));
    expect(status.v1beta2.workers).toMatchObject({ desiredReplicas: 2, replicas: 2, availableReplicas: 0 });
    expect(status.v1beta2.controlPlane).toBeDefined();
  });
  expect(status).toMatchObject({ phase: "Provisioned", controlPlaneReady: true, infrastructureReady: true });
  expect(metadata.generation).toBeGreaterThan(1);
  expect(metadata.finalizers).toEqual(["cluster.cluster.x-k8s.io"]);

  const { data } = await api.get("secrets/dev-kubeconfig");
  expect(Buffer.from(data.value, "base64").toString()).toContain("current-context");

  await platform.holdMachines(false);
  await api.settled(2);
  await machinesUntil(platform, Array(2).fill({ pool: "a", ready: true, imageName: "ub22" }));
});

contract("after an image change, the cluster looks done before the roll begins", async (api, platform) => {
  await api.create(sized(1));
  await api.settled(1);
  await api.until((cluster) => expect(conditionOf(cluster, "RollingOut").status).toBe("False"));
  const before = await platform.machines("dev");
  await platform.holdRollouts("dev", true);

  const { body } = await setImage(api, "ub24");
  const { generation } = body.metadata;
  expect(conditionOf(body, "TopologyReconciled").observedGeneration).toBeLessThan(generation);
  const cluster = await api.until((now) =>
    expect(conditionOf(now, "TopologyReconciled")).toMatchObject({ status: "True", observedGeneration: generation }),
  );
  expect(conditionOf(cluster, "RollingOut")).toMatchObject({ status: "False", lastTransitionTime: expect.any(String) });
  expect(cluster.status.v1beta2.workers).toMatchObject({ replicas: 1, upToDateReplicas: 1, availableReplicas: 1 });
  const [{ metadata, status }] = await api.deployments();
  expect(status.observedGeneration).toBeLessThan(metadata.generation);
  expect(await platform.machines("dev")).toEqual(before);

  await platform.holdRollouts("dev", false);
  await machinesUntil(platform, [{ ready: true, imageName: "ub24" }]);
});

const old = { ready: true, imageName: "ub22" };
const booting = { ready: false, imageName: "ub24" };
for (const [rollingUpdate, midway] of [
  [undefined, [old, old, booting]],
  [{ maxSurge: "100%" }, [old, old, booting, booting]],
  [{ maxSurge: 0, maxUnavailable: 1 }, [old, booting]],
] as const) {
  contract(`a roll keeps within ${JSON.stringify(rollingUpdate ?? "the default strategy")}`, async (api, platform) => {
    await api.create(sized(2, { strategy: rollingUpdate && { type: "RollingUpdate", rollingUpdate } }));
    await api.settled(2);
    await platform.holdMachines(true);
    await setImage(api, "ub24");
    await machinesUntil(platform, [...midway]);
    await api.until((cluster) => expect(conditionOf(cluster, "RollingOut").status).toBe("True"));
    await platform.holdMachines(false);
    await machinesUntil(platform, Array(2).fill({ ready: true, imageName: "ub24" }));
  });
}

contract("only pools whose machine template or failure domain changes are rolled", async (api, platform) => {
  const names = ["network", "zone", "volume", "same"];
  await api.create(manifest({ pools: names.map((name) => ({ name, replicas: 1 })) }));
  await api.settled(4);
  const before = (await platform.machines("dev")).map(({ name }) => name);
  const override = (index: number, values: object) => ({
    op: "add",
    path: `${pools}/${index}/variables/overrides`,
    value: named({ network, ...values }),
  });
  await api.patch([
    override(0, { network: { ...network, subnetID: "00000000-0000-0000-0000-000000000002" } }),
    { op: "add", path: `${pools}/1/failureDomain`, value: "az2" },
    override(2, { rootVolume: { size: 30 } }),
    override(3, { workerNode }),
  ]);
  await api.settled(4);
  const kept = (await platform.machines("dev")).filter(({ name }) => before.includes(name));
  expect(kept.map(({ pool }) => pool)).toEqual(["same"]);
});

contract("pools scale, come and go", async (api, platform) => {
  await api.create(sized(2));
  await api.settled(2);
  await api.patch([
    { op: "replace", path: `${pools}/0/replicas`, value: 1 },
    { op: "add", path: `${pools}/-`, value: { name: "b", class: "ost-md", replicas: 1 } },
  ]);
  await api.settled(2);
  await api.patch([{ op: "remove", path: `${pools}/0` }]);
  await api.settled(1);
  await machinesUntil(platform, [{ pool: "b" }]);
});

contract("an autoscaled pool starts at its minimum, and new bounds do not resize it", async (api, platform) => {
  await api.create(manifest({ pools: [{ name: "a", metadata: bounds(1, 5) }] }));
  await api.settled(1);
  await api.patch([{ op: "add", path: `${pools}/0/metadata`, value: bounds(2, 5) }]);
  await api.settled(1);
  await platform.autoscale("dev", "a", 3);
  await api.settled(3);
  await api.patch([{ op: "add", path: `${pools}/0/metadata`, value: bounds(1, 2) }]);
  await api.settled(3);
});

contract("a fixed pool that becomes autoscaled is clamped to its bounds", async (api) => {
  await api.create(sized(0));
  expect((await api.settled(0)).status.v1beta2.workers.replicas).toBe(0);
  expect((await api.deployments())[0].status).not.toHaveProperty("replicas");
  await api.patch([
    { op: "remove", path: `${pools}/0/replicas` },
    { op: "add", path: `${pools}/0/metadata`, value: bounds(2, 5) },
  ]);
  await api.settled(2);
});

contract("an upper-case pool name passes admission and fails in TopologyReconciled", async (api) => {
  await api.create(sized(1, { name: "GPU" }));
  await api.until((cluster) =>
    expect(conditionOf(cluster, "TopologyReconciled")).toMatchObject({
      status: "False",
      reason: "ReconcileFailed",
      message: expect.stringContaining("GPU"),
    }),
  );
});

contract("a cluster fails with a reason, and recovers", async (api, platform) => {
  await api.create();
  await api.settled(0);
  await platform.fail("dev", "quota exceeded");
  await api.until(({ status }) =>
    expect(status).toMatchObject({ phase: "Failed", failureMessage: expect.stringContaining("quota exceeded") }),
  );
  await platform.repair("dev");
  const { status } = await api.until(({ status }) => expect(status.phase).toBe("Provisioned"));
  expect(status.failureMessage).toBeUndefined();
});

contract("an upgrade raises the version and replaces the machines", async (api, platform) => {
  await api.create(sized(1));
  await api.settled(1);
  const [before] = await platform.machines("dev");
  await platform.upgrade("dev", "1.34.1");
  expect((await api.settled(1)).spec.topology.version).toBe("v1.34.1");
  await machinesUntil(platform, [{ ready: true, name: expect.not.stringContaining(before!.name) }]);
});

contract("BYOH machines wait for hosts, take them, and give them back", async (api, platform) => {
  const takers = async () =>
    (await api.get("byohosts")).items.map(({ metadata }: any) => metadata.labels["cluster.x-k8s.io/cluster-name"]);
  await platform.addHosts(1);
  expect(await takers()).toEqual([undefined]);
  await api.create(byohManifest(2));
  await machinesUntil(platform, [{ ready: true }, { ready: false }]);
  await platform.addHosts(1);
  await api.settled(2);
  expect(await takers()).toEqual(["dev", "dev"]);
  await api.send("DELETE", "clusters/dev");
  await eventually(takers, (now) => expect(now).toEqual([undefined, undefined]));
});
