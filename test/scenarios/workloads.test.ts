import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { eventually } from "../contract/api";
import { diagnose, pcdk } from "../support/pcdk";
import { BASE, dev, hideDeployments, type Scenario, scenario } from "../support/scenario";
import { failure, type Result } from "../support/stack";
import { always } from "../support/wiretap";
import {
  budget,
  claiming,
  giveKubeconfig,
  kubeconfigFor,
  node,
  pod,
  startWorkloadApi,
  volume,
} from "../support/workload-api";

const TEAM = "node.cluster.x-k8s.io/team";
const pools = { db: { replicas: 2, nodeLabels: { [TEAM]: "db" } }, web: { replicas: 2 } };
const rolled = (more = {}) =>
  dev({ pools: { ...pools, db: { ...pools.db, workerNode: { imageName: "new" }, ...more } } });
const findings = ({ records }: Result) => records.flatMap(({ workloads = [] }) => workloads);
const texts = (result: Result) => findings(result).map(({ text }) => text);
const hide = (plural: string) => always(({ path }) => path.endsWith(`/${plural}`), { status: 403, body: "Forbidden" });

const BLOCKED =
  'pool "db": the budget default/keep-ledger allows no eviction of ledger-0. Add a replica, relax the budget, or set nodeDrainTimeout in an earlier run.';

type WorkloadApi = Awaited<ReturnType<typeof startWorkloadApi>>;

/** The pool "db" holds the only pod of "ledger", under a budget. */
function withWorkloads(
  name: string,
  run: (s: Scenario & { cluster: WorkloadApi; db: string[]; web: string[] }) => Promise<void>,
) {
  scenario(name, async (s) => {
    await s.stack.up(dev({ pools }));
    const machines = await s.platform.machines("dev");
    const [db, web] = ["db", "web"].map((name) => machines.filter(({ pool }) => pool === name).map(({ name }) => name));
    const nodes = machines.map(({ name, pool }) => {
      const { metadata, ...rest } = node(name, pool === "db" ? { [TEAM]: "db" } : {});
      return { ...rest, metadata: { ...metadata, annotations: { "cluster.x-k8s.io/owner-name": name.slice(0, -6) } } };
    });
    const cluster = await startWorkloadApi({
      nodes,
      pods: [pod("ledger", db![0]!, { kind: "StatefulSet", name: "ledger-0" })],
      poddisruptionbudgets: [budget("ledger", { minAvailable: 1 })],
    });
    giveKubeconfig(s, kubeconfigFor(cluster.url));
    await run({ ...s, cluster, db: db!, web: web! }).finally(cluster.close);
  });
}

withWorkloads("findings warn by default, stop only a strict run, and are off with the setting", async (s) => {
  const { stack, cluster, env, writesOf } = s;
  const under = (mode: string) => void (stack.environment = { env: { ...env, PCD_PREFLIGHT: mode } });
  expect((await stack.preview(rolled())).warnings).toEqual([`cluster "dev": cannot finish: ${BLOCKED}`]);

  under("strict");
  cluster.lists.pods!.push(pod("debug", s.db[1]!, { kind: null, name: "debug" }));
  expect(await failure(stack.preview(rolled()))).toContain(`${BLOCKED}\nThe change cannot finish. To try it anyway`);
  expect(stack.last.warnings).toContainEqual(
    expect.stringContaining("Pod default/debug has no controller, so it is deleted"),
  );
  expect(await writesOf(() => failure(stack.up(rolled())))).toEqual([]);

  under("off");
  cluster.requests.length = 0;
  expect([(await stack.preview(rolled())).warnings, cluster.requests]).toEqual([[], []]);
  under("on");
  expect((await stack.up(rolled())).warnings).toContain(`cluster "dev": cannot finish: ${BLOCKED}`);
});

withWorkloads("a change that takes no pod from its Node reads neither the kubeconfig nor the cluster", async (s) => {
  const db = { ...pools.db, replicas: 3, labels: { a: "b" }, nodeDrainTimeout: "5m" };
  const grown = dev({ labels: { a: "b" }, pools: { ...pools, db, more: { replicas: 1 } } });
  await s.stack.preview(grown);
  await s.stack.up(grown);
  expect([s.cluster.requests, s.tap.requests.filter(({ path }) => path.includes("secrets"))]).toEqual([[], []]);
});

