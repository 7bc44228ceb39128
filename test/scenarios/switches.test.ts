import { conditionOf, eventually, pools as POOLS, workerNode } from "../contract/api";
import { dev, hideDeployments, onControllers, type Scenario, scenario } from "../support/scenario";
import { openSimulated } from "../support/simulated";
import { failure } from "../support/stack";

// Settings of Cluster API that stop, defer or pace what a change does.

const PAUSED = "cluster.x-k8s.io/paused";
const one = { replicas: 1 };
const ub24 = { workerNode: { ...workerNode, imageName: "ub24" } };
const machineNames = async ({ platform }: Scenario) => (await platform.machines("dev")).map(({ name }) => name);

for (const [how, path, value] of [
  ["spec.paused", "/spec/paused", true],
  ["an annotation on the cluster", `/metadata/annotations/${PAUSED.replace("/", "~1")}`, ""],
  ["an annotation on the pool", `${POOLS}/0/metadata`, { annotations: { [PAUSED]: "false" } }],
] as const) {
  onControllers(`under ${how}, what would never happen is refused at once`, async ({ stack, api, writesOf }) => {
    await stack.up(dev({ pools: { a: one } }));
    await api.patch([{ op: "add", path, value }]);
    const refused = /would not happen, because .* is paused/;
    const writes = await writesOf(async () => {
      for (const pools of [{ a: { replicas: 2 } }, { a: { ...one, ...ub24 } }, {}]) {
        expect(await failure(stack.preview(dev({ pools })))).toMatch(refused);
        expect(await failure(stack.up(dev({ pools })))).toMatch(refused);
      }
      if (!how.endsWith("pool")) expect(await failure(stack.destroy())).toMatch(/not deleted: .* is paused/);
    });
    expect(writes).toEqual([]);
    await stack.up(dev({ pools: { a: { ...one, nodeDrainTimeout: "5m" } } }));
    await api.patch([{ op: "remove", path }]);
  });
}

onControllers("a program can pause its cluster, and end the pause along with a scale", async (s) => {
  await s.stack.up(dev({ pools: { a: one } }));
  const { warnings } = await s.stack.up(dev({ pools: { a: one }, annotations: { [PAUSED]: "true" } }));
  expect(warnings).toEqual([expect.stringContaining("is paused")]);
  await s.stack.up(dev({ pools: { a: { replicas: 2 } } }));
  expect((await s.platform.machines("dev")).filter(({ ready }) => ready)).toHaveLength(2);
});

for (const annotation of ["defer-upgrade", "hold-upgrade-sequence"]) {
  onControllers(`a pool with ${annotation} holds up no other pool, and its own changes are said to wait`, async (s) => {
    const annotations = { [`topology.cluster.x-k8s.io/${annotation}`]: "" };
    const program = (version: string, a: number, held: number) =>
      dev({ version, pools: { a: { replicas: a }, held: { replicas: held, annotations } } });
    await s.stack.up(program("1.33.2", 0, 0));
    await s.platform.upgrade("dev", "v1.34.0");
    await eventually(s.api.deployments, (all) =>
      expect(all.map(({ spec }) => spec.template.spec.version).sort()).toEqual(["v1.33.2", "v1.34.0"]),
    );
    await s.api.until((cluster) => expect(conditionOf(cluster, "TopologyReconciled").status).toBe("False"));
    const next = program("1.34.0", 1, 1);
    next.dev!.inputs = { ...next.dev!.inputs, timeouts: { update: "2m" } };
    const { lines, warnings } = await s.stack.up(next);
    expect(lines).toContain('dev: pool "held" replicas 0 -> 1 (waits for the deferred upgrade): in place');
    expect(warnings).toEqual([expect.stringContaining('pool "held" has a deferred upgrade')]);
    expect(await s.platform.machines("dev")).toMatchObject([{ pool: "a", ready: true }]);
  });
}

