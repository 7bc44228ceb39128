import { eventually } from "../contract/api";
import { waitUntil } from "../rig/processes";
import { onRelease } from "../support/platform";
import { BASE, inFlight, onControllers, type Scenario, scenario } from "../support/scenario";
import { failure, type Program, type Stack } from "../support/stack";

const MINUTE = 60_000;

/** The canary "edge", then "shop". Each carries its number as a label. */
function fleet(edge: number, shop: number, canary: object = {}, rest: object = {}): Program {
  const inputs = (n: number) => ({ ...BASE, labels: { n: `${n}` }, pools: { a: { replicas: 1 } } });
  const wave = (name: string, index: number, more: object) => ({ fleet: "prod", name, index, ...more });
  return {
    edge: { inputs: inputs(edge), hints: { gates: true, wave: wave("canary", 0, canary) } },
    shop: { inputs: inputs(shop), hints: { gates: false, wave: wave("rest", 1, rest) } },
  };
}

const shopsLabel = async ({ api }: Scenario) => (await api.get("clusters/shop")).metadata.labels.n;

/** Starts an `up`, and returns once it says that it sits out a soak. */
async function soaking(stack: Stack, program: Program) {
  const flight = inFlight(stack.up(program));
  const status = () => stack.last.statuses.find((text) => text.includes("soaks"));
  await waitUntil("the soak begins", async () => status() || flight.ended);
  expect(status()).toMatch(/^wave "canary" soaks for 1h, until /);
  return { done: flight.done, status: status() };
}

async function killed(stack: Stack, { done }: { done: Promise<unknown> }) {
  stack.kill();
  await failure(done);
}

onRelease("1.10", onControllers)(
  "no wave is written while a cluster of an earlier one is unhealthy, though that has no change",
  async (run) => {
    const { stack, platform, tap } = run;
    await stack.up(fleet(1, 1));
    await platform.fail("edge", "the load balancer is gone");
    tap.requests.length = 0;
    await stack.up(fleet(1, 1));
    expect(tap.requests).toEqual([]);

    const named = /cluster "edge" of the earlier wave "canary" is not healthy: .*the load balancer is gone/;
    expect((await stack.preview(fleet(1, 2))).warnings).toEqual([expect.stringMatching(named)]);
    expect(await failure(stack.up(fleet(1, 2)))).toMatch(named);
    const added = { ...fleet(1, 1), docs: fleet(1, 1).shop! };
    expect(await failure(stack.up(added))).toMatch(named);
    expect(tap.writes()).toEqual([]);
    await platform.repair("edge");
    await stack.up(fleet(1, 2));
    expect(await shopsLabel(run)).toBe("2");
  },
);

onControllers("a canary that is short of workers, or gone, holds the next wave back", async (run) => {
  const { stack, platform, api } = run;
  await stack.up(fleet(1, 1));
  await platform.holdMachines(true);
  const scale = [{ op: "replace", path: "/spec/topology/workers/machineDeployments/0/replicas", value: 2 }];
  await api.send("PATCH", "clusters/edge", scale, "application/json-patch+json");
  await eventually(api.deployments, (all) => expect(all.map(({ status }) => status.replicas)).toContain(2));
  expect(await failure(stack.up(fleet(1, 2)))).toMatch(/"edge" .* is not healthy: pool "a"/);
  await api.send("DELETE", "clusters/edge");
  expect(await failure(stack.up(fleet(1, 2)))).toMatch(/"edge" .* deleted outside Pulumi/);
  expect(await shopsLabel(run)).toBe("1");
});

scenario("an interrupted soak is resumed where it was", async (run) => {
  const { stack, tap } = run;
  await stack.up(fleet(1, 1));
  const program = fleet(2, 2, { soak: "1h" });
  const first = await soaking(stack, program);
  await killed(stack, first);
  await stack.refresh();

  stack.skew = 40 * MINUTE;
  const second = await soaking(stack, program);
  expect([second.status, await shopsLabel(run)]).toEqual([first.status, "1"]);
  stack.skew = 60 * MINUTE;
  await second.done;
  expect(await shopsLabel(run)).toBe("2");

  stack.skew = 0;
  tap.requests.length = 0;
  expect((await stack.up(program)).statuses).toEqual([]);
  expect(tap.requests).toEqual([]);
});

scenario("a relapse stops the run, and the soak starts again at the recovery", async (run) => {
  const { stack, platform } = run;
  await stack.up(fleet(1, 1));
  const program = fleet(2, 2, { soak: "1h" });
  const first = await soaking(stack, program);
  await platform.fail("edge", "etcd is full");
  expect(await failure(first.done)).toMatch(
    /cluster "edge" of the earlier wave "canary" is not healthy: .*etcd is full/,
  );
  await platform.repair("edge");

  stack.skew = 70 * MINUTE;
  await killed(stack, await soaking(stack, program));
  stack.skew = 100 * MINUTE;
  const last = await soaking(stack, program);
  expect(await shopsLabel(run)).toBe("1");
  stack.skew = 130 * MINUTE;
  await last.done;
  expect(await shopsLabel(run)).toBe("2");
  expect((await stack.refresh()).steps).toEqual({ edge: "same", shop: "same" });
});

scenario("a lowered safeguard is a warning, once, and no diff", async ({ stack }) => {
  await stack.up(fleet(1, 1));
  await stack.up(fleet(1, 1, { soak: "1h", gate: true }, { maxParallel: 2 }));
  await stack.refresh();
  const lowered = async (program: Program) => {
    const { records, steps } = await stack.preview(program);
    expect(steps).toEqual({ edge: "same", shop: "same" });
    return records
      .filter(({ warning }) => warning)
      .map(({ resource, warning }) => `${resource} ${warning!.kind} ${warning!.text.split(": ")[1]}`)
      .sort();
  };
  const looser = fleet(1, 1, { soak: "5m" }, { maxParallel: 5 });
  expect(await lowered(looser)).toEqual([
    "edge safeguard its wave no longer has a gate",
    "edge safeguard its wave's soak goes from 1h to 5m",
    "shop safeguard its wave's maxParallel goes from 2 to 5",
  ]);
  await stack.up(looser);
  await stack.refresh();
  expect(await lowered(looser)).toEqual([]);
  const atIndex = (index: number) => {
    const { hints } = looser.shop!;
    return { ...looser, shop: { ...looser.shop!, hints: { ...hints, wave: { ...hints!.wave!, index } } } };
  };
  await stack.up(atIndex(2));
  expect(await lowered(atIndex(1))).toEqual(["shop safeguard the waves that it waits for go from 2 to 1"]);
  const hints = { gates: false, wave: { fleet: "prod", name: "all", index: 0, maxParallel: 1 } };
  expect(await lowered({ edge: { ...looser.edge!, hints }, shop: { ...looser.shop!, hints } })).toEqual([
    "edge safeguard no later wave waits for it any more",
    "shop safeguard it no longer waits for an earlier wave",
  ]);
});
