import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import ts from "typescript";
import { CHECKOUT } from "../support/project";
import { BASE } from "../support/scenario";

// The SDK's mocks are global and report failures as unhandled rejections, so they get a process of their own.

const PRELUDE = `
  require("node:net").Socket.prototype.connect = () => { console.log("a connection was opened"); process.exit(1); };
  const pulumi = require("@pulumi/pulumi");
  const [pcd, magnum, hypershift, nvke] = ["", "/magnum", "/hypershift", "/nvke"].map((path) => require("pulumi-pcdk" + path));
  const base = ${JSON.stringify(BASE)};
  const registered = {};
  const mock = (call = ({ inputs }) => inputs) => pulumi.runtime.setMocks({ call,
    newResource: ({ name, inputs }) => ({ id: name + "_id", state: (registered[name] = inputs) }) });
  const valueOf = (output) => new Promise((resolve) => pulumi.output(output).apply(resolve));
  const thrown = (make) => { try { make(); } catch (error) { return error.message; } };`;

async function underMocks(body: string) {
  const program = `${PRELUDE} (async () => { ${body} })().then((result) => console.log(JSON.stringify(result)));`;
  const running = promisify(execFile)(process.execPath, [], { cwd: CHECKOUT });
  running.child.stdin!.end(program);
  return JSON.parse((await running).stdout);
}

/** An expression for what an example exports. */
function example(name: string) {
  const source = readFileSync(join(CHECKOUT, "examples", name, "index.ts"), "utf8");
  return `((exports) => { ${ts.transpile(source, { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2022 })}; return exports; })({})`;
}

let seen: any;
beforeAll(async () => {
  seen = await underMocks(`
    await mock(({ token, inputs }) => ({
      "pcd:index:getCluster": { liveVersion: "1.33.2" },
      "magnum:index:getClusters": { clusters: [{ name: "listed" }] },
      "pcdk:index:getKubeconfig": inputs.id === "edge_id" ? { kubeconfig: "mine" } : {},
    })[token] ?? inputs);
    const pools = { a: { replicas: pulumi.secret(2) } };
    const cluster = new pcd.OpenStackCluster("dev", { ...base, pools, network: { networkID: pulumi.output("net_id"), subnetID: pulumi.output("subnet_id") } });
    const pool = new pcd.NodePool("gpu", { cluster, replicas: 1 });
    const fleet = new pcd.Fleet("prod", { defaults: base, clusters: { edge: { wave: "a" }, shop: { wave: "b" } },
      waves: [{ name: "a", soak: "1h", gate: ({ edge }) => new pcd.NodePool("smoke", { cluster: edge, replicas: 1 }) }, { name: "b" }] });
    const ofMagnum = new magnum.Cluster("m", { clusterTemplate: "k8s" });
    const kubeconfigs = [pcd.getKubeconfig(cluster), pcd.getKubeconfig(fleet.clusters.edge), magnum.getKubeconfig(ofMagnum), hypershift.getKubeconfig("h_id")];
    const fleetWith = (wave) => new pcd.Fleet("f", { defaults: base, waves: [{ name: "a", ...wave }], clusters: { ["c" + Object.keys(wave)]: {} } });
    const poolDefaults = { replicas: 1, nodeLabels: { a: "1" }, labels: { b: "1" }, taints: [{ key: "a", effect: "NoSchedule" }],
      nodeDrainTimeout: "10m", nodeVolumeDetachTimeout: "5m", nodeDeletionTimeout: "1m", minReadySeconds: 30, deletePolicy: "Oldest",
      healthCheck: { maxUnhealthy: 1 }, rolloutAfter: "2027-01-10T02:00:00Z" };
    const own = { autoscale: { min: 0, max: 1, capacity: { cpu: 8 } }, nodeLabels: { c: "1" }, taints: [], healthCheck: { nodeStartupTimeout: "1m" } };
    await valueOf(new pcd.OpenStackCluster("defaults", { ...base, poolDefaults, pools: { plain: {}, own } }).id);
    const result = {
      pools: { poolDefaults, own, registered: registered.defaults.pools },
      ids: await valueOf([cluster.id, pool.id, fleet.clusters.shop.id, ofMagnum.id]),
      examples: await valueOf([${example("nvke")}.uid, ${example("hypershift")}.kubeconfig]),
      kubeconfigs: await valueOf(kubeconfigs),
      secret: await Promise.all(kubeconfigs.map(pulumi.isSecret)),
      found: [await pcd.getCluster({ name: "x" }), await magnum.getCluster({ name: "y" })],
      template: await magnum.getClusterTemplate({ name: "k8s" }),
      listed: [await pcd.getClusters(), await magnum.getClusters()],
      nameless: await pcd.getCluster({}).catch((error) => error.message),
      version: registered.shop.version,
      bad: [
        () => new pcd.Cluster("bad", { ...base, version: "1.33", pools: { a: { replica: 1 } } }),
        () => new pcd.NodePool("bad", { cluster, replicas: -1 }),
        () => new magnum.Cluster("bad", {}),
        () => new hypershift.HostedCluster("bad", {}),
        () => new hypershift.NodePool("bad", { cluster: "h" }),
        () => new nvke.Cluster("bad", {}),
      ].map(thrown),
      waves: [() => fleetWith({ soak: 15 }), () => fleetWith({ gate() {} })].map(thrown),
    };
    result.late = await new Promise((resolve) => {
      process.on("unhandledRejection", (error) => resolve(error.message));
      new pcd.Cluster("late", { ...base, version: pulumi.output("1.33") });
    });
    return result;`);
});

