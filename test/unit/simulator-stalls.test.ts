import { readApiVersions, readStall } from "../../src/cli/simulate/options";
import { startSimulator, type Simulator, type SimulatorOptions } from "../../src/simulator";
import { conditionOf, connect, manifest, pools, workerNode } from "../contract/api";

const stepMs = 100;
let simulator: Simulator | undefined;
afterEach(async () => {
  await simulator?.close();
  jest.useRealTimers();
});

/** A cluster with the pools `a` and `b`, on a clock that moves only in `run`. */
async function start(options: SimulatorOptions, a: object = {}) {
  jest.useFakeTimers({ doNotFake: ["nextTick", "queueMicrotask", "setImmediate"] });
  const api = connect((simulator = await startSimulator({ stepMs, ...options })));
  const run = (ms = 30 * stepMs) => jest.advanceTimersByTime(ms);
  await api.create(
    manifest({
      pools: [
        { name: "a", replicas: 1, ...a },
        { name: "b", replicas: 1 },
      ],
    }),
  );
  run();
  const machines = async (pool = "a"): Promise<any[]> =>
    (await api.get("machines")).items.filter(({ metadata }: any) => metadata.name.startsWith(`dev-${pool}-`));
  return {
    api,
    run,
    machines,
    names: async () => (await machines()).map(({ metadata }) => metadata.name),
    phases: async (pool?: string) => (await machines(pool)).map(({ status }) => status.phase).sort(),
    async setImage(imageName: string) {
      await api.apply({ workerNode: { ...workerNode, imageName } });
      run();
    },
  };
}

test.each([
  ["neverBoots", "Provisioning"],
  ["neverJoins", "Provisioned"],
] as const)("%s keeps one pool's machine %s until it is lifted", async (cause, phase) => {
  const { phases, run } = await start({ stalls: [{ cause, cluster: "dev", pool: "a" }] });
  expect([await phases("a"), await phases("b"), jest.getTimerCount()]).toEqual([[phase], ["Running"], 0]);
  simulator!.stall([]);
  run();
  expect(await phases()).toEqual(["Running"]);
});

test("a refused machine shows only on its OpenStackServer, and stays failed until it is deleted", async () => {
  const { api, run, names, machines, phases } = await start({ stalls: [{ cause: "refused", pool: "a" }] });
  const [name] = await names();
  expect((await api.get(`openstackservers/${name}`)).status).toMatchObject({
    instanceState: "ERROR",
    conditions: [{ type: "InstanceReady", reason: "InstanceCreateFailed", message: expect.stringContaining("Quota") }],
  });
  expect(JSON.stringify([await api.get("openstackmachines"), await machines()])).not.toContain("Quota");

  simulator!.stall([]);
  run();
  expect(await phases()).toEqual(["Provisioning"]);
  await api.send("DELETE", `machines/${name}`);
  run();
  expect(await phases()).toEqual(["Running"]);
  expect((await api.get("openstackservers?labelSelector=cluster.x-k8s.io/cluster-name=dev")).items).toHaveLength(2);
  expect((await api.get("openstackservers?labelSelector=cluster.x-k8s.io/cluster-name=other")).items).toEqual([]);
});

test("with v1beta2, a refusal reaches the Machine and its MachineDeployment", async () => {
  const stalls = [{ cause: "refused", pool: "a", message: "no more cores" }] as const;
  const { api, machines } = await start({ apiVersions: ["v1beta1", "v1beta2"], stalls });
  const message = expect.stringContaining("no more cores");
  expect(conditionOf((await machines())[0], "InfrastructureReady")).toMatchObject({
    reason: "InstanceStateError",
    message,
  });
  expect(conditionOf((await api.deployments())[0], "MachinesReady")).toMatchObject({ status: "False", message });
});

