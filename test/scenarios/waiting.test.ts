import { setTimeout as sleep } from "node:timers/promises";
import { eventually, expectReconciled, workerNode } from "../contract/api";
import {
  dev,
  hideDeployments,
  inFlight,
  isPatch,
  isWatch,
  type Scenario,
  scenario,
  scenarioOn110,
} from "../support/scenario";
import { openSimulated } from "../support/simulated";
import { failure, FAST } from "../support/stack";
import { always, first, type Rule } from "../support/wiretap";

const pools = { a: { replicas: 1 } };
const newImage = (more = {}, resource = {}) =>
  dev({ pools, workerNode: { ...workerNode, imageName: "ub24" }, ...more }, resource);
const readyImages = async ({ platform }: Scenario) =>
  (await platform.machines("dev")).filter(({ ready }) => ready).map(({ imageName }) => imageName);
const reconciled = ({ api }: Scenario, after: number) =>
  api.until((cluster) => {
    expect(cluster.metadata.generation).toBeGreaterThan(after);
    expectReconciled(cluster);
  });
/** Long enough for a wrong early success to show, several times over. */
const chanceToReturnEarly = () => sleep(3 * FAST.changeToShow);

const visibilities: [string, Rule[]][] = [
  ["visible", []],
  ["hidden", [hideDeployments]],
  [
    "listed as empty",
    [always(({ path }) => path.endsWith("/machinedeployments"), { status: 200, body: { metadata: {}, items: [] } })],
  ],
];

for (const [visibility, rules] of visibilities) {
  scenario(`up outlasts Provisioned and Ready, with MachineDeployments ${visibility}`, async (s) => {
    s.tap.rules.push(...rules);
    await s.platform.holdMachines(true);
    const up = inFlight(s.stack.up(dev({ pools })));
    await s.api.until(({ status }) => expect(status).toMatchObject({ phase: "Provisioned", controlPlaneReady: true }));
    await chanceToReturnEarly();
    expect(up.ended).toBe(false);
    await eventually(
      async () => s.stack.last.statuses.at(-1),
      (status) => expect(status).toMatch(/^Provisioned.*0 of 1 machines ready/),
    );
    await s.platform.holdMachines(false);
    expect((await up.done).warnings).toEqual([]);
    expect(await readyImages(s)).toEqual(["ub22"]);
  });

  scenario(`a roll is seen to begin and end, with MachineDeployments ${visibility}`, async (s) => {
    s.tap.rules.push(...rules);
    await s.stack.up(dev({ pools }));
    const { generation } = (await s.api.settled(1)).metadata;
    await s.platform.holdRollouts("dev", true);
    // The first try ends inside the trap, so the second has only the server to learn from.
    expect(await failure(s.stack.up(newImage({ timeouts: { update: "2s" } })))).toMatch(/after 2s/);
    const up = inFlight(s.stack.up(newImage()));
    await reconciled(s, generation);
    await chanceToReturnEarly();
    expect(up.ended).toBe(false);
    await s.platform.holdRollouts("dev", false);
    expect((await up.done).warnings).toEqual([]);
    expect(await readyImages(s)).toContain("ub24");
    expect(Object.keys((await s.api.get()).metadata.annotations)).not.toContain("pulumi-pcdk/roll");
  });

  scenario(`a scale waits for its machines, with MachineDeployments ${visibility}`, async (s) => {
    s.tap.rules.push(...rules);
    await s.stack.up(dev({ pools: { ...pools, b: { autoscale: { min: 1, max: 3 } } } }));
    // Cluster API 1.14 reconciles an object once a second at most, which is longer than a test's usual patience.
    s.stack.environment.timing = { changeToShow: 60_000 };
    const { warnings } = await s.stack.up(dev({ pools: { a: { replicas: 2 }, b: { autoscale: { min: 1, max: 3 } } } }));
    expect(warnings).toEqual([]);
    expect(await readyImages(s)).toHaveLength(3);
  });
}

scenario("a stale watch of MachineDeployments cannot end a roll early", async (s) => {
  await s.stack.up(dev({ pools }));
  const { generation } = (await s.api.settled(1)).metadata;
  await s.platform.holdRollouts("dev", true);
  s.tap.rules.push(
    first((request) => isWatch(request) && request.path.endsWith("/machinedeployments"), {
      relay: (from) => from.resume(),
    }),
  );
  s.stack.environment.timing = { watchSilence: 4000 };
  const up = inFlight(s.stack.up(newImage()));
  await reconciled(s, generation);
  await chanceToReturnEarly();
  expect(up.ended).toBe(false);
  await s.platform.holdRollouts("dev", false);
  await up.done;
  expect(await readyImages(s)).toContain("ub24");
});

