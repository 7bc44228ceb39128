import type { Platform } from "../support/platform";
import { type Api, causesOf, connect, contract, conversionData, manifest, pools, poolsOf, variablesOf } from "./api";
import { contractOn } from "./api";

const v1beta2 = "cluster.x-k8s.io/v1beta2";
const poolPath = "spec.topology.workers.machineDeployments";

function v1beta2Manifest(fields: Parameters<typeof manifest>[0]) {
  return { ...manifest(fields), apiVersion: v1beta2 };
}

async function discover({ endpoint, token }: Platform) {
  const reply = await fetch(`${endpoint}/apis/cluster.x-k8s.io`, { headers: { authorization: `Bearer ${token}` } });
  const { kind, versions, preferredVersion } = (await reply.json()) as any;
  return [kind, versions.map(({ version }: any) => version), preferredVersion.groupVersion];
}

async function expectUnserved(api: Api) {
  for (const path of ["clusters?limit=1", "clusters/dev"]) {
    expect(await api.send("GET", path)).toMatchObject({ status: 404, body: "404 page not found\n" });
  }
}

contractOn("1.10", "discovery lists v1beta1 alone, and v1beta2 is a 404 in plain text", async (api, platform) => {
  await api.create();
  expect(await discover(platform)).toEqual(["APIGroup", ["v1beta1"], "cluster.x-k8s.io/v1beta1"]);
  await expectUnserved(connect(platform, "v1beta2"));
  const { headers, body } = await connect(platform, "v1beta1").send("GET", "clusters/dev");
  expect([headers.get("warning"), body.metadata.annotations]).toEqual([null, undefined]);
});

contractOn("1.10", "taints and rollout.after are dropped with a warning", async (api) => {
  const taints = [{ key: "gpu", effect: "NoSchedule", propagation: "Always" }];
  const body = manifest({ pools: [{ name: "a", taints, rollout: { after: "2030-01-01T00:00:00Z" } }] });
  const reply = await api.post(body, "dryRun=All");
  expect(Object.keys(poolsOf(reply.body)[0])).toEqual(["class", "metadata", "name", "variables"]);
  for (const field of ["taints", "rollout"]) expect(reply.headers.get("warning")).toContain(`[0].${field}`);
  expect((await api.post(body, "fieldValidation=Strict")).status).toBe(400);
});

contractOn("1.14", "v1beta1 is deprecated, and repeats the object in an annotation", async (api, platform) => {
  await api.create(manifest({ variables: { extraToken: "hunter2" } }));
  expect(await discover(platform)).toEqual(["APIGroup", ["v1beta2", "v1beta1"], v1beta2]);
  const old = connect(platform, "v1beta1");
  const { headers, body } = await old.send("GET", "clusters/dev");
  expect(headers.get("warning")).toBe(`299 - "cluster.x-k8s.io/v1beta1 Cluster is deprecated; use ${v1beta2} Cluster"`);
  expect(variablesOf(JSON.parse(body.metadata.annotations[conversionData])).extraToken).toBe("hunter2");

  expect((await old.patch([{ op: "add", path: "/metadata/annotations/a", value: "1" }])).status).toBe(200);
  const current = await connect(platform, "v1beta2").send("GET", "clusters/dev");
  expect([current.headers.get("warning"), current.body.metadata.annotations]).toEqual([null, { a: "1" }]);
});

contractOn("1.14", "dropping v1beta1 ends its watches, and the cluster stays", async (api, platform) => {
  const { uid, resourceVersion } = (await api.create()).metadata;
  const old = connect(platform, "v1beta1");
  const events = old.watch(`clusters?watch=true&resourceVersion=${resourceVersion}`);
  await events.next();
  await platform.serve(["v1beta2"]);
  for await (const { type } of events) expect(type).toBe("MODIFIED");
  await expectUnserved(old);
  expect(await discover(platform)).toEqual(["APIGroup", ["v1beta2"], v1beta2]);
  expect((await connect(platform, "v1beta2").get()).metadata.uid).toBe(uid);
  expect((await api.get()).metadata.uid).toBe(uid);
});

const oldFields = {
  strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: "50%", maxUnavailable: 1, deletePolicy: "Oldest" } },
  nodeDrainTimeout: "10m0s",
  nodeVolumeDetachTimeout: "1h0m0s",
  nodeDeletionTimeout: "0s",
  machineHealthCheck: {
    enable: true,
    nodeStartupTimeout: "1m30s",
    maxUnhealthy: "40%",
    unhealthyConditions: [{ type: "Ready", status: "Unknown", timeout: "5m0s" }],
  },
};
const newFields = {
  rollout: { strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: "50%", maxUnavailable: 1 } } },
  deletion: {
    order: "Oldest",
    nodeDrainTimeoutSeconds: 600,
    nodeVolumeDetachTimeoutSeconds: 3600,
    nodeDeletionTimeoutSeconds: 0,
  },
  healthCheck: {
    enabled: true,
    checks: {
      nodeStartupTimeoutSeconds: 90,
      unhealthyNodeConditions: [{ type: "Ready", status: "Unknown", timeoutSeconds: 300 }],
    },
    remediation: { triggerIf: { unhealthyLessThanOrEqualTo: "40%" } },
  },
};

