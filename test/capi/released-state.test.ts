import { previewedSteps } from "../support/end-to-end";
import { Project } from "../support/project";
import { expectNoDiff, openReleasedState, withoutRefs } from "../support/released-state";
import { onTenant } from "./tenant";

const program = (base: object, replicas: number) => `
  const capi = require("pulumi-pcdk/capi");
  const cluster = new capi.Cluster("dev", { ...${JSON.stringify(base)}, controlPlane: { replicas: 1 },
    labels: { team: "shop" }, variables: { region: "r2", costCenter: pulumi.secret("cc-hidden") },
    pools: { web: { class: "default-worker", replicas: 1, nodeDrainTimeout: "10m", variables: { flavor: "large" } } } });
  new capi.NodePool("gpu", { cluster, class: "default-worker", replicas: ${replicas} });`;

onTenant("a stack that 670e738 deployed has no diff, and is refreshed, upgraded and destroyed", async (tenant) => {
  const { env, base, client, path, machines, waitUntil } = tenant;
  const project = await Project.open({ env });
  try {
    project.program(program(base, 1));
    await openReleasedState(project, "capi-670e738", {
      deploy: () => project.up().then(() => client.call("GET", path("clusters", "dev"))),
      async restore(old) {
        const { metadata } = await client.call("POST", path("clusters"), withoutRefs(old));
        return { [old.metadata.namespace]: metadata.namespace, [old.metadata.uid]: metadata.uid };
      },
    });
    await waitUntil(async () => (await tenant.platform.machines("dev")).filter(({ ready }) => ready).length === 2);
    await expectNoDiff(project);

    project.program(program({ ...base, version: "1.34.1" }, 2));
    expect(await previewedSteps(project)).toEqual({ dev: "update", gpu: "update" });
    const { output } = await project.up();
    expect(output + (await project.pulumi("stack", "export")).stdout).not.toContain("cc-hidden");
    expect((await machines()).map(({ spec }) => spec.version)).toEqual(Array(3).fill("v1.34.1"));
    await project.destroy();
    expect(await client.list(path("clusters"))).toEqual([]);
  } finally {
    project.close();
  }
});
