import { poolsOf } from "../contract/api";
import { type EndToEnd, previewedSteps } from "./end-to-end";
import { UP } from "./project";
import { expectNoDiff, openReleasedState, withoutRefs } from "./released-state";

const program = (replicas: number, timeout: string, imageName = "ub22") => `
  const shop = new pcd.OpenStackCluster("shop", { ...base, workerNode: { ...base.workerNode, imageName: "${imageName}" },
    labels: { team: "shop" }, apiServerFlags: ["--v=2"],
    variables: { extraSettings: { key: pulumi.secret("hidden") } }, pools: { web: { replicas: ${replicas}, spread: ["az1"] } } });
  const gpu = new pcd.NodePool("gpu", { cluster: shop, autoscale: { min: ${replicas}, max: 4 } });
  new pcd.Fleet("prod", { defaults: base, clusters: {
    unfinished: { pools: { a: { replicas: 1 } }, timeouts: { create: "${timeout}" }, options: { dependsOn: gpu } } } });`;

async function restore({ api, platform }: EndToEnd, clusters: any[]) {
  const uids = clusters.map(async (old) => [old.metadata.uid, (await api.create(withoutRefs(old))).metadata.uid]);
  // A NodePool takes the namespace from its cluster's id, and a tenant of the rig has a random one.
  return Object.fromEntries([[clusters[0].metadata.namespace, platform.namespace], ...(await Promise.all(uids))]);
}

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
    restore: (clusters) => restore(run, clusters),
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

const withSecrets = (replicas: number, key: string) => `
  const dev = new pcd.Cluster("dev", { ...base, annotations: { token: pulumi.secret("hidden-token") },
    apiServerFlags: ["--v=2", pulumi.secret("--oidc-client-id=hidden-client")],
    variables: { extraSettings: { key: pulumi.secret("${key}") } },
    pools: { a: { replicas: 1, nodeDrainTimeout: "10m", labels: { team: "dev" } } } });
  const shop = new pcd.OpenStackCluster("shop", { ...base, poolDefaults: { rollingUpdate: { maxSurge: 2 } },
    pools: { web: { replicas: ${replicas}, spread: ["az1"] } } });
  new pcd.NodePool("gpu", { cluster: shop, autoscale: { min: 1, max: 4 }, workerNode: { flavor: "m1.large" } });
  new pcd.NodePool("batch", { cluster: dev.id, replicas: ${replicas} });`;

/** A PCD-K stack that 670e738 deployed has no diff, and is refreshed, updated and destroyed. */
export async function lastReleasedPcdState(run: EndToEnd) {
  const { project, declare, api, writesOf } = run;
  declare(withSecrets(1, "hidden-key"));
  await openReleasedState(project, "pcd-670e738", {
    deploy: () => project.up().then(async () => (await api.get("clusters")).items),
    restore: (clusters) => restore(run, clusters),
  });
  expect(await writesOf(() => expectNoDiff(project))).toEqual([]);

  declare(withSecrets(2, "hidden-next"));
  expect(await previewedSteps(project)).toEqual({ dev: "update", shop: "update", batch: "update" });
  const { output } = await project.up();
  expect(output + (await project.pulumi("stack", "export")).stdout).not.toContain("hidden-");
  const dev = await api.get("clusters/dev");
  expect(dev.spec.topology.variables).toContainEqual({ name: "extraSettings", value: { key: "hidden-next" } });
  expect(poolsOf(dev)).toMatchObject([{ name: "a" }, { name: "batch", replicas: 2 }]);
  expect(poolsOf(await api.get("clusters/shop"))).toMatchObject([{ name: "web-az1", replicas: 2 }, { name: "gpu" }]);
  await project.destroy();
  expect((await api.get("clusters")).items).toEqual([]);
}
