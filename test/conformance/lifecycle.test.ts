import { endToEnd, previewedSteps } from "../support/end-to-end";
import { lifecycle } from "../support/lifecycle";
import { addPulumiKubernetes } from "../support/pulumi-kubernetes";

endToEnd.full("the real CLI takes a cluster through its life on the real controllers", lifecycle);

for (const [title, options, versions] of [
  [
    "the oldest SDK of the peer range, under a CLI that hands providers no stack config",
    { sdk: "oldest-sdk", cli: "old-pulumi" },
    /^3\.216\./,
  ],
  ["the newest SDK, on Node.js 24", { sdk: "newest-sdk", node: "node-24" }, /^3\.279\.\d+ v24\./],
] as const) {
  endToEnd(
    `a cluster goes through its life on ${title}`,
    async (run) => {
      const script = '`${require("@pulumi/pulumi/package.json").version} ${process.version}`';
      expect((await run.project.start("node", ["--print", script]).done).output).toMatch(versions);
      await lifecycle(run);
    },
    options,
  );
}

endToEnd.full(
  "the kubernetes example deploys into its cluster, and a scale leaves the workload alone",
  async ({ project }) => {
    addPulumiKubernetes(project);
    await project.up();
    expect(await project.outputs()).toEqual({ configMap: expect.stringMatching(/^greeting-/) });
    await project.pulumi("config", "set", "replicas", "3");
    // Only here is @pulumi/kubernetes installed, so this command also checks the example's types.
    project.env.PULUMI_NODEJS_TRANSPILE_ONLY = "false";
    expect(await previewedSteps(project)).toEqual({ dev: "update" });
    // No destroy: that provider waits for a garbage collector, which the rig does not run.
  },
  { example: "kubernetes" },
);
