import { readFileSync } from "node:fs";
import { join } from "node:path";
import { useMagnum } from "../magnum-rig/suite";
import { pcdk } from "../support/pcdk";

const { scenario } = useMagnum();

scenario("status and drift follow a released state, and then a resize, a new group and an upgrade", async (tenant) => {
  const { env, api, templates, createOutside, addGroupOutside, settled, until } = tenant;
  const { objects, state } = JSON.parse(readFileSync(join(__dirname, "../fixtures/state/magnum-1.json"), "utf8"));
  const uuid = await createOutside({ labels: objects.labels });
  await addGroupOutside("a", { labels: objects.groupLabels });
  const input = JSON.stringify(state).replaceAll(objects.uuid, uuid).replaceAll(objects.template, templates.old.uuid);
  const findings = async () =>
    JSON.parse((await pcdk(["drift", "--json"], { env, input })).stdout).findings.map(
      ({ kind, pool = "", text }: any) => `${kind} ${pool}: ${text}`,
    );
  expect(await findings()).toEqual([]);
  const [cluster] = JSON.parse((await pcdk(["status", "--backend", "magnum", "--json"], { env })).stdout).clusters;
  expect(cluster).toMatchObject({ name: "dev", uid: uuid, version: "1.33.0", stack: "infra/test", state: "ready" });
  expect(cluster.pools[0]).toEqual({ name: "a", desired: 1, ready: 1, image: "node-image-1.33", state: "ready" });

  await api("POST", "/clusters/dev/actions/resize", { nodegroup: "a", node_count: 2 });
  await settled("a", 2);
  await addGroupOutside("manual");
  await api("POST", "/clusters/dev/actions/upgrade", { cluster_template: templates.next.uuid, max_batch_size: 1 });
  await until(async () => (await api("GET", "/clusters/dev")).coe_version === "v1.34.0");
  expect(await findings()).toEqual([
    "upgraded : version 1.33.0 -> 1.34.0",
    ...["default-master", "default-worker", "a"].map((pool) => `edited ${pool}: clusterTemplate k8s-1.33 -> k8s-1.34`),
    "edited a: nodeCount 1 -> 2",
    "undeclared manual: exists, with 1 machine",
  ]);
});
