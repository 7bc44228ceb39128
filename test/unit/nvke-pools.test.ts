import { onNvke } from "../nvke/case";
import { condition } from "../nvke/plane";
import { BASE, dev, eventually, pool, uuid } from "../nvke/scenario";
import { approve } from "../support/approval";
import { failure, Stack } from "../support/stack";
import { timeOutAt } from "../support/time-out";
import { always, first, isWrite } from "../support/wiretap";

const pools = (nodePools: object, more: object = {}) => dev({ nodePools, ...more });

onNvke("a lower count leaves the nodes, and later lines count from those that run", async (nvke, stack) => {
  await stack.up(pools({ a: pool(3) }));
  expect(await nvke.writesOf(() => stack.up(pools({ a: pool(0) })))).toEqual([
    ["PATCH nodePools", { desiredNodeCount: 0 }],
  ]);
  expect(stack.last.lines).toEqual([
    'dev: pool "a" desiredNodeCount 3 -> 0, which leaves the 3 running nodes as they are until you delete the surplus: in place',
  ]);
  expect(nvke.ready("a")).toHaveLength(3);
  expect((await stack.preview(pools({ a: pool(0) }))).warnings).toEqual([
    expect.stringMatching(/has 3 nodes and wants 0/),
  ]);
  expect((await stack.preview(pools({ a: pool(4) }))).lines).toEqual([
    expect.stringMatching(/0 -> 4: adds 1 machine$/),
  ]);
  expect((await stack.preview(pools({}))).lines).toEqual(['dev: pool "a" removed: deletes 3 machines']);
});

