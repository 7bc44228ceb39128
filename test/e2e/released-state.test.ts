import { BASE, openNvke, pool } from "../nvke/scenario";
import { endToEnd } from "../support/end-to-end";
import { Project } from "../support/project";
import { lastReleasedPcdState, releasedPcdState } from "../support/released-pcd-state";
import { openReleasedState } from "../support/released-state";

endToEnd("a state of format 1 is refreshed, resumed, updated and destroyed", releasedPcdState);

endToEnd("a stack that 670e738 deployed has no diff, and is refreshed, updated and destroyed", lastReleasedPcdState);

test.each(["nvke-1", "nvke-670e738"])("the state %s is refreshed, updated and destroyed", async (fixture) => {
  const { env, plane, ready, close } = await openNvke();
  const project = await Project.open({ env });
  const declare = (nodes: number) =>
    project.program(
      `new (require("pulumi-pcdk/nvke").Cluster)("dev", ${JSON.stringify({ ...BASE, nodePools: { a: pool(nodes) } })});`,
    );
  try {
    declare(1);
    await openReleasedState(project, fixture, {
      deploy: () => project.up().then(() => ({ clusters: plane.clusters, pools: plane.pools, nodes: plane.nodes })),
      restore: async (objects) => (Object.assign(plane, objects), {}),
    });
    await project.pulumi("preview", "--expect-no-changes");
    await project.refresh("--expect-no-changes");
    await project.pulumi("preview", "--expect-no-changes");
    declare(2);
    await project.up();
    expect(ready("a")).toHaveLength(2);
    await project.destroy();
    expect(plane.clusters).toEqual([]);
  } finally {
    project.close();
    await close();
  }
});
