import { eventually } from "../contract/api";
import { waitUntil } from "../rig/processes";
import { clockOf, fleetOf, gatesIn, HOUR, MINUTE, type TestWave } from "../support/fleet";
import { onRelease } from "../support/platform";
import { BASE, inFlight, isPatch, isWatch, onControllers, type Scenario, scenario } from "../support/scenario";
import { failure, type Program, type Stack } from "../support/stack";
import { first } from "../support/wiretap";

const cluster = (imageName: string, more: object = {}) => ({
  ...BASE,
  workerNode: { ...BASE.workerNode, imageName },
  pools: { a: { replicas: 1 } },
  ...more,
});

/** The canary "edge", then "shop". */
const fleet = (edge: object, shop: object, canary: Partial<TestWave> = {}): Program =>
  fleetOf([
    { name: "canary", clusters: { edge }, ...canary },
    { name: "rest", clusters: { shop } },
  ]);

const [OLD, NEW] = [cluster("old"), cluster("new")];
const SCALED = { pools: { a: { replicas: 2 } } };

const shopsImages = async ({ platform }: Scenario) =>
  (await platform.machines("shop")).filter(({ ready }) => ready).map(({ imageName }) => imageName);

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

async function setImage({ api }: Scenario, name: string, imageName: string) {
  const { topology } = (await api.get(`clusters/${name}`)).spec;
  const value = JSON.parse(JSON.stringify(topology).replace(/"imageName":"\w+"/g, `"imageName":"${imageName}"`));
  await api.send(
    "PATCH",
    `clusters/${name}`,
    [{ op: "replace", path: "/spec/topology", value }],
    "application/json-patch+json",
  );
}

async function scaleByHand({ api }: Scenario, replicas: number) {
  const scale = [{ op: "replace", path: "/spec/topology/workers/machineDeployments/0/replicas", value: replicas }];
  await api.send("PATCH", "clusters/edge", scale, "application/json-patch+json");
  await eventually(api.deployments, (all) => expect(all.map(({ status }) => status.replicas ?? 0)).toContain(replicas));
}

const impatient = ({ stack }: Scenario) => (stack.environment.timing = { relapse: 1000 });

onRelease("1.10", onControllers)(
  "no machine is replaced while a cluster of an earlier wave is unhealthy, though that has no change",
  async (run) => {
    const { stack, platform, tap } = run;
    await stack.up(fleet(OLD, OLD));
    impatient(run);
    await platform.fail("edge", "the load balancer is gone");
    tap.requests.length = 0;
    await stack.up(fleet(OLD, OLD));
    expect(tap.requests).toEqual([]);

    const named = /cluster "edge" of the earlier wave "canary" is not healthy: .*the load balancer is gone/;
    expect((await stack.preview(fleet(OLD, NEW))).warnings).toEqual([expect.stringMatching(named)]);
    expect(await failure(stack.up(fleet(OLD, NEW)))).toMatch(named);
    const added = { ...fleet(OLD, OLD), docs: fleet(OLD, OLD).shop! };
    expect(await failure(stack.up(added))).toMatch(named);
    expect(tap.writes()).toEqual([]);
    await platform.repair("edge");
    stack.environment.timing = {};
    await stack.up(fleet(OLD, NEW));
    expect(await shopsImages(run)).toEqual(["new"]);
  },
);

onControllers("a canary that is short of workers, or gone, holds a roll back and lets a scale-up pass", async (run) => {
  const { stack, platform, api } = run;
  await stack.up(fleet(OLD, OLD));
  impatient(run);
  await platform.holdRollouts("edge", true);
  const scale = [{ op: "replace", path: "/spec/topology/workers/machineDeployments/0/replicas", value: 2 }];
  await api.send("PATCH", "clusters/edge", scale, "application/json-patch+json");
  expect(await failure(stack.up(fleet(OLD, NEW)))).toMatch(/"edge" .* is not healthy: /);
  await stack.up(fleet(OLD, cluster("old", SCALED)));
  expect(await shopsImages(run)).toEqual(["old", "old"]);

  await platform.holdRollouts("edge", false);
  await api.send("DELETE", "clusters/edge");
  const both = fleet(OLD, cluster("new", { pools: { a: { replicas: 3 } } }));
  expect(await failure(stack.up(both))).toMatch(/"edge" .* deleted outside Pulumi/);
  expect(await shopsImages(run)).toEqual(["old", "old", "old"]);
  expect(stack.state.shop!.outputs.__state.spec).toMatchObject(cluster("old", { pools: { a: { replicas: 3 } } }));
});