withWorkloads("only the pool that changes is named, and a shrink says may", async ({ stack }) => {
  expect(texts(await stack.preview(dev({ pools: { ...pools, web: { replicas: 1 } } })))).toEqual([]);
  const shrunk = await stack.preview(dev({ pools: { ...pools, db: { ...pools.db, replicas: 1 } } }));
  expect(shrunk.warnings).toEqual([
    'cluster "dev": pool "db": the drain may not finish: the budget default/keep-ledger allows no eviction of ledger-0. ' +
      "Add a replica, relax the budget, or set nodeDrainTimeout.",
  ]);
});

withWorkloads("a drain timeout counts only if it reaches the machines that go", async ({ stack, platform }) => {
  const timed = { nodeDrainTimeout: "10m" };
  const effects = async (program: any) =>
    findings(await stack.preview(program)).map(({ effect, certain }) => [effect, certain]);
  // Before 1.12 it reaches only the newest MachineSet.
  expect(await effects(rolled(timed))).toEqual([["blocks", true]]);
  expect(await effects(dev({ pools: { ...pools, db: { ...pools.db, ...timed, replicas: 0 } } }))).toEqual([
    ["killed", true],
  ]);
  await stack.up(dev({ pools: { ...pools, db: { ...pools.db, ...timed } } }));
  await platform.serve(["v1beta2"]);
  expect(texts(await stack.preview(dev({ pools: { web: pools.web } })))).toEqual([
    expect.stringContaining("allows no eviction of ledger-0. The pod is killed after 10m"),
  ]);
});

withWorkloads(
  "what the management cluster hides makes a drain doubtful, and Nodes still find their pool",
  async (s) => {
    s.tap.rules.push(hide("machinedrainrules"));
    const doubtful = [{ effect: "blocks", certain: false, pool: "db" }];
    expect(findings(await s.stack.preview(rolled()))).toMatchObject(doubtful);
    for (const hidden of [hide("machines"), hideDeployments]) {
      s.tap.rules.push(hidden);
      expect(findings(await s.stack.preview(rolled()))).toMatchObject(doubtful);
    }
    for (const { metadata } of s.cluster.lists.nodes as any[]) delete metadata.annotations;
    expect(texts(await s.stack.preview(rolled()))).toEqual([
      'not checked: the workloads of pool "db" (its Machines are hidden)',
    ]);
  },
);

withWorkloads("a pool that takes over is a place to go, if it has the label", async ({ stack, cluster, db }) => {
  cluster.lists.pods = db.map((name) => pod("api", name, { nodeSelector: { [TEAM]: "db" } }));
  const pending = async (program: any) =>
    findings(await stack.preview(program)).filter(({ effect }) => effect === "pending");
  expect(await pending(dev({ pools: { web: pools.web, green: pools.db } }))).toEqual([]);
  expect(await pending(dev({ pools: { web: pools.web, green: { replicas: 2 } } }))).toMatchObject([
    {
      certain: true,
      text: expect.stringContaining(
        "Deployment default/api has nowhere to go: no remaining or new Node matches its nodeSelector",
      ),
    },
  ]);
});

withWorkloads("a NodePool's pods can go to the pool that replaces it", async ({ stack, cluster, platform }) => {
  const nodeLabels = { [TEAM]: "gpu" };
  const program = (inputs: object) => ({
    ...dev({ pools }),
    gpu: { kind: "pcd:NodePool", inputs: ({ dev }: any) => ({ cluster: dev, replicas: 1, nodeLabels, ...inputs }) },
  });
  await stack.up(program({}));
  const { name } = (await platform.machines("dev")).find(({ pool }) => pool === "gpu")!;
  cluster.lists.nodes!.push(node(name, nodeLabels));
  cluster.lists.pods = [pod("train", name, { nodeSelector: nodeLabels })];
  const effects = async (inputs: object) => findings(await stack.preview(program(inputs))).map(({ effect }) => effect);
  expect([await effects({ replicas: 0 }), await effects({ name: "gpu2" })]).toEqual([["pending"], ["down"]]);
  expect(await effects({ name: "gpu2", nodeLabels: undefined })).toEqual(["pending"]);
  expect(stack.last.warnings).toContainEqual(expect.stringMatching(/^cluster "dev": pool "gpu": Deployment/));
});

