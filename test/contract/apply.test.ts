import { causesOf, contract, head, manifest, variablesOf, workerNode } from "./api";

const withFlags = manifest({ variables: { schedulerFlags: ["--v=1"] } });
const otherUid = "00000000-0000-0000-0000-000000000001";

contract("an apply needs a fieldManager", async (api) => {
  await api.create();
  const reply = await api.apply({ enableSSH: true }, { query: "" });
  expect([reply.status, causesOf(reply)]).toEqual([422, ["fieldManager"]]);
});

contract("changing what POST wrote needs force, even as the same manager", async (api) => {
  await api.create(withFlags);
  const unforced = { query: "fieldManager=test" };
  expect((await api.apply({ schedulerFlags: ["--v=1"] }, unforced)).status).toBe(200);
  const refused = await api.apply({ schedulerFlags: ["--v=2"] }, unforced);
  expect([refused.status, causesOf(refused)]).toEqual([409, ['.spec.topology.variables[name="schedulerFlags"].value']]);
  expect(variablesOf((await api.apply({ schedulerFlags: ["--v=2"] })).body).schedulerFlags).toEqual(["--v=2"]);
});

contract("an omitted variable stays if POST wrote it, and goes if only applies did", async (api) => {
  await api.create(withFlags);
  expect(variablesOf((await api.apply({ enableSSH: true })).body)).toMatchObject({
    schedulerFlags: ["--v=1"],
    enableSSH: true,
  });
  expect(variablesOf((await api.apply({ workerNode })).body)).not.toHaveProperty("enableSSH");
});

contract(
  "omitting a variable that POST wrote and an apply changed is 422, until JSON Patch removes it",
  async (api) => {
    await api.create(withFlags);
    const { body } = await api.apply({ schedulerFlags: ["--v=2"], enableSSH: true });
    expect((await api.apply({ enableSSH: true })).status).toBe(422);

    const index = Object.keys(variablesOf(body)).indexOf("schedulerFlags");
    expect((await api.patch([{ op: "remove", path: `/spec/topology/variables/${index}` }])).status).toBe(200);
    const applied = await api.apply({ enableSSH: true });
    expect(applied.status).toBe(200);
    expect(variablesOf(applied.body)).not.toHaveProperty("schedulerFlags");
  },
);

contract(
  "an omitted key of an object variable stays if POST wrote it, and goes if an apply changed it",
  async (api) => {
    await api.create(manifest({ variables: { rootVolume: { size: 20, type: "ssd" } } }));
    const rootVolumeAfter = async (rootVolume: object) =>
      variablesOf((await api.apply({ rootVolume })).body).rootVolume;
    expect(await rootVolumeAfter({ size: 30 })).toEqual({ size: 30, type: "ssd" });
    expect(await rootVolumeAfter({ size: 30, type: "hdd" })).toEqual({ size: 30, type: "hdd" });
    expect(await rootVolumeAfter({ size: 30 })).toEqual({ size: 30 });
  },
);

contract("annotations merge by key, and a body may be YAML", async (api) => {
  await api.create(manifest({ metadata: { annotations: { a: "1" } } }));
  const yaml = `apiVersion: ${head.apiVersion}\nkind: Cluster\nmetadata:\n  name: dev\n  annotations:\n    b: "2"\n`;
  const { body } = await api.send("PATCH", "clusters/dev?fieldManager=test", yaml, "application/apply-patch+yaml");
  expect(body.metadata.annotations).toEqual({ a: "1", b: "2" });
  expect((await api.apply({ enableSSH: true })).body.metadata.annotations).toEqual({ a: "1" });
});

contract("resourceVersion and uid in the body are preconditions", async (api) => {
  const { uid, resourceVersion } = (await api.create()).metadata;
  expect((await api.apply({ enableSSH: true }, { metadata: { uid } })).status).toBe(200);
  expect(await api.apply({ enableSSH: false }, { metadata: { resourceVersion } })).toMatchObject({
    status: 409,
    body: { reason: "Conflict" },
  });
  const wrongUid = await api.apply({ enableSSH: false }, { metadata: { uid: otherUid } });
  expect([wrongUid.status, causesOf(wrongUid)[0]]).toEqual([422, "metadata.uid"]);
  expect(variablesOf(await api.get()).enableSSH).toBe(true);
});

contract("an apply creates a missing cluster, unless the body has a uid", async (api) => {
  const apply = (metadata: object) =>
    api.send("PATCH", "clusters/dev?fieldManager=test", manifest({ metadata }), "application/apply-patch+yaml");
  expect((await apply({ uid: otherUid })).status).toBe(409);
  expect((await apply({ resourceVersion: "5" })).status).toBe(201);
});

contract("an apply with an unknown field is a 500", async (api) => {
  const body = manifest({ pools: [{ name: "a", size: 1 }] });
  const reply = await api.send("PATCH", "clusters/dev?fieldManager=test", body, "application/apply-patch+yaml");
  expect(reply).toMatchObject({ status: 500, body: { message: expect.stringContaining("not declared in schema") } });
});
