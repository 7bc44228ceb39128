import { contract, deploymentUnit, manifest } from "./api";

const namesIn = ({ items }: any) => items.map(({ metadata }: any) => metadata.name);

contract("a list comes in pages, by name", async (api) => {
  for (const name of ["c", "a", "b"]) await api.create(manifest({ name }));
  const first = await api.get("clusters?limit=2");
  const second = await api.get(`clusters?limit=2&continue=${encodeURIComponent(first.metadata.continue)}`);
  expect([first.kind, namesIn(first), namesIn(second)]).toEqual(["ClusterList", ["a", "b"], ["c"]]);
  expect(second.metadata).toMatchObject({ continue: "", resourceVersion: first.metadata.resourceVersion });
  expect(namesIn(await api.get("clusters?fieldSelector=metadata.name%3Db"))).toEqual(["b"]);
  expect((await api.send("GET", "clusters?limit=2&continue=nonsense")).status).toBe(400);
});

contract("the proxy lists only its region, whatever the selector, but gets any name", async (api) => {
  await api.create();
  await api.create(manifest({ name: "far", variables: { deploymentUnit: { ...deploymentUnit, region: "r2" } } }));
  expect(namesIn(await api.get("clusters?labelSelector=team%3Dnone"))).toEqual(["dev"]);
  expect((await api.get("clusters/far")).metadata.name).toBe("far");
  expect((await api.get("clusters/all-clusters-in-pf9-tenant-namespace")).kind).toBe("ClusterList");
});

contract("a watch replays from a list's version, then follows, in order", async (api) => {
  const { resourceVersion } = (await api.get("clusters")).metadata;
  await api.create();
  const types: string[] = [];
  let last = Number(resourceVersion);
  let deleted = false;
  for await (const { type, object } of api.watch(`clusters?watch=true&resourceVersion=${resourceVersion}`)) {
    expect(Number(object.metadata.resourceVersion)).toBeGreaterThan(last);
    last = Number(object.metadata.resourceVersion);
    if (types.at(-1) !== type) types.push(type);
    if (type === "DELETED") break;
    if (object.status?.controlPlaneReady && !deleted)
      deleted = (await api.send("DELETE", "clusters/dev")).status === 200;
  }
  expect(types).toEqual(["ADDED", "MODIFIED", "DELETED"]);
});

contract("a watch from an expired version is 200 and one ERROR event", async (api) => {
  const events = [];
  for await (const event of api.watch("clusters?watch=true&resourceVersion=1")) events.push(event);
  expect(events).toMatchObject([{ type: "ERROR", object: { kind: "Status", code: 410, reason: "Expired" } }]);
});

contract("a watch that allows bookmarks gets one before it times out", async (api) => {
  const { resourceVersion } = (await api.get("clusters")).metadata;
  const query = `watch=true&resourceVersion=${resourceVersion}&allowWatchBookmarks=true&timeoutSeconds=4`;
  const events = [];
  for await (const event of api.watch(`clusters?${query}`)) events.push(event);
  expect(events.at(-1)).toMatchObject({
    type: "BOOKMARK",
    object: { kind: "Cluster", metadata: { resourceVersion: expect.stringMatching(/^\d+$/) } },
  });
});

contract("a pool's MachineDeployment can be watched, and read by name", async (api) => {
  const { resourceVersion } = (await api.get("machinedeployments")).metadata;
  const { uid } = (await api.create(manifest({ pools: [{ name: "a", replicas: 1 }] }))).metadata;
  let name;
  for await (const { object } of api.watch(`machinedeployments?watch=true&resourceVersion=${resourceVersion}`)) {
    name = object.metadata.name;
    if (object.status?.availableReplicas === 1) break;
  }
  expect(name).toMatch(/^dev-a-\w+$/);
  expect(await api.get(`machinedeployments/${name}`)).toMatchObject({
    metadata: {
      labels: { "cluster.x-k8s.io/cluster-name": "dev", "topology.cluster.x-k8s.io/deployment-name": "a" },
      ownerReferences: [{ kind: "Cluster", name: "dev", uid }],
    },
    spec: { clusterName: "dev", replicas: 1, template: { spec: { version: "v1.33.2" } } },
    status: { replicas: 1, updatedReplicas: 1, readyReplicas: 1 },
  });
});
