import { eventually } from "../contract/api";
import { approve } from "../support/approval";
import { clockOf, DAY, fleetOf, gatesIn, HOUR, MINUTE } from "../support/fleet";
import { scaleOutside } from "../support/outside";
import { driftOf, exportOf, pcdk } from "../support/pcdk";
import { BASE, inFlight, says, type Scenario, scenario } from "../support/scenario";
import { failure } from "../support/stack";

/** From 01:00 to 04:00 UTC in winter. */
const window = { days: ["Tue"], start: "02:00", duration: "3h", timeZone: "Europe/Berlin" };
const [MONDAY, TUESDAY, NEXT_TUESDAY] = ["2030-01-07T12:00:00Z", "2030-01-08T01:00:00Z", "2030-01-15T01:00:00Z"];
const maxWait = "30m";

const cluster = (imageName: string, more: object = {}) => ({
  ...BASE,
  workerNode: { ...BASE.workerNode, imageName },
  pools: { a: { replicas: 1 } },
  ...more,
});

const alone = (shop?: object, more: object = {}, shared: object = {}) =>
  fleetOf([{ name: "rest", window, clusters: { other: cluster("old"), ...(shop && { shop }) }, ...more }], {
    maxWait,
    ...shared,
  });

const images = async ({ platform }: Scenario, name = "shop") =>
  (await platform.machines(name)).filter(({ ready }) => ready).map(({ imageName }) => imageName);

/** A scenario that starts on a Monday, outside the window. */
const onMonday = (name: string, test: (run: Scenario & { clock: ReturnType<typeof clockOf> }) => Promise<void>) =>
  scenario(name, (run) => {
    const clock = clockOf(run);
    clock.set(MONDAY);
    return test({ ...run, clock });
  });

onMonday("without the secret state, a deferred change is not called drift", async ({ stack, api }) => {
  const pools = { a: { replicas: 2 }, b: { replicas: 1 }, c: { replicas: 1 } };
  const labels = { team: "ours" };
  await stack.up(alone(cluster("old", { labels, pools })));
  await stack.up(alone(cluster("new", { labels, pools: { a: { replicas: 1 }, b: pools.b } })));
  expect(await driftOf(stack)).toEqual([]);
  const undecided = await driftOf(stack, false);
  expect(undecided.filter((finding) => !/^shop unchecked.* deferred\. Export/.test(finding))).toEqual([]);
  expect(undecided.join("\n")).toMatch(/unchecked a: replicas 1 -> 2/);
  expect(undecided.join("\n")).toMatch(/unchecked c: is not as the inputs declare it/);

  await scaleOutside(api, "b", 3, "shop");
  const relabel = [{ op: "replace", path: "/metadata/labels/team", value: "shop" }];
  await api.send("PATCH", "clusters/shop", relabel, "application/json-patch+json");
  expect((await driftOf(stack, false)).filter((finding) => !undecided.includes(finding)).sort()).toEqual([
    "shop edited b: replicas 1 -> 3",
    "shop edited: labels.team ours -> shop",
  ]);
});

onMonday("status does not call a wave done that a failure before it kept Pulumi from", async (run) => {
  const { stack, platform, env } = run;
  const program = (image: string) =>
    fleetOf(
      [
        { name: "canary", soak: "24h", clusters: { edge: cluster(image, { timeouts: { update: "1s" } }) } },
        { name: "rest", clusters: { shop: cluster(image) } },
      ],
      { maxWait },
    );
  await stack.up(program("old"));
  await platform.holdMachines(true);
  await failure(stack.up(program("new")));
  const { stdout } = await pcdk(["status", "--state", "-"], { env, input: exportOf(stack) });
  expect(stdout).toMatch(/^Wave "rest" .*: held: .*"edge" is not ready/m);
});

