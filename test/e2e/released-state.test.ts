import { poolsOf } from "../contract/api";
import { endToEnd, previewedSteps } from "../support/end-to-end";
import { UP } from "../support/project";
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
