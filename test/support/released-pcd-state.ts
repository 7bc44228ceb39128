import { poolsOf } from "../contract/api";
import { type EndToEnd, previewedSteps } from "./end-to-end";
import { UP } from "./project";
import { openReleasedState, recreatable } from "./released-state";

const program = (replicas: number, timeout: string, imageName = "ub22") => `
  const shop = new pcd.OpenStackCluster("shop", { ...base, workerNode: { ...base.workerNode, imageName: "${imageName}" },
    labels: { team: "shop" }, apiServerFlags: ["--v=2"],
    variables: { extraSettings: { key: pulumi.secret("hidden") } }, pools: { web: { replicas: ${replicas}, spread: ["az1"] } } });
  const gpu = new pcd.NodePool("gpu", { cluster: shop, autoscale: { min: ${replicas}, max: 4 } });
  new pcd.Fleet("prod", { defaults: base, clusters: {
    unfinished: { pools: { a: { replicas: 1 } }, timeouts: { create: "${timeout}" }, options: { dependsOn: gpu } } } });`;

/** The recorded references name objects of the simulator. Real controllers make their own. */
const withoutRefs = ({ spec: { controlPlaneRef, infrastructureRef, ...spec }, ...cluster }: any) =>
  recreatable({ ...cluster, spec });

/** A PCD-K state of format 1 is refreshed, resumed, updated, rolled and destroyed. */
export async function releasedPcdState(run: EndToEnd) {
  const { project, declare, api, platform, writesOf } = run;
  await openReleasedState(project, "pcd-1", {
    async deploy() {
      declare(program(0, "2s"));
      await platform.holdMachines(true);
      await project.failure(...UP);
      return (await api.get("clusters")).items;
    },
    async restore(clusters: any[]) {
      const uids = clusters.map(async (old) => [old.metadata.uid, (await api.create(withoutRefs(old))).metadata.uid]);
      // A NodePool takes the namespace from its cluster's id, and a tenant of the rig has a random one.
      return Object.fromEntries([[clusters[0].metadata.namespace, platform.namespace], ...(await Promise.all(uids))]);
    },
  });

  declare(program(0, "5m"));
  expect(await previewedSteps(project)).toEqual({ unfinished: "update" });
  await project.refresh();
  expect(await writesOf(() => project.up())).toEqual([]);
  declare(program(1, "5m"));
  await project.up();
  expect(poolsOf(await api.get("clusters/shop"))).toMatchObject([{ name: "web-az1", replicas: 1 }, { name: "gpu" }]);
  declare(program(1, "5m", "ub24"));
  expect((await project.up()).output).toContain('pool "web-az1" imageName ub22 -> ub24: replaces 1 machine');
  expect(await platform.machines("shop")).toContainEqual(expect.objectContaining({ imageName: "ub24", ready: true }));
  await project.destroy();
  expect((await api.get("clusters")).items).toEqual([]);
}
