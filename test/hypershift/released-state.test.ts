import { openNamespace } from "./management-cluster";
import { CLUSTER, POOL } from "./programs";
import { previewedSteps } from "../support/end-to-end";
import { Project } from "../support/project";
import { expectNoDiff, openReleasedState, recreatable } from "../support/released-state";

test.each(["hypershift-1", "hypershift-670e738"])("%s is refreshed, updated and destroyed", async (fixture) => {
  const { env, server, list, pool, close } = await openNamespace("clusters");
  const project = await Project.open({ env });
  const objects = async () => [...(await list("hostedclusters")), ...(await list("nodepools"))];
  const declare = (replicas: number) =>
    project.program(`
        const { HostedCluster, NodePool } = require("pulumi-pcdk/hypershift");
        const cluster = new HostedCluster("dev", ${JSON.stringify(CLUSTER)});
        new NodePool("workers", { ...${JSON.stringify({ ...POOL, replicas })}, cluster });`);
  try {
    declare(1);
    await openReleasedState(project, fixture, {
      deploy: async () => (await project.up(), (await objects()).map((each) => [each.metadata.uid, recreatable(each)])),
      async restore(recorded) {
        const uids: Record<string, string> = {};
        for (const [uid, object] of recorded) {
          const path = `/apis/${object.apiVersion}/namespaces/clusters/${object.kind.toLowerCase()}s`;
          uids[uid] = (await server.client.call("POST", path, object)).metadata.uid;
        }
        return uids;
      },
    });
    await expectNoDiff(project);
    declare(2);
    expect(await previewedSteps(project)).toEqual({ workers: "update" });
    await project.up();
    expect((await pool()).status.replicas).toBe(2);
    await project.destroy();
    expect(await objects()).toEqual([]);
  } finally {
    project.close();
    await close();
  }
});
