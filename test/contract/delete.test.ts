import { withoutFinalizer } from "../rig/names";
import { contract, manifest } from "./api";

contract("a delete is accepted at once, and takes the pools with it", async (api) => {
  await api.create(manifest({ pools: [{ name: "a", replicas: 1 }] }));
  const { uid } = (await api.settled(1)).metadata;

  expect(await api.send("DELETE", "clusters/dev", { preconditions: { uid } })).toMatchObject({
    status: 200,
    body: { kind: "Cluster", metadata: { deletionTimestamp: expect.any(String) } },
  });
  await api.gone();
  expect(await api.deployments()).toEqual([]);
  expect((await api.send("DELETE", "clusters/dev")).status).toBe(404);
});

contract("a failed precondition or a dry run deletes nothing", async (api) => {
  const { resourceVersion } = (await api.create()).metadata;
  await api.settled(0);
  for (const preconditions of [{ uid: "00000000-0000-0000-0000-000000000001" }, { resourceVersion }]) {
    const reply = await api.send("DELETE", "clusters/dev", { preconditions });
    expect(reply).toMatchObject({ status: 409, body: { reason: "Conflict" } });
  }
  expect((await api.send("DELETE", "clusters/dev?dryRun=All")).status).toBe(200);
  expect((await api.send("DELETE", "clusters/dev", { dryRun: ["All"] })).status).toBe(200);
  expect((await api.get()).metadata).not.toHaveProperty("deletionTimestamp");
});

contract("dryRun in the query is ignored when a delete has a body", async (api) => {
  const { uid } = (await api.create()).metadata;
  expect((await api.send("DELETE", "clusters/dev?dryRun=All", { preconditions: { uid } })).status).toBe(200);
  await api.gone();
});

contract("a foreign finalizer holds a delete until it is removed", async (api) => {
  await api.create(manifest({ metadata: { finalizers: ["example.com/hold"] } }));
  await api.settled(0);
  await api.send("DELETE", "clusters/dev");
  await api.until(({ metadata, status }) => {
    expect([status.phase, metadata.finalizers]).toEqual(["Deleting", ["example.com/hold"]]);
  });
  expect((await api.send("DELETE", "clusters/dev")).status).toBe(200);
  expect(await api.post(manifest())).toMatchObject({
    status: 409,
    body: { reason: "AlreadyExists", message: expect.stringContaining("object is being deleted") },
  });
  await api.patch([{ op: "remove", path: "/metadata/finalizers/0" }]);
  await api.gone();
});

contract(
  "deleting a cluster that has no finalizer answers with a Status",
  async (api) => {
    await api.create(manifest({ metadata: { annotations: { [withoutFinalizer]: "" } } }));
    const { body } = await api.send("DELETE", "clusters/dev");
    expect(body).toMatchObject({
      kind: "Status",
      status: "Success",
      details: { kind: "clusters", uid: expect.any(String) },
    });
  },
  // A simulated controller adds its finalizer in its first step.
  { stepMs: 3_600_000 },
);
