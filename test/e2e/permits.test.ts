import { endToEnd, type EndToEnd, previewedSteps } from "../support/end-to-end";
import { restore } from "../support/outside";
import { UP } from "../support/project";
import { always } from "../support/wiretap";

// The orders of calls that only the real engine brings about.

const FAILING = `new pulumi.dynamic.Resource({ create: async () => { throw new Error("it failed"); } }, "failing", {})`;
const ONE_MACHINE = "pools: { a: { replicas: 1 } }";
const names = async ({ api }: EndToEnd) => (await api.get("clusters")).items.map(({ metadata }: any) => metadata.name);
const deletes = ({ tap }: EndToEnd) => tap.requests.filter(({ method }) => method === "DELETE");

async function review({ project }: EndToEnd, flags: string[], ...args: string[]) {
  const { stdout } = await project.with({ PCDK_PLAN: "json" }, () => project.pulumi("preview", "--json", ...flags));
  return project.pcdk(["review", ...args], stdout);
}

endToEnd("a rename behind a failed dependency deletes nothing, and one with aliases changes nothing", async (run) => {
  const { project, declare } = run;
  declare('new pcd.Cluster("dev", base);');
  await project.up();
  declare(`new pcd.Cluster("renamed", { ...base, name: "dev", adopt: true }, { dependsOn: ${FAILING} });`);
  expect(await project.failure(...UP, "--continue-on-error")).toMatch(/not deleted: the cluster "renamed" .*`aliases`/);
  declare('new pcd.Cluster("shop", base, { aliases: [{ name: "dev" }] });');
  await project.up("--expect-no-changes");
  expect([deletes(run), await names(run)]).toEqual([[], ["dev"]]);

  // This runs the program, and creates nothing of it.
  declare('new pcd.Cluster("shop", base); new pcd.Cluster("never", base);');
  await project.destroy("--run-program");
  expect(await names(run)).toEqual([]);
});

endToEnd("a fleet keeps a member whose successor waits behind a failed gate", async (run) => {
  const fleet = (member: string, gate: string) =>
    run.declare(`new pcd.Fleet("prod", {
      defaults: base,
      waves: [{ name: "canary", gate: ${gate} }, { name: "rest" }],
      clusters: { canary: { wave: "canary" }, "${member}": { wave: "rest" } },
    });`);
  fleet("shop", "undefined");
  await run.project.up();
  fleet("shop-b", `() => ${FAILING}`);
  expect(await run.project.failure(...UP, "--continue-on-error")).toContain('not deleted: the cluster "shop-b" failed');
  expect(await names(run)).toEqual(["canary", "shop"]);
  fleet("shop-b", "undefined");
  await run.project.up();
  expect(await names(run)).toEqual(["canary", "shop-b"]);
});

endToEnd("a NodePool does not shrink for a sibling that depends on it and grows", async ({ project, declare, api }) => {
  const pools = (a: number, b: number) =>
    declare(`const cluster = new pcd.Cluster("dev", base);
    const a = new pcd.NodePool("a", { cluster, replicas: ${a} });
    new pcd.NodePool("b", { cluster: cluster.id, replicas: ${b} }, { dependsOn: a });`);
  const sizes = async () =>
    (await api.get()).spec.topology.workers.machineDeployments.map(({ replicas }: any) => replicas);
  pools(2, 1);
  await project.up();
  pools(1, 2);
  expect(await project.failure(...UP)).toMatch(/keeps its machines: the pool "b" .* has not reached it/);
  expect(await sizes()).toEqual([2, 1]);
  pools(1, 1);
  await project.up();
  expect(await sizes()).toEqual([1, 1]);
});

const SET_OPTIONS = `({ type, props, opts }) => type.endsWith(":Cluster")
  ? { props, opts: { ...opts, deleteBeforeReplace: true, customTimeouts: { delete: "7m" }, additionalSecretOutputs: ["phase"] } }
  : undefined`;
const TRANSFORMATIONS = {
  "a transformation of the stack": `pulumi.runtime.registerStackTransformation(${SET_OPTIONS}); const opts = {};`,
  "a transform of the parent": `const opts = { transforms: [${SET_OPTIONS}] };`,
};

for (const [kind, code] of Object.entries(TRANSFORMATIONS)) {
  endToEnd(`options from ${kind} count as if they were given directly`, async (run) => {
    const { project } = run;
    const declare = (inputs: string) =>
      run.declare(`${code}\nnew pcd.OpenStackCluster("dev", { ...base, ${inputs} }, opts);`);
    declare("");
    await project.up();
    const [{ inputs, outputs }] = await project.resources();
    expect([inputs.timeouts, Object.keys(outputs.__state)]).toEqual([
      { delete: "7m" },
      expect.arrayContaining(["ciphertext"]),
    ]);

    declare('name: "next", pools: { a: { replicas: 1, healthCheck: { nodeStartupTimeout: "10s" } } }');
    expect(await project.failure(...UP)).toContain("at least 30s");
    expect(deletes(run)).toEqual([]);
    declare('network: { ...base.network, subnetID: "22222222-2222-2222-2222-222222222222" }');
    await project.up();
    expect([deletes(run).length, await names(run)]).toEqual([1, ["dev"]]);
  });
}

