import { poolsOf } from "../contract/api";
import { BASE, openNvke, pool } from "../nvke/scenario";
import { endToEnd, previewedSteps } from "../support/end-to-end";
import { Project, UP } from "../support/project";
import { openReleasedState, recreatable } from "../support/released-state";

const program = (replicas: number, timeout: string) => `
  const shop = new pcd.OpenStackCluster("shop", { ...base, labels: { team: "shop" }, apiServerFlags: ["--v=2"],
    variables: { extraSettings: { key: pulumi.secret("hidden") } }, pools: { web: { replicas: ${replicas}, spread: ["az1"] } } });
  const gpu = new pcd.NodePool("gpu", { cluster: shop, autoscale: { min: ${replicas}, max: 4 } });
  new pcd.Fleet("prod", { defaults: base, clusters: {
    unfinished: { pools: { a: { replicas: 1 } }, timeouts: { create: "${timeout}" }, options: { dependsOn: gpu } } } });`;

endToEnd("a state of format 1 is refreshed, resumed, updated and destroyed", async (run) => {
  const { project, declare, api, platform, writesOf } = run;
  await openReleasedState(project, "pcd-1", {
    async deploy() {
      declare(program(0, "2s"));
      await platform.holdMachines(true);
      await project.failure(...UP);
      return (await api.get("clusters")).items;
    },
    async restore(clusters: any[]) {
      const uids = clusters.map(async (old) => [old.metadata.uid, (await api.create(recreatable(old))).metadata.uid]);
      return Object.fromEntries(await Promise.all(uids));
    },
  });

  declare(program(0, "5m"));
  expect(await previewedSteps(project)).toEqual({ unfinished: "update" });
  await project.refresh();
  expect(await writesOf(() => project.up())).toEqual([]);
  declare(program(1, "5m"));
  await project.up();
  expect(poolsOf(await api.get("clusters/shop"))).toMatchObject([{ name: "web-az1", replicas: 1 }, { name: "gpu" }]);
  await project.destroy();
  expect((await api.get("clusters")).items).toEqual([]);
});

test("so is an NVKE state of format 1", async () => {
  const { env, plane, ready, close } = await openNvke();
  const project = await Project.open({ env });
  const declare = (nodes: number) =>
    project.program(
      `new (require("pulumi-pcdk/nvke").Cluster)("dev", ${JSON.stringify({ ...BASE, nodePools: { a: pool(nodes) } })});`,
    );
  try {
    declare(1);
    await openReleasedState(project, "nvke-1", {
      deploy: () => project.up().then(() => ({ clusters: plane.clusters, pools: plane.pools, nodes: plane.nodes })),
      restore: async (objects) => (Object.assign(plane, objects), {}),
    });
    await project.refresh("--expect-no-changes");
    await project.pulumi("preview", "--expect-no-changes");
    declare(2);
    await project.up();
    expect(ready("a")).toHaveLength(2);
    await project.destroy();
    expect(plane.clusters).toEqual([]);
  } finally {
    project.close();
    await close();
  }
});
