import { eventually, workerNode } from "../contract/api";
import { waitUntil } from "../rig/processes";
import { onRelease, realServers } from "../support/platform";
import {
  dev,
  hideDeployments,
  inFlight,
  isPatch,
  isWatch,
  onControllers,
  says,
  type Scenario,
  scenario,
} from "../support/scenario";
import { openSimulated } from "../support/simulated";
import { failure, type Program } from "../support/stack";
import { timeOutAt } from "../support/time-out";
import { always, first, type Rule, type Tapped } from "../support/wiretap";

const pools = { a: { replicas: 1 } };
const newImage = (more = {}, resource = {}) =>
  dev({ pools, workerNode: { ...workerNode, imageName: "ub24" }, ...more }, resource);
const readyImages = async ({ platform }: Scenario) =>
  (await platform.machines("dev")).filter(({ ready }) => ready).map(({ imageName }) => imageName);

/** Once `up` has said `status`, a day passes, and `up` must still not take what it sees for done. */
async function outlasts({ stack }: Scenario, program: Program, status: RegExp) {
  const { timing } = stack.environment;
  // A roll that is never seen to begin ends the wait by design, with a warning.
  stack.environment.timing = { ...timing, rollToShow: Infinity };
  await timeOutAt(stack, program, status);
  stack.environment.timing = timing;
}

/** An `up` that says `status`, and returns without a warning once `release` has let the machines go on. */
async function endsAfter({ stack }: Scenario, program: Program, status: RegExp, release: () => Promise<unknown>) {
  const up = inFlight(stack.up(program));
  await says(stack, status);
  await release();
  expect((await up.done).warnings).toEqual([]);
}

/** The topology is reconciled, and the held pool still reports its old machines as ready. */
const BEFORE_THE_ROLL = /the roll has not begun|pool "a" is not ready/;

const visibilities: [string, Rule[]][] = [
  ["visible", []],
  ["hidden", [hideDeployments]],
  [
    "listed as empty",
    [always(({ path }) => path.endsWith("/machinedeployments"), { status: 200, body: { metadata: {}, items: [] } })],
  ],
];

for (const [visibility, rules] of visibilities) {
  // To the controllers, an empty list is no different from a hidden one.
  const define = visibility === "listed as empty" ? scenario : onControllers;
  define(`up outlasts Provisioned and Ready, with MachineDeployments ${visibility}`, async (s) => {
    s.tap.rules.push(...rules);
    await s.platform.holdMachines(true);
    const status = /^Provisioned.*0 of 1 machines ready/m;
    await outlasts(s, dev({ pools }), status);
    await endsAfter(s, dev({ pools }), status, () => s.platform.holdMachines(false));
    expect(await readyImages(s)).toEqual(["ub22"]);
  });

  define(`a roll is seen to begin and end, with MachineDeployments ${visibility}`, async (s) => {
    s.tap.rules.push(...rules);
    await s.stack.up(dev({ pools }));
    await s.api.settled(1);
    await s.platform.holdRollouts("dev", true);
    // The first try ends inside the trap, so the second has only the server to learn from.
    for (let run = 0; run < 2; run++) await outlasts(s, newImage(), BEFORE_THE_ROLL);
    await endsAfter(s, newImage(), BEFORE_THE_ROLL, () => s.platform.holdRollouts("dev", false));
    expect(await readyImages(s)).toContain("ub24");
    expect(Object.keys((await s.api.get()).metadata.annotations)).not.toContain("pulumi-pcdk/roll");
  });

  define(`a scale waits for its machines, with MachineDeployments ${visibility}`, async (s) => {
    s.tap.rules.push(...rules);
    await s.stack.up(dev({ pools: { ...pools, b: { autoscale: { min: 1, max: 3 } } } }));
    const { warnings } = await s.stack.up(dev({ pools: { a: { replicas: 2 }, b: { autoscale: { min: 1, max: 3 } } } }));
    expect(warnings).toEqual([]);
    expect(await readyImages(s)).toHaveLength(3);
  });
}