test("resources and components are registered with their inputs", () => {
  expect(seen).toMatchObject({ ids: ["dev_id", "gpu_id", "shop_id", "m_id"], version: "1.33.2" });
  expect(seen.template).toMatchObject({ id: "k8s_id", labels: {} });
  expect(seen.examples).toEqual(["training_id", expect.stringContaining("no-cluster.invalid")]);
});

test("every pool field can be a default: maps merge, and a list or a size is replaced", () => {
  const { poolDefaults, own, registered } = seen.pools;
  const merged = { nodeLabels: { a: "1", c: "1" }, healthCheck: { maxUnhealthy: 1, nodeStartupTimeout: "1m" } };
  expect(registered).toEqual({ plain: poolDefaults, own: { ...poolDefaults, ...own, ...merged, replicas: undefined } });
});

test("a kubeconfig is a secret that leads nowhere, unless the test's mock gives one", () => {
  const nowhere = expect.stringContaining("https://no-cluster.invalid");
  expect(seen).toMatchObject({ kubeconfigs: [nowhere, "mine", nowhere, nowhere], secret: [true, true, true, true] });
});

test("lookups answer from the test's mock, over a healthy cluster", () => {
  expect(seen).toMatchObject({
    found: [
      { name: "x", phase: "Provisioned", liveVersion: "1.33.2" },
      { name: "y", status: "CREATE_COMPLETE" },
    ],
    listed: [[], [{ name: "listed", healthStatus: "HEALTHY" }]],
    nameless: "getCluster: name is required",
  });
});

test("a bad input throws in the constructor of every backend", () => {
  expect(seen.bad).toEqual([
    expect.stringMatching(/version needs a patch number[^]*did you mean "replicas"/),
    expect.stringContaining("replicas must be a whole number"),
    ...Array(4).fill(expect.stringMatching(/"bad":\n.* is required/)),
  ]);
  expect(seen.waves).toEqual([
    expect.stringContaining("waves[0].soak must be a duration"),
    expect.stringContaining('the gate of the wave "a" must return the resources'),
  ]);
});

test("a bad value inside an Output fails the test too", () => {
  expect(seen.late).toContain("version needs a patch number");
});