onNvke("a new release leaves the nodes, unless NVKE is allowed to recycle", async ({ ready }, stack) => {
  await stack.up(pools({ a: pool(2) }));
  const [old, nico] = [ready("a"), { release: "r2" }];
  const lines = async (more: object) => (await stack.preview(pools({ a: pool(2, { nico, ...more }) }))).lines;
  expect(await lines({ recycleBudget: 1 })).toEqual([
    expect.stringMatching(/: may replace 2 machines, 1 at a time \(/),
  ]);
  expect(await lines({ recycleBudget: 1, autoModeDisabled: true })).toEqual([expect.stringMatching(/: in place$/)]);
  expect((await stack.up(pools({ a: pool(2, { nico }) }))).lines).toEqual([
    'dev: pool "a" nico.release r1 -> r2, which leaves the 2 running nodes as they are: in place',
  ]);
  expect(ready("a")).toEqual(old);
  expect(stack.state.dev!.outputs.poolStatus).toEqual({ a: { desired: 2, running: 2, ready: 2, upToDate: 0 } });
  expect(await lines({ recycleBudget: 1 })).toEqual([expect.stringMatching(/recycleBudget 0 -> 1.*: may replace 2/)]);
});

onNvke("no node is promised or awaited while provisioning is disabled", async ({ ready }, stack) => {
  await stack.up(pools({ a: pool(1, { autoProvisionDisabled: true }) }));
  const { lines } = await stack.up(pools({ a: pool(2, { autoProvisionDisabled: true }) }));
  expect([lines, ready("a")]).toEqual([[expect.stringMatching(/adds no node .*: in place$/)], []]);
  expect((await stack.up(pools({ a: pool(2) }))).lines).toEqual([expect.stringMatching(/: adds 2 machines$/)]);
  expect(ready("a")).toHaveLength(2);
});

onNvke("only what changed is written, and a removed input goes back to its default", async (nvke, stack) => {
  await stack.up(pools({ a: pool(0, { description: "x", recycleBudget: 2 }) }));
  nvke.plane.patchPool(nvke.poolNamed("a"), { nico: { release: "r9" } });
  const next = pools({ a: pool(0, { nico: { vpcPrefixIDs: undefined, subnetIDs: [uuid(6)] } }) });
  expect(await nvke.writesOf(() => stack.up(next))).toEqual([
    ["PATCH nodePools", { description: "", recycleBudget: 0, nico: { subnetIDs: [uuid(6)], vpcPrefixIDs: [] } }],
  ]);
  nvke.plane.patchPool(nvke.poolNamed("a"), { nico: { subnetIDs: [], vpcPrefixIDs: [uuid(7)] } });
  await stack.refresh();
  expect(await nvke.writesOf(() => stack.up(next))).toEqual([
    ["PATCH nodePools", { nico: { release: "r1", subnetIDs: [uuid(6)], vpcPrefixIDs: [] } }],
  ]);
});

onNvke("what a pool cannot change is refused in preview", async (_nvke, stack) => {
  await stack.up(pools({ a: pool(1) }));
  const refusal = (nodePools: object) => failure(stack.preview(pools(nodePools)));
  expect(await refusal({ a: pool(1, { nodeLabels: { gpu: "yes" } }) })).toMatch(/"a" nodeLabels.gpu .*is fixed/);
  expect(await refusal({ a: pool(1, { nico: { instanceTypeID: uuid(9) } }) })).toMatch(/instanceTypeID .*is fixed/);
  expect(await refusal({ a: pool(1, { kubernetesVersion: "1.32.0" }) })).toMatch(/does not downgrade/);
  expect(await refusal({ b: pool(1, { kubernetesVersion: "1.32.0" }) })).toMatch(
    /"b" .*1\.32\.0, but a new pool takes the control plane/,
  );
});

onNvke("an old pool goes only once the new one is ready, also on a rerun", async ({ plane, tap, ready }, stack) => {
  await stack.up(pools({ blue: pool(1) }));
  plane.held = true;
  const impatient = pools({ green: pool(2) }, { waitFor: "none", timeouts: { update: "1s" } });
  expect(await failure(stack.up(impatient))).toMatch(/pool "green" is not ready after 1s/);
  await stack.refresh();
  expect(await failure(stack.up(impatient))).toMatch(/pool "green" is not ready after 1s/);
  expect(ready("blue")).toHaveLength(1);
  plane.held = false;
  let readyAtDelete = 0;
  tap.rules.push(({ method }) => void (method === "DELETE" && (readyAtDelete = ready("green").length)));
  await stack.up(pools({ green: pool(2) }));
  expect([readyAtDelete, plane.pools.map(({ name }) => name)]).toEqual([2, ["green"]]);
});

onNvke("the last machines can go after a failure, although an empty pool stays", async ({ plane }, stack) => {
  await stack.up(pools({ a: pool(1), empty: pool(0) }));
  plane.held = true;
  await timeOutAt(stack, pools({ a: pool(2), empty: pool(0) }), /pool "a"/);
  plane.held = false;
  await stack.up(pools({ empty: pool(0) }));
  expect(plane.pools.map(({ name }) => name)).toEqual(["empty"]);
});

for (const [action, survivor] of [
  ["rerun", "green"],
  ["reverted", "blue"],
] as const) {
  onNvke(`a swap that is killed and ${action} leaves no pool behind`, async ({ plane, poolNamed }, stack) => {
    await stack.up(pools({ blue: pool(1) }));
    plane.held = true;
    const killed = failure(stack.up(pools({ green: pool(1) })));
    await eventually(() => poolNamed("green"));
    stack.kill();
    await killed;
    plane.held = false;
    if (action === "reverted") await stack.refresh();
    await stack.up(pools({ [survivor]: pool(1) }));
    expect(plane.pools.map(({ name }) => name)).toEqual([survivor]);
  });
}

onNvke("someone else's pool is left alone, and taken only with adopt", async ({ plane, writesOf }, stack) => {
  await stack.up(pools({ a: pool(0) }));
  plane.createPool({ clusterID: plane.clusters[0].id, name: "theirs", ...pool(1) });
  expect((await stack.refresh()).steps).toEqual({ dev: "same" });
  await stack.up(pools({}));
  expect(plane.pools.map(({ name }) => name)).toEqual(["theirs"]);
  expect(await failure(stack.up(pools({ theirs: pool(1) })))).toMatch(/did not create it.*adopt: true/);
  expect(await failure(stack.up(pools({ theirs: pool(2, { adopt: true }) })))).toMatch(/1 -> 2.*differs/);
  expect(await writesOf(() => stack.up(pools({ theirs: pool(1, { adopt: true }) })))).toEqual([]);
  expect((await stack.refresh()).steps).toEqual({ dev: "same" });
  expect(await failure(stack.preview(pools({ theirs: pool(1) })))).toMatch(/adopt: true` and keep that/);
});

onNvke("a pool that someone made anew under our name is not deleted", async ({ plane }, stack) => {
  await stack.up(pools({ a: pool(0) }));
  plane.pools = [];
  expect(await failure(stack.up(pools({ a: pool(1) })))).toMatch(/deleted outside Pulumi.*refresh/);
  plane.createPool({ clusterID: plane.clusters[0].id, name: "a", ...pool(1) });
  expect((await stack.up(pools({}))).lines).toEqual([expect.stringMatching(/left alone: in place$/)]);
  expect(plane.pools).toMatchObject([{ conditions: { deleting: { status: "False" } } }]);
});

for (const maker of ["hand", "another stack"]) {
  onNvke(`a pool that we failed to add, and that was then made by ${maker}, is not ours`, async (nvke, stack) => {
    const { plane, tap, env, writesOf } = nvke;
    const { id: adopt } = plane.createCluster({ ...BASE, name: "dev" });
    const [without, added] = [dev({ adopt }), pools({ a: pool(0) }, { adopt })];
    await stack.up(without);
    tap.rules.push(first(isWrite, { status: 400, body: { message: "no quota" } }));
    expect(await failure(stack.up(added))).toContain("no quota");
    const other = new Stack({ env }, "other");
    if (maker === "hand") plane.createPool({ clusterID: adopt, name: "a", ...pool(0) });
    else await other.up(without).then(() => other.up(added));

    expect(await failure(stack.preview(added))).toContain("did not create it");
    const refreshed = Object.assign(new Stack({ env }), { state: { ...stack.state } });
    await refreshed.refresh();
    for (const each of [stack, refreshed]) expect(await writesOf(() => each.up(without))).toEqual([]);
  });
}

onNvke("no write is made twice after a lost answer", async ({ tap, plane, writesOf }, stack) => {
  await stack.up(pools({ a: pool(0) }));
  tap.rules.push(first(isWrite, { after: "reset" }, 3));
  const next = pools({ a: pool(1), b: pool(1) }, { controlPlaneKubernetesVersion: "1.33.5" });
  const writes = await writesOf(() => stack.up(next));
  expect(writes.map(([write]) => write)).toEqual(["PATCH clusters", "PATCH nodePools", "POST nodePools"]);
  expect(plane.pools).toHaveLength(2);
});

onNvke("a refusal by the server names the pool", async ({ tap, env }, stack) => {
  await stack.up(pools({ a: pool(0) }));
  tap.rules.push(first(isWrite, { status: 400, body: { message: "pod CIDR too small" } }));
  expect(await failure(stack.up(pools({ a: pool(9) })))).toMatch(/pool "a" failed: .*400: pod CIDR too small/);
  expect(await failure(new Stack({ env }, "other").up(dev()))).toMatch(
    /owned by the resource "dev" of the stack infra\/test/,
  );
});

onNvke("no pool gets ahead of the control plane that really runs", async ({ poolNamed }, stack) => {
  await stack.up(pools({ a: pool(0) }));
  const upgraded = { controlPlaneKubernetesVersion: "1.34.2" };
  const [raised, added] = [{ a: pool(0, { kubernetesVersion: "1.34.2" }) }, { a: pool(0), b: pool(0) }];
  const refusals = async () => {
    for (const ahead of [raised, added]) {
      expect(await failure(stack.preview(pools(ahead, upgraded)))).toMatch(/ahead of .* stay at 1\.33\.4.*Recycling/);
    }
  };
  await refusals();
  await stack.up(pools({ a: pool(0) }, upgraded));
  await refusals();
  await stack.up(pools({ ...added, ...raised }, { ...upgraded, enableCPNodeRecycling: true }));
  expect(["a", "b"].map((name) => poolNamed(name).kubernetesVersion)).toEqual(["1.34.2", "1.34.2"]);
});

onNvke("an old pool also waits for one that grows in its place", async ({ plane, ready }, stack) => {
  await stack.up(pools({ blue: pool(1), green: pool(0) }));
  plane.held = true;
  const impatient = pools({ green: pool(1) }, { timeouts: { update: "1s" } });
  expect(await failure(stack.up(impatient))).toMatch(/pool "green" is not ready after 1s/);
  expect(ready("blue")).toHaveLength(1);
});

onNvke("after a kill, an old pool waits for new nodes that are listed and not ready", async (nvke, stack) => {
  const { plane, poolNamed, ready } = nvke;
  await stack.up(pools({ blue: pool(1), green: pool(0) }));
  plane.held = true;
  const killed = failure(stack.up(pools({ green: pool(1) })));
  await eventually(() => plane.nodes.some(({ nodePoolID }) => nodePoolID === poolNamed("green").id));
  stack.kill();
  await killed;
  await timeOutAt(stack, pools({ green: pool(1) }), /pool "green" is not ready/);
  expect(nvke.tap.requests.filter(({ method }) => method === "DELETE")).toEqual([]);
  expect(ready("blue")).toHaveLength(1);
});

onNvke("after a kill, a removal under way is waited for", async ({ plane }, stack) => {
  await stack.up(pools({ a: pool(1), old: pool(1) }));
  await stack.up(pools({ a: pool(0), old: pool(1) }));
  plane.blockDrain = true;
  const killed = failure(stack.up(pools({ a: pool(0) })));
  await eventually(() => stack.last.statuses.some((status) => status.includes("is not gone")));
  stack.kill();
  await killed;
  expect(await timeOutAt(stack, pools({ a: pool(0) }), /pool "old" is not gone/)).toContain("is not gone");
  // The pool keeps the node that its lower count left.
  expect(stack.last.statuses.join()).toContain("a 0/0");
});

onNvke("a new pool that is deleted during the wait fails, and the old one stays", async (nvke, stack) => {
  const { plane, poolNamed, ready } = nvke;
  await stack.up(pools({ old: pool(1) }));
  plane.held = true;
  const message = failure(stack.up(pools({ next: pool(1) })));
  await eventually(() => stack.last.statuses.length > 0);
  poolNamed("next").conditions.deleting = condition(true);
  expect(await message).toMatch(/pool "next" was deleted outside Pulumi/);
  expect(ready("old")).toHaveLength(1);
});

onNvke("an update says that a declared pool is gone", async ({ plane }, stack) => {
  await stack.up(pools({ a: pool(0), b: pool(0) }));
  plane.pools.shift();
  const { warnings } = await stack.up(pools({ a: pool(0), b: pool(1) }));
  expect(warnings).toEqual([expect.stringMatching(/pool "a" was deleted or replaced outside Pulumi/)]);
});

onNvke("a timeout names every stuck pool, and a rerun what is left of a removal", async ({ plane }, stack) => {
  await stack.up(pools({ a: pool(0), b: pool(0), old: pool(2) }));
  plane.held = plane.blockDrain = true;
  const grown = { a: pool(1), b: pool(1) };
  expect(await timeOutAt(stack, pools(grown), /not ready/)).toMatch(/"a" is not ready.*"b" is not ready/);
  plane.held = false;
  await timeOutAt(stack, pools(grown), /pool "old" is not gone/);
  await timeOutAt(stack, pools(grown), /pool "old" is not gone/);
  expect(stack.last.lines).toEqual([expect.stringMatching(/pool "old" resumes .*: deletes 2 machines$/)]);
});

onNvke("a web page in answer to a write is not taken for success", async ({ tap, plane }, stack) => {
  const page = { status: 200, body: "<html>Sign in</html>", headers: { "content-type": "text/html" } };
  await stack.up(pools({ a: pool(0), b: pool(0) }));
  tap.rules.push(
    first(({ method }) => method === "DELETE", page),
    first(({ method }) => method === "PATCH", page),
  );
  await stack.up(pools({ a: pool(0) }, { waitFor: "none" }));
  await eventually(() => plane.pools.length === 1);
  const described = pools({ a: pool(0, { description: "x" }) });
  await stack.up(described).catch(() => stack.up(described));
  expect(plane.pools[0].description).toBe("x");
});

onNvke("a refresh that cannot read the pools keeps them in state", async ({ tap }, stack) => {
  await stack.up(pools({ a: pool(1) }));
  const before = structuredClone(stack.state);
  tap.rules.push(always(({ path }) => path.endsWith("/nodePools"), { status: 500 }));
  expect((await stack.refresh()).warnings).toEqual([expect.stringMatching(/not refreshed.*500/)]);
  expect(stack.state).toEqual(before);
  expect((await stack.preview(pools({}))).lines).toEqual([expect.stringMatching(/may delete 1 machine \(not checked/)]);
});

onNvke("the review of a new pool binds its instance type", async (_nvke, stack) => {
  await stack.up(dev());
  await approve(stack, pools({ a: pool(1) }));
  const other = pools({ a: pool(1, { nico: { instanceTypeID: uuid(9) } }) });
  expect(await failure(stack.up(other))).toContain("with other inputs: nodePools.a.nico.instanceTypeID");
  await stack.up(pools({ a: pool(1) }));
});
