import { byName, network, workerNode } from "../contract/api";
import { dev, editsIn, onControllers, scenario } from "../support/scenario";
import { failure, type Resource, Stack } from "../support/stack";

const one = { replicas: 1 };
const nodePool = (inputs: object, hints = {}): Resource => ({
  kind: "pcd:NodePool",
  inputs: ({ dev }) => ({ cluster: dev, ...inputs }),
  hints,
});
const elsewhere = (stack: Stack, inputs: object): Resource => ({
  kind: "pcd:NodePool",
  inputs: { cluster: stack.state.dev!.id, ...inputs },
});

onControllers("ten NodePools on one cluster converge in one up, and go again", async ({ stack, pools }) => {
  const ten = (size: object) => Object.fromEntries([...Array(10).keys()].map((index) => [`p${index}`, nodePool(size)]));
  await stack.up({ ...dev({ pools: { own: { replicas: 0 } } }), ...ten({ replicas: 0 }) });
  expect(Object.keys(await pools())).toHaveLength(11);
  await stack.up({ ...dev({ pools: { own: { replicas: 0 } } }), ...ten({ autoscale: { min: 0, max: 2 } }) });
  expect(Object.values(await pools()).filter((pool) => pool.replicas === undefined)).toHaveLength(10);
  expect(new Set(Object.values((await stack.refresh()).steps))).toEqual(new Set(["same"]));
  await stack.up(dev({ pools: { own: { replicas: 0 } } }));
  expect(Object.keys(await pools())).toEqual(["own"]);
});

onControllers(
  "another stack's NodePool patches and waits for its own pool alone",
  async ({ stack, env, pools, platform, writesOf }) => {
    await platform.holdMachines(true);
    await stack.up(dev({ pools: { stuck: one }, waitFor: "provisioned" }));
    const team = new Stack({ env }, "team");
    const gpu = (inputs: object) => ({ gpu: elsewhere(stack, { replicas: 0, ...inputs }) });
    await team.up(gpu({ workerNode: { flavor: "g1" } }));
    expect(byName((await pools()).gpu.variables.overrides).workerNode).toEqual({ ...workerNode, flavor: "g1" });
    const writes = await writesOf(() => team.up(gpu({})));
    expect(writes.map(editsIn)).toEqual([
      [{ op: "replace", path: expect.stringMatching(/\/1\/.*flavor$/), value: workerNode.flavor }],
    ]);
    expect((await stack.refresh()).steps).toEqual({ dev: "same" });
    await team.destroy();
    expect(Object.keys(await pools())).toEqual(["stuck"]);
  },
);

scenario("a name that someone else owns is refused from either side", async ({ stack, env, pools }) => {
  const none = { replicas: 0 };
  await stack.up(dev({ pools: { a: none } }));
  const team = new Stack({ env }, "team");
  await team.up({ gpu: elsewhere(stack, none) });
  const before = await pools();
  for (const command of ["preview", "up"] as const) {
    expect(await failure(team[command]({ gpu: elsewhere(stack, none), a: elsewhere(stack, one) }))).toMatch(
      /owned by the resource "dev" of the stack infra\/test/,
    );
    expect(await failure(new Stack({ env }, "third")[command]({ gpu: elsewhere(stack, one) }))).toMatch(
      /stack infra\/team/,
    );
    expect(await failure(stack[command](dev({ pools: { a: none, gpu: none } })))).toMatch(
      /pool "gpu" exists already, owned by the resource "gpu"/,
    );
  }
  expect(await pools()).toEqual(before);
});

scenario(
  "a pool moves to a NodePool and back within a stack, keeping its machines",
  async ({ stack, platform, api }) => {
    const inline = dev({ pools: { gpu: one } });
    await stack.up(inline);
    const [machines, { spec }] = [await platform.machines("dev"), await api.get()];
    const split = {
      ...dev({}, { hints: { nodePools: ["gpu"] } }),
      gpu: nodePool(one, { attached: true, released: true }),
    };
    for (const program of [split, inline]) {
      expect((await stack.preview(program)).lines.filter((line) => !line.endsWith(": in place"))).toEqual([]);
      await stack.up(program);
      expect(new Set(Object.values((await stack.refresh()).steps))).toEqual(new Set(["same"]));
    }
    expect([await platform.machines("dev"), (await api.get()).spec]).toEqual([machines, spec]);
  },
);

scenario(
  "a pool moves to another stack and back with `adopt`, keeping its machines",
  async ({ stack, platform, env }) => {
    await stack.up(dev({ pools: { gpu: one } }));
    const machines = await platform.machines("dev");
    const team = new Stack({ env }, "team");
    const adopt = stack.state.dev!.outputs.uid;
    const advice = `Choose another name, or take it over with \`adopt: "${adopt}"\``;
    expect(await failure(team.up({ gpu: elsewhere(stack, { ...one, adopt: true }) }))).toContain(advice);
    expect((await team.up({ gpu: elsewhere(stack, { ...one, adopt }) })).warnings).toEqual([
      expect.stringContaining('is taken from the resource "dev" of the stack infra/test'),
    ]);
    expect((await stack.up(dev())).lines).toEqual([
      'dev: pool "gpu" handed over to the resource "gpu" of the stack infra/team: in place',
    ]);
    expect(await failure(stack.up(dev({ pools: { gpu: { replicas: 2, adopt } } })))).toMatch(
      /replicas 1 -> 2 \(live -> program\), but it exists already/,
    );
    expect(await failure(stack.up(dev({ pools: { gpu: { ...one, adopt: true } } })))).toContain(advice);
    await stack.up(dev({ pools: { gpu: { ...one, adopt } } }));
    expect((await team.destroy()).warnings).toEqual([expect.stringMatching(/not deleted/)]);
    expect(await platform.machines("dev")).toEqual(machines);
  },
);

onControllers("a replaced cluster gets its pools again", async ({ stack, pools, platform }) => {
  await stack.up({ ...dev(), gpu: nodePool(one) });
  const moved = dev(
    { network: { ...network, subnetID: "22222222-2222-2222-2222-222222222222" } },
    { deleteBeforeReplace: true },
  );
  expect((await stack.preview({ ...moved, gpu: nodePool(one) })).warnings.join()).toContain("may replace the pool");
  expect((await stack.up({ ...moved, gpu: nodePool(one) })).steps).toEqual({ dev: "replace", gpu: "replace" });
  expect(Object.keys(await pools())).toEqual(["gpu"]);
  expect(await platform.machines("dev")).toContainEqual(expect.objectContaining({ pool: "gpu", ready: true }));
});
