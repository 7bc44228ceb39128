import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { openNvke } from "../nvke/scenario";
import { Project } from "../support/project";

test("the real CLI takes the NVKE example from the packed tarball through its lifecycle", async () => {
  const { env, plane, writesOf, close } = await openNvke("marker-token");
  const project = await Project.open({
    env: { ...env, NVKE_TOKEN: "marker-token" },
    example: "nvke",
  });
  try {
    await project.up();
    expect(await project.outputs()).toEqual({
      uid: plane.clusters[0].id,
      endpoint: "https://10.0.0.10:6443",
      liveVersion: "1.33.4",
      controlPlaneStatus: { desired: 3, running: 3, ready: 3, upToDate: 3 },
      poolStatus: { gpu: { desired: 2, running: 2, ready: 2, upToDate: 2 } },
    });
    expect(JSON.stringify(await project.resources())).not.toContain("marker-token");
    await project.refresh("--expect-no-changes");

    appendFileSync(join(project.folder, "index.ts"), 'endpoint.apply((url) => pulumi.log.info("known: " + url));');
    const previewed = await project.pulumi("preview", "--json", "--config", "nodes=3");
    expect(previewed.stdout).toContain("known: https://10.0.0.10:6443");
    const review = await project.pcdk(["review", "--fail-on", "rolls,deletes,replaces"], previewed.stdout);
    expect([review.code, review.stdout]).toEqual([0, expect.stringMatching(/Adds 1 machine.*desiredNodeCount 2 -> 3/)]);
    expect(await writesOf(() => project.up("--config", "nodes=3"))).toEqual([
      ["PATCH nodePools", { desiredNodeCount: 3 }],
    ]);

    await project.destroy();
    expect([plane.clusters, await project.resources()]).toEqual([[], []]);
  } finally {
    project.close();
    await close();
  }
});
