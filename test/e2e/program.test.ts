import { endToEnd, previewedSteps } from "../support/end-to-end";
import { UP } from "../support/project";
import { always } from "../support/wiretap";

/** A resource that stands for any other provider's. Its output `value` is unknown until it is created. */
const OTHER = `
  const provider = { create: async ({ input }) => ({ id: "other", outs: { value: input } }) };
  const other = (name, input) => new pulumi.dynamic.Resource(provider, name, { input, value: undefined }).value;`;

endToEnd("bad input fails the preview, naming everything, without a stack trace or a request", async (run) => {
  run.declare(`
    new pcd.Cluster("dev", { ...base, version: "1.33", pools: { gpu: { replica: 2 } } });`);
  const output = await run.project.failure("preview");
  expect(output).toContain("version needs a patch number");
  expect(output).toContain('pools.gpu.replica is not an input; did you mean "replicas"?');
  run.declare(`
    new pcd.Fleet("prod", { waves: [{ name: "a", maxParallel: 0 }], clusters: { dev: { wave: "b" } } });`);
  const fleet = await run.project.failure("preview");
  expect(fleet).toMatch(/waves\[0\].maxParallel must be[^]*clusters.dev.wave must be one of the waves: a/);
  expect(output + fleet).not.toMatch(/\n\s+at /);
  expect(run.tap.requests).toEqual([]);
});

endToEnd("inputs that are not known yet preview as possibilities", async ({ project, declare, writesOf }) => {
  const names = ["count", "pool", "map", "network"];
  declare(
    `for (const name of ${JSON.stringify(names)}) new pcd.Cluster(name, { ...base, pools: { a: { replicas: 2 } } });`,
  );
  await project.up();
  declare(`${OTHER}
    const pools = { a: { replicas: 2 } };
    new pcd.Cluster("count", { ...base, pools: { a: { replicas: other("1", 2) } } });
    new pcd.Cluster("pool", { ...base, pools: { a: other("2", pools.a) } });
    new pcd.Cluster("map", { ...base, pools: other("3", pools) });
    new pcd.Cluster("network", { ...base, pools, network: { ...base.network, networkID: other("4", base.network.networkID) } });
    new pcd.OpenStackCluster("preset", { ...base, pools: { a: { replicas: other("5", 0), spread: other("6", ["az1"]) } } });`);
  const { output } = await project.pulumi("preview");
  for (const name of names) expect(output).toMatch(new RegExp(` ${name}: .*not known yet.*: may (delete|replace)`));
  const writes = await writesOf(() => project.up());
  expect(writes.filter(({ path, body }) => !path.endsWith("/preset") && body.metadata?.name !== "preset")).toEqual([]);
});

endToEnd("what depends on a cluster previews as unchanged while a pool scales", async (run) => {
  const { project, declare, api, tap } = run;
  const scaleTo = (replicas: number) =>
    declare(`${OTHER}
      const cluster = new pcd.Cluster("dev", { ...base, pools: { a: { replicas: ${replicas} } } });
      exports.kubeconfig = pcd.getKubeconfig(cluster);
      other("dependent", [cluster.id, cluster.name, cluster.namespace, cluster.uid, cluster.endpoint, exports.kubeconfig]);
      exports.id = cluster.id;
      exports.found = cluster.id.apply(() => pcd.getCluster({ name: "dev", deploymentUnit: base.deploymentUnit }));
      exports.listed = cluster.id.apply(() => pcd.getClusters());`);
  scaleTo(1);
  await project.up();
  const { kubeconfig, id, found, listed } = await project.outputs();
  expect(kubeconfig).toBe(atob((await api.get("secrets/dev-kubeconfig")).data.value));
  expect((await project.pulumi("stack", "output")).stdout).toMatch(/kubeconfig +\[secret\]/);
  expect(found).toMatchObject({ id, phase: "Provisioned", poolStatus: { a: { ready: 1 } } });
  expect(listed).toEqual([found]);

  scaleTo(2);
  expect(await previewedSteps(project)).toEqual({ dev: "update" });
  tap.rules.push(always(({ path }) => path.includes("/secrets/"), { status: 403, body: "Forbidden" }));
  const refused = await project.failure("preview");
  expect(refused).toMatch(/kubeconfig of .*may not read/);
  expect(refused).not.toMatch(/\n\s+at /);
});

endToEnd("no credential or secret input is in clear in state, previews or errors", async (run) => {
  const { project, declare, platform, api } = run;
  delete project.env.PCD_TOKEN;
  project.env.OS_PASSWORD = "marker-password";
  await project.pulumi("config", "set", "--secret", "pcd:token", platform.token);
  const declareWith = (secret: string, replicas: number) =>
    declare(`
      const secret = pulumi.secret("marker-${secret}");
      new pcd.OpenStackCluster("dev", { ...base, pools: { a: { replicas: ${replicas} } }, timeouts: { update: "1s" },
        variables: { extraSettings: { secret } }, apiServerFlags: [pulumi.interpolate\`--key=\${secret}\`] });`);
  const seen: string[] = [];
  const record = async (text: string) => seen.push(text, (await project.pulumi("stack", "export")).stdout);
  declareWith("one", 0);
  await record((await project.up("--diff")).output);
  declareWith("two", 1);
  seen.push((await project.pulumi("preview", "--json")).output, (await project.pulumi("preview", "--diff")).output);
  await platform.holdMachines(true);
  await record(await project.failure(...UP));
  await record((await project.refresh("--diff")).output);

  expect(JSON.stringify(await api.get())).toContain("--key=marker-two");
  expect(seen.join("\n")).toContain("apiServerFlags loses");
  expect(seen.join("\n").match(new RegExp(`.*(marker-|${platform.token}).*`, "g"))).toBeNull();
});