test("a server that finds no host has no message, and another image replaces it", async () => {
  const { api, phases, setImage } = await start({ stalls: [{ cause: "noValidHost", pool: "a", imageName: "ub24" }] });
  await setImage("ub24");
  expect(await phases()).toEqual(["Provisioning", "Running"]);
  const failed = (await api.get("openstackservers")).items.filter(({ status }: any) => !status.ready);
  expect(failed.map(({ status }: any) => status.conditions)).toEqual([
    [{ type: "InstanceReady", status: "False", reason: "InstanceStateError", lastTransitionTime: expect.any(String) }],
  ]);
  await setImage("ub22");
  expect(await phases()).toEqual(["Running"]);
});

test("a topology error stops every pool, and passes with its cause", async () => {
  const { api, names, setImage } = await start({ stalls: [{ cause: "topologyError", imageName: "bad" }] });
  const before = await names();
  await setImage("bad");
  expect(conditionOf(await api.get(), "TopologyReconciled")).toMatchObject({
    status: "False",
    reason: "ReconcileFailed",
  });
  await setImage("ub22");
  expect([conditionOf(await api.get(), "TopologyReconciled").status, await names()]).toEqual(["True", before]);
});

test.each([
  [["v1beta1"], ["Deleting", "Running"]],
  [["v1beta1", "v1beta2"], ["Running"]],
] as const)("with %j, a drain timeout set during a blocked roll leaves %j", async (apiVersions, expected) => {
  const { api, run, phases, setImage } = await start({ apiVersions, stalls: [{ cause: "blockedDrain" }] });
  await setImage("ub24");
  await api.patch([{ op: "add", path: `${pools}/0/nodeDrainTimeout`, value: "5m" }]);
  run(4 * 60_000);
  expect(await phases()).toEqual(["Deleting", "Running"]);
  run(2 * 60_000);
  expect(await phases()).toEqual(expected);
});

test("a health check replaces a machine whose Node is late", async () => {
  const machineHealthCheck = { nodeStartupTimeout: "2m" };
  const { run, names } = await start({ stalls: [{ cause: "neverJoins" }] }, { machineHealthCheck });
  const before = await names();
  run(60_000);
  expect(await names()).toEqual(before);
  run(90_000);
  expect(await names()).toEqual([expect.not.stringContaining(before[0])]);
});

test("a rollout.after in the future rolls once, when its time comes", async () => {
  const rollout = { after: new Date(Date.now() + 3 * 86_400_000).toISOString() };
  const { run, names } = await start({ apiVersions: ["v1beta1", "v1beta2"] }, { rollout });
  const before = await names();
  run(2 * 86_400_000);
  expect(await names()).toEqual(before);
  run(2 * 86_400_000);
  expect([await names(), jest.getTimerCount()]).toEqual([[expect.not.stringContaining(before[0])], 0]);
});

test("a pool's strategy replaces the whole of its class's", async () => {
  const poolClassStrategy = { rollingUpdate: { maxSurge: 3, maxUnavailable: 2 } };
  const { api } = await start({ poolClassStrategy }, { strategy: { rollingUpdate: { maxSurge: 2 } } });
  expect((await api.deployments()).map(({ spec }) => spec.strategy.rollingUpdate)).toEqual([
    { maxSurge: 2, maxUnavailable: 0 },
    { maxSurge: 3, maxUnavailable: 2 },
  ]);
});

test("a wrong version or cause is named", async () => {
  await expect(startSimulator({ apiVersions: [] })).rejects.toThrow(/^apiVersions must list/);
  await expect(startSimulator({ stalls: [{ cause: "slow" as never }] })).rejects.toThrow(/stalls\[0\].cause.*"slow"/);
  expect(readApiVersions(["v1beta1, v1beta2"])).toEqual(["v1beta1", "v1beta2"]);
  expect(() => readApiVersions(["v2"])).toThrow(/--api-versions.*"v2"/);
  expect(readStall("refused,pool=gpu")).toEqual({ cause: "refused", pool: "gpu" });
  expect(() => readStall("slow")).toThrow(/--stall takes one of/);
  expect(() => readStall("refused,zone=a")).toThrow(/"zone=a"/);
});
