import { endToEnd, previewedSteps } from "../support/end-to-end";
import { lifecycle } from "../support/lifecycle";
import { addPulumiKubernetes } from "../support/pulumi-kubernetes";

endToEnd("the real CLI takes a cluster through its life on the real controllers", lifecycle);

endToEnd(
  "the kubernetes example deploys into its cluster, and a scale leaves the workload alone",
  async ({ project }) => {
    addPulumiKubernetes(project);
    await project.up();
    expect(await project.outputs()).toEqual({ configMap: expect.stringMatching(/^greeting-/) });
    await project.pulumi("config", "set", "replicas", "3");
    // Only here is @pulumi/kubernetes installed, so this command also checks the example's types.
    project.env.PULUMI_NODEJS_TRANSPILE_ONLY = "false";
    expect(await previewedSteps(project)).toEqual({ dev: "update" });
    await project.destroy();
  },
  { example: "kubernetes" },
);
