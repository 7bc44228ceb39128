import fc from "fast-check";
import { adoptable } from "../../src/cli/import/adoptable";
import { programOf } from "../../src/cli/import/typescript";
import { v1beta1 } from "../../src/capi/api/v1beta1";
import { created, parsed } from "../support/wire";
import { bounds, deploymentUnit, manifest, named, network, workerNode } from "../contract/api";
import { declaredBy, pcdk } from "../support/pcdk";
import { dev, type Scenario, scenario } from "../support/scenario";
import { clusterInputs, expectDeclared } from "../support/specs";

const overriding = (values: object) => ({ variables: { overrides: named(values) } });

/** Imports "dev", proves that adopting it changes nothing, and returns what was printed. */
async function adopted({ api, env, stack, tap }: Scenario) {
  const before = (await api.get()).spec;
  const seen = tap.requests.length;
  const { code, stdout, stderr } = await pcdk(["import", "dev"], { env });
  expect({ code, stderr }).toMatchObject({ code: 0 });
  expect(tap.requests.slice(seen).filter(({ method }) => method !== "GET")).toEqual([]);
  const { inputs } = declaredBy(stdout).dev!;
  const program = { imported: { inputs: { ...inputs, name: "dev" } } };
  expect((await stack.up(program)).lines).not.toContainEqual(expect.stringMatching(/machine|control plane/));
  await stack.refresh();
  expect((await stack.preview(program)).steps).toEqual({ imported: "same" });
  expect((await api.get()).spec).toEqual(before);
  return { inputs, stdout, stderr };
}

scenario("prints only what the user set", async (world) => {
  const pools = [
    { name: "general", replicas: 0, failureDomain: "host-cluster1", ...overriding({ workerNode }) },
    {
      name: "burst",
      metadata: bounds(1, 9),
      strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: "25%", maxUnavailable: 0 } },
      ...overriding({ workerNode: { ...workerNode, flavor: "m1.large" } }),
    },
  ];
  const variables = { apiServerFlags: ["--audit-log-maxage=7"], enableSSH: false };
  const annotations = { "kubectl.kubernetes.io/last-applied-configuration": "{}" };
  const { metadata } = await world.api.create(
    manifest({ pools, variables, metadata: { labels: { team: "web" }, annotations } }),
  );
  const { stdout, stderr } = await adopted(world);
  expect(stderr).toBe("");
  expect(stdout.slice(stdout.indexOf("new "))).toBe(`new pcd.Cluster(
  "dev",
  {
    adopt: "${metadata.uid}",
    version: "1.33.2",
    deploymentUnit: { name: "pcd", domain: "example.com", region: "r1" },
    network: { networkID: "${network.networkID}", subnetID: "${network.subnetID}" },
    workerNode: { flavor: "m1.medium", imageName: "ub22" },
    pools: {
      burst: { autoscale: { min: 1, max: 9 }, workerNode: { flavor: "m1.large" }, rollingUpdate: { maxSurge: "25%" } },
      general: { replicas: 0, failureDomain: "host-cluster1" },
    },
    apiServerFlags: ["--audit-log-maxage=7"],
    labels: { team: "web" },
  },
  { protect: true },
);
`);
});

scenario("says what it leaves out, and prints nothing that looks secret", async (world) => {
  const pools = [
    { name: "a", replicas: 1, nodeDrainTimeout: "5m0s", metadata: { labels: { tier: "a" } } },
    { name: "unsized" },
  ];
  const variables = {
    extraToken: "marker",
    extraSettings: { depth: 2 },
    schedulerFlags: ["--v=2", "--proxy=https://user:marker@example.com"],
  };
  await world.api.create(manifest({ pools, variables, metadata: { annotations: { "db-password": "marker" } } }));
  const { inputs, stdout, stderr } = await adopted(world);
  expect(stdout + stderr).not.toContain("marker");
  expect(inputs).toMatchObject({ variables: { extraSettings: { depth: 2 } }, schedulerFlags: ["--v=2"] });
  const notes = stdout.match(/(?<=^\/\/ Left out: ).*/gm)!;
  expect(notes).toEqual([
    "pools.a.nodeDrainTimeout: there is no input for it",
    "pools.a.labels: there is no input for it",
    "--proxy in schedulerFlags: it may hold a secret",
    "variables.extraToken: it may hold a secret",
    "annotations.db-password: it may hold a secret",
    "pools.unsized: pools.unsized.replicas or autoscale is required",
  ]);
  for (const note of notes) expect(stderr).toContain(note);
});

