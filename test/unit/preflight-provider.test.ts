import { UNKNOWN } from "../../src/core/values";
import { type SimulatedOpenStack, type SimulatedRequest, type Simulator, startSimulator } from "../../src/simulator";
import { network, workerNode } from "../contract/api";
import { openProject } from "../support/openstack-project";
import { BASE, dev } from "../support/scenario";
import { type Program, Stack } from "../support/stack";

interface Opened {
  stack: Stack;
  simulator: Simulator;
  requests: SimulatedRequest[];
  /** The same state, with another value of PCD_PREFLIGHT. */
  withMode(mode: string): Stack;
}

const isOpenStack = ({ path }: SimulatedRequest) => !path.startsWith("/oidc-proxy/");
const isWrite = (request: SimulatedRequest) =>
  !isOpenStack(request) && request.method !== "GET" && !request.path.includes("dryRun");

/** The default flavor has 2 cores. */
function onSimulator(name: string, quota: SimulatedOpenStack["quota"], run: (opened: Opened) => Promise<void>) {
  test.concurrent(name, async () => {
    const requests: SimulatedRequest[] = [];
    const openstack = { networks: [network], images: [{ name: workerNode.imageName }, { name: "next" }], quota };
    const simulator = await startSimulator({ stepMs: 5, openstack, onRequest: (request) => requests.push(request) });
    const timing = { preflight: 120_000, sharedList: 600_000, stall: 300 };
    const stack = new Stack({ env: simulator.env, timing });
    const withMode = (PCD_PREFLIGHT: string) =>
      Object.assign(new Stack({ env: { ...simulator.env, PCD_PREFLIGHT }, timing }), { state: stack.state });
    await run({ stack, simulator, requests, withMode }).finally(simulator.close);
  });
}

const web = (pool: object, more: object = {}) => dev({ pools: { web: pool }, ...more });
const next = { workerNode: { ...workerNode, imageName: "next" } };
const typo = web({ replicas: 1, workerNode: { flavor: "m1.lrage" } }, { waitFor: "none" });
const cannotFinish = (line: string) => `cluster "dev": cannot finish: ${line}`;
const TYPO = 'pool "web": workerNode.flavor "m1.lrage" is not a flavor of this project. Did you mean "m1.large"?';

const clusters = (names: string[], inputs: object, hintsOf?: (index: number) => object): Program =>
  Object.fromEntries(
    names.map((name, index) => [
      name,
      { inputs: { ...BASE, name, pools: { web: { replicas: 1 } }, ...inputs }, hints: hintsOf?.(index) },
    ]),
  );

onSimulator("a mistake warns in the preview, and stops up before it writes", {}, async ({ stack, requests }) => {
  expect((await stack.preview(typo)).warnings).toEqual([cannotFinish(TYPO)]);
  await expect(stack.up(typo)).rejects.toThrow(/Did you mean "m1.large"\?\n.*PCD_PREFLIGHT/);
  expect(requests.filter(isWrite)).toEqual([]);
  expect(stack.state).toEqual({});
});

onSimulator(
  "strict fails the preview, warn stops nothing, and off asks nothing",
  {},
  async ({ withMode, requests }) => {
    expect((await withMode("off").preview(typo)).warnings).toEqual([]);
    expect(requests.filter(isOpenStack)).toEqual([]);
    await expect(withMode(" Strict").preview(typo)).rejects.toThrow("m1.lrage");
    await expect(withMode("yes please").preview(typo)).rejects.toThrow("must be on, strict, warn or off");
    expect((await withMode("warn").up(typo)).warnings).toEqual([cannotFinish(TYPO)]);
  },
);

onSimulator("a surge that is stopped does fail, and the advised one finishes", { cores: 8 }, async (opened) => {
  const { stack, requests, withMode } = opened;
  const surging = (maxSurge: number | string, more = {}) => web({ replicas: 3, rollingUpdate: { maxSurge } }, more);
  await stack.up(surging(1));
  requests.length = 0;
  await stack.preview(surging(1));
  expect(requests).toEqual([]);

  const line = 'pool "web" needs 4 cores at its peak, and 2 of 8 are free. Lower maxSurge to 1, or raise the quota.';
  expect((await stack.preview(surging("50%", next))).warnings).toEqual([cannotFinish(line)]);
  await expect(stack.up(surging(2, next))).rejects.toThrow(line);
  expect(requests.filter(isWrite)).toEqual([]);
  expect((await stack.up(surging(1, next))).warnings).toEqual([]);
  await expect(withMode("off").up(surging(2))).rejects.toThrow("Quota exceeded for cores");
});

