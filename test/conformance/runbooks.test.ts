import { endToEnd } from "../support/end-to-end";
import { addPulumiKubernetes } from "../support/pulumi-kubernetes";
import { Runbook, withCli } from "../support/runbook";

const TITLE = "Hand a cluster to `@pulumi/kubernetes`";

endToEnd.full(TITLE, (run) =>
  Runbook.follow(TITLE, withCli(run), async (runbook) => {
    addPulumiKubernetes(run.project);
    expect(await runbook.step()).toMatch(/kubernetes:core\/v1:ConfigMap greeting created/);
  }),
);
