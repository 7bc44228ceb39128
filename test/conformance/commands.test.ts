import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scenario as onHyperShift } from "../hypershift/management-cluster";
import { API } from "../hypershift/operator";
import { useMagnum } from "../magnum-rig/suite";
import { driftOf, pcdk } from "../support/pcdk";
import { recreatable } from "../support/released-state";

// What status and drift say of one backend alone. test/backends has what they say of all.

onHyperShift("HyperShift: a pause, a label and a pool that nobody declares", async (space) => {
  const { env, namespace, operator, patch, pool, program, server, stack } = space;
  await stack.up(program());
  const manual = { ...recreatable(await pool()), metadata: { name: "manual" } };
  await server.client.call("POST", `${API}/namespaces/${namespace}/nodepools`, manual);
  await patch("nodepools/workers", { metadata: { labels: { team: "ml" } }, spec: { pausedUntil: "true" } });
  await operator.settle();
  expect(await driftOf(stack)).toEqual([
    "dev paused workers: has pausedUntil true",
    "dev undeclared manual: exists, with 2 machines",
    "dev undeclared workers: has metadata.labels.team",
  ]);
  const { stdout } = await pcdk(["status", "--backend", "hypershift", "--namespace", namespace], { env });
  expect(stdout).toMatch(/^ {2}workers +4\.19\.3 +2\/2 +2 +quay\.io\S+:4\.19\.3-multi +unchecked \(paused\)$/m);
});

const { scenario } = useMagnum();

scenario.full("Magnum: a released state, and then a resize, a new group and an upgrade", async (tenant) => {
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