scenario("a passing state of the canary is waited out, and its soak goes on", async (run) => {
  const { stack, platform, api } = run;
  await stack.up(fleet(OLD, OLD));
  stack.environment.timing = { relapse: MINUTE };
  const flight = await soaking(stack, fleet(NEW, NEW, { soak: "1h" }));
  await platform.fail("edge", "a hiccup");
  await waitUntil("it is seen", async () => stack.last.statuses.some((text) => text.includes("a hiccup")));
  await platform.repair("edge");
  await waitUntil("it is over", async () => stack.last.statuses.at(-1) === flight.status);
  clockOf(run).pass(HOUR + MINUTE);
  await flight.done;
  expect(Object.keys((await api.get("clusters/edge")).metadata.annotations)).not.toContain("pulumi-pcdk/relapse");
});

scenario("a canary that is rolled back during its soak stops the rollout, and soaks anew", async (run) => {
  const { stack } = run;
  await stack.up(fleet(OLD, OLD));
  const program = fleet(NEW, NEW, { soak: "1h" });
  const flight = await soaking(stack, program);
  await setImage(run, "edge", "old");
  const lost = /cluster "edge" of the earlier wave "canary" no longer has its change: .*workerNode.imageName/;
  expect(await failure(flight.done)).toMatch(lost);
  clockOf(run).pass(2 * HOUR);
  expect(await failure(stack.up(program))).toMatch(lost);
  await stack.refresh();
  await killed(stack, await soaking(stack, program));
  expect(await shopsImages(run)).toEqual(["old"]);
});

scenario("a canary that someone has resized still counts, unless it has no machine left", async (run) => {
  const { stack } = run;
  await stack.up(fleet(OLD, OLD));
  await scaleByHand(run, 0);
  expect(await failure(stack.up(fleet(OLD, NEW)))).toMatch(/no longer has its change: pools.a.replicas/);
  await scaleByHand(run, 2);
  await stack.up(fleet(OLD, NEW));
  expect(await shopsImages(run)).toEqual(["new"]);
});

scenario("the canary's NodePools are part of it", async (run) => {
  const { stack, platform, api } = run;
  const program = (pool: string, shop: object, soak?: string) =>
    fleet(cluster("old", { pools: {} }), shop, {
      soak,
      nodePools: { web: { cluster: "edge", replicas: 1, workerNode: { imageName: pool } } },
    });
  await stack.up(program("old", OLD));
  await platform.stall!([{ cause: "neverBoots", cluster: "edge" }]);
  await api.send("DELETE", `machines/${(await platform.machines("edge"))[0]!.name}`);
  await eventually(
    () => platform.machines("edge"),
    (all) => expect(all).toMatchObject([{ ready: false }]),
  );
  expect(await failure(stack.up(program("old", NEW)))).toMatch(
    /pool "web" of the earlier wave "canary" is not healthy/,
  );

  await platform.stall!([]);
  clockOf(run).pass(2 * HOUR);
  await killed(stack, await soaking(stack, program("new", NEW, "1h")));
  expect(await shopsImages(run)).toEqual(["old"]);
});

scenario("an interrupted soak is resumed where it was", async (run) => {
  const { stack, tap } = run;
  const clock = clockOf(run);
  await stack.up(fleet(OLD, OLD));
  const program = fleet(NEW, NEW, { soak: "1h" });
  const first = await soaking(stack, program);
  await killed(stack, first);
  await stack.refresh();

  clock.pass(40 * MINUTE);
  const second = await soaking(stack, program);
  expect([second.status, await shopsImages(run)]).toEqual([first.status, ["old"]]);
  clock.pass(20 * MINUTE);
  await second.done;
  expect(await shopsImages(run)).toEqual(["new"]);

  clock.pass(MINUTE);
  tap.requests.length = 0;
  expect((await stack.up(program)).statuses).toEqual([]);
  expect(tap.requests).toEqual([]);
});