onControllers("under OnDelete an image replaces nothing, and a strategy then starts the roll", async (s) => {
  await s.stack.up(dev({ pools: { a: one } }));
  await s.api.patch([{ op: "add", path: `${POOLS}/0/strategy`, value: { type: "OnDelete" } }]);
  await s.api.settled(1);
  const before = await machineNames(s);
  const { lines, warnings } = await s.stack.up(dev({ pools: { a: { ...one, ...ub24 } } }));
  expect(lines).toEqual(['dev: pool "a" imageName ub22 -> ub24 (OnDelete): in place']);
  expect([warnings, await machineNames(s)]).toEqual([[expect.stringContaining("someone deletes it")], before]);

  const { changes } = await s.stack.up(dev({ pools: { a: { ...one, ...ub24, rollingUpdate: { maxSurge: 1 } } } }));
  expect(changes).toContainEqual(
    expect.objectContaining({ effect: "rolls", machines: expect.objectContaining({ count: 1 }) }),
  );
  expect(await s.platform.machines("dev")).toContainEqual(expect.objectContaining({ imageName: "ub24", ready: true }));
});

scenario(
  "the pace is the one in force, and is left out where the server hides it",
  async ({ stack, tap }) => {
    const program = (pool: object) => dev({ pools: { a: { replicas: 4, ...pool } } });
    const paceOf = async (pool: object) =>
      (await stack.preview(program({ ...ub24, ...pool }))).lines[0]!.split(": ")[2];
    await stack.up(program({}));
    expect(await paceOf({})).toBe("replaces 4 machines, 2 at a time, up to 2 unavailable");
    expect(await paceOf({ rollingUpdate: { maxSurge: 1 } })).toBe("replaces 4 machines, 1 at a time");
    expect(await paceOf({ rollingUpdate: { maxUnavailable: "100%" } })).toMatch(/^replaces 4 machines, all at once/);
    expect(stack.last.warnings).toEqual([expect.stringContaining("may now lose more of its machines at once")]);
    tap.rules.push(hideDeployments);
    expect(await paceOf({})).toBe("replaces 4 machines");
  },
  () => openSimulated({ poolClassStrategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: "50%" } } }),
);

onControllers("new bounds do not move an autoscaled pool, and the preview says so", async (s) => {
  await s.stack.up(dev({ pools: { a: { autoscale: { min: 1, max: 9 } } } }));
  const { lines } = await s.stack.up(dev({ pools: { a: { autoscale: { min: 3, max: 9 } } } }));
  expect(lines).toEqual([expect.stringMatching(/1\.\.9 -> 3\.\.9 \(its count stays at 1 until .*\): in place$/)]);
  expect(await machineNames(s)).toHaveLength(1);

  await s.platform.autoscale("dev", "a", 4);
  await eventually(
    () => s.api.deployments(),
    ([{ status }]: any) => expect(status.readyReplicas).toBe(4),
  );
  const lowered = await s.stack.up(dev({ pools: { a: { autoscale: { min: 1, max: 3 } } } }));
  expect(lowered.lines).toEqual([
    expect.stringMatching(/3\.\.9 -> 1\.\.3 \(its count stays at 4 until .*\): in place$/),
  ]);
  expect(await machineNames(s)).toHaveLength(4);
});

scenario("annotations that act on machines are refused or warned of", async ({ stack }) => {
  stack.environment = { env: {} };
  const preview = (pool: object) => stack.preview(dev({ pools: { a: pool } }));
  const annotated = (key: string) => preview({ ...one, annotations: { [key]: "" } });
  expect(await failure(annotated("cluster.x-k8s.io/remediate-machine"))).toContain("replace every machine");
  for (const [key, warning] of [
    ["machine.cluster.x-k8s.io/exclude-node-draining", "without a drain"],
    ["pre-drain.delete.hook.machine.cluster.x-k8s.io/backup", "each deletion waits"],
    ["pre-terminate.delete.hook.machine.cluster.x-k8s.io/backup", "each deletion waits"],
  ]) {
    expect((await annotated(key!)).warnings).toContainEqual(expect.stringContaining(warning!));
  }

  const neverGrows = async (pool: object) => (await preview(pool)).warnings.join().includes("never grow from 0");
  const hints = "capacity.cluster-autoscaler.kubernetes.io";
  const autoscale = { min: 0, max: 4 };
  expect(await neverGrows({ autoscale })).toBe(true);
  expect(await neverGrows({ autoscale: { ...autoscale, capacity: { cpu: 2 } } })).toBe(true);
  expect(await neverGrows({ autoscale: { ...autoscale, capacity: { cpu: 2, memory: "4Gi" } } })).toBe(false);
  expect(await neverGrows({ autoscale, annotations: { [`${hints}/cpu`]: "2", [`${hints}/memory`]: "4G" } })).toBe(
    false,
  );
});
