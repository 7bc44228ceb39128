import { causesOf, contract, manifest, pools, poolsOf } from "./api";

const onePool = manifest({ pools: [{ name: "a", replicas: 0 }] });
const label = { op: "add", path: "/metadata/labels/team", value: "x" };

contract("a failed test or a missing parent is 422 with no hint, and nothing is written", async (api) => {
  await api.create(onePool);
  for (const operation of [
    { op: "test", path: `${pools}/0/name`, value: "b" },
    { op: "test", path: `${pools}/3/name`, value: "a" },
    { op: "add", path: `${pools}/0/metadata/annotations/a`, value: "b" },
    { op: "remove", path: `${pools}/0/failureDomain` },
  ]) {
    const { status, body } = await api.patch([label, operation]);
    expect([status, body.reason, body.details]).toEqual([422, "Invalid", {}]);
  }
  expect((await api.get()).metadata.labels.team).toBeUndefined();
});

contract("a test for null passes where the field is absent", async (api) => {
  await api.create(onePool);
  expect((await api.patch([{ op: "test", path: `${pools}/0/failureDomain`, value: null }])).status).toBe(200);
  expect((await api.patch([{ op: "test", path: `${pools}/0/replicas`, value: null }])).status).toBe(422);
});

contract("replace sets a field that is absent", async (api) => {
  await api.create(onePool);
  const { status, body } = await api.patch([{ op: "replace", path: `${pools}/0/failureDomain`, value: "az1" }]);
  expect(status).toBe(200);
  expect(poolsOf(body)[0].failureDomain).toBe("az1");
});

contract("a value that the schema refuses is 422 with causes", async (api) => {
  await api.create(onePool);
  const reply = await api.patch([{ op: "add", path: `${pools}/0/strategy`, value: { type: "Recreate" } }]);
  expect(reply.status).toBe(422);
  expect(causesOf(reply)).toContain("spec.topology.workers.machineDeployments[0].strategy.type");
});

contract("a value of the wrong type is 400 from the webhook, with no reason or causes", async (api) => {
  await api.create(onePool);
  const { status, body } = await api.patch([{ op: "replace", path: `${pools}/0/replicas`, value: "many" }]);
  expect([status, body.reason, body.details]).toEqual([400, undefined, undefined]);
  expect(body.message).toMatch(/denied the request: json: cannot unmarshal string .*replicas/);
});

contract("a second pool of one name is refused", async (api) => {
  await api.create(onePool);
  const reply = await api.patch([{ op: "add", path: `${pools}/-`, value: { name: "a", class: "ost-md" } }]);
  expect(reply.status).toBe(422);
  expect(reply.body.details.causes).toContainEqual(expect.objectContaining({ reason: "FieldValueDuplicate" }));
});

contract("an unknown field is dropped with a warning, or refused if validation is strict", async (api) => {
  await api.create(onePool);
  const operations = [{ op: "add", path: `${pools}/0/size`, value: 3 }];
  const { status, headers, body } = await api.patch(operations);
  expect(status).toBe(200);
  expect(headers.get("warning")).toBe('299 - "unknown field \\"spec.topology.workers.machineDeployments[0].size\\""');
  expect(poolsOf(body)[0]).not.toHaveProperty("size");
  const strict = await api.patch(operations, "fieldValidation=Strict");
  expect([strict.status, causesOf(strict)]).toEqual([422, ["patch"]]);
  expect(strict.body.message).toContain("m1.medium");
  const extra = manifest({ name: "strict", pools: [{ name: "a", size: 3 }] });
  expect((await api.post(extra, "fieldValidation=Strict")).status).toBe(400);
});

contract("add overwrites", async (api) => {
  await api.create(manifest({ metadata: { annotations: { a: "1" } } }));
  const { body } = await api.patch([{ op: "add", path: "/metadata/annotations", value: { b: "2" } }]);
  expect(body.metadata.annotations).toEqual({ b: "2" });
});

contract("an emptied pool list or annotation map is left out", async (api) => {
  await api.create(manifest({ pools: [{ name: "a", replicas: 0, metadata: { annotations: { a: "1" } } }] }));
  const emptied = await api.patch([{ op: "remove", path: `${pools}/0/metadata/annotations/a` }]);
  expect(poolsOf(emptied.body)[0].metadata).toEqual({});
  const { body } = await api.patch([{ op: "remove", path: `${pools}/0` }]);
  expect(body.spec.topology.workers).toEqual({});
});

contract("only a change of spec raises the generation, and a dry run changes nothing", async (api) => {
  await api.create(onePool);
  const { generation } = (await api.settled(0)).metadata;
  const scale = [{ op: "replace", path: `${pools}/0/replicas`, value: 1 }];
  expect((await api.patch([label])).body.metadata.generation).toBe(generation);
  expect(poolsOf((await api.patch(scale, "dryRun=All")).body)[0].replicas).toBe(1);
  expect(poolsOf(await api.get())[0].replicas).toBe(0);
  expect((await api.patch(scale)).body.metadata.generation).toBe(generation + 1);
});

contract("a stale resourceVersion is 422 in a test and 409 in a replace", async (api) => {
  const value = (await api.create()).metadata.resourceVersion;
  await api.patch([label]);
  expect((await api.patch([{ op: "test", path: "/metadata/resourceVersion", value }])).status).toBe(422);
  expect((await api.patch([{ op: "replace", path: "/metadata/resourceVersion", value }])).status).toBe(409);
});

contract("the version cannot go down or skip a minor release", async (api) => {
  await api.create();
  for (const value of ["v1.32.0", "v1.35.0"]) {
    const reply = await api.patch([{ op: "replace", path: "/spec/topology/version", value }]);
    expect(causesOf(reply)).toContain("spec.topology.version");
  }
});

contract("a patch of a missing cluster is 404, and one that is no list is 400", async (api) => {
  expect(await api.patch([label])).toMatchObject({ status: 404, body: { reason: "NotFound" } });
  await api.create();
  expect((await api.patch(label)).status).toBe(400);
});
