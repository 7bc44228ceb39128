import { UNKNOWN } from "../../src/core/values";
import { conditionOf, eventually, pools as POOLS, workerNode } from "../contract/api";
import { fleetOf } from "../support/fleet";
import { importInto } from "../support/import";
import { driftOf, pcdk } from "../support/pcdk";
import { BASE, dev, isPatch, onControllers, type Scenario, scenario } from "../support/scenario";
import { failure, type Program, Stack } from "../support/stack";
import { timeOutAt } from "../support/time-out";
import { first } from "../support/wiretap";

// The input `paused`. switches.test.ts has the pauses of other writers.

const pools = { a: { replicas: 1 } };
const ub24 = { workerNode: { ...workerNode, imageName: "ub24" } };
const isPaused = async ({ api }: Scenario) => (await api.get()).spec.paused === true;
const pauseByHand = ({ api }: Scenario, value = true) => api.patch([{ op: "add", path: "/spec/paused", value }]);
const stopped = ({ api }: Scenario) =>
  eventually(api.deployments, (all) => all.forEach((each) => expect(conditionOf(each, "Paused").status).toBe("True")));
const images = async ({ platform }: Scenario) =>
  (await platform.machines("dev")).map(({ ready, imageName }) => ready && imageName);

onControllers("a pause is in place, refuses what would never happen, and ends with its input", async (s) => {
  const { stack, writesOf } = s;
  await stack.up(dev({ pools }));
  const scaled = { a: { replicas: 2 } };
  expect(await failure(stack.preview(dev({ pools: scaled, paused: true })))).toMatch(
    /would not happen, because the cluster is paused by its input `paused`\. Pause in a later `pulumi up`/,
  );
  const { lines, warnings } = await stack.up(dev({ pools, paused: true }));
  expect(lines).toEqual(["dev: paused (none) -> true: in place"]);
  expect(warnings).toEqual([expect.stringContaining("scales, repairs and deletes none")]);
  await stopped(s);

  await stack.refresh();
  expect([(await stack.preview(dev({ pools, paused: true }))).steps, await driftOf(stack)]).toEqual([
    { dev: "same" },
    [],
  ]);
  expect((await pcdk(["status"], { env: s.env })).stdout).toMatch(/^dev .*\(paused\)$/m);
  const writes = await writesOf(async () => {
    expect(await failure(stack.up(dev({ pools: scaled, paused: true })))).toContain("End the pause first");
    expect(await failure(stack.up(dev({ pools, name: "next" })))).toMatch(/cannot be deleted because .* `paused`/);
    expect(await failure(stack.destroy())).toMatch(/not deleted: .* `paused`/);
  });
  expect(writes).toEqual([]);
  expect((await stack.up(dev({ pools: { a: { replicas: 1, nodeDrainTimeout: "5m" } }, paused: true }))).lines).toEqual([
    'dev: pool "a" nodeDrainTimeout (none) -> 5m (waits for the end of the pause): in place',
  ]);

  await stack.up(dev({ pools: scaled }));
  expect([await isPaused(s), await images(s)]).toEqual([false, ["ub22", "ub22"]]);
  await stack.destroy();
});

onControllers("a pause stops a roll that is stuck, and its end announces and awaits that roll", async (s) => {
  const { stack, platform } = s;
  await stack.up(dev({ pools }));
  await platform.holdMachines(true);
  await timeOutAt(stack, dev({ pools, ...ub24 }), /1 machine not ready/);
  const { lines, warnings } = await stack.up(dev({ pools, ...ub24, paused: true }));
  expect(lines).toEqual(["dev: paused (none) -> true: in place"]);
  expect(warnings).toContainEqual(expect.stringContaining('the pause stops pool "a"'));
  await stopped(s);
  await platform.holdMachines(false);
  expect((await stack.preview(dev({ pools, ...ub24, paused: true }))).steps).toEqual({ dev: "same" });

  const resumed = dev({ pools, ...ub24, paused: false });
  expect((await stack.preview(resumed)).changes).toContainEqual(
    expect.objectContaining({ action: "resume", effect: "rolls", pool: "a" }),
  );
  await stack.up(resumed);
  expect(await images(s)).toEqual(["ub24"]);
});

