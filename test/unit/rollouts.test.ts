import { DEPLOYMENTS } from "../../src/capi/api/kinds";
import type { Live } from "../../src/capi/model/cluster";
import { newCluster } from "../../src/capi/model/edits";
import { revisionsBefore } from "../../src/capi/model/goals";
import { haveNewRevisions, withoutRolling } from "../../src/capi/model/readiness/rollouts";
import { plainFlavor } from "../../src/capi/plain/flavor";
import { change } from "../../src/core/plan/change";

function liveAt(revision: string, upToDateReplicas: number): Live {
  const metadata = {
    name: "dev-web",
    uid: "1",
    labels: { "topology.cluster.x-k8s.io/deployment-name": "web" },
    annotations: { "machinedeployment.clusters.x-k8s.io/revision": revision },
  };
  const wire = { metadata, spec: { replicas: 2 }, status: { replicas: 2, upToDateReplicas, availableReplicas: 2 } };
  const topology = { name: "dev", version: "1.33.2", variables: {}, pools: { web: { replicas: 2 } } };
  return { cluster: newCluster(topology, plainFlavor.rules), deployments: [DEPLOYMENTS[0]!.schema.parse(wire)] };
}

test("a certain roll is awaited until the counts or the revision show it", () => {
  const roll = change({ effect: "rolls", pool: "web" });
  expect(revisionsBefore([{ ...roll, unchecked: ["unpublished"] }], liveAt("1", 2)).size).toBe(0);
  const before = revisionsBefore([roll], liveAt("1", 2));
  const signsIn = (live: Live) => [withoutRolling(before, live).size === 0, haveNewRevisions(before, live)];
  expect(signsIn(liveAt("1", 2))).toEqual([false, false]);
  expect(signsIn(liveAt("2", 0))).toEqual([true, true]);
  expect(signsIn(liveAt("2", 2))).toEqual([false, true]);
});

test.each([
  ["its condition", { upToDateReplicas: 1, conditions: [{ type: "RollingOut", status: "True" }] }, false],
  ["its newer count", { upToDateReplicas: 0 }, false],
  ["nothing", { upToDateReplicas: 1 }, true],
])("counts that look finished, when %s says that an old machine is left", (_what, newer, trusted) => {
  const common = { metadata: { name: "dev-web", uid: "1" }, spec: { replicas: 1 } };
  const [counts, older] = [{ replicas: 1, availableReplicas: 1 }, { updatedReplicas: 1 }];
  const statuses = [
    { ...counts, ...newer, deprecated: { v1beta1: older } },
    { ...counts, ...older, v1beta2: newer },
  ];
  const read = statuses.map((status, index) => DEPLOYMENTS[index]!.schema.parse({ ...common, status }).observed);
  expect(read).toEqual([trusted, trusted]);
});