scenario("a default that some pool lacks is declared by the pools that have it", async (world) => {
  const variables = {
    workerNode: { ...workerNode, serverGroup: "g" },
    rootVolume: { size: 20 },
    deploymentUnit: { ...deploymentUnit, type: "onprem", vip: "10.0.0.9" },
  };
  const other = { ...network, subnetID: network.networkID };
  const pools = [
    { name: "a", replicas: 1 },
    { name: "b", replicas: 1, ...overriding({ workerNode, rootVolume: { size: 50 }, network: other }) },
  ];
  await world.api.create(manifest({ pools, variables }));
  const { inputs } = await adopted(world);
  expect(inputs).toMatchObject({ ...variables, workerNode });
  expect(inputs.pools).toEqual({
    a: { replicas: 1, workerNode: { serverGroup: "g" } },
    b: { replicas: 1, rootVolume: { size: 50 }, network: other },
  });
});

scenario("--all leaves other stacks' clusters and NodePools alone", async ({ api, env, stack }) => {
  await api.create(manifest({ name: "free" }));
  const gpu = { kind: "pcd:NodePool", inputs: (ids: any) => ({ cluster: ids.dev, replicas: 1 }) };
  await stack.up({ ...dev({ pools: { a: { replicas: 1 } } }), gpu });
  const all = await pcdk(["import", "--all"], { env });
  expect(Object.keys(declaredBy(all.stdout))).toEqual(["free"]);
  expect(all.stderr).toContain('cluster "dev" is left out: it belongs to the resource "dev" of the stack');

  const byName = await pcdk(["import", "dev", "dev"], { env });
  expect(byName.stderr).toContain("Adopting takes it from there.");
  expect(byName.stdout).toContain('// Left out: pools.gpu: it belongs to the resource "gpu"');
  expect(byName.stdout).not.toContain("annotations:");
  expect(declaredBy(byName.stdout).dev!.inputs.pools).toEqual({ a: { replicas: 1 } });
});

scenario("prints nothing unless every named cluster can be imported", async ({ api, env }) => {
  const failure = (message: string) => ({ code: 1, stdout: "", stderr: expect.stringContaining(message) });
  expect(await pcdk(["import", "--all"], { env })).toEqual(failure("there is no cluster to import"));
  await api.create();
  expect(await pcdk(["import", "a", "dev", "b"], { env })).toEqual(failure('there is no cluster "a" or "b"'));
  expect(await pcdk(["import", "Dev"], { env })).toEqual(failure('try "dev"'));
  await api.create(manifest({ name: "going", metadata: { finalizers: ["example.com/hold"] } }));
  await api.send("DELETE", "clusters/going");
  expect(await pcdk(["import", "dev", "going"], { env })).toEqual(failure("is left out: it is being deleted"));
});

scenario("a named connection is used, and written down", async ({ api, env }) => {
  await api.create();
  const eu = Object.fromEntries(Object.entries(env).map(([name, value]) => [name.replace("PCD_", "PCD_EU_"), value]));
  const { stdout } = await pcdk(["import", "--all", "--connection", "eu"], { env: eu });
  expect(declaredBy(stdout).dev!.inputs.connection).toBe("eu");
});

test("a cluster's text stays text in the program", () => {
  const text = '"`${a}\\ */ \n\u2028\u202e\x9b // ';
  const inputs = { variables: JSON.parse(`{"__proto__":{"a":1}}`), [text]: [text.repeat(9), { [text]: null }, [], {}] };
  const program = programOf([[text, { inputs, leftOut: [`a\nthrow 1\u2028throw 2`] }]]);
  expect(JSON.stringify(declaredBy(program)[text]!.inputs)).toBe(JSON.stringify(inputs));
  expect(program).not.toMatch(/[\u2028\u202e\x9b]/);
});

test("any cluster that a program can make is imported whole", () => {
  const owner = { project: "infra", stack: "test", name: "dev", claim: "c" };
  const property = fc.property(clusterInputs(3), (declared: any) => {
    // These say nothing, and are not printed.
    fc.pre(declared.enableSSH !== false && JSON.stringify(declared.variables?.extraSettings) !== "{}");
    const cluster = created(v1beta1, { ...declared, name: "dev" });
    const { inputs, leftOut } = adoptable({ cluster: parsed(v1beta1, cluster), deployments: [] });
    expect(leftOut).toEqual([]);
    expectDeclared(cluster, { pools: {}, ...inputs });
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
