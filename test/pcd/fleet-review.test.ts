import { bounds, eventually, manifest, named, workerNode } from "../contract/api";
import { declaredBy } from "../support/pcdk";
import type { Machine } from "../support/platform";
import { Project } from "../support/project";
import { openScenario } from "../support/scenario";

const pinned = { variables: { overrides: named({ workerNode: { ...workerNode, imageName: "ub22-gpu" } }) } };
const POOLS = {
  edge: [{ name: "general", replicas: 1 }],
  shop: [
    { name: "general", replicas: 2 },
    { name: "gpu", replicas: 1, ...pinned },
  ],
  docs: [
    { name: "burst", metadata: bounds(1, 5) },
    { name: "idle", replicas: 0 },
  ],
};
const NAMES = Object.keys(POOLS);

test("imported clusters roll through a canary wave, and exactly the machines that the review named are replaced", async () => {
  const { api, env, platform, tap, close } = await openScenario();
  const project = await Project.open({ env });
  const machines = async (): Promise<Machine[]> => {
    const of = async (cluster: string) =>
      (await platform.machines(cluster)).map((machine) => ({ ...machine, pool: `${cluster}/${machine.pool}` }));
    return (await Promise.all(NAMES.map(of))).flat().sort((a, b) => a.name.localeCompare(b.name));
  };
  const specs = async () => (await api.get("clusters")).items.map(({ spec }: any) => spec);
  const preview = async () => (await project.pulumi("preview", "--json", "--show-replacement-steps")).stdout;
  try {
    for (const [name, pools] of Object.entries(POOLS)) await api.create(manifest({ name, pools }));
    const allReady = (count: number) =>
      eventually(machines, (all) => expect(all.map(({ ready }) => ready)).toEqual(Array(count).fill(true)));
    await allReady(5);
    const [first, original] = [await machines(), await specs()];

    const imported = (await project.pcdk(["import", "--all"])).stdout;
    project.program(imported.replace(/^import .*/, ""));
    await project.up();
    expect([await machines(), await specs()]).toEqual([first, original]);

    const clusters = Object.entries(declaredBy(imported)).map(([name, { inputs, options }]) => {
      const { workerNode: _shared, ...own } = inputs;
      return [name, { ...own, options, wave: name === "edge" ? "canary" : "rest" }];
    });
    const fleet = (imageName: string) => {
      const defaults = { workerNode: { ...workerNode, imageName } };
      const args = {
        defaults,
        waves: [{ name: "canary" }, { name: "rest" }],
        clusters: Object.fromEntries(clusters),
      };
      project.program(`new pcd.Fleet("prod", ${JSON.stringify(args)});`);
    };
    fleet("ub22");
    const moved = await project.pcdk(["review", "--fail-on", "any"], await preview());
    expect(moved).toMatchObject({ code: 0, stdout: expect.stringContaining("No cluster changes.") });

    // The state still says 1, so only a live count makes the review right.
    await platform.autoscale("docs", "burst", 2);
    const before = await allReady(6);
    fleet("ub24");
    const reviewed = await project.pcdk(["review", "--json", "--fail-on", "rolls"], await preview());
    expect(reviewed.code).toBe(2);
    const { totals, changes } = JSON.parse(reviewed.stdout);
    expect(totals).toMatchObject([{ effect: "rolls", uncertain: false, machines: 5 }, { effect: "in place" }]);
    const promised = changes
      .filter(({ effect }: any) => effect === "rolls")
      .flatMap(({ pool, clusters }: any) =>
        clusters.flatMap(({ cluster, machines }: any) => Array(machines).fill(`${cluster}/${pool}`)),
      );

    let canaryThen: Promise<Machine[]> | undefined;
    tap.rules.push(async ({ method, path, query }) => {
      if (method === "PATCH" && !query.dryRun && !path.endsWith("/edge"))
        await (canaryThen ??= platform.machines("edge"));
    });
    await project.up();
    const after = await machines();

    expect((await canaryThen)!.filter(({ ready }) => ready)).toMatchObject([{ imageName: "ub24" }]);
    // A replaced machine may still be on its way out, but it no longer serves.
    const serving = after.filter(({ ready }) => ready);
    const missingFrom = (others: Machine[]) => (machine: Machine) => !others.some(({ name }) => name === machine.name);
    const poolsOf = (some: Machine[]) => some.map(({ pool }) => pool).sort();
    expect(poolsOf(before.filter(missingFrom(serving)))).toEqual(promised.sort());
    const added = after.filter(missingFrom(before));
    expect(poolsOf(added)).toEqual(promised);
    expect(added).toMatchObject(promised.map(() => ({ ready: true, imageName: "ub24" })));

    await project.pulumi("preview", "--refresh", "--expect-no-changes");
    const { stdout } = await project.pcdk(["status", "--json"]);
    expect(JSON.parse(stdout).clusters.map(({ state }: any) => state)).toEqual(["ready", "ready", "ready"]);
  } finally {
    project.close();
    await close();
  }
});