onControllers("the end of a pause announces and awaits what another writer changed meanwhile", async (s) => {
  await s.stack.up(dev({ pools }));
  await s.stack.up(dev({ pools, paused: true }));
  await stopped(s);
  await s.api.patch([{ op: "add", path: `${POOLS}/0/replicas`, value: 3 }]);
  const { changes } = await s.stack.up(dev({ pools }));
  expect(changes).toContainEqual(expect.objectContaining({ effect: "scales", machines: { count: 2 } }));
  expect(await images(s)).toEqual(Array(3).fill("ub22"));
});

scenario("the end of a pause gives the pause as the reason for its doubt", async (s) => {
  await s.stack.up(dev({ pools }));
  await s.stack.up(dev({ pools, paused: true }));
  expect((await s.stack.preview(dev({ pools }))).lines).toContain(
    `dev: pool "a" resumes after the pause: may replace 1 machine, 1 at a time (the counts are from before the pause)`,
  );
});

scenario("another writer's pause is ended only by `paused: false`", async (s) => {
  const { stack } = s;
  await stack.up(dev({ pools }));
  await pauseByHand(s);
  await stack.refresh();
  expect((await stack.preview(dev({ pools }))).steps).toEqual({ dev: "same" });
  await stack.up(dev({ pools, paused: true }));
  expect((await stack.up(dev({ pools }))).lines).toEqual([
    "dev: paused true -> (none) (another writer's pause stays): in place",
  ]);
  expect([await isPaused(s), await driftOf(stack)]).toEqual([true, ["dev paused: the cluster has spec.paused"]]);

  expect((await stack.up(dev({ pools, paused: false }))).warnings).toEqual([expect.stringContaining("another writer")]);
  expect(await isPaused(s)).toBe(false);
  await pauseByHand(s);
  expect(await driftOf(stack)).toEqual(["dev edited: paused false -> true"]);
  await stack.refresh();
  await stack.up(dev({ pools }));
  expect(await isPaused(s)).toBe(true);
});

scenario("a value that is not known yet may end the pause", async ({ stack }) => {
  await stack.up(dev({ pools }));
  const effects = async () =>
    (await stack.preview(dev({ pools, paused: UNKNOWN }))).changes.map(({ effect }) => effect);
  expect(await effects()).toEqual(["in place"]);
  await stack.up(dev({ pools, paused: true }));
  expect(await effects()).toEqual(["rolls", "in place"]);
});

scenario("the end of a pause awaits the removal that it stopped", async (s) => {
  await s.stack.up(dev({ pools: { ...pools, b: { replicas: 1 } } }));
  await s.platform.blockDrains("dev");
  await timeOutAt(s.stack, dev({ pools }), /pool "b" is not gone/);
  await s.stack.up(dev({ pools, paused: true }));
  await s.platform.stall!([]);
  expect((await s.stack.up(dev({ pools }))).changes).toContainEqual(
    expect.objectContaining({ pool: "b", effect: "deletes", machines: { count: 1 } }),
  );
  expect(await images(s)).toEqual(["ub22"]);
});

for (const unawaited of [{ paused: true }, { waitFor: "none" }]) {
  scenario(`a failed swap keeps its order after an update with ${JSON.stringify(unawaited)}`, async (s) => {
    const b = { b: { replicas: 1 } };
    await s.stack.up(dev({ pools }));
    await s.platform.holdMachines(true);
    await timeOutAt(s.stack, dev({ pools: b }), /pool "b" is not ready/);
    await s.stack.up(dev({ pools: { ...pools, ...b }, ...unawaited }));
    await timeOutAt(s.stack, dev({ pools: b }), /pool "b" is not ready/);
    const { machineDeployments } = (await s.api.get()).spec.topology.workers;
    expect(machineDeployments.map(({ name }: any) => name)).toEqual(["a", "b"]);
  });
}

scenario("a pause that someone ends is drift, and comes back after a refresh", async (s) => {
  const [{ stack }, program] = [s, dev({ pools, paused: true })];
  await stack.up(dev({ pools }));
  await stack.up(program);
  await pauseByHand(s, false);
  expect(await driftOf(stack)).toEqual(["dev edited: paused true -> false"]);
  await stack.refresh();
  expect((await stack.up(program)).lines).toEqual(["dev: paused false -> true: in place"]);
  expect(await isPaused(s)).toBe(true);
});

