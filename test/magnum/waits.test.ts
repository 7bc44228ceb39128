import { type Driver, HELM, useMagnum } from "../magnum-rig/suite";
import { dev, type Tenant } from "../magnum-rig/tenant";
import { TIMING } from "../../src/core/time";
import { failure } from "../support/stack";
import { timeOutAt } from "../support/time-out";
import { always, type Tapped } from "../support/wiretap";

const NEXT = { clusterTemplate: "k8s-1.34" };
const groups = (sizes: Record<string, number>, more: object = {}) =>
  dev({
    nodeGroups: Object.fromEntries(Object.entries(sizes).map(([name, nodeCount]) => [name, { nodeCount }])),
    ...more,
  });
const isWrite = ({ method }: Tapped) => method !== "GET";
const readyIn = async ({ machines }: Tenant, name: string) =>
  (await machines()).filter(({ pool, ready }) => ready && pool === name).length;
const versions = async ({ machines }: Tenant) => [...new Set((await machines()).map(({ version }) => version))];
/** Both drivers' words for a group whose machines are not ready. */
const unready = (pool: string) => new RegExp(`pool "${pool}" is not ready: (\\d of \\d machines|${pool} waiting on)`);

/** With the real lag, no delay of the rig's poll can pass for health that has held. */
async function withRealLag<T>({ stack }: Tenant, run: () => Promise<T>): Promise<T> {
  const { environment } = stack;
  stack.environment = { ...environment, timing: { ...environment.timing, healthLag: TIMING.healthLag } };
  return run().finally(() => (stack.environment = environment));
}
const timeOut = (tenant: Tenant, program: ReturnType<typeof dev>, status: RegExp) =>
  withRealLag(tenant, () => timeOutAt(tenant.stack, program, status));

/** Resolves once the running command's status line matches. Rejects if the command ends first. */
const waitsAt = ({ stack, until }: Tenant, command: Promise<unknown>, status: RegExp) =>
  Promise.race([
    until(async () => stack.last.statuses.some((line) => status.test(line))),
    command.then((result) => Promise.reject(new Error(`it did not wait: ${JSON.stringify(result)}`))),
  ]);

