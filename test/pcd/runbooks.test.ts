import { endToEnd } from "../support/end-to-end";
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
