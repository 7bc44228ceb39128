import { bounds, byName, byohManifest, causesOf, connect, contract, deploymentUnit, head } from "./api";
import { manifest, network, poolsOf, variablesOf } from "./api";

const pools = "spec.topology.workers.machineDeployments";

contract("a new cluster has PCD's defaults and no status", async (api, { namespace }) => {
  const variables = { apiServerFlags: ["--v=2"] };
  const cluster = await api.create(manifest({ pools: [{ name: "a", replicas: 0 }], variables }));

  expect(cluster.status).toBeUndefined();
  expect(cluster.metadata).toMatchObject({
    namespace,
    generation: 1,
    resourceVersion: expect.stringMatching(/^\d+$/),
    labels: { "cas-capi-version": "v1.33", "kaapi.pf9.io/infra-addon": "openstack", "pcd-kaapi.pf9.io/region": "r1" },
  });
  expect(cluster.spec).toMatchObject({
    controlPlaneEndpoint: { host: "dev.default-service.k8s.pcd.example.com", port: 443 },
    topology: { version: "v1.33.2", class: "openstack-default-v1", classNamespace: "kaapi" },
  });
  expect(variablesOf(cluster)).toMatchObject({
    deploymentUnit: { ...deploymentUnit, keystoneDomain: "default", keystoneTenant: "service", type: "saas", vip: "" },
    apiServerFlags: expect.arrayContaining(["--v=2", "--authentication-config=/etc/kubernetes/oidc-auth/oidc.yaml"]),
    kubeadmConfigFiles: expect.anything(),
    customSecurityGroupRules: expect.anything(),
  });
  expect(Object.keys(variablesOf(cluster))[0]).not.toBe("deploymentUnit");
  expect(byName(poolsOf(cluster)[0].variables.overrides)).toEqual({ network });
});

contract("a BYOH cluster gets its own class and no overrides", async (api) => {
  const cluster = await api.create(byohManifest(0));
  expect(cluster.spec.topology.class).toBe("byoh-default-v1");
  expect(poolsOf(cluster)).toEqual([{ name: "a", class: "byoh-md", replicas: 0, metadata: {} }]);
});

contract("a name that is taken is 409, in a dry run too", async (api) => {
  await api.create();
  for (const query of ["", "dryRun=All"]) {
    expect(await api.post(manifest(), query)).toMatchObject({ status: 409, body: { reason: "AlreadyExists" } });
  }
});

contract("a dry run shows the defaults and stores nothing", async (api) => {
  const { status, body } = await api.post(manifest(), "dryRun=All");
  expect([status, body.spec.topology.version]).toEqual([201, "v1.33.2"]);
  expect(await api.get()).toMatchObject({
    kind: "Status",
    code: 404,
    reason: "NotFound",
    details: { name: "dev", group: "cluster.x-k8s.io", kind: "clusters" },
  });
});

contract("an invalid dryRun is refused before the body is read", async (api) => {
  const replies = [
    await api.post({}, "dryRun=probe"),
    await api.post("{", "dryRun=probe"),
    await api.patch({}, "dryRun=probe"),
    await api.send("DELETE", "clusters/dev?dryRun=probe"),
  ];
  expect(replies.map((reply) => [reply.status, causesOf(reply)])).toEqual(Array(4).fill([422, ["dryRun"]]));
  expect((await api.post({})).status).toBe(400);
  expect((await api.post("{")).status).toBe(400);
});

const pool = (fields: object) => ({ pools: [{ name: "a", ...fields }] });
const refusals: [string, object, string][] = [
  ["an upper-case name", { name: "Dev" }, "metadata.name"],
  ["a name of 64 characters", { name: "a".repeat(64) }, "metadata.name"],
  ["a bad label", { metadata: { labels: { team: "a b" } } }, "metadata.labels"],
  ["too many annotations", { metadata: { annotations: { a: "x".repeat(270_000) } } }, "metadata.annotations"],
  ["a version without a patch number", { version: "1.33" }, "spec.topology.version"],
  ["two pools of one name", { pools: [{ name: "a" }, { name: "a" }] }, `${pools}[1]`],
  ["a pool name that is no label value", pool({ name: "a b" }), `${pools}[0].name`],
  ["an unknown pool class", pool({ class: "byoh-md" }), `${pools}[0].class`],
  ["replicas beside bounds", pool({ replicas: 1, metadata: bounds(1, 2) }), `${pools}[a].replicas`],
  ["an unknown strategy", pool({ strategy: { type: "Recreate" } }), `${pools}[0].strategy.type`],
  ["a bad pool annotation", pool({ metadata: { annotations: { "a b": "" } } }), `${pools}[a].metadata.annotations`],
  ["no network", { variables: { network: undefined } }, "spec.topology.variables"],
  ["a variable of the wrong type", { variables: { enableSSH: "yes" } }, "spec.topology.variables[enableSSH].value"],
  [
    "a variable that lacks a field",
    { variables: { workerNode: { flavor: "m1.small" } } },
    "spec.topology.variables[workerNode].value.imageName",
  ],
  [
    "an override that lacks a field",
    pool({ variables: { overrides: [{ name: "workerNode", value: { flavor: "m1.small" } }] } }),
    `${pools}[a].variables.overrides[workerNode].value.imageName`,
  ],
];

for (const [what, fields, field] of refusals) {
  contract(`${what} is 422 at ${field}`, async (api) => {
    const reply = await api.post(manifest(fields));
    expect(reply).toMatchObject({ status: 422, body: { kind: "Status", reason: "Invalid" } });
    expect(causesOf(reply)).toContain(field);
  });
}

contract("a 422 about a variable repeats its value", async (api) => {
  const { body } = await api.post(manifest({ variables: { enableSSH: "marker" } }));
  expect(body.message).toContain("marker");
});

contract("a minimum above the maximum passes admission", async (api) => {
  expect((await api.post(manifest(pool({ metadata: bounds(5, 1) })), "dryRun=All")).status).toBe(201);
});

contract("a body that names another namespace is 400", async (api) => {
  expect((await api.post(manifest({ metadata: { namespace: "other" } }))).status).toBe(400);
});

contract("the proxy refuses a wrong token in plain text", async (_, platform) => {
  const reply = await connect({ ...platform, token: "wrong" }).post(head);
  expect(reply).toMatchObject({ status: 401, body: expect.any(String) });
});