describe.each<Driver>(["vexxhost", ...HELM])("on the driver %s", (driver) => {
  const { scenario } = useMagnum(driver);

  scenario("a group stays until its successor's machines are ready, also after a refresh", async (tenant) => {
    const { stack, holdWorkers, sizes } = tenant;
    await stack.up(groups({ old: 3 }));
    await holdWorkers(true);
    expect(await timeOut(tenant, groups({ next: 3 }), unready("next"))).toMatch(/pool "old" keeps its machines/);
    expect(await sizes()).toMatchObject({ old: 3, next: 3 });
    expect(stack.state.dev!.outputs.poolStatus.next.ready).not.toBe(3);
    await stack.refresh();
    await timeOut(tenant, groups({ next: 3 }), unready("next"));
    expect([await readyIn(tenant, "old"), await readyIn(tenant, "next")]).toEqual([3, 0]);

    await holdWorkers(false);
    expect((await stack.up(groups({ next: 3 }))).warnings).toEqual([]);
    expect([await readyIn(tenant, "old"), await readyIn(tenant, "next")]).toEqual([0, 3]);
    expect(stack.state.dev!.outputs.poolStatus.next).toEqual({ desired: 3, ready: 3 });
  });

  scenario("a create and a resize wait for machines, and so does a shrink beside them", async (tenant) => {
    const { stack, holdWorkers } = tenant;
    await holdWorkers(true);
    await timeOut(tenant, dev(), unready("default-worker"));
    await holdWorkers(false);
    await stack.up(groups({ a: 3, b: 1 }));
    await holdWorkers(true);
    await timeOut(tenant, groups({ a: 3, b: 3 }), unready("b"));
    expect(await timeOut(tenant, groups({ a: 1, b: 3 }), unready("b"))).toMatch(/pool "a" keeps its machines/);
    expect(await readyIn(tenant, "a")).toBe(3);
    // A group that cannot grow can be taken back.
    await stack.up(groups({ a: 3, b: 1 }));
    expect([await readyIn(tenant, "a"), await readyIn(tenant, "b")]).toEqual([3, 1]);
  });

  scenario("a successor that someone scales to 0 proves nothing", async (tenant) => {
    const { stack, holdWorkers, api, settled } = tenant;
    await stack.up(groups({ old: 3 }));
    await holdWorkers(true);
    const message = await withRealLag(tenant, async () => {
      const up = stack.up(groups({ next: 3 }));
      await waitsAt(tenant, up, unready("next"));
      await api("POST", "/clusters/dev/actions/resize", { nodegroup: "next", node_count: 0 });
      return failure(up);
    });
    expect(message).toMatch(/pool "old" keeps its machines: pool "next" .* has 0 of 3 machines ready/);
    expect(await readyIn(tenant, "old")).toBe(3);

    await settled("next", 0);
    await holdWorkers(false);
    await stack.refresh();
    await stack.up(groups({ next: 3 }));
    expect([await readyIn(tenant, "old"), await readyIn(tenant, "next")]).toEqual([0, 3]);
  });

  scenario("a group whose machines are broken can be swapped", async (tenant) => {
    const { stack, breakMachines, until, clusters } = tenant;
    await stack.up(groups({ gpu: 2 }));
    await breakMachines("gpu");
    await until(async () => (await clusters())[0].health_status === "UNHEALTHY");
    await stack.up(groups({ "gpu-2": 2 }));
    expect([await tenant.sizes(), await readyIn(tenant, "gpu-2")]).toEqual([
      { "default-master": 1, "default-worker": 1, "gpu-2": 2 },
      2,
    ]);
  });

  scenario("an upgrade waits for the workers, also when it is run again", async (tenant) => {
    const { stack, holdWorkers, tap } = tenant;
    await stack.up(dev({ nodeCount: 2 }));
    await holdWorkers(true);
    const next = dev({ nodeCount: 2, ...NEXT });
    const rolling = driver === "vexxhost" ? /"default-worker" is not ready/ : /2 machines are not replaced/;
    await timeOut(tenant, next, rolling);
    await stack.refresh();
    await timeOut(tenant, next, rolling);
    expect(stack.last.lines).toContainEqual(expect.stringMatching(/"default-worker" .* may replace 2 machines/));
    await holdWorkers(false);
    await stack.up(next);
    expect([await versions(tenant), await readyIn(tenant, "default-worker")]).toEqual([["1.34.0"], 2]);
    expect(tap.requests.filter(({ path }) => path.endsWith("/upgrade"))).toHaveLength(1);
    expect((await stack.refresh()).steps).toEqual({ dev: "same" });
  });
});

describe.each<Driver>(["vexxhost", "helm"])("without health, on the driver %s", (driver) => {
  useMagnum(driver).scenario("a swap is refused, and passes in two steps", async (tenant) => {
    const { stack, hold, holdHealth, settled, sizes } = tenant;
    await holdHealth(true);
    expect((await stack.up(groups({ old: 3 }))).warnings).toEqual([expect.stringMatching(/reports no health/)]);
    const refusal = /pool "old" keeps its machines: the server does not show .* in the next/;
    expect(await failure(stack.preview(groups({ next: 3 })))).toMatch(refusal);
    // A run that added the successor and did not end is no first step.
    await hold(true);
    await timeOutAt(stack, groups({ old: 3, next: 3 }), /"next" is not ready/);
    await hold(false);
    await settled("next", 3);
    await stack.refresh();
    expect(await failure(stack.up(groups({ next: 3 })))).toMatch(refusal);
    expect(await readyIn(tenant, "old")).toBe(3);

    await stack.up(groups({ old: 3, next: 3 }));
    await stack.up(groups({ next: 3 }));
    expect(await sizes()).toEqual({ "default-master": 1, "default-worker": 1, next: 3 });
  });
});

useMagnum().scenario("a successor that starts empty takes no last group's place", async ({ stack, sizes }) => {
  const alone = (sizes: Record<string, number>) => groups(sizes, { nodeCount: 0 });
  await stack.up(alone({ old: 1 }));
  expect(await failure(stack.preview(alone({ next: 0 })))).toMatch(/"next" starts with no machine.* in the next/);
  await stack.up(alone({ old: 1, next: 0 }));
  await stack.up(alone({ next: 0 }));
  expect(await sizes()).toEqual({ "default-master": 1, "default-worker": 0, next: 0 });
});