onSimulator("a roll that the quota has stopped is rolled back with no surge", { cores: 4 }, async ({ withMode }) => {
  const stack = withMode("off");
  await stack.up(web({ replicas: 2 }));
  await expect(stack.up(web({ replicas: 2 }, next))).rejects.toThrow("Quota exceeded for cores");
  await stack.up(web({ replicas: 2, rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } }));
  expect(stack.state.dev!.outputs.poolStatus.web).toEqual({ desired: 2, ready: 2, upToDate: 2 });
});

onSimulator(
  "a server that found no host ends the wait with Nova's fault",
  {},
  async ({ stack, simulator, requests }) => {
    simulator.stall([{ cause: "noValidHost" }]);
    await expect(stack.up(web({ replicas: 3 }))).rejects.toThrow(/( has failed .*: No valid host was found\.\n.*){3}/);
    expect(requests.filter(({ path }) => path.includes("/servers/detail"))).toHaveLength(1);
  },
);

onSimulator("a new pool needs room before the old one goes", { instances: 3 }, async ({ stack }) => {
  await stack.up(web({ replicas: 2 }));
  const { warnings } = await stack.preview(dev({ pools: { api: { replicas: 2 } } }));
  expect(warnings).toEqual([expect.stringContaining('pool "api" needs 2 instances at its peak, and 1 of 3 is free')]);
});

onSimulator("a delete-first replacement counts what it frees, and is stopped first", { cores: 4 }, async (opened) => {
  const { stack, requests } = opened;
  const moved = (replicas: number) =>
    dev(
      { pools: { web: { replicas } }, deploymentUnit: { ...BASE.deploymentUnit, domain: "example.org" } },
      {
        deleteBeforeReplace: true,
      },
    );
  await stack.up(web({ replicas: 2 }));
  requests.length = 0;
  await expect(stack.up(moved(3))).rejects.toThrow("cores at its peak");
  expect(requests.filter(isWrite)).toEqual([]);
  expect((await stack.up(moved(2))).steps).toEqual({ dev: "replace" });
});

onSimulator("clusters that roll at once add up, and those of separate waves do not", { cores: 8 }, async (opened) => {
  const { stack, requests } = opened;
  const names = ["a", "b", "c"];
  await stack.up(clusters(names, {}));
  requests.length = 0;
  const { warnings } = await stack.preview(clusters(names, next));
  expect(warnings).toEqual([1, 2].map(() => expect.stringContaining("Change fewer clusters at once")));
  const paths = requests.filter(isOpenStack).map(({ path }) => path);
  expect(paths).toEqual([...new Set(paths)]);

  const inWaves = clusters(names, next, (index) => ({ wave: { fleet: "prod", name: `w${index}`, index } }));
  expect((await stack.preview(inWaves)).warnings).toEqual([]);
  expect((await stack.up(inWaves)).warnings).toEqual([]);
});

onSimulator("a NodePool is checked with what it inherits", { cores: 3 }, async ({ stack }) => {
  await stack.up(dev());
  const gpu = { kind: "pcd:NodePool", inputs: (ids: any) => ({ name: "gpu", cluster: ids.dev, replicas: 2 }) };
  await expect(stack.up({ ...dev(), gpu })).rejects.toThrow('pool "gpu" needs 4 cores');
});

onSimulator("what is not known is not held against a change", { volumes: 0 }, async ({ withMode }) => {
  const warningsOf = async (pool: object, more = {}) => (await withMode("strict").preview(web(pool, more))).warnings;
  const unknown = { network: { networkID: UNKNOWN, subnetID: UNKNOWN }, rootVolume: UNKNOWN };
  expect(await warningsOf({ replicas: 1, workerNode: { flavor: UNKNOWN } }, unknown)).toEqual([
    expect.stringContaining("some inputs are not known yet"),
  ]);
  expect(await warningsOf({ replicas: 1, rootVolume: { size: 20 } })).toEqual([
    expect.stringContaining('size is passed on as it is; did you mean "sizeGiB"?'),
    expect.stringContaining('not checked: the root volume of pool "web"'),
  ]);
  expect(await warningsOf({ autoscale: { min: 0, max: 2 }, workerNode: { flavor: "m1.lrage" } })).toContain(
    `cluster "dev": ${TYPO}`,
  );
});

