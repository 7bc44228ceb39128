import { startSimulator, type SimulatedRequest, type Simulator, type SimulatorOptions } from "../../src/simulator";
import { byohManifest, connect, eventually, manifest, pools, variablesOf, workerNode } from "../contract/api";
import { openSimulated } from "../support/simulated";

let running: Pick<Simulator, "close">;
afterEach(async () => {
  jest.useRealTimers();
  await running.close();
});

async function start(options: SimulatorOptions = {}) {
  const simulator = await startSimulator({ stepMs: 1, ...options });
  running = simulator;
  return { simulator, api: connect(simulator) };
}

/** Fakes the timers of the simulator, but not those inside Node's own HTTP code. */
const fakeTimers = () => jest.useFakeTimers({ doNotFake: ["nextTick", "queueMicrotask", "setImmediate"] });

test("its environment names a loopback endpoint, and other tenants are served apart", async () => {
  const { simulator, api } = await start();
  expect(simulator.env).toEqual({
    PCD_ENDPOINT: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/oidc-proxy\/service\/r1$/),
    PCD_NAMESPACE: "pcd-default-service",
    PCD_TOKEN: simulator.token,
  });
  const endpoint = simulator.endpoint.replace("service/r1", "shop/eu");
  const other = connect({ ...simulator, endpoint, namespace: "pcd-default-shop" });
  await api.create();
  expect((await other.get()).reason).toBe("NotFound");
  expect((await other.get("byohosts")).items).toHaveLength(10);
});

test("a port that is taken is an error", async () => {
  const { simulator } = await start();
  const port = Number(new URL(simulator.endpoint).port);
  await expect(startSimulator({ port })).rejects.toMatchObject({ code: "EADDRINUSE" });
});

test("onRequest sees each request as it was sent", async () => {
  const requests: SimulatedRequest[] = [];
  const { api } = await start({ onRequest: (request) => requests.push(request) });
  const operations = [
    { op: "add", path: "/metadata/annotations", value: {} },
    { op: "add", path: "/metadata/annotations/a", value: "1" },
  ];
  await api.create();
  await api.patch(operations, "dryRun=All");
  expect(requests).toEqual([
    expect.objectContaining({ method: "POST", status: 201, body: manifest() }),
    {
      method: "PATCH",
      path: "/oidc-proxy/service/r1/apis/cluster.x-k8s.io/v1beta1/namespaces/pcd-default-service/clusters/dev?dryRun=All",
      contentType: "application/json-patch+json",
      body: operations,
      status: 200,
    },
  ]);
});

test("any variable name is accepted", async () => {
  const { api } = await start();
  const variables = { constructor: "text", custom: { a: [1, null] } };
  await api.create(manifest({ variables }));
  expect(variablesOf((await api.apply({ enableSSH: true })).body)).toMatchObject(variables);
});

test("500 clusters and one of 200 pools come up in a few steps, and then none runs", async () => {
  fakeTimers();
  const { api } = await start({ stepMs: 100 });
  for (let index = 0; index < 500; index++) {
    await api.create(manifest({ name: `c${index}`, pools: [{ name: "a", replicas: 1 }] }));
  }
  await api.create(manifest({ pools: Array.from({ length: 200 }, (_, at) => ({ name: `p${at}`, replicas: 2 })) }));
  jest.advanceTimersByTime(600);
  expect(jest.getTimerCount()).toBe(0);
  expect((await api.get()).status.v1beta2.workers.availableReplicas).toBe(400);
  expect((await api.deployments()).filter(({ status }) => status.availableReplicas)).toHaveLength(700);
});

test("close ends watches and leaves no timer", async () => {
  fakeTimers();
  const { simulator, api } = await start();
  await api.create();
  const events = api.watch("clusters?watch=true");
  expect((await events.next()).value.type).toBe("ADDED");
  expect(jest.getTimerCount()).toBeGreaterThan(1);
  await simulator.close();
  await expect(events.next()).rejects.toMatchObject({ message: "terminated" });
  expect(jest.getTimerCount()).toBe(0);
});

describe("documentedOnly", () => {
  const phaseIs = (phase: string) => (cluster: any) => expect(cluster.status.phase).toBe(phase);

  test("serves nothing beyond the five calls", async () => {
    const { api } = await start({ documentedOnly: true });
    await api.create(byohManifest(1));
    const paths = ["machinedeployments", "byohosts", "secrets/dev-kubeconfig", "clusters?watch=true"];
    const replies = await Promise.all(paths.map((path) => api.send("GET", path)));
    expect(replies.map(({ status }) => status)).toEqual([403, 403, 403, 405]);
  });

  test("every reply has only documented fields, and annotations", async () => {
    const { api } = await start({ documentedOnly: true });
    const replies = [
      await api.create(manifest({ metadata: { annotations: { a: "1" } } })),
      await api.until(phaseIs("Provisioned")),
      (await api.get("clusters")).items[0],
      (await api.apply({ enableSSH: true })).body,
      (await api.send("DELETE", "clusters/dev")).body,
    ];
    for (const cluster of replies) {
      expect(cluster.metadata.annotations).toEqual({ a: "1" });
      expect(JSON.stringify(cluster)).not.toMatch(/generation|v1beta2|controlPlaneRef/i);
    }
  });

  test("a delete straight after a create answers with the cluster", async () => {
    const { api } = await start({ documentedOnly: true, stepMs: 600_000 });
    await api.create();
    expect((await api.send("DELETE", "clusters/dev")).body).toMatchObject({
      kind: "Cluster",
      metadata: { deletionTimestamp: expect.any(String) },
    });
  });

  test("the phase is Provisioning until the workers are up, after a change too", async () => {
    const platform = await openSimulated({ documentedOnly: true });
    running = platform;
    const api = connect(platform);
    for (const [write, expected] of [
      [() => api.create(manifest({ pools: [{ name: "a", replicas: 1 }] })), ["ub22"]],
      [() => api.patch([{ op: "replace", path: `${pools}/0/replicas`, value: 2 }]), ["ub22", "ub22"]],
      [() => api.apply({ workerNode: { ...workerNode, imageName: "ub24" } }), ["ub24", "ub24"]],
    ] as const) {
      await platform.holdMachines(true);
      await write();
      await eventually(
        () => platform.machines("dev"),
        (machines) => expect(machines).toContainEqual(expect.objectContaining({ ready: false })),
      );
      expect((await api.get()).status).toMatchObject({ phase: "Provisioning", controlPlaneReady: true });
      await platform.holdMachines(false);
      await api.until(phaseIs("Provisioned"));
      expect(await platform.machines("dev")).toMatchObject(expected.map((imageName) => ({ imageName, ready: true })));
    }
  });
});
