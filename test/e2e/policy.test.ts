import { join } from "node:path";
import { endToEnd } from "../support/end-to-end";
import { CHECKOUT } from "../support/project";

const POLICY = join(CHECKOUT, "examples/policies/production-pools.jq");

endToEnd("the example policy passes a small change to a production pool, and fails a large one", async (run) => {
  const { project, declare, platform, pools } = run;
  const program = ({ web = 10, gpu = 5, test = 4, env = 'env: "production"', burst = "" } = {}) =>
    declare(`
      const dev = new pcd.Cluster("dev", { ...base, labels: { token: pulumi.secret("marker"), ${env} },
        pools: { web: { replicas: ${web} }, burst: { autoscale: { min: 1, max: 20 }, ${burst} } } });
      if (${gpu}) new pcd.NodePool("gpu", { cluster: dev, replicas: ${gpu} });
      new pcd.Cluster("test", { ...base, pools: { web: { replicas: ${test} } } });`);
  async function judge(...flags: string[]) {
    const preview = await project.pulumi("preview", "--json", "--show-replacement-steps", ...flags);
    const { stdout } = await project.pcdk(["review", "--json"], preview.stdout);
    expect(stdout).not.toContain("marker");
    project.write("review.json", stdout);
    const { code, output } = await project.start("jq", ["-n", "-r", "-f", POLICY, "review.json"]).done;
    return [code, ...output.trim().split("\n")];
  }
  const PASSES = [0, "The change is within the policy."];
  project.env.PCDK_PLAN = "json";
  program();
  expect(await judge()).toEqual(PASSES);
  await project.up();
  await platform.autoscale("dev", "burst", 7);

  // The NodePool's cluster does not change, so Pulumi prints no step for it.
  program({ gpu: 3 });
  expect(await judge()).toEqual([1, "dev, pool gpu: 2 of 5 machines"]);
  project.env.PCDK_PLAN = undefined;
  expect(await judge()).toEqual([1, "dev, pool gpu: its share is not known"]);
  project.env.PCDK_PLAN = "json";

  program({ web: 7, gpu: 0, env: "", burst: 'workerNode: { imageName: "new" }' });
  expect(await judge("--show-secrets")).toEqual([
    1,
    "dev, pool burst: 7 of 7 machines",
    "dev, pool gpu: it is removed",
    "dev, pool web: 3 of 10 machines",
    "dev: it loses the label env=production",
  ]);

  program({ web: 8, gpu: 4, test: 1 });
  expect(await judge()).toEqual(PASSES);
  await project.with({ PCDK_APPROVED: "review.json" }, () => project.up());
  expect((await pools()).web.replicas).toBe(8);
});
