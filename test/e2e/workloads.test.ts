import { endToEnd } from "../support/end-to-end";
import { pcdk } from "../support/pcdk";
import { budget, giveKubeconfig, kubeconfigFor, node, pod, startWorkloadApi } from "../support/workload-api";

endToEnd("a review groups findings by workload, and asks itself about what is deleted", async (run) => {
  const { project, declare, platform, env } = run;
  const program = (imageName: string, more: string) =>
    declare(`
      const pools = { a: { replicas: 1, workerNode: { imageName: "${imageName}" } } };
      const [edge, shop] = ["edge", "shop"].map((name) => new pcd.Cluster(name, { ...base, pools }));
      ${more}`);
  program("old", 'new pcd.NodePool("db", { cluster: shop, replicas: 1 }); new pcd.Cluster("lab", base);');
  await project.up();

  const [edge, shop] = [await platform.machines("edge"), await platform.machines("shop")];
  const [rolling, db] = [[edge[0]!, shop.find(({ pool }) => pool === "a")!], shop.find(({ pool }) => pool === "db")!];
  const workloads = await startWorkloadApi({
    nodes: [...edge, ...shop].map(({ name }) => node(name)),
    pods: [
      ...rolling.map(({ name }) => pod("debug", name, { kind: null, name: "debug" })),
      pod("ledger", db.name, { kind: "StatefulSet", name: "ledger-0" }),
    ],
    poddisruptionbudgets: [budget("ledger", { minAvailable: 1 })],
  });
  try {
    giveKubeconfig(run, kubeconfigFor(workloads.url));
    program("new", "");
    project.env.PCDK_PLAN = "json";
    const { stdout: input } = await project.pulumi("preview", "--json", "--show-replacement-steps");
    const { stdout, code } = await project.pcdk(["review", "--fail-on", "warnings"], input);
    expect([code, stdout.split("\n\n")[1]!.split("\n")]).toEqual([
      2,
      [
        '- **Preflight**: `cannot finish: pool "db": the budget default/keep-ledger allows no eviction of ledger-0. Add a replica, relax the budget, or set nodeDrainTimeout in an earlier run.` in `shop`',
        "- **Workloads**: `2 workloads and 0 volumes go with the cluster. Move what must stay first.` in `lab`",
        "- **Workload** `Pod default/debug`",
        '  - `pool "a": Pod default/debug has no controller, so it is deleted for good. Run it under a controller, or move it by hand.` in 2 clusters: `edge`, `shop`',
      ],
    ]);
    expect(stdout).not.toContain("**Warning**");

    const reviewed = async (env: object, config = {}) => {
      const edited = JSON.stringify({ ...JSON.parse(input), config });
      const review = JSON.parse((await pcdk(["review", "--json"], { env: { ...env }, input: edited })).stdout);
      return review.workloads.map(({ workload, findings }: any) => workload ?? findings[0].text);
    };
    const noLogin = ["Pod default/debug", "not checked: the workloads on what is deleted (the review has no login)"];
    expect(await reviewed({})).toEqual(noLogin);
    expect(await reviewed(env, { "pcd:preflight": "off" })).toEqual(["Pod default/debug"]);

    // The file never says where the environment's token goes.
    workloads.requests.length = 0;
    await reviewed({ PCD_TOKEN: env.PCD_TOKEN }, { "pcd:endpoint": workloads.url });
    expect(workloads.requests).toEqual([]);
  } finally {
    workloads.close();
  }
});

endToEnd("a review knows whether a new NodePool can take the pods of the one that goes", async (run) => {
  const { project, declare, platform } = run;
  const nodeLabels = { "node.cluster.x-k8s.io/team": "db" };
  const program = (name: string, inputs: object) =>
    declare(
      `new pcd.NodePool("${name}", { cluster: new pcd.Cluster("dev", base), replicas: 1, ...${JSON.stringify(inputs)} });`,
    );
  program("blue", { nodeLabels });
  await project.up();
  const [{ name }] = (await platform.machines("dev")) as [any];
  const workloads = await startWorkloadApi({
    nodes: [node(name, nodeLabels)],
    pods: [pod("db", name, { nodeSelector: nodeLabels })],
  });
  async function effectOf(inputs: object) {
    program("green", inputs);
    const { stdout } = await project.pcdk(["review", "--json"], (await project.pulumi("preview", "--json")).stdout);
    return JSON.parse(stdout).workloads[0].findings[0].effect;
  }
  try {
    giveKubeconfig(run, kubeconfigFor(workloads.url));
    expect([await effectOf({ nodeLabels }), await effectOf({})]).toEqual(["down", "pending"]);
  } finally {
    workloads.close();
  }
});