onMonday("a rollout takes several runs under one review, and status follows it", async (run) => {
  const { stack, tap, clock, env } = run;
  const gates = gatesIn(run);
  const program = (image: string, replicas = 1) =>
    fleetOf(
      [
        { name: "canary", soak: "24h", gate: true, clusters: { edge: cluster(image) } },
        { name: "rest", window, clusters: { shop: cluster(image, { pools: { a: { replicas } } }) } },
        { name: "last", clusters: { docs: cluster(image) } },
      ],
      { maxWait },
    );
  const status = async () =>
    (await pcdk(["status", "--state", "-"], { env, input: exportOf(stack) })).stdout.match(/^Wave .*/gm);
  await stack.up(program("old"));
  await approve(stack, program("new", 2));
  expect(stack.last.lines).toContainEqual(expect.stringMatching(/^shop: .*old -> new: replaces 2 machines/));

  const { warnings, steps } = await stack.up(program("new", 2));
  expect(warnings).toEqual([
    expect.stringMatching(
      `"shop": held: wave "rest" is due at ${NEXT_TUESDAY}: wave "canary" soaks for 24h, until 2030-01-08T12:00`,
    ),
    expect.stringMatching(`"docs": held: wave "last" is due at ${NEXT_TUESDAY}: wave "rest" has yet to finish`),
  ]);
  expect([steps.docs, await images(run, "edge"), await images(run)]).toEqual(["same", ["new"], ["old", "old"]]);
  expect(await driftOf(stack)).toEqual([]);
  expect(await status()).toEqual([
    expect.stringMatching(/^Wave "canary" of ".*": soaking until 2030-01-08T12:00/),
    expect.stringContaining(`held until ${NEXT_TUESDAY}: wave "canary" soaks for 24h`),
    expect.stringContaining('held: wave "rest" has yet to finish'),
  ]);

  clock.set(TUESDAY);
  await stack.refresh();
  tap.requests.length = 0;
  expect(new Set(Object.values((await stack.up(program("new", 2))).steps))).toEqual(new Set(["same"]));
  expect([tap.writes(), gates.runs.length]).toEqual([[], 1]);

  clock.pass(DAY);
  expect((await status())![0]).toMatch(/waiting for its gate$/);
  await stack.up(program("new", 2));
  expect([gates.runs.length, await images(run)]).toEqual([2, ["old", "old"]]);
  expect((await status())!.slice(0, 2)).toEqual([
    expect.stringMatching(/: done$/),
    expect.stringMatching(`held until ${NEXT_TUESDAY}: the next window opens at`),
  ]);

  clock.set(NEXT_TUESDAY);
  clock.pass(MINUTE);
  expect((await status())![1]).toMatch(/: due$/);
  expect((await stack.up(program("new", 2))).warnings).toEqual([]);
  expect([gates.runs.length, await images(run), await images(run, "docs")]).toEqual([2, ["new", "new"], ["new"]]);
  expect(await status()).toEqual(Array(3).fill(expect.stringMatching(/: done$/)));
});

onMonday("a window that opens within maxWait is waited for", async (run) => {
  const { stack, clock } = run;
  await stack.up(alone(cluster("old")));
  clock.set(Date.parse(TUESDAY) - 20 * MINUTE);
  const flight = inFlight(stack.up(alone(cluster("new"))));
  await says(stack, `the next window opens at ${TUESDAY}`);
  expect(await images(run)).toEqual(["old"]);
  clock.pass(21 * MINUTE);
  await flight.done;
  expect(await images(run)).toEqual(["new"]);
});