for (const refreshes of [false, true]) {
  scenario(
    `a canary whose update was killed soaks from when it is seen ready${refreshes ? ", by a refresh" : ""}`,
    async (run) => {
      const { stack, platform } = run;
      await stack.up(fleet(OLD, OLD));
      clockOf(run).pass(2 * HOUR);
      const program = fleet(NEW, NEW, { soak: "1h" });
      await platform.holdMachines(true);
      const flight = inFlight(stack.up(program));
      await eventually(
        () => platform.machines("edge"),
        (all) => expect(all).toHaveLength(2),
      );
      await killed(stack, flight);
      await platform.holdMachines(false);
      await eventually(
        () => platform.machines("edge"),
        (all) => expect(all).toMatchObject([{ imageName: "new" }]),
      );
      if (refreshes) await stack.refresh();
      await killed(stack, await soaking(stack, program));
    },
  );
}

scenario("a relapse stops the run, and the soak starts again at the recovery", async (run) => {
  const { stack, platform } = run;
  const clock = clockOf(run);
  await stack.up(fleet(OLD, OLD));
  const program = fleet(NEW, NEW, { soak: "1h" });
  const first = await soaking(stack, program);
  await platform.fail("edge", "etcd is full");
  expect(await failure(first.done)).toMatch(
    /cluster "edge" of the earlier wave "canary" is not healthy: .*etcd is full/,
  );
  await platform.repair("edge");

  clock.pass(70 * MINUTE);
  await killed(stack, await soaking(stack, program));
  clock.pass(30 * MINUTE);
  const last = await soaking(stack, program);
  expect(await shopsImages(run)).toEqual(["old"]);
  clock.pass(31 * MINUTE);
  await last.done;
  expect(await shopsImages(run)).toEqual(["new"]);
  expect(new Set(Object.values((await stack.refresh()).steps))).toEqual(new Set(["same"]));
});

for (const [what, canary, later] of [
  ["canary is deployed", -20, 0],
  ["rest is deployed", 0, 90],
] as const) {
  scenario(`the server's time counts, though the ${what} from a machine whose clock is wrong`, async (run) => {
    const { stack } = run;
    await stack.up(fleet(OLD, OLD));
    stack.skew = canary * MINUTE;
    await stack.up(fleet(NEW, OLD, { soak: "1h" }));
    const due = Date.now() + HOUR;
    stack.skew = later * MINUTE;
    const flight = await soaking(stack, fleet(NEW, NEW, { soak: "1h" }));
    expect(Math.abs(Date.parse(flight.status!.split("until ")[1]!) - due)).toBeLessThan(MINUTE);
    await killed(stack, flight);
  });
}

scenario("a change that touches no machine or Node soaks nothing, and passes a soak under way", async (run) => {
  const { stack, tap, api } = run;
  await stack.up(fleet(OLD, OLD));
  const soak = { soak: "1h" };
  clockOf(run).pass(2 * HOUR);
  const harmless = { labels: { n: "1" }, pools: { a: { replicas: 2, nodeDrainTimeout: "5m" }, b: { replicas: 1 } } };
  await stack.up(fleet(cluster("old", harmless), cluster("old", harmless), soak));
  await stack.up(fleet(cluster("old", harmless), cluster("new", harmless), soak));

  // Nothing waits for a canary that changes alone.
  const canary = cluster("newer", harmless);
  await stack.up(fleet(canary, cluster("new", harmless), soak));
  await stack.up(fleet(canary, cluster("new", { ...harmless, labels: { n: "2" } }), soak));
  expect((await api.get("clusters/shop")).metadata.labels.n).toBe("2");

  const held = [
    { pools: { ...harmless.pools, b: { replicas: 1, nodeLabels: { "node.cluster.x-k8s.io/team": "a" } } } },
    { pools: { ...harmless.pools, c: { replicas: 1, workerNode: { flavor: "other" } } } },
    { pools: { ...harmless.pools, b: { replicas: 0 } } },
    { apiServerFlags: ["--v=4"] },
  ];
  for (const change of held) {
    tap.requests.length = 0;
    const shop = cluster("new", { ...harmless, labels: { n: "2" }, ...change });
    await killed(stack, await soaking(stack, fleet(canary, shop, soak)));
    expect(tap.writes()).toEqual([]);
  }
});

scenario("a scale-up goes ahead of the soak that holds its cluster's roll, and the roll follows", async (run) => {
  const { stack } = run;
  await stack.up(fleet(OLD, OLD));
  await killed(stack, await soaking(stack, fleet(NEW, NEW, { soak: "1h" })));
  const flight = await soaking(stack, fleet(NEW, cluster("new", SCALED), { soak: "1h" }));
  expect(await shopsImages(run)).toEqual(["old", "old"]);
  clockOf(run).pass(HOUR + MINUTE);
  await flight.done;
  expect(await shopsImages(run)).toEqual(["new", "new"]);
});

