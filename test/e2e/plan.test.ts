import { endToEnd } from "../support/end-to-end";
import { UP } from "../support/project";

const count = (text: string, part: string) => text.split(part).length - 1;

endToEnd("a fleet's gate and soak hold the next wave, and the review shows them", async (run) => {
  const { project, declare, api } = run;
  const fleet = (n: number, canary: string) =>
    declare(`
      const fail = async () => { throw new Error("the smoke test failed"); };
      const provider = { create: async () => ({ id: "smoke", outs: {} }), update: process.env.SMOKE ? fail : async () => ({}) };
      const gate = ({ edge }) => [new pulumi.dynamic.Resource(provider, "smoke", { n: ${n} }, { dependsOn: edge })];
      const transformations = [({ props, opts }) => ({ opts, props: { ...props, annotations: { token: pulumi.secret("marker-${n}") } } })];
      new pcd.Fleet("prod", { defaults: { ...base, pools: { a: { replicas: ${n} } } },
        waves: [{ name: "canary", ${canary} }, { name: "rest" }],
        clusters: { edge: { wave: "canary" }, shop: { wave: "rest", options: { transformations } } } });`);
  const replicas = async (name: string) =>
    (await api.get(`clusters/${name}`)).spec.topology.workers.machineDeployments[0].replicas;
  fleet(0, 'gate, soak: "2s"');
  const created = (await project.up()).output;
  expect(count(created, "shop: created with version")).toBe(1);

  fleet(1, 'gate, soak: "1s"');
  project.env.PCDK_PLAN = "json";
  const { stdout } = await project.pulumi("preview", "--json");
  expect([count(stdout, "pcdk-plan {") > 0, count(stdout, "marker")]).toEqual([true, 0]);
  const review = await project.pcdk(["review", "--fail-on", "warnings"], stdout);
  expect(review.code).toBe(2);
  expect(review.stdout).toContain("annotations.token [secret] -> [secret]");
  expect(review.stdout).toContain(
    "1. Wave `canary` of `prod`: 1 cluster; then a soak of `1s` and its gate\n2. Wave `rest`",
  );
  expect(review.stdout).toContain("its wave's soak goes from 2s to 1s` in `edge`");

  project.env.SMOKE = "fails";
  expect(await project.failure(...UP, "--continue-on-error")).toContain("the smoke test failed");
  expect([await replicas("edge"), await replicas("shop")]).toEqual([1, 0]);
});

endToEnd("after a Ctrl-C in a soak the next wave is not written, and a rerun goes on", async (run) => {
  const { project, declare, api } = run;
  const fleet = (n: number, soak: string) =>
    declare(`new pcd.Fleet("prod", { defaults: { ...base, labels: { n: "${n}" }, apiServerFlags: ["--v=${n}"] },
      waves: [{ name: "canary", soak: "${soak}" }, { name: "rest" }], clusters: { edge: { wave: "canary" }, shop: { wave: "rest" } } });`);
  const label = async () => (await api.get("clusters/shop")).metadata.labels.n;
  fleet(1, "1s");
  await project.up();
  fleet(2, "20s");
  const { child, done } = project.start("pulumi", ["--non-interactive", ...UP]);
  let text = "";
  await new Promise((resolve) => child.stdout.on("data", (more) => /soaks for/.test((text += more)) && resolve(0)));
  child.kill("SIGINT");
  expect([(await done).code === 0, await label()]).toEqual([false, "1"]);
  expect((await project.up()).output).not.toMatch(/soaks for|pending operation/);
  expect(await label()).toBe("2");
});

endToEnd("a refusal names ignoreChanges when that holds the input back", async ({ project, declare, platform }) => {
  const cluster = (version: string, imageName: string) =>
    declare(`new pcd.Cluster("dev", { ...base, version: "${version}", workerNode: { flavor: "m1", imageName: "${imageName}" },
      pools: { a: { replicas: 1 } } }, { ignoreChanges: ["version"] });`);
  cluster("1.33.2", "old");
  await project.up();
  await platform.upgrade("dev", "1.34.0");
  cluster("1.34.0", "new");
  expect(await project.failure("preview")).toMatch(/new value of version does not count .*`ignoreChanges`/);
});

endToEnd("pcdk drift passes over the inputs that ignoreChanges names", async ({ project, declare, api }) => {
  const ignoreChanges = ["pools.*.replicas", 'labels["example.com/team"]', "annotations"];
  declare(`new pcd.Cluster("dev", { ...base, labels: { "example.com/team": "shop", tier: "1" },
    pools: { a: { replicas: 0 }, b: { replicas: 0 } } }, { ignoreChanges: ${JSON.stringify(ignoreChanges)} });`);
  await project.up();
  const pools = "/spec/topology/workers/machineDeployments";
  const edited = await api.patch([
    { op: "add", path: "/metadata/labels/example.com~1team", value: "web" },
    { op: "add", path: "/metadata/labels/tier", value: "2" },
    { op: "add", path: "/metadata/annotations/note", value: "by hand" },
    { op: "add", path: `${pools}/0/replicas`, value: 1 },
    { op: "remove", path: `${pools}/1` },
  ]);
  expect(edited).toMatchObject({ status: 200 });
  const { stdout } = await project.pulumi("stack", "export", "--show-secrets");
  const driftIn = async (state: string) => JSON.parse((await project.pcdk(["drift", "--json"], state)).stdout).findings;
  expect(await driftIn(stdout.replace('"ignoreChanges"', '"unused"'))).toHaveLength(5);
  expect((await driftIn(stdout)).map(({ kind, text }: any) => `${kind}: ${text}`)).toEqual([
    "deleted: is gone",
    "edited: labels.tier 1 -> 2",
  ]);
});

endToEnd(
  "destroy --run-program empties a stack whose cluster is gone, though the program wants its kubeconfig",
  async (run) => {
    const { project, declare, api } = run;
    declare('exports.kubeconfig = pcd.getKubeconfig(new pcd.Cluster("dev", base));');
    await project.up();
    await api.send("DELETE", "clusters/dev");
    await api.gone();
    expect((await project.destroy("--run-program")).output).toContain("its kubeconfig leads nowhere");
    expect(await project.resources()).toEqual([]);
  },
);

endToEnd("with default providers disabled, an explicit one serves", async ({ project, declare, api }) => {
  await project.pulumi("config", "set", "--path", "pulumi:disable-default-providers[0]", "*");
  declare(`const provider = new (class extends pulumi.ProviderResource {})("pulumi-nodejs", "dynamic");
    new pcd.OpenStackCluster("dev", base, { providers: [provider] });
    new pcd.Cluster("two", base, { provider });`);
  await project.up();
  expect((await api.get("clusters")).items).toHaveLength(2);
});