withWorkloads("NodePools that shrink in one run do not count on each other", async ({ stack, cluster, platform }) => {
  const nodeLabels = { [TEAM]: "gpu" };
  const program = (x: number, y: number) => {
    const pool = (replicas: number) => ({
      kind: "pcd:NodePool",
      inputs: ({ dev }: any) => ({ cluster: dev, replicas, nodeLabels }),
    });
    return { ...dev({ pools }, { hints: { poolSizes: { x, y } } }), x: pool(x), y: pool(y) };
  };
  await stack.up(program(1, 1));
  const names = (await platform.machines("dev")).filter(({ pool }) => pool.length === 1).map(({ name }) => name);
  cluster.lists.nodes!.push(...names.map((name) => node(name, nodeLabels)));
  cluster.lists.pods = names.map((name) => pod("train", name, { nodeSelector: nodeLabels }));
  expect(findings(await stack.preview(program(0, 1)))).toEqual([]);
  expect(findings(await stack.preview(program(0, 0)))).toContainEqual(
    expect.objectContaining({ effect: "pending", certain: true }),
  );
});

withWorkloads("machines that never got a Node go first, and take no pod along", async ({ stack, platform }) => {
  await platform.stall!([{ cause: "neverJoins" }]);
  await stack.up(dev({ pools: { ...pools, db: { ...pools.db, replicas: 4 } }, waitFor: "none" }));
  await eventually(
    () => platform.machines("dev"),
    (machines) => expect(machines).toHaveLength(6),
  );
  const { changes, warnings } = await stack.preview(dev({ pools, waitFor: "none" }));
  expect([changes.map(({ effect }) => effect), warnings]).toEqual([["deletes"], []]);
});

withWorkloads("a cluster that is replaced or deleted says what goes with it", async ({ stack, cluster, web }) => {
  cluster.lists.pods!.push(...web.map((name) => pod("api", name, claiming("data"))));
  cluster.lists.persistentvolumes = [volume("data", "topology.kubernetes.io/zone", "a")];
  const counted = ["2 workloads and 1 volume go with the cluster. Move what must stay first."];
  expect(texts(await stack.preview(dev({ pools, name: "other" })))).toEqual(counted);
  expect(texts(await stack.destroy())).toEqual(counted);
});

withWorkloads("a cluster's delete names its LoadBalancer Services, if it may list them", async ({ stack, cluster }) => {
  const service = (name: string, type: string) => ({ metadata: { namespace: "shop", name }, spec: { type } });
  cluster.lists.services = [service("front", "LoadBalancer"), service("db", "ClusterIP")];
  const counted = expect.stringContaining("go with the cluster");
  cluster.forbidden = ["services"];
  expect(texts(await stack.preview(dev({ pools, name: "other" })))).toEqual([counted]);
  cluster.forbidden = [];
  expect(texts(await stack.destroy())).toEqual([
    counted,
    "the cloud may keep the load balancer of 1 Service: shop/front. Delete each such Service first.",
  ]);
});

withWorkloads(
  "lists are paged, only GET is sent, and no value of an object is printed",
  async ({ stack, cluster, db }) => {
    const secretive = { labels: { owner: "hunter2" }, nodeSelector: { [TEAM]: "hunter2" } };
    cluster.lists.pods = Array.from({ length: 1100 }, (_, index) =>
      pod(`app${index}`, db[0]!, { ...secretive, cpu: "0" }),
    );
    const result = await stack.preview(rolled());
    expect(cluster.requests.filter((request) => request.startsWith("GET /api/v1/pods?limit=200"))).toHaveLength(6);
    expect(cluster.requests.filter((request) => !/^GET .*limit=/.test(request))).toEqual([]);
    expect([findings(result).length, result.warnings.length]).toEqual([1100, 21]);
    expect(JSON.stringify(result)).not.toMatch(/hunter2|workload-token/);
  },
);

