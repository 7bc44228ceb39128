import { eventually, workerNode } from "../contract/api";
import { exportOf, pcdk, startPcdk } from "../support/pcdk";
import { dev, hideDeployments, onControllers, type Scenario, scenario } from "../support/scenario";
import { DEFAULT_TIMING } from "../support/stack";
import { timeOutAt } from "../support/time-out";
import { always, first, type Tapped } from "../support/wiretap";
import { budget, giveKubeconfig, kubeconfigFor, node, pod, startWorkloadApi } from "../support/workload-api";

const sized = (replicas: number, more: object = {}) => dev({ pools: { a: { replicas, ...more } } });
const isDelete = ({ method }: Tapped) => method === "DELETE";
const environment = { timing: DEFAULT_TIMING };

const otherThan = (name: string) => expect.stringMatching(`^(?!${name}$).`);

const replace = (s: Scenario, name: string | undefined, flags = "--yes", more: Parameters<typeof pcdk>[1] = {}) =>
  pcdk(["machine", "replace", name!, ...flags.split(" ").filter(Boolean)], { env: s.env, environment, ...more });

const names = async ({ platform }: Scenario, ready = true) =>
  (await platform.machines("dev")).flatMap((machine) => (machine.ready === ready ? machine.name : []));

/** Returns what the command said, having proved that it wrote nothing. */
async function keeps(
  s: Scenario,
  code: number,
  ...args: Parameters<typeof replace> extends [any, ...infer R] ? R : never
) {
  const before = s.tap.writes().length;
  const outcome = await replace(s, ...args);
  expect([outcome, s.tap.writes().slice(before)]).toMatchObject([{ code }, []]);
  return outcome.stdout + outcome.stderr;
}

/** Replaces a machine by one that does not boot, and returns that one's name. */
async function leaveOneBooting(s: Scenario, name: string | undefined) {
  await s.platform.holdMachines(true);
  expect(await replace(s, name, "--yes --no-wait")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("pcdk status dev --machines"),
  });
  const [booting] = await eventually(
    () => names(s, false),
    (found) => expect(found).toEqual([otherThan(name!)]),
  );
  await eventually(s.api.deployments, ([{ spec, status }]: any) =>
    expect([status.replicas, status.availableReplicas]).toEqual([spec.replicas, spec.replicas - 1]),
  );
  return booting!;
}

onControllers("a healthy pool's machines are replaced one after another, and the stack has no diff", async (s) => {
  await s.stack.up(sized(2));
  const olds = await names(s);
  for (const name of olds) {
    const { uid } = (await s.api.get(`machines/${name}`)).metadata;
    const { code, stdout, stderr } = await replace(s, name, "", { answer: async () => "y\n" });
    expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringMatching(/^Replace it\? \[y\/N\] /) });
    expect(stdout).toContain('Meanwhile pool "a" has 1 of 2 machines ready.');
    const now = await names(s);
    expect([now.length, now.includes(name)]).toEqual([2, false]);
    expect(now).toContain(/is replaced by "(.*)"/.exec(stdout)![1]);
    expect(s.tap.writes().at(-1)).toMatchObject({ method: "DELETE", body: { preconditions: { uid } } });
  }
  await s.stack.refresh();
  expect((await s.stack.preview(sized(2))).steps).toEqual({ dev: "same" });
});

onControllers("while one machine is not ready, only that one may go, unless maxUnavailable allows more", async (s) => {
  await s.stack.up(sized(3));
  const [one, two] = await names(s);
  const booting = await leaveOneBooting(s, one);
  // Until the pool's counts have caught up, that is the reason for the refusal.
  await eventually(
    () => keeps(s, 2, two),
    (said) => expect(said).toContain(`would have 1 of 3 machines ready, and may lack only 1. "${booting}" is`),
  );
  expect(await keeps(s, 0, booting, "--dry-run")).toContain("2 of 3 machines ready, as it has now");

  await s.stack.up(dev({ pools: { a: { replicas: 3, rollingUpdate: { maxUnavailable: "67%" } } }, waitFor: "none" }));
  await eventually(
    () => replace(s, two, "--dry-run"),
    ({ stdout }) => expect(stdout).toContain("has 1 of 3 machines ready."),
  );
  const { done, outcome } = startPcdk(["machine", "replace", booting, "--yes"], { env: s.env, environment });
  await eventually(
    async () => outcome.stderr,
    (said) => expect(said).toMatch(new RegExp(`^"(?!${booting})\\S+" is`, "m")),
  );
  await s.platform.holdMachines(false);
  expect(await done).toMatchObject({ code: 0 });
  expect(await names(s)).toEqual(Array(3).fill(otherThan(booting)));
});

onControllers("during a roll a working machine stays, and the one that holds the roll up may go", async (s) => {
  await s.stack.up(sized(1));
  await s.platform.holdMachines(true);
  await timeOutAt(s.stack, sized(1, { workerNode: { ...workerNode, imageName: "ub24" } }), /1 machine not ready/);
  expect(await keeps(s, 2, (await names(s))[0])).toContain('pool "a" is rolling');
  const [stuck] = await names(s, false);
  expect(await replace(s, stuck, "--yes --no-wait")).toMatchObject({ code: 0 });
  await eventually(
    () => names(s, false),
    (found) => expect(found).toEqual([otherThan(stuck!)]),
  );
});

