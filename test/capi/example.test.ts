import { Project } from "../support/project";
import { onTenant } from "./tenant";

const SOAK_SECONDS = 3;

onTenant("the example upgrades three clusters through a canary wave", async ({ env, base, machines, client, path }) => {
  const project = await Project.open({ example: "capi", env });
  const configure = (settings: object) =>
    project.pulumi("config", "set-all", ...Object.entries(settings).map((pair) => `--plaintext=${pair.join("=")}`));
  try {
    await configure({ namespace: base.namespace, classNamespace: base.classNamespace, soak: `${SOAK_SECONDS}s` });
    await project.up();
    await configure({ version: "1.34.1" });

    project.env.PCDK_PLAN = "json";
    const preview = await project.pulumi("preview", "--json", "--show-replacement-steps");
    const review = await project.pcdk(["review", "--fail-on", "rolls"], preview.stdout);
    expect(review).toMatchObject({ code: 2, stdout: expect.stringMatching(/canary[^]*edge[^]*rest[^]*shop/) });
    expect(review.stdout).toMatch(/Replaces 4 machines, 1 at a time.*version 1\.33\.2 -> 1\.34\.1/);

    await project.up();
    const [edge, search, shop] = await Promise.all(["edge", "search", "shop"].map(machines));
    expect([edge, search, shop].flat().map(({ spec }) => spec.version)).toEqual(Array(4).fill("v1.34.1"));
    const born = (all: any[]) => all.map(({ metadata }) => Date.parse(metadata.creationTimestamp) / 1000);
    expect(Math.min(...born(search!))).toBeGreaterThanOrEqual(Math.max(...born(edge!)) + SOAK_SECONDS);
    expect(Math.min(...born(shop!))).toBeGreaterThanOrEqual(Math.max(...born(search!)));
    expect(await project.outputs()).toEqual({
      versions: { edge: "1.34.1", search: "1.34.1", shop: "1.34.1" },
      edgeKubeconfig: expect.stringContaining("current-context"),
    });

    await project.destroy();
    expect(await client.list(path("clusters"))).toEqual([]);
  } finally {
    project.close();
  }
});
