import { endToEnd, previewedSteps } from "../support/end-to-end";
import { restore } from "../support/outside";
import { addPulumiKubernetes } from "../support/pulumi-kubernetes";
import { Runbook, withCli } from "../support/runbook";

const TITLE = "Hand a cluster to `@pulumi/kubernetes`";

endToEnd(TITLE, (run) =>
  Runbook.follow(TITLE, withCli(run), async (runbook) => {
    addPulumiKubernetes(run.project);
    expect(await runbook.step()).toMatch(/kubernetes:core\/v1:ConfigMap greeting created/);

    // With `clusterIdentifier`, a new id would replace every workload.
    await restore(run.api, { name: "shop" });
    const output = await runbook.run("pulumi up --refresh");
    expect(output).toContain("restored or moved");
    expect(output).not.toMatch(/ConfigMap greeting (delet|replac|creat)/);
  }),
);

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