onSimulator("a root volume's zone is held to Cinder's zones", {}, async ({ stack, withMode }) => {
  const zoned = (availabilityZone: unknown, failureDomain?: string) =>
    web({ replicas: 1, failureDomain, rootVolume: { sizeGiB: 20, availabilityZone } });
  const warningsOf = async (...given: Parameters<typeof zoned>) => (await stack.preview(zoned(...given))).warnings;
  const lacking = [expect.stringMatching(/cannot finish: .* gives the zone "az1", which Cinder lacks.* is "nova"/)];
  for (const zone of [{ name: "az1" }, { from: "Name", name: "az1" }, "az1"]) {
    expect(await warningsOf(zone)).toEqual(lacking);
  }
  expect(await warningsOf({ from: "Machine" }, "az1")).toEqual(lacking);
  expect(await warningsOf({ from: "Machine" })).toEqual([]);
  expect(await warningsOf({ name: "nova" }, "az1")).toEqual([]);
  expect(await warningsOf({ from: UNKNOWN }, "az1")).toEqual([expect.stringContaining("some inputs are not known")]);
  expect(await warningsOf({ from: "Host" })).toEqual([expect.stringContaining("not checked: the root volume")]);

  await stack.up(zoned({ from: "Machine" }));
  expect(await warningsOf({ from: "Machine" }, "az1")).toEqual(lacking);
  await expect(withMode("off").up(zoned({ from: "Machine" }, "az1"))).rejects.toThrow("zone 'az1' is invalid");
});

onSimulator("a cluster's address pairs are checked for each pool that gets them", {}, async ({ stack }) => {
  const allowedAddressPairs = Array.from({ length: 11 }, (_, index) => `192.0.2.${index}/32`);
  const line = 'pool "web": allowedAddressPairs has 11 entries';
  await expect(stack.up(web({ replicas: 1 }, { allowedAddressPairs }))).rejects.toThrow(line);
  await stack.up(web({ replicas: 1 }));
  const { warnings } = await stack.preview(web({ replicas: 1 }, { allowedAddressPairs }));
  expect(warnings).toContainEqual(expect.stringContaining(line));
});

onSimulator("a secret stays out of the findings and of the plan's record", {}, async ({ stack }) => {
  const inputs = { pools: { web: { replicas: 2 } }, workerNode: { ...workerNode, imageName: "private-build" } };
  const { records, warnings } = await stack.preview(dev(inputs, { secrets: [["workerNode", "imageName"]] }));
  expect(JSON.stringify([records, warnings])).not.toContain("private-build");
  expect(records.flatMap(({ preflight }) => preflight ?? [])).toEqual([
    {
      findings: [{ level: "error", message: expect.stringContaining('"[secret]" is not an image') }],
      totals: { cores: 4, ramMiB: 8192, diskGiB: 80 },
    },
  ]);
});

onSimulator("without a login nothing is asked, and only strict says so", {}, async ({ simulator, requests }) => {
  const { PCD_ENDPOINT, PCD_NAMESPACE, PCD_TOKEN } = simulator.env;
  const warningsOf = async (PCD_PREFLIGHT: string) =>
    (await new Stack({ env: { PCD_ENDPOINT, PCD_NAMESPACE, PCD_TOKEN, PCD_PREFLIGHT } }).preview(typo)).warnings;
  expect(await warningsOf("")).toEqual([]);
  expect(await warningsOf("strict")).toEqual([expect.stringContaining("there is no OpenStack login")]);
  expect(requests.filter(isOpenStack)).toEqual([]);
});

test("only a new cluster is held to the quota of security groups, also if it has no pool", async () => {
  const simulator = await startSimulator({ stepMs: 5, openstack: {} });
  const quota = { port: { limit: -1, used: 0 }, security_group: { limit: 10, used: 10 } };
  const neutron = await openProject({ networks: [network] }, ({ pathname }) =>
    pathname.includes("/quotas/") ? [200, { quota }] : undefined,
  );
  const env = { ...simulator.env, OS_NETWORK_ENDPOINT_OVERRIDE: `${neutron.origin}/neutron` };
  const stack = new Stack({ env, timing: { preflight: 120_000 } });
  const machines = { workerNode: { ...workerNode, imageName: "ub22-k8s-133" }, waitFor: "none" };
  try {
    const full = [expect.stringMatching(/^cluster "dev": it may need 2 security groups, and 0 of 10 are free/)];
    expect((await stack.preview(web({ replicas: 1 }, machines))).warnings).toEqual(full);
    expect((await stack.up(dev(machines))).warnings).toEqual(full);
    expect((await stack.preview(web({ replicas: 1 }, machines))).warnings).toEqual([]);
    const deploymentUnit = { ...BASE.deploymentUnit, domain: "example.org" };
    const { warnings } = await stack.preview(dev({ ...machines, deploymentUnit }, { deleteBeforeReplace: true }));
    expect(warnings.join()).not.toContain("security group");
  } finally {
    await Promise.all([simulator.close(), neutron.close()]);
  }
});

test("a simulated project with a mistake is refused, naming the property", async () => {
  const openstack = { quota: { core: 1 }, flavors: [{ name: "a", cores: "2", ramMiB: 1, diskGiB: 1 }] } as any;
  await expect(startSimulator({ openstack })).rejects.toThrow(
    /openstack\.flavors\.0\.cores: .*\nopenstack\.quota: .*"core"/,
  );
});