scenario("a write that takes longer than an idle watch lives is still followed to its end", async (s) => {
  await s.stack.up(dev({ pools }));
  s.stack.environment.timing = { watchLinger: FAST.poll };
  s.tap.rules.push(first(isPatch, () => sleep(4 * FAST.poll)));
  await s.stack.up(dev({ pools: { a: { replicas: 2 } }, timeouts: { update: "2m" } }));
  expect(await readyImages(s)).toHaveLength(2);
});

scenario("an outage of MachineDeployments does not end a roll early", async (s) => {
  await s.stack.up(dev({ pools }));
  const { generation } = (await s.api.settled(1)).metadata;
  await s.platform.holdRollouts("dev", true);
  s.stack.environment.timing = { rollToShow: 300, longestRetry: 10 };
  const outage = always(({ path }) => path.includes("/machinedeployments"), { status: 503, body: "Unavailable" });
  s.tap.rules.push(
    always(isWatch, { status: 403 }),
    first(isPatch, () => void s.tap.rules.push(outage)),
  );
  const up = inFlight(s.stack.up(newImage()));
  await reconciled(s, generation);
  await chanceToReturnEarly();
  expect(up.ended).toBe(false);
  s.tap.rules.pop();
  await s.platform.holdRollouts("dev", false);
  expect((await up.done).warnings).toEqual([]);
  expect(await readyImages(s)).toContain("ub24");
});

scenario("a roll that is never seen is reported, and stops a fleet's later waves", async (s) => {
  s.tap.rules.push(hideDeployments);
  s.stack.environment.timing = { rollToShow: 300 };
  await s.stack.up(dev({ pools }));
  await s.api.settled(1);
  await s.platform.holdRollouts("dev", true);
  const canary = newImage({}, { hints: { verifyRolls: true } });
  expect(await failure(s.stack.up(canary))).toMatch(/roll could not be verified.*No later wave starts/);
  expect(await failure(s.stack.up(canary))).toMatch(/roll could not be verified/);
  expect((await s.stack.up(newImage())).warnings).toEqual([
    expect.stringMatching(/could not confirm that the rollout started/),
  ]);
});

scenario(
  "with only the documented fields, up follows the phase and says what it could not check",
  async (s) => {
    expect((await s.stack.up(dev({ pools }))).warnings).toEqual([expect.stringMatching(/workers were not checked/)]);
    await s.stack.destroy();
    await s.platform.holdMachines(true);
    await failure(s.stack.up(dev({ pools, timeouts: { create: "100ms" } })));
    await s.platform.holdMachines(false);
    expect((await s.stack.up(dev({ pools }))).warnings).toEqual([expect.stringMatching(/workers were not checked/)]);
    expect(await readyImages(s)).toEqual(["ub22"]);
    expect((await s.stack.up(dev({ pools, labels: { a: "b" } }))).warnings).toEqual([]);
    await s.platform.holdMachines(true);
    const up = inFlight(s.stack.up(newImage()));
    await chanceToReturnEarly();
    expect(up.ended).toBe(false);
    await s.platform.holdMachines(false);
    expect((await up.done).warnings).toEqual([expect.stringMatching(/workers were not checked/)]);
    expect(await readyImages(s)).toEqual(["ub24"]);
    expect(await failure(s.stack.up(dev({ pools }, { hints: { verifyRolls: true } })))).toMatch(
      /roll could not be verified/,
    );
    await s.stack.refresh();
    await s.stack.destroy();
    expect((await s.api.get()).reason).toBe("NotFound");
  },
  () => openSimulated({ documentedOnly: true }),
);

scenario("a label returns without waiting for any condition to move", async ({ stack, api }) => {
  await stack.up(dev({ pools }));
  await api.settled(1);
  expect((await stack.up(dev({ pools, labels: { a: "b" } }))).statuses).toEqual([]);
});

scenario('waitFor "provisioned" and "none" do not wait for workers', async (s) => {
  await s.platform.holdMachines(true);
  await s.stack.up(dev({ pools, waitFor: "provisioned" }));
  expect([s.stack.state.dev!.outputs.phase, await readyImages(s)]).toEqual(["Provisioned", []]);
  expect((await s.stack.up(dev({ pools: { a: { replicas: 2 } }, waitFor: "none" }))).statuses).toEqual([]);
});

