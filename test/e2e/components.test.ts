import { poolsOf } from "../contract/api";
import { endToEnd } from "../support/end-to-end";
import { UP } from "../support/project";
import { isPatch, isPost } from "../support/scenario";

endToEnd("a cluster moves between Cluster, a preset and a Fleet's waves without a write", async (run) => {
  const pools =
    '{ "web-az1": { replicas: 1, failureDomain: "az1" }, "web-az2": { replicas: 1, failureDomain: "az2" } }';
  const fleet = (wave: string) => `new pcd.Fleet("prod", { defaults: base, waves: [{ name: "a" }, { name: "b" }],
    clusters: { shop: { wave: "${wave}", pools: ${pools} }, other: { wave: "${wave === "a" ? "b" : "a"}" } } });`;
  const plain = `new pcd.Cluster("other", base);`;
  const homes = [
    `${plain} new pcd.Cluster("shop", { ...base, pools: ${pools} });`,
    `${plain} new pcd.OpenStackCluster("shop", { ...base, poolDefaults: { replicas: 1 }, pools: { web: { spread: ["az1", "az2"] } } });`,
    fleet("a"),
    fleet("b"),
  ];
  run.declare(homes[0]!);
  await run.project.up();
  run.tap.requests.length = 0;
  for (const home of [...homes.slice(1), homes[0]!]) {
    run.declare(home);
    expect((await run.project.up()).output).not.toMatch(/pcd:Cluster \w+ (creat|updat|delet|replac)/);
  }
  expect(run.tap.requests).toEqual([]);
});

endToEnd("a pool moves to a NodePool and back, and keeps its machines", async ({ project, declare, platform, api }) => {
  const inside = 'new pcd.Cluster("dev", { ...base, pools: { gpu: { replicas: 2 } } });';
  declare(inside);
  await project.up();
  const machines = await platform.machines("dev");
  for (const program of ['new pcd.NodePool("gpu", { cluster: new pcd.Cluster("dev", base), replicas: 2 });', inside]) {
    declare(program);
    await project.pulumi("up", "--yes");
    expect(await platform.machines("dev")).toEqual(machines);
  }
  declare('new pcd.Cluster("dev", base);');
  await project.up();
  expect(poolsOf(await api.get()) ?? []).toEqual([]);
});

endToEnd("a move that the cluster cannot hear of in time fails the preview", async ({ project, declare }) => {
  declare('new pcd.Cluster("dev", { ...base, pools: { gpu: { replicas: 1 } } });');
  await project.up();
  for (const pool of [
    'setTimeout(() => new pcd.NodePool("gpu", { cluster, replicas: 1 }), 100);',
    'new pcd.NodePool("gpu", { cluster, name: pulumi.output("gpu"), replicas: 1, adopt: true });',
  ]) {
    declare(`const cluster = new pcd.Cluster("dev", base);\n${pool}`);
    expect(await project.failure("preview")).toContain("move it in two steps");
  }
});

endToEnd("a wave starts only when the one before is ready, also on a rerun", async (run) => {
  const { project, declare, platform, tap } = run;
  const roll = (imageName: string, update: string) =>
    declare(`new pcd.Fleet("prod", {
      defaults: { ...base, workerNode: { flavor: "m1", imageName: "${imageName}" }, pools: { a: { replicas: 1 } } },
      waves: [{ name: "canary", defaults: { waitFor: "none", timeouts: { update: "${update}" } } }, { name: "rest", maxParallel: 1 }],
      clusters: { edge: { wave: "canary" }, one: { wave: "rest" }, two: { wave: "rest" } } });`);
  const patched = () => tap.requests.filter(isPatch).map(({ path }) => path.split("/").at(-1));
  roll("old", "2s");
  await project.up();
  expect(tap.requests.filter(isPost).map(({ body }) => body.metadata.name)).toEqual(["edge", "one", "two"]);

  tap.requests.length = 0;
  await platform.holdMachines(true);
  roll("new", "2s");
  for (const flags of [[], ["--continue-on-error"], ["--refresh"]]) {
    expect(await project.failure(...UP, ...flags)).toContain('cluster "edge": pool "a" is not ready');
  }
  expect(new Set(patched())).toEqual(new Set(["edge"]));

  const readyWhenPatched: Record<string, string[]> = {};
  const rolled = async (name: string) =>
    (await platform.machines(name)).every(({ ready, imageName }) => ready && imageName === "new") ? [name] : [];
  tap.rules.push(async (request) => {
    if (!isPatch(request)) return;
    readyWhenPatched[request.path.split("/").at(-1)!] ??= [...(await rolled("edge")), ...(await rolled("one"))];
  });
  roll("new", "5m");
  await platform.holdMachines(false);
  await project.up();
  expect(readyWhenPatched).toMatchObject({ one: ["edge"], two: ["edge", "one"] });
});

endToEnd("a run that Pulumi's slots slow down says so once", async ({ project, declare, platform }) => {
  declare(`for (const name of "abcde") new pcd.Cluster(name, { ...base, pools: { a: { replicas: 1 } } });`);
  await platform.holdMachines(true);
  const output = await project.upUntil(/pass --parallel/, () => platform.holdMachines(false), "--parallel", "2");
  expect(output.split("Diagnostics:")[1]!.match(/--parallel/g)).toHaveLength(1);
});