onMonday("a freeze holds what replaces or deletes machines, and nothing else", async (run) => {
  const { stack, clock } = run;
  const frozen = (shop: object) => alone(shop, {}, { freezes: [{ from: MONDAY, to: "2030-01-10T00:00:00Z" }] });
  await stack.up(frozen(cluster("old")));
  clock.set(Date.parse(TUESDAY) + HOUR);
  const pools = { a: { replicas: 2, nodeLabels: { "node.cluster.x-k8s.io/team": "a" } } };
  expect((await stack.up(frozen(cluster("old", { pools })))).warnings).toEqual([]);
  for (const held of [
    cluster("new", { pools }),
    cluster("old", { pools: {} }),
    cluster("old", { pools, name: "store" }),
  ]) {
    expect(await stack.up(frozen(held))).toMatchObject({
      steps: { shop: "same" },
      warnings: [expect.stringContaining(`the next window after the freeze opens at ${NEXT_TUESDAY}`)],
    });
    expect(await images(run)).toEqual(["old", "old"]);
  }
  expect(await failure(stack.up(frozen(cluster("old", { pools }))))).toContain('Set `name: "shop"` to keep it');
  const { warnings } = await stack.up(alone(cluster("new", { pools, name: "shop" })));
  expect(warnings).toContainEqual(expect.stringContaining("it no longer has the freeze"));
  expect(await images(run)).toEqual(["new", "new"]);
});

onMonday("a cluster that has begun is finished after its window, and the next one is not begun", async (run) => {
  const { stack, platform, clock } = run;
  const timeouts = { update: "9h" };
  const program = (image: string, pools: object) =>
    alone(undefined, {
      maxParallel: 1,
      clusters: { shop: cluster(image, { timeouts, pools }), docs: cluster(image) },
      nodePools: { web: { cluster: "shop", replicas: 1, workerNode: { imageName: image } } },
    });
  await stack.up(program("old", { a: { replicas: 1 } }));
  clock.set(Date.parse(TUESDAY) + HOUR);
  await platform.holdMachines(true);
  const flight = inFlight(stack.up(program("new", { b: { replicas: 1 } })));
  await says(stack, 'pool "b"');
  clock.pass(4 * HOUR);
  await platform.holdMachines(false);
  await flight.done;
  await eventually(
    () => images(run),
    (all) => expect(all).toEqual(["new", "new"]),
  );
  expect(await images(run, "docs")).toEqual(["old"]);
});

onMonday("a roll that has failed may be finished or taken back outside its window, and no other begun", async (run) => {
  const { stack, platform, clock } = run;
  const program = (image: string) => alone(cluster(image, { timeouts: { update: "1s" } }));
  await stack.up(program("old"));
  clock.set(Date.parse(TUESDAY) + HOUR);
  await platform.stall!([{ cause: "neverBoots", imageName: "bad" }]);
  await failure(stack.up(program("bad")));
  clock.pass(DAY);
  expect(await failure(stack.up(program("bad")))).toContain('pool "a" is not ready');
  await failure(stack.up(program("third")));
  expect(stack.last.warnings).toEqual([expect.stringContaining("held: ")]);
  expect((await platform.machines("shop")).map(({ imageName }) => imageName).sort()).toEqual(["bad", "old"]);
  await stack.up(alone(cluster("old")));
  expect(await platform.machines("shop")).toMatchObject([{ imageName: "old", ready: true }]);
});

onMonday("a delete is refused outside its window, which is a diff so that it reaches state", async (run) => {
  const { stack, clock, tap, api } = run;
  await stack.up(alone(cluster("old"), { window: undefined }));
  tap.requests.length = 0;
  expect((await stack.up(alone(cluster("old")))).lines).toContainEqual(
    expect.stringMatching(/^shop: window.*in place/),
  );
  const refused = `cluster "shop": not deleted: the next window opens at ${TUESDAY}.`;
  expect(await failure(stack.up(alone()))).toContain(refused);
  expect(await failure(stack.destroy())).toContain("not deleted: the next window");
  expect(tap.writes()).toEqual([]);
  clock.set(Date.parse(TUESDAY) + HOUR);
  const freezes = [{ from: MONDAY, to: NEXT_TUESDAY }];
  expect(await failure(stack.up(alone(undefined, {}, { freezes })))).toContain("after the freeze");
  await stack.up(alone());
  expect((await api.get("clusters")).items).toHaveLength(1);
});