scenarioOn110("a Failed cluster shows the reason, stays in state and resumes", async ({ stack, platform, api }) => {
  await platform.holdMachines(true);
  const up = inFlight(stack.up(dev({ pools })));
  await api.until(({ status }) => expect(status.phase).toBe("Provisioned"));
  await platform.fail("dev", "quota exceeded");
  expect(await failure(up.done)).toMatch(
    /^cluster "dev": it is Failed: .*quota exceeded.*\nThe cluster is kept in the stack/,
  );
  await stack.refresh();
  await platform.repair("dev");
  await api.until(({ status }) => expect(status.phase).toBe("Provisioned"));
  await platform.holdMachines(false);
  await api.settled(1);
  expect((await stack.up(dev({ pools }))).lines).toEqual(["dev: resumes an unfinished operation: in place"]);
  expect(stack.state.dev!.outputs.poolStatus.a.ready).toBe(1);
});

scenario("a create that times out can be destroyed", async ({ stack, platform, api }) => {
  await platform.holdMachines(true);
  expect(await failure(stack.up(dev({ pools, timeouts: { create: "1s" } })))).toMatch(/after 1s/);
  await stack.destroy();
  expect((await api.get()).reason).toBe("NotFound");
});

scenario("a killed roll is still waited for after a refresh", async (s) => {
  await s.stack.up(dev({ pools }));
  await s.platform.holdMachines(true);
  const up = inFlight(s.stack.up(newImage()));
  await eventually(
    () => s.platform.machines("dev"),
    (machines) => expect(machines).toHaveLength(2),
  );
  await eventually(
    async () => s.stack.last.statuses.join(),
    (said) => expect(said).toContain("1 machine not ready, 1 old machine to drain"),
  );
  s.stack.kill();
  await failure(up.done);
  await s.stack.refresh();
  expect((await s.stack.preview(newImage())).lines).toEqual([
    'dev: pool "a" resumes an unfinished operation: replaces 1 machine, 1 at a time',
  ]);
});

scenario("a finalizer that holds a delete is named, and never stripped", async ({ stack, api }) => {
  await stack.up(dev());
  await stack.up(dev({ timeouts: { delete: "1s" } }));
  await api.patch([{ op: "add", path: "/metadata/finalizers/-", value: "example.com/backup" }]);
  expect(await failure(stack.destroy())).toMatch(/not gone after 1s: held by the finalizer .*example.com\/backup/);
  const { finalizers } = (await api.until(({ metadata }) => expect(metadata.finalizers).toHaveLength(1))).metadata;
  expect([finalizers, Object.keys(stack.state)]).toEqual([["example.com/backup"], ["dev"]]);
  await api.patch([{ op: "remove", path: "/metadata/finalizers" }]);
  await stack.destroy();
});

const gone = JSON.stringify({ type: "ERROR", object: { kind: "Status", code: 410, reason: "Expired" } });
const brokenWatches: Record<string, Rule> = {
  "is refused": always(isWatch, { status: 403, body: "Forbidden" }),
  "never answers": always(isWatch, "hang"),
  "is buffered": always(isWatch, { relay: (from) => from.resume() }),
  "is cut after each chunk": always(isWatch, {
    relay: (from, to) => from.once("data", (chunk) => to.write(chunk, () => to.destroy())),
  }),
  "stalls inside an event": always(isWatch, {
    relay: (from, to) => from.once("data", (chunk) => to.write(chunk.subarray(0, 40))),
  }),
  "ends in an ERROR event": first(isWatch, { status: 200, body: `${gone}\n` }, 6),
  "is answered as a list": always(isWatch, (request) => void delete request.query.watch),
  "and the list are refused": always(({ method, path }) => method === "GET" && /(clusters|deployments)$/.test(path), {
    status: 403,
  }),
};

for (const [fault, rule] of Object.entries(brokenWatches)) {
  scenario(`the wait ends correctly when the watch ${fault}`, async (s) => {
    s.tap.rules.push(rule);
    await s.stack.up(dev({ pools }));
    expect(await readyImages(s)).toEqual(["ub22"]);
    await s.stack.destroy();
    expect((await s.api.get()).reason).toBe("NotFound");
  });
}

scenario("a cluster that the proxy leaves out of lists is waited for, and is not gone", async (s) => {
  const program = dev({ pools, deploymentUnit: { name: "pcd", domain: "example.com", region: "r2" } });
  await s.stack.up(program);
  expect([await readyImages(s), (await s.api.get("clusters")).items]).toEqual([["ub22"], []]);
  expect((await s.stack.refresh()).steps).toEqual({ dev: "same" });
});
