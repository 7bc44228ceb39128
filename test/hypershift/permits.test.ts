import { type Namespace, openNamespace, scenario } from "./management-cluster";
import { API } from "./operator";
import { CLUSTER, POOL } from "./programs";
import { backupOf } from "../support/outside";
import { Project, UP } from "../support/project";
import { failure, Stack } from "../support/stack";

const names = async ({ list }: Namespace) =>
  [...(await list("hostedclusters")), ...(await list("nodepools"))].map(({ metadata }) => metadata.name);

/** Leaves the cluster and its pools with their annotations and new uids. */
async function restore({ list, remove, operator, server, namespace }: Namespace) {
  const backups = { hostedclusters: await list("hostedclusters"), nodepools: await list("nodepools") };
  await remove("hostedclusters/dev");
  await operator.settle();
  for (const [plural, objects] of Object.entries(backups)) {
    const kind = plural === "nodepools" ? "NodePool" : "HostedCluster";
    for (const object of objects) {
      const body = { ...backupOf(object), apiVersion: API.replace("/apis/", ""), kind };
      await server.client.call("POST", `${API}/namespaces/${namespace}/${plural}`, body);
    }
  }
  await operator.settle();
}

scenario("a restored cluster and its pool keep their ids", async (space) => {
  const { stack, program } = space;
  await stack.up(program());
  const ids = () => Object.values(stack.state).map(({ id }) => id);
  const before = ids();
  await restore(space);
  expect(before.join()).not.toContain((await space.cluster()).metadata.uid);
  expect((await stack.refresh()).warnings).toEqual(Array(2).fill(expect.stringContaining("restored or moved")));
  expect((await stack.up(program({}, { replicas: 3 }))).steps).toEqual({ dev: "same", workers: "update" });
  expect(ids()).toEqual(before);
  await stack.destroy();
  expect(await names(space)).toEqual([]);
});

scenario("a cluster with another stack's pool is deleted only with forceDestroy", async (space) => {
  const { stack, program, env, namespace } = space;
  await stack.up(program({}, null));
  await new Stack({ env }, "team").up({ gpu: { kind: "hypershift:NodePool", inputs: { ...POOL, namespace } } });
  expect(await failure(stack.destroy())).toMatch(/not deleted: pool "gpu" belongs to .* infra\/team.*forceDestroy/);
  expect(await names(space)).toEqual(["dev", "gpu"]);
  await stack.up(program({ forceDestroy: true }, null));
  await stack.destroy();
  expect(await names(space)).toEqual([]);
});

scenario(
  "a scale-up does not undo someone else's until a refresh",
  async ({ stack, program, patch, operator, pool }) => {
    await stack.up(program());
    await patch("nodepools/workers", { spec: { replicas: 5 } }).then(operator.settle);
    expect(await failure(stack.up(program({}, { replicas: 3 })))).toMatch(/replicas \(now 5\) changed outside Pulumi/);
    await stack.refresh();
    await stack.up(program({}, { replicas: 3 }));
    expect((await pool()).spec.replicas).toBe(3);
  },
);

test.concurrent("under the real engine, a pool follows its cluster through a rename and a replacement", async () => {
  const space = await openNamespace();
  const project = await Project.open({ env: space.env });
  const declare = (name: string, inputs: object, options: object) =>
    project.program(`
      const { HostedCluster, NodePool } = require("pulumi-pcdk/hypershift");
      const inputs = ${JSON.stringify({ ...CLUSTER, namespace: space.namespace, ...inputs })};
      const cluster = new HostedCluster("${name}", inputs, ${JSON.stringify(options)});
      new NodePool("workers", { ...${JSON.stringify(POOL)}, cluster });`);
  try {
    declare("dev", {}, {});
    await project.up();
    declare("shop", {}, { aliases: [{ name: "dev" }] });
    await project.up("--expect-no-changes");

    const { uid } = (await space.pool()).metadata;
    declare("shop", { fips: true }, { deleteBeforeReplace: true });
    const { output } = await project.pulumi("preview", "--diff");
    expect(output).toMatch(/pool "workers" .*: replaces the pool/);
    expect(output).not.toMatch(/cluster *: "dev" => "shop"/);
    await project.up();
    expect([await names(space), (await space.pool()).metadata.uid === uid]).toEqual([["dev", "workers"], false]);

    // Pulumi drops the pool from state before the cluster's delete is refused. Declared again, it is taken back.
    project.write(
      "approved.json",
      JSON.stringify({ stack: { project: "infra", stack: "test" }, changes: [], kept: [] }),
    );
    project.program("");
    expect(await project.with({ PCDK_APPROVED: "approved.json" }, () => project.failure(...UP))).toContain(
      "not deleted",
    );
    declare("shop", { name: "dev", fips: true }, {});
    await project.up();
    expect([await names(space), (await project.resources()).length]).toEqual([["dev", "workers"], 2]);
  } finally {
    project.close();
    await space.close();
  }
});