onMonday("a replacement that began in its window deletes the old cluster after it", async (run) => {
  const { stack, platform, clock, api } = run;
  const program = (name: string) =>
    alone(cluster("old", { name, timeouts: { create: "9h" } }), {
      nodePools: { web: { cluster: "shop", replicas: 1 } },
    });
  await stack.up(program("blue"));
  clock.set(Date.parse(TUESDAY) + HOUR);
  await platform.holdMachines(true);
  const flight = inFlight(stack.up(program("green")));
  await says(stack, 'pool "a"');
  clock.pass(4 * HOUR);
  await platform.holdMachines(false);
  await flight.done;
  expect((await api.get("clusters")).items.map(({ metadata }: any) => metadata.name)).toEqual(["green", "other"]);
  expect(await images(run, "green")).toHaveLength(2);
});

onMonday("a NodePool stays while the pool that may take its place is held", async (run) => {
  const { stack } = run;
  const program = (image: string, pools: object, nodePools = {}) =>
    fleetOf(
      [
        { name: "canary", soak: "24h", clusters: { edge: cluster(image) } },
        { name: "rest", clusters: { shop: cluster(image, { pools }) }, nodePools },
      ],
      { maxWait },
    );
  const { warnings } = await stack.up(program("old", {}, { web: { cluster: "shop", replicas: 1 } }));
  expect(warnings).toEqual([expect.stringMatching(/"shop": it is created now, .* soaks for 24h/)]);
  expect(await failure(stack.up(program("new", { next: { replicas: 1, workerNode: { flavor: "other" } } })))).toContain(
    "a change of its cluster is held",
  );
  expect(await images(run)).toEqual(["old"]);
});

onMonday("a secret that a held change makes plain stays secret in the state", async (run) => {
  const { stack } = run;
  const secret = alone(cluster("hidden-image"));
  secret.shop!.secrets = [["workerNode", "imageName"]];
  await stack.up(secret);
  const { lines, warnings } = await stack.up(alone(cluster("new", { pools: { a: { replicas: 2 } } })));
  expect(await images(run)).toEqual(["hidden-image", "hidden-image"]);
  const next = await stack.preview(alone(cluster("new", { pools: { a: { replicas: 2 } } })));
  expect(JSON.stringify([lines, warnings, next])).not.toContain("hidden-image");
});

onMonday("a NodePool is not swapped for one of a new image while the canary soaks", async (run) => {
  const { stack, clock } = run;
  const wave = (name: string, of: string, imageName: string) => ({
    name,
    clusters: { [of]: cluster("old", { pools: {} }) },
    nodePools: { [`${of}-${imageName}`]: { cluster: of, replicas: 1, workerNode: { imageName } } },
  });
  const program = (image: string) =>
    fleetOf([{ ...wave("canary", "edge", image), soak: "24h" }, wave("rest", "shop", image)], { maxWait });
  await stack.up(program("old"));
  expect(await failure(stack.up(program("new")))).toContain(
    'pool "shop-old": not deleted: wave "canary" soaks for 24h',
  );
  clock.pass(DAY + MINUTE);
  await stack.up(program("new"));
  expect(await images(run)).toEqual(["new"]);
});

onMonday(
  "a pool that is added to a held cluster gets the present image, and its roll is in the review",
  async (run) => {
    const { stack, clock, env } = run;
    await stack.up(alone(cluster("old")));
    await stack.up(alone(cluster("old", { labels: {} })));
    expect((await pcdk(["status", "--state", "-"], { env, input: exportOf(stack) })).stdout).toMatch(
      /: done; next window/,
    );
    const program = alone(cluster("new", { pools: { a: { replicas: 1 }, b: { replicas: 2 } } }));
    await approve(stack, program);
    expect(stack.last.lines).toContainEqual(expect.stringMatching(/pool "b" imageName old -> new: may replace 2/));
    await stack.up(program);
    expect(await images(run)).toEqual(["old", "old", "old"]);
    clock.set(Date.parse(TUESDAY) + HOUR);
    await stack.up(program);
    expect(await images(run)).toEqual(["new", "new", "new"]);
  },
);