describe.each(HELM)("on the driver %s", (driver) => {
  const { scenario } = useMagnum(driver);

  scenario("the image decides the version of an upgrade, and no kube_tag does", async (tenant) => {
    const { stack, addTemplate } = tenant;
    await addTemplate("1.35", { image_id: "node-image-1.34", labels: { kube_tag: "v1.27.4" } });
    await addTemplate("1.36", { image_id: "node-image-1.32" });
    const labels = { kube_tag: "v1.33.0" };
    await stack.up(dev({ labels }));
    expect(await failure(stack.preview(dev({ labels, clusterTemplate: "k8s-1.36" })))).toMatch(
      /has Kubernetes v1.32.0, but the cluster runs v1.33.0/,
    );
    expect((await stack.up(dev({ labels, clusterTemplate: "k8s-1.35" }))).warnings).toEqual([]);
    expect([await versions(tenant), stack.state.dev!.outputs.liveVersion]).toEqual([["1.34.0"], "1.34.0"]);
  });

  scenario("servers that boot from volumes are seen to be replaced", async (tenant) => {
    const { stack, holdWorkers, bootFromVolume } = tenant;
    await bootFromVolume(true);
    await stack.up(dev({ nodeCount: 2 }));
    await holdWorkers(true);
    const up = stack.up(dev({ nodeCount: 2, ...NEXT }));
    await waitsAt(tenant, up, /2 machines are not replaced/);
    await holdWorkers(false);
    expect([(await up).warnings, await versions(tenant)]).toEqual([[], ["1.34.0"]]);
  });

  scenario("without Nova an upgrade says what it did not check, and no group goes with it", async (tenant) => {
    const { stack, tap, sizes } = tenant;
    await stack.up(groups({ old: 1 }));
    stack.environment.env.OS_COMPUTE_ENDPOINT_OVERRIDE = `${tap.url}/nova`;
    tap.rules.push(always(({ path }) => path.startsWith("/nova"), { status: 403 }));
    expect(await failure(stack.up(dev(NEXT)))).toMatch(/pool "old" keeps its machines: .*Nova.*403[^]*in the next/);
    expect((await stack.up(groups({ old: 1 }, NEXT))).warnings).toEqual([
      expect.stringMatching(/whether the workers were replaced was not checked.*Nova.*403/),
    ]);
    await stack.up(dev(NEXT));
    expect(await sizes()).toEqual({ "default-master": 1, "default-worker": 1 });
  });
});

describe("when the Helm driver's sync races with a write", () => {
  const { scenario } = useMagnum("helm");
  async function writesOf({ stack, writesOf }: Tenant, program: ReturnType<typeof dev>) {
    stack.environment.timing = { ...stack.environment.timing, statusLag: 20_000 };
    return (await writesOf(() => stack.up(program))).map(([write, body]) => [write, body?.node_count]);
  }
  const SAME_SIZE = ["POST actions/resize", 1];

  scenario("an upgrade that is complete at the old version is synced again", async (tenant) => {
    await tenant.stack.up(dev());
    await tenant.race("old version");
    expect(await writesOf(tenant, dev(NEXT))).toEqual([["POST actions/upgrade", undefined], SAME_SIZE]);
    expect(tenant.stack.state.dev!.outputs.liveVersion).toBe("1.34.0");
  });

  scenario("a group that is left in progress is synced again, and a deleted one stays away", async (tenant) => {
    const { stack, race, sizes, tap, requests } = tenant;
    await stack.up(dev({ timeouts: { update: "2m" } }));
    await race("group in progress");
    const added = await writesOf(tenant, groups({ a: 2 }, { timeouts: { update: "2m" } }));
    expect([added, await sizes()]).toMatchObject([[["POST nodegroups", 2], SAME_SIZE], { a: 2 }]);

    const before = (await requests()).length;
    await race("group in progress");
    await writesOf(tenant, dev({ timeouts: { update: "2m" } }));
    expect(tap.requests.filter(isWrite).map(({ method }) => method)).toEqual(["DELETE", "DELETE"]);
    expect((await requests()).slice(before).map(({ nodeGroups }) => nodeGroups.length)).toEqual([1, 1]);
  });
});