onControllers("a paused cluster's machine is refused, and so is one that is being deleted", async (s) => {
  await s.stack.up(sized(1));
  const [name] = await names(s);
  await s.stack.up(dev({ pools: { a: { replicas: 1 } }, paused: true }));
  expect(await keeps(s, 2, name)).toContain("paused by its input `paused`, so the deletion would never end");
  await s.stack.up(sized(1));

  await s.platform.blockDrains("dev");
  const { code, stdout, stderr } = await replace(s, name, "--yes --timeout 1s", {
    env: { ...s.env, PCD_PREFLIGHT: "off" },
  });
  expect(stdout).toContain('pool "a" has no ready machine until the new one is');
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(`delete of "${name}" stands`) });
  expect(await keeps(s, 2, name)).toContain("is being deleted already");
});

scenario("nothing is deleted without a yes", async (s) => {
  await s.stack.up(sized(2));
  const [name] = await names(s);
  expect(await keeps(s, 1, name, "", { input: "y\n" })).toMatch(/deletes the machine[^]*no terminal .* Pass --yes/);
  for (const typed of ["\n", "n\n", "yep\n", "", "y"])
    expect(await keeps(s, 1, name, "", { answer: async () => typed })).toContain("the answer was not yes");
  expect(await keeps(s, 0, name, "--dry-run --yes")).toContain(`drains the Node "${name}"`);
});

scenario("the machine is judged again after the answer", async (s) => {
  await s.stack.up(sized(3, { rollingUpdate: { maxUnavailable: 2 } }));
  const [one, two, three] = await names(s);
  const after = async (meanwhile: () => Promise<unknown>, name = one) => {
    const { code, stderr } = await replace(s, name, "", { answer: () => meanwhile().then(() => "yes\n") });
    expect([code, await names(s)]).toEqual([2, expect.arrayContaining([three])]);
    return stderr;
  };
  expect(await after(() => leaveOneBooting(s, two), three)).toContain("now costs more than was shown");
  expect(await after(() => s.api.send("DELETE", `machines/${one}`))).toMatch(/being deleted already|gone already/);
  expect(s.tap.writes().filter(isDelete)).toHaveLength(1);
});

scenario("a Machine that changes under the delete is judged again, and a lost answer is no failure", async (s) => {
  await s.stack.up(sized(2));
  const [one, two] = await names(s);
  s.tap.rules.push(first(isDelete, { after: "reset" }));
  expect(await replace(s, one)).toMatchObject({ code: 0 });

  const pause = [{ op: "add", path: "/spec/paused", value: true }];
  s.tap.rules.push(first(isDelete, () => s.api.patch(pause).then(() => ({ status: 409, body: "Conflict" }))));
  expect(await replace(s, two)).toMatchObject({ code: 2, stderr: expect.stringContaining("is paused") });
  expect(await names(s)).toContain(two);
});

scenario("a wrong name gets near ones and is never sent, and what the login may not do is said", async (s) => {
  await s.stack.up(sized(2));
  const [name] = await names(s);
  for (const typed of [name!.slice(0, -1), name!.slice(-5)])
    expect(await keeps(s, 1, typed)).toContain(`Did you mean "${name}"`);
  expect(await keeps(s, 1, "all-clusters-in-pf9-tenant-namespace")).toContain("there is no machine");
  expect(s.tap.requests.filter(({ path }) => path.includes("/machines/"))).toEqual([]);

  const forbidden = { status: 403, body: "Forbidden" };
  s.tap.rules.push(always(isDelete, forbidden));
  expect(await replace(s, name)).toMatchObject({ code: 1, stderr: expect.stringContaining("does not let this login") });
  s.tap.rules.push(hideDeployments);
  expect(await keeps(s, 2, name)).toContain('the pace of pool "a" cannot be checked');
  s.tap.rules.push(always(({ path }) => path.endsWith("/machines"), forbidden));
  expect(await keeps(s, 1, name)).toContain("may not list Machines");
});

scenario("a new machine that fails ends the wait with its cause, and a stack's state names the server", async (s) => {
  await s.stack.up(sized(2));
  await s.platform.stall!([{ cause: "refused" }]);
  const { PCD_NAMESPACE: _namespace, ...env } = s.env;
  expect(await replace(s, (await names(s))[0], "--yes --state -", { env, input: exportOf(s.stack) })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/is not replaced: "\S+" has failed: .*Quota exceeded/),
  });
});

scenario("a drain that would never finish is refused, and only for the machine that has the pod", async (s) => {
  await s.stack.up(sized(2));
  const [one, two] = await names(s);
  const cluster = await startWorkloadApi({
    nodes: [node(one!), node(two!)],
    pods: [pod("ledger", one!, { kind: "StatefulSet", name: "ledger-0" }), pod("debug", two!, { kind: null })],
    poddisruptionbudgets: [budget("ledger", { minAvailable: 1 })],
  });
  try {
    giveKubeconfig(s, kubeconfigFor(cluster.url));
    const blocked = "the budget default/keep-ledger allows no eviction of ledger-0";
    expect(await keeps(s, 2, one)).toContain(blocked);
    expect(await keeps(s, 0, one, "--dry-run", { env: { ...s.env, PCD_PREFLIGHT: "warn" } })).toContain(blocked);
    const said = await keeps(s, 0, two, "--dry-run");
    expect([said.includes("has no controller"), said.includes("ledger")]).toEqual([true, false]);

    async function answer() {
      cluster.lists.pods![0] = pod("ledger", two!, { kind: "StatefulSet", name: "ledger-0" });
      return "y\n";
    }
    expect(await keeps(s, 2, two, "", { answer })).toContain(blocked);
  } finally {
    cluster.close();
  }
});
