import fc from "fast-check";
import { looksSecret } from "../../src/core/import/draft";
import { declare, importer } from "../../src/pcd/import";
import { programOf } from "../../src/cli/import/typescript";
import { v1beta1 } from "../../src/capi/api/v1beta1";
import { created, parsed } from "../support/wire";
import { bounds, deploymentUnit, manifest, named, network, workerNode } from "../contract/api";
import { importInto } from "../support/import";
import { declaredBy, pcdk } from "../support/pcdk";
import { dev, type Scenario, scenario } from "../support/scenario";
import { clusterInputs, expectDeclared } from "../support/specs";

const overriding = (values: object) => ({ variables: { overrides: named(values) } });

/** Imports "dev", proves that adopting it changes nothing, and returns what was printed. */
async function adopted({ api, stack, tap }: Scenario) {
  // The controller may still be filling in the rest of the spec.
  const before = (await api.get()).spec.topology;
  const imported = await importInto(stack, tap, "dev");
  expect((await api.get()).spec.topology).toEqual(before);
  return { ...imported, inputs: imported.inputs.dev };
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
  const annotations = { "cluster.x-k8s.io/paused": "", "cluster.x-k8s.io/remediate-machine": "" };
  const pools = [
    { name: "a", replicas: 1, strategy: { remediation: { maxInFlight: 2 } }, metadata: { annotations } },
    { name: "b", replicas: 0, ...overriding({ workerNode: { ...workerNode, adminPassword: "marker" } }) },
    { name: "unsized" },
  ];
  const variables = {
    extraToken: "marker",
    extraSettings: { depth: 2 },
    schedulerFlags: ["--v=2", "--proxy=https://user:marker@example.com", "--client-secret marker"],
  };
  await world.api.create(manifest({ pools, variables, metadata: { annotations: { "db-password": "marker" } } }));
  const { inputs, notes, stdout, stderr } = await adopted(world);
  expect(stdout + stderr).not.toContain("marker");
  expect(inputs).toMatchObject({ variables: { extraSettings: { depth: 2 } }, schedulerFlags: ["--v=2"] });
  expect(inputs.pools).toEqual({ a: { replicas: 1 }, b: { replicas: 0 } });
  expect(notes).toEqual([
    "pools.a.strategy.remediation.maxInFlight: there is no input for it",
    "pools.a.annotations.cluster.x-k8s.io/paused: a pause is not imported",
    "pools.b.workerNode.adminPassword: it may hold a secret",
    "--proxy in schedulerFlags: it may hold a secret",
    "--client-secret in schedulerFlags: it may hold a secret",
    "variables.extraToken: it may hold a secret",
    "annotations.db-password: it may hold a secret",
    expect.stringMatching(/^pools.a.annotations\["cluster.x-k8s.io.remediate-machine"\]: it would have a health check/),
    "pools.unsized: pools.unsized.replicas or autoscale is required",
  ]);
});

test.each([
  ["env", [{ name: "DB_PASSWORD", value: "x" }], true],
  ["args", ["--oidc-client-secret=x"], true],
  ["cloudInit", "users:\n- passwd: x", true],
  ["config", '{"apiKey":"x"}', true],
  ["cache", "redis://:x@cache", true],
  ["bearer", "eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0.", true],
  ["credsSecretName", "creds", false],
  ["identity", { secretRef: { name: "cloud", namespace: "capo", key: "clouds.yaml" } }, false],
  ["files", [{ contentFrom: { secret: { name: "azure", key: "azure.json" } } }], false],
  ["secret", { key: "x" }, true],
  ["identity", { secretRef: { name: "cloud", value: "x" } }, true],
  ["useToken", "true", false],
  ["tokenTTL", 30, false],
  ["key", "arn:aws:secretsmanager:eu-west-1:123456789012", false],
  ["mirror", "https://registry.example.com:5000/a@b", false],
])("whether %s of %j looks secret: %s", (name, value, expected) => {
  expect(looksSecret(name, value)).toBe(expected);
});

for (const empty of [[], {}]) {
  scenario(`a variable that is ${JSON.stringify(empty)} is kept`, async (world) => {
    await world.api.create(manifest({ variables: { extraSettings: empty } }));
    expect((await adopted(world)).inputs.variables).toEqual({ extraSettings: empty });
  });
}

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
  const program = programOf(importer, [{ type: "Cluster", name: text, inputs, leftOut: [`a\nthrow 1\u2028throw 2`] }]);
  expect(JSON.stringify(declaredBy(program)[text]!.inputs)).toBe(JSON.stringify(inputs));
  expect(program).not.toMatch(/[\u2028\u202e\x9b]/);
});

test("any cluster that a program can make is imported whole", () => {
  const property = fc.property(clusterInputs(3), (declared: any) => {
    // This says nothing, and is not printed.
    fc.pre(declared.enableSSH !== false);
    const cluster = created(v1beta1, { ...declared, name: "dev" });
    const { inputs, leftOut } = declare({ cluster: parsed(v1beta1, cluster), deployments: [] }, () => undefined);
    expect(leftOut).toEqual([]);
    expectDeclared(cluster, { pools: {}, ...inputs });
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