scenario("a gate runs after the soak, once for each change of its wave's machines", async (run) => {
  const { stack } = run;
  const gates = gatesIn(run);
  await stack.up(fleet(OLD, OLD, { gate: true }));
  expect(gates.runs).toHaveLength(1);
  const canary = { gate: true, soak: "1h" };
  const flight = await soaking(stack, fleet(NEW, NEW, canary));
  expect(gates.runs).toHaveLength(1);
  clockOf(run).pass(HOUR + MINUTE);
  await flight.done;
  await stack.refresh();
  await stack.up(fleet(cluster("new", { ...SCALED, labels: { n: "1" } }), NEW, canary));
  expect([gates.runs.length, await shopsImages(run)]).toEqual([2, ["new"]]);
});

scenario("a gate that fails holds a roll back, and no scale-up", async (run) => {
  const { stack } = run;
  const gates = gatesIn(run);
  await stack.up(fleet(OLD, OLD, { gate: true }));
  gates.failing = true;
  expect(await failure(stack.up(fleet(NEW, NEW, { gate: true })))).toBe("the smoke test failed");
  const scaled = fleet(NEW, cluster("new", SCALED), { gate: true });
  for (let again = 0; again < 2; again++) {
    expect(await failure(stack.up(scaled))).toBe("the smoke test failed");
    expect(await shopsImages(run)).toEqual(["old", "old"]);
  }
  gates.failing = false;
  await stack.up(scaled);
  expect(await shopsImages(run)).toEqual(["new", "new"]);

  // Once it has passed, a scale-up no longer puts anything off.
  await stack.up(fleet(NEW, cluster("newer", { pools: { a: { replicas: 3 } } }), { gate: true }));
  expect(await shopsImages(run)).toEqual(["newer", "newer", "newer"]);
});

scenario("a failed gate that passes early in the next change's soak runs again after it", async (run) => {
  const { stack } = run;
  const gates = gatesIn(run);
  const program = (image: string) =>
    fleetOf(
      [
        { name: "canary", soak: "1h", gate: true, clusters: { edge: cluster(image) } },
        { name: "rest", clusters: { shop: cluster(image) } },
      ],
      { maxWait: "1m" },
    );
  const afterSoak = (image: string) => (clockOf(run).pass(HOUR + MINUTE), stack.up(program(image)));
  await stack.up(program("old"));
  await afterSoak("old");
  await stack.up(program("bad"));
  gates.failing = true;
  expect(await failure(afterSoak("bad"))).toBe("the smoke test failed");

  gates.failing = false;
  const before = gates.runs.length;
  await stack.up(program("new"));
  expect([gates.runs.length - before, await shopsImages(run)]).toEqual([1, ["old"]]);
  gates.failing = true;
  expect(await failure(afterSoak("new"))).toBe("the smoke test failed");
  expect(await shopsImages(run)).toEqual(["old"]);
  gates.failing = false;
  await stack.up(program("new"));
  expect(await shopsImages(run)).toEqual(["new"]);
});

scenario(
  "a scale-up passes a canary whose update has failed, and the clusters that are held before it",
  async (run) => {
    const { stack, platform } = run;
    const program = (image: string, shop: object = {}) =>
      fleetOf([
        { name: "canary", clusters: { edge: cluster(image, { timeouts: { update: "1s" } }) } },
        { name: "rest", maxParallel: 1, clusters: { docs: cluster(image), shop: cluster(image, shop) } },
      ]);
    await stack.up(program("old"));
    await platform.stall!([{ cause: "neverBoots", imageName: "new" }]);
    expect(await failure(stack.up(program("new")))).toMatch(/cluster "edge": pool "a" is not ready/);
    const { warnings } = await stack.up(program("new", SCALED));
    expect(warnings).toContainEqual(expect.stringMatching(/"docs": held: .*"canary" has yet to finish its change/));
    expect([await shopsImages(run), (await platform.machines("docs")).length]).toEqual([["old", "old"], 1]);
    expect(await failure(stack.up(program("new", SCALED)))).toMatch(/cluster "edge": pool "a" is not ready/);
  },
);