endToEnd(
  "an inline program of the Automation API reports its run, and a transform of its stack counts",
  async (run) => {
    run.declare(`const { LocalWorkspace } = require("@pulumi/pulumi/automation");
    const up = async (program, options) => {
      const stack = await LocalWorkspace.createOrSelectStack({ projectName: "inline", stackName: "test", program });
      await stack.up(options).catch((error) => console.log(error.message));
    };
    (async () => {
      await up(async () => void new pcd.Cluster("dev", base));
      await up(async () => void new pcd.Cluster("next", base, { dependsOn: ${FAILING} }), { continueOnError: true });
      await up(async () => {
        pulumi.runtime.registerResourceTransform(${SET_OPTIONS});
        new pcd.Cluster("dev", { ...base, network: { ...base.network, subnetID: "22222222-2222-2222-2222-222222222222" } });
      });
    })();`);
    // The dynamic provider is started in the workspace, and must find the package from there.
    const { output } = await run.project.with(
      { TMPDIR: run.project.folder },
      () => run.project.start("node", ["index.js"]).done,
    );
    expect(output).toContain('not deleted: the cluster "next" failed');
    expect([output.includes("cannot be changed in place"), deletes(run).length, await names(run)]).toEqual([
      false,
      1,
      ["dev"],
    ]);
  },
);

endToEnd("the review of an unfinished replacement shows the delete that is still to come", async (run) => {
  const { project, declare, tap } = run;
  declare(`new pcd.Cluster("dev", { ...base, ${ONE_MACHINE} });`);
  await project.up();
  declare(`new pcd.Cluster("dev", { ...base, name: "next", ${ONE_MACHINE} });`);
  tap.rules.push(always(({ method }) => method === "DELETE", { status: 403, body: "Forbidden" }));
  await project.failure(...UP);
  tap.rules.length = 0;

  expect(await review(run, [], "--fail-on", "deletes,replaces")).toMatchObject({
    code: 2,
    stdout: expect.stringMatching(/Deletes at least 1 machine.*the old cluster "dev"/),
  });
  const { stdout } = await review(run, ["--show-replacement-steps"], "--json");
  expect(JSON.parse(stdout).totals).toMatchObject([{ effect: "deletes", machines: 1 }]);
  project.write("approved.json", stdout);
  await project.with({ PCDK_APPROVED: "approved.json" }, () => project.up());
  expect([await names(run), (await review(run, [], "--fail-on", "any")).code]).toEqual([["next"], 0]);
});

endToEnd("the review of a create binds its plain inputs, and neither secret nor unknown ones", async (run) => {
  const { project, declare, tap } = run;
  const program = (team: string) =>
    declare(`
      const annotations = { token: pulumi.secret("marker") };
      const dev = new pcd.Cluster("dev", { ...base, labels: { team: "${team}" }, annotations });
      new pcd.NodePool("gpu", { cluster: dev, replicas: 0, annotations: { of: dev.uid } });`);
  program("shop");
  const { stdout } = await review(run, ["--show-replacement-steps"], "--json");
  expect(stdout).not.toContain("marker");
  project.write("approved.json", stdout);
  project.env.PCDK_APPROVED = "approved.json";
  program("web");
  expect(await project.failure("up", "--yes")).toContain("creates it with other inputs: labels.team.");
  expect(tap.writes()).toEqual([]);
  program("shop");
  await project.pulumi("up", "--yes");
  expect(await names(run)).toEqual(["dev"]);
});

endToEnd("an `up` that previews first writes nothing if a delete is not approved", async (run) => {
  const { project, declare, tap } = run;
  const labelled = 'new pcd.Cluster("dev", { ...base, labels: { a: "b" } });';
  declare('new pcd.Cluster("dev", base); new pcd.Cluster("shop", base);');
  await project.up();
  declare(`${labelled} new pcd.Cluster("shop", base);`);
  project.write("approved.json", (await review(run, ["--show-replacement-steps"], "--json")).stdout);
  project.env.PCDK_APPROVED = "approved.json";
  declare(labelled);
  tap.requests.length = 0;
  expect(await project.failure("up", "--yes")).toMatch(/more than the review[^]*no longer declares[^]*Cluster::shop/);
  expect(tap.writes()).toEqual([]);
  declare(`${labelled} new pcd.Cluster("shop", base);`);
  await project.pulumi("up", "--yes");
  expect((await run.api.get()).metadata.labels.a).toBe("b");
});

endToEnd("what depends on a restored cluster sees no change", async (run) => {
  const { project, declare, api } = run;
  const program = (adopt: string) =>
    declare(`const cluster = new pcd.Cluster("dev", { ...base, ${adopt} }, { protect: true });
      new pcd.NodePool("gpu", { cluster, replicas: 1 });
      exports.id = cluster.id;
      exports.kubeconfig = pcd.getKubeconfig(cluster);`);
  program("");
  await project.up();
  const { id } = await project.outputs();
  const { uid } = (await restore(api)).metadata;
  program(`adopt: "${uid}"`);
  expect((await project.up("--refresh")).output).toContain("restored or moved");
  expect(await project.outputs()).toEqual({ id, kubeconfig: expect.stringContaining("dev-admin") });
  expect([await previewedSteps(project), deletes(run)]).toEqual([{}, []]);
});

endToEnd("a pool whose new cluster --target leaves out says so", async (run) => {
  run.declare('new pcd.NodePool("gpu", { cluster: new pcd.Cluster("dev", base), replicas: 1 });');
  const failure = await run.project.failure(...UP, "--target", "**::gpu");
  expect(failure).toMatch(/cluster is required\. Its output has no value.*run without --target/);
  await run.project.up();
  expect(await names(run)).toEqual(["dev"]);
});