scenario("the pause of a killed up is found by a refresh, and ended", async (s) => {
  const { stack, tap } = s;
  await stack.up(dev({ pools }));
  tap.rules.push(first(isPatch, { relay: () => stack.kill() }));
  await failure(stack.up(dev({ pools, paused: true })));
  expect(await isPaused(s)).toBe(true);
  await stack.refresh();
  expect((await stack.up(dev({ pools }))).lines).toContain("dev: paused true -> (none): in place");
  expect(await isPaused(s)).toBe(false);
});

scenario("a cluster is not created paused, but is adopted so, and import leaves the pause out", async (s) => {
  const { stack, env, writesOf } = s;
  const writes = await writesOf(async () => {
    for (const command of ["preview", "up"] as const)
      for (const adopt of [undefined, true])
        expect(await failure(stack[command](dev({ pools, adopt, paused: true })))).toContain("never be provisioned");
  });
  expect(writes).toEqual([]);
  expect(await failure(stack.preview(dev({ paused: "soon" })))).toMatch(/paused must be/);

  await stack.up(dev({ pools }));
  await stack.up(dev({ pools, paused: true }));
  const printed = await importInto(new Stack({ env }, "imported"), s.tap, "dev", stack);
  expect(JSON.stringify(printed)).toContain("paused: a pause is not imported");
  expect(await isPaused(s)).toBe(true);

  const [adopter, adopt] = [new Stack({ env }, "adopter"), stack.state.dev!.outputs.uid];
  expect(await failure(adopter.up(dev({ pools, adopt, paused: false })))).toContain("paused true -> false");
  await adopter.up(dev({ pools, adopt, paused: true }));
  await adopter.up(dev({ pools, adopt }));
  expect(await isPaused(s)).toBe(false);
});

scenario("the preview of a NodePool follows its cluster's pause", async (s) => {
  const { stack } = s;
  const program = (paused: boolean | undefined, sizes: Record<string, number>): Program => ({
    ...dev({ paused }, { hints: { nodePools: Object.keys(sizes) } }),
    ...Object.fromEntries(
      Object.entries(sizes).map(([name, replicas]) => [
        name,
        { kind: "pcd:NodePool", inputs: ({ dev }: any) => ({ cluster: dev, replicas }), hints: { attached: true } },
      ]),
    ),
  });
  await stack.up(program(undefined, { gpu: 1 }));
  expect(await failure(stack.preview(program(true, { gpu: 2 })))).toContain("would not happen");
  expect(await failure(stack.preview(program(true, { gpu: 1, more: 1 })))).toContain('before the NodePool "more"');
  expect((await stack.preview(program(true, {}))).warnings).toContainEqual(
    expect.stringContaining('NodePool "gpu" cannot be deleted'),
  );
  await stack.up(program(true, { gpu: 1 }));
  expect(await failure(stack.up(program(true, { gpu: 2 })))).toContain("End the pause first");
  await stack.preview(program(undefined, { gpu: 2 }));
  await stack.up(program(undefined, { gpu: 2 }));
  expect(await images(s)).toEqual(["ub22", "ub22"]);
});

scenario("a freeze holds the end of a pause but not its start, and a paused canary holds later waves", async (s) => {
  const { stack } = s;
  const fleet = (edge: object, shop: object = {}, shared = {}) =>
    fleetOf(
      [
        { name: "canary", clusters: { dev: { ...BASE, pools, ...edge } } },
        { name: "rest", clusters: { shop: { ...BASE, pools, ...shop } } },
      ],
      shared,
    );
  const frozen = { maxWait: "1m", freezes: [{ from: "2000-01-01T00:00:00Z", to: "2999-01-01T00:00:00Z" }] };
  const trouble = 'cluster "dev" of the earlier wave "canary" is paused';
  await stack.up(fleet({}));
  expect((await stack.preview(fleet({ paused: true }, ub24))).warnings).toContainEqual(
    expect.stringContaining(trouble),
  );

  await stack.up(fleet({ paused: true }, {}, frozen));
  expect(await isPaused(s)).toBe(true);
  await stack.up(fleet({}, {}, frozen));
  expect(await isPaused(s)).toBe(true);

  await stack.up(fleet({ paused: true }, { pools: { a: { replicas: 2 } } }));
  expect(await failure(stack.up(fleet({ paused: true }, ub24)))).toContain(trouble);
  await stack.up(fleet({}, ub24));
  expect(await isPaused(s)).toBe(false);
  expect(await s.platform.machines("shop")).toMatchObject([{ imageName: "ub24", ready: true }]);
});