withWorkloads("a kubeconfig's commands are not run, and its files are not read", async (s) => {
  const folder = mkdtempSync(join(tmpdir(), "pcdk-test-"));
  const [ran, file] = [join(folder, "ran"), join(folder, "file")];
  writeFileSync(file, "token-of-the-runner");
  const exec = { apiVersion: "client.authentication.k8s.io/v1", command: "touch", args: [ran] };
  const previewWith = async (user: object, cluster = {}) => {
    giveKubeconfig(s, kubeconfigFor(s.cluster.url, user, cluster));
    return texts(await s.stack.preview(rolled()));
  };
  const refused = [
    "not checked: its workloads (its kubeconfig has no login of its own, and no command or file that it names is used)",
  ];
  for (const user of [{ exec }, { tokenFile: file }, { "client-certificate": file, "client-key": file }])
    expect(await previewWith(user)).toEqual(refused);
  expect(await previewWith({ token: "workload-token" }, { "certificate-authority": file })).toEqual(refused);
  expect(s.cluster.requests).toEqual([]);
  // Reading this folder as a file would fail.
  expect(await previewWith({ token: "workload-token", exec, tokenFile: folder, "client-key": folder })).toEqual([
    BLOCKED,
  ]);
  expect(existsSync(ran)).toBe(false);
  rmSync(folder, { recursive: true });
});

withWorkloads("a cluster that cannot be read is said once, in our words, and stops nothing", async (s) => {
  const gpu = (imageName: string) => ({
    kind: "pcd:NodePool",
    inputs: ({ dev }: any) => ({ cluster: dev, replicas: 1, workerNode: { imageName } }),
  });
  await s.stack.up({ ...dev({ pools }), gpu: gpu("old") });
  s.stack.environment = { env: { ...s.env, PCD_PREFLIGHT: "strict" }, timing: { preflight: 2000 } };
  const reasons = async () => texts(await s.stack.preview({ ...rolled(), gpu: gpu("new") }));
  s.cluster.fault = 403;
  expect(await reasons()).toEqual(["not checked: its workloads (its API server refuses its kubeconfig with 403)"]);
  s.cluster.fault = "hang";
  expect(await reasons()).toEqual(["not checked: its workloads (its API server gave no answer in time)"]);
  expect(s.cluster.requests).toHaveLength(2);
  s.cluster.close();
  expect(await reasons()).toEqual(["not checked: its workloads (its API server cannot be reached)"]);
  s.tap.rules.unshift(hide("dev-kubeconfig"));
  expect(await reasons()).toEqual(["not checked: its workloads (its kubeconfig Secret cannot be read)"]);
});

scenario("a strict run does not begin a NodePool's delete that would hang", async ({ stack, env, platform, pools }) => {
  const gpu = { kind: "pcd:NodePool", inputs: ({ dev }: any) => ({ cluster: dev, replicas: 1 }) };
  await stack.up({ ...dev({ pools: { a: { replicas: 1 } } }), gpu });
  await platform.stall!([{ cause: "blockedDrain", pool: "gpu" }]);
  stack.environment = { env: { ...env, PCD_PREFLIGHT: "strict" } };
  expect(await failure(stack.up(dev({ pools: { a: { replicas: 1 } } })))).toContain(
    "the budget default/web allows no eviction of web-0",
  );
  expect(Object.keys(await pools())).toEqual(["a", "gpu"]);
});

scenario("doctor asks of each pool whether it could be drained", async ({ stack, env, platform, tap }) => {
  await stack.up({ dev: { inputs: { ...BASE, pools } } });
  const drains = async () => {
    const { code, checks, stdout } = await diagnose(env);
    expect(stdout).not.toContain("web-0");
    return [code, ...checks.filter(({ name }: any) => name === "drain").map(({ status }: any) => status)];
  };
  expect(await drains()).toEqual([0, "pass", "pass"]);
  await platform.stall!([{ cause: "blockedDrain", pool: "db" }]);
  expect(await drains()).toEqual([2, "fail", "pass"]);
  expect((await pcdk(["doctor"], { env })).stdout).toMatch(
    /fail +drain .*dev\/db: the budget default\/web allows no eviction of web-0 and web-1/,
  );
  tap.rules.push(hide("dev-kubeconfig"));
  expect(await drains()).toEqual([0, "unknown", "unknown"]);
});