scenario("drift in a later wave keeps a failed canary from failing the run only once", async (run) => {
  const { stack, platform, api } = run;
  const program = (image: string) =>
    fleet(cluster(image, { timeouts: { update: "1s" } }), cluster(image, { labels: { n: "1" } }));
  await stack.up(program("old"));
  await api.send(
    "PATCH",
    "clusters/shop",
    [{ op: "remove", path: "/metadata/labels/n" }],
    "application/json-patch+json",
  );
  await platform.stall!([{ cause: "neverBoots", imageName: "new" }]);
  await failure(stack.up(program("new")));
  await stack.up(program("new"));
  for (let again = 0; again < 2; again++) expect(await failure(stack.up(program("new")))).toContain('"a" is not ready');
});

scenario("a canary whose shrink was undone holds the next wave's shrink back", async (run) => {
  const { stack } = run;
  await stack.up(fleet(cluster("old", SCALED), cluster("old", SCALED)));
  await stack.up(fleet(OLD, cluster("old", SCALED)));
  await scaleByHand(run, 2);
  expect(await failure(stack.up(fleet(OLD, OLD)))).toContain("no longer has its change: pools.a.replicas");
});

scenario("a NodePool's bounds pass a new gate that fails", async (run) => {
  const { stack, api } = run;
  const gates = gatesIn(run);
  const program = (max: number, gate?: boolean) =>
    fleetOf([
      { name: "canary", gate, clusters: { edge: OLD } },
      { name: "rest", clusters: { shop: OLD }, nodePools: { web: { cluster: "shop", autoscale: { min: 1, max } } } },
    ]);
  await stack.up(program(2));
  gates.failing = true;
  for (const max of [2, 9]) expect(await failure(stack.up(program(max, true)))).toBe("the smoke test failed");
  expect(JSON.stringify((await api.get("clusters/shop")).spec)).toContain('max-size":"9"');
});

scenario("--target on a later cluster says that the earlier waves were not looked at", async (run) => {
  const { stack } = run;
  await stack.up(fleet(OLD, OLD));
  expect((await stack.preview(fleet(NEW, NEW))).warnings).toEqual([]);
  stack.targets = ["shop"];
  for (const command of ["preview", "up"] as const) {
    const { warnings } = await stack[command](fleet(NEW, NEW));
    expect(warnings).toEqual([expect.stringMatching(/"shop": .*the earlier waves were not looked at/)]);
  }
});

scenario("the looks at earlier waves share the run's informers, and outlast an outage", async (run) => {
  const { stack, tap } = run;
  const program = (later: string) =>
    fleetOf(
      ["a", "b", "c"].map((name) => ({
        name,
        maxParallel: 2,
        clusters: Object.fromEntries([1, 2, 3, 4].map((n) => [name + n, cluster(name === "c" ? later : "old")])),
      })),
    );
  await stack.up(program("old"));
  // An informer polls until its watch is open, which may take longer than a shortened poll.
  stack.environment.timing = { watchEcho: MINUTE, poll: 2000 };
  tap.requests.length = 0;
  await stack.up(program("new"));
  const reads = tap.requests.filter((request) => !isPatch(request) && !isWatch(request)).map(({ path }) => path);
  expect(reads.filter((path) => /clusters\/[ab]/.test(path))).toEqual([]);
  // One list for the plans, and one for the informer.
  expect(reads.filter((path) => path.endsWith("/machinedeployments"))).toHaveLength(2);

  stack.environment.timing = {};
  tap.rules.push(first(({ method }) => method === "GET", { status: 503 }, 14));
  await stack.up(program("newer"));
});

scenario("a lowered safeguard is a warning, once, and no diff", async ({ stack }) => {
  const inputs = { ...BASE, pools: { a: { replicas: 1 } } };
  const fleet = (canary: object = {}, rest: object = {}): Program => ({
    edge: { inputs, hints: { gates: true, wave: { fleet: "prod", name: "canary", index: 0, ...canary } } },
    shop: { inputs, hints: { gates: false, wave: { fleet: "prod", name: "rest", index: 1, ...rest } } },
  });
  await stack.up(fleet());
  await stack.up(fleet({ soak: "1h", gate: true }, { maxParallel: 2 }));
  await stack.refresh();
  const lowered = async (program: Program) => {
    const { records, steps } = await stack.preview(program);
    expect(steps).toEqual({ edge: "same", shop: "same" });
    return records
      .filter(({ warning }) => warning)
      .map(({ resource, warning }) => `${resource} ${warning!.kind} ${warning!.text.split(": ")[1]}`)
      .sort();
  };
  const looser = fleet({ soak: "5m" }, { maxParallel: 5 });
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