onControllers("a stale watch of MachineDeployments cannot end a roll early", async (s) => {
  await s.stack.up(dev({ pools }));
  await s.api.settled(1);
  await s.platform.holdRollouts("dev", true);
  const stale = (request: Tapped) => isWatch(request) && request.path.endsWith("/machinedeployments");
  s.tap.rules.push(always(stale, { relay: (from) => from.resume() }));
  if (!realServers) s.stack.environment.timing = { watchSilence: 4000 };
  await outlasts(s, newImage(), BEFORE_THE_ROLL);
  await endsAfter(s, newImage(), BEFORE_THE_ROLL, () => s.platform.holdRollouts("dev", false));
  expect(await readyImages(s)).toContain("ub24");
});

scenario("a write that takes longer than an idle watch lives is still followed to its end", async (s) => {
  await s.stack.up(dev({ pools }));
  s.tap.requests.length = 0;
  s.stack.environment.timing = { watchLinger: 10_000 };
  const watches = () => s.tap.requests.filter(isWatch);
  async function outliveWatches() {
    await waitUntil("both watches have begun", async () => watches().length >= 2);
    s.stack.advance(10_001);
    await waitUntil("they have ended", async () => watches().every(({ closed }) => closed));
  }
  s.tap.rules.push(first(isPatch, outliveWatches));
  await s.stack.up(dev({ pools: { a: { replicas: 2 } }, timeouts: { update: "2m" } }));
  expect(await readyImages(s)).toHaveLength(2);
});

onControllers("an outage of MachineDeployments does not end a roll early", async (s) => {
  await s.stack.up(dev({ pools }));
  await s.api.settled(1);
  await s.platform.holdRollouts("dev", true);
  const outage = always(({ path }) => path.includes("/machinedeployments"), { status: 503, body: "Unavailable" });
  s.tap.rules.push(
    always(isWatch, { status: 403 }),
    first(isPatch, () => void s.tap.rules.push(outage)),
  );
  await timeOutAt(s.stack, newImage(), /the roll has not begun|pool "a" is not ready|503/);
  s.tap.rules.pop();
  await endsAfter(s, newImage(), BEFORE_THE_ROLL, () => s.platform.holdRollouts("dev", false));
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
    await timeOutAt(s.stack, newImage(), /it is not Provisioned/);
    const up = inFlight(s.stack.up(newImage()));
    await says(s.stack, "it is not Provisioned");
    await s.platform.holdMachines(false);
    expect((await up.done).warnings).toEqual([
      expect.stringMatching(/not checked: its workloads/),
      expect.stringMatching(/workers were not checked/),
    ]);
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

onControllers("a label returns without waiting for any condition to move", async ({ stack, api }) => {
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

onRelease("1.10", onControllers)(
  "a Failed cluster shows the reason, stays in state and resumes",
  async ({ stack, platform, api }) => {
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
  },
);

scenario("a create that times out can be destroyed", async ({ stack, platform, api }) => {
  await platform.holdMachines(true);
  expect(await failure(stack.up(dev({ pools, timeouts: { create: "1s" } })))).toMatch(/after 1s/);
  await stack.destroy();
  expect((await api.get()).reason).toBe("NotFound");
});

onControllers("a killed roll is still waited for after a refresh", async (s) => {
  await s.stack.up(dev({ pools }));
  await s.platform.holdMachines(true);
  const up = inFlight(s.stack.up(newImage()));
  await eventually(
    () => s.platform.machines("dev"),
    (machines) => expect(machines).toHaveLength(2),
  );
  await says(s.stack, "1 machine not ready, 1 old machine to drain");
  s.stack.kill();
  await failure(up.done);
  await s.stack.refresh();
  expect((await s.stack.preview(newImage())).lines).toEqual([
    'dev: pool "a" resumes an unfinished operation: replaces 1 machine, 1 at a time',
  ]);
});

onControllers("a finalizer that holds a delete is named, and never stripped", async ({ stack, api }) => {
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
