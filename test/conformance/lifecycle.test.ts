import { endToEnd, previewedSteps } from "../support/end-to-end";
import { lifecycle } from "../support/lifecycle";
import { addPulumiKubernetes } from "../support/pulumi-kubernetes";

endToEnd("the real CLI takes a cluster through its life on the real controllers", lifecycle);

endToEnd("so does a CLI that hands providers no stack config", lifecycle, { cli: "old-pulumi" });

endToEnd(
  "the kubernetes example deploys into its cluster, and a scale leaves the workload alone",
  async ({ project }) => {
    addPulumiKubernetes(project);
    await project.up();
    expect(await project.outputs()).toEqual({ configMap: expect.stringMatching(/^greeting-/) });
    await project.pulumi("config", "set", "replicas", "3");
    expect(await previewedSteps(project)).toEqual({ dev: "update" });
    // No destroy: that provider waits for a garbage collector, which the rig does not run.
  },
  { example: "kubernetes" },
);