contractOn("1.14", "a pool written in one version reads the same in the other", async (api, platform) => {
  const current = connect(platform, "v1beta2");
  await api.create(manifest({ pools: [{ name: "a", replicas: 0, ...oldFields }] }));
  const value = { name: "b", class: "ost-md", replicas: 0, ...newFields };
  const { body } = await current.patch([{ op: "add", path: `${pools}/-`, value }]);
  expect(body.spec.topology.classRef).toEqual({ name: "openstack-default-v1", namespace: "kaapi" });
  const settings = (cluster: any) =>
    poolsOf(cluster).map(({ name, class: _, replicas, variables, metadata, ...rest }: any) => rest);
  expect(settings(body)).toEqual([newFields, newFields]);
  expect(poolsOf(body)[0]).not.toHaveProperty("metadata");
  expect(settings(await api.get())).toEqual([oldFields, oldFields]);
});

contractOn("1.14", "v1beta2 creates, applies, lists and watches, with status in new places", async (api, platform) => {
  const current = connect(platform, "v1beta2");
  const { resourceVersion } = (await current.create(v1beta2Manifest({ pools: [{ name: "a", replicas: 1 }] }))).metadata;
  const { generation } = (await api.settled(1)).metadata;
  const labelled = await current.patch([{ op: "add", path: "/metadata/labels/team", value: "x" }]);
  expect(labelled.body.metadata.generation).toBe(generation);

  const { apiVersion, items } = await current.get("clusters");
  const [{ spec, status }] = items;
  expect([apiVersion, items[0].apiVersion]).toEqual([v1beta2, v1beta2]);
  expect(Object.keys(spec.infrastructureRef)).toEqual(["apiGroup", "kind", "name"]);
  expect(status).toMatchObject({
    initialization: { infrastructureProvisioned: true, controlPlaneInitialized: true },
    workers: { desiredReplicas: 1, availableReplicas: 1 },
    failureDomains: [{ name: "host-cluster1", controlPlane: true }],
    conditions: expect.arrayContaining([expect.objectContaining({ type: "WorkersAvailable" })]),
    deprecated: { v1beta1: { conditions: expect.arrayContaining([expect.objectContaining({ type: "Ready" })]) } },
  });
  expect(status).not.toHaveProperty("v1beta2");
  expect((await current.deployments())[0]).toMatchObject({
    spec: { rollout: { strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } } },
    status: {
      replicas: 1,
      upToDateReplicas: 1,
      deprecated: { v1beta1: { updatedReplicas: 1, unavailableReplicas: 0 } },
    },
  });

  expect(variablesOf((await current.apply({ enableSSH: true })).body).enableSSH).toBe(true);
  for await (const { object } of current.watch(`clusters?watch=true&resourceVersion=${resourceVersion}`)) {
    expect(object.apiVersion).toBe(v1beta2);
    if (variablesOf(object).enableSSH) break;
  }
});

contractOn("1.14", "v1beta2 refuses empty lists and objects, and the fields of v1beta1", async (api, platform) => {
  const current = connect(platform, "v1beta2");
  await api.create(manifest({ pools: [{ name: "a", replicas: 0 }] }));
  const add = (field: string, value: unknown) => ({ op: "add", path: `${pools}/0/${field}`, value });
  for (const [operation, field] of [
    [{ op: "remove", path: `${pools}/0` }, poolPath],
    [{ op: "remove", path: pools }, "spec.topology.workers"],
    [add("metadata", {}), `${poolPath}[0].metadata`],
    [add("deletion", {}), `${poolPath}[0].deletion`],
    [add("taints", []), `${poolPath}[0].taints`],
    [add("name", "GPU"), `${poolPath}[0].name`],
    [add("rollout", { strategy: { rollingUpdate: { maxSurge: 2 } } }), `${poolPath}[0].rollout.strategy.type`],
  ] as const) {
    const reply = await current.patch([operation], "dryRun=All");
    expect([operation, reply.status]).toEqual([operation, 422]);
    expect(causesOf(reply)).toContain(field);
  }
  const oldField = [add("nodeDrainTimeout", "5m")];
  expect((await current.patch(oldField)).headers.get("warning")).toContain("unknown field");
  expect(causesOf(await current.patch(oldField, "fieldValidation=Strict"))).toEqual(["patch"]);
  expect((await current.post(manifest({ name: "other" }))).status).toBe(400);
  expect((await current.patch([{ op: "remove", path: "/spec/topology/workers" }])).status).toBe(200);
});

contract("a duration is stored as Go writes it, and a bad one is refused", async (api) => {
  const post = (nodeDrainTimeout: string) =>
    api.post(manifest({ pools: [{ name: "a", nodeDrainTimeout }] }), "dryRun=All");
  expect(poolsOf((await post("90m")).body)[0].nodeDrainTimeout).toBe("1h30m0s");
  expect((await post("soon")).status).toBeGreaterThanOrEqual(400);
});
