import { openNamespace } from "../hypershift/management-cluster";
import { CLUSTER, POOL } from "../hypershift/programs";
import { useMagnum } from "../magnum-rig/suite";
import { previewedSteps } from "../support/end-to-end";
import { Project } from "../support/project";
import { openReleasedState, recreatable } from "../support/released-state";

describe("HyperShift", () => {
  test("a state of format 1 is refreshed, updated and destroyed", async () => {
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
      await openReleasedState(project, "hypershift-1", {
        deploy: async () => (
          await project.up(),
          (await objects()).map((each) => [each.metadata.uid, recreatable(each)])
        ),
        async restore(recorded) {
          const uids: Record<string, string> = {};
          for (const [uid, object] of recorded) {
            const path = `/apis/${object.apiVersion}/namespaces/clusters/${object.kind.toLowerCase()}s`;
            uids[uid] = (await server.client.call("POST", path, object)).metadata.uid;
          }
          return uids;
        },
      });
      await project.refresh();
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
});

describe("Magnum", () => {
  const { open } = useMagnum();

  test("a state of format 1 is refreshed, updated and destroyed", async () => {
    const { env, api, templates, createOutside, addGroupOutside, sizes, clusters, close } = await open();
    const project = await Project.open({ env });
    const declare = (nodeCount: number) =>
      project.program(`
        const magnum = require("pulumi-pcdk/magnum");
        const cluster = new magnum.Cluster("dev", { clusterTemplate: "k8s-1.33", nodeGroups: { a: { nodeCount: ${nodeCount} } } });
        magnum.getKubeconfig(cluster);`);
    try {
      declare(1);
      await openReleasedState(project, "magnum-1", {
        async deploy() {
          await project.up();
          const { uuid, labels } = await api("GET", "/clusters/dev");
          const group = await api("GET", "/clusters/dev/nodegroups/a");
          return { uuid, labels, groupLabels: group.labels, template: templates.old.uuid };
        },
        async restore({ uuid, labels, groupLabels, template }) {
          const moved = { [uuid]: await createOutside({ labels }), [template]: templates.old.uuid };
          await addGroupOutside("a", { labels: groupLabels });
          return moved;
        },
      });
      await project.pulumi("preview", "--expect-no-changes");
      await project.refresh();
      declare(2);
      await project.up();
      expect([await sizes(), await clusters()]).toMatchObject([{ a: 2 }, { length: 1 }]);
      await project.destroy();
      expect(await clusters()).toEqual([]);
    } finally {
      project.close();
      await close();
    }
  });
});
