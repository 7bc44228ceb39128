import { driftOf, pcdk } from "../support/pcdk";
import { recreatable } from "../support/released-state";
import { scenario } from "./management-cluster";
import { API } from "./operator";

scenario("status and drift show a pause, a label and a pool that nobody declares", async (space) => {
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
