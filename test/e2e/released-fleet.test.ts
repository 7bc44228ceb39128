import { endToEnd, previewedSteps } from "../support/end-to-end";
import { openReleasedState, withoutRefs } from "../support/released-state";

const program = (soak: string, image: string) => `
  class Smoke extends pulumi.dynamic.Resource {
    constructor(name) {
      super({ create: async () => (require("fs").appendFileSync("ran", "x"), { id: "smoke", outs: {} }) }, name, {});
    }
  }
  const defaults = { ...base, workerNode: { ...base.workerNode, imageName: "${image}" }, pools: { a: { replicas: 1 } } };
  const waves = (canary) => [{ name: "canary", ...canary }, { name: "rest" }];
  const held = new pcd.Fleet("held", { defaults, waves: waves({ soak: "${soak}", gate: () => new Smoke("smoke") }),
    clusters: { edge: { wave: "canary" }, shop: { wave: "rest" } } });
  const plain = new pcd.Fleet("plain", { defaults, waves: waves(), clusters: { one: { wave: "canary" }, two: { wave: "rest" } } });
  new pcd.NodePool("web", { cluster: plain.clusters.one, replicas: 1 });`;

endToEnd("a released fleet with a soak and a gate gains resources once, without a write or a wait", async (run) => {
  const { project, declare, api, writesOf } = run;
  await openReleasedState(project, "pcd-fleet-670e738", {
    async deploy() {
      declare(program("1s", "ub22"));
      await project.up();
      return (await api.get("clusters")).items;
    },
    async restore(clusters: any[]) {
      const uids = clusters.map(async (old) => [old.metadata.uid, (await api.create(withoutRefs(old))).metadata.uid]);
      return Object.fromEntries(await Promise.all(uids));
    },
  });
  const gateRuns = async () => (await project.start("cat", ["ran"]).done).stdout.length;

  // So long that it is under way whenever this runs.
  declare(program("36500d", "ub22"));
  expect(await previewedSteps(project)).toEqual({ "held-canary-soak": "create", "held-canary-gate": "create" });
  expect(await writesOf(() => project.up())).toEqual([]);
  expect([await previewedSteps(project), await gateRuns()]).toEqual([{}, 0]);

  declare(program("1s", "ub24"));
  await project.up();
  expect(await gateRuns()).toBe(1);
  await project.destroy();
});
