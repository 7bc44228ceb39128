import { labels } from "../rig/names";
import { failure, Stack } from "../support/stack";
import { onTenant, type Tenant } from "./tenant";

const worker = (replicas: number, more: object = {}) => ({ class: "default-worker", replicas, ...more });

/** The pools that lose a machine while `action` runs. */
async function poolsRolledBy({ machines }: Tenant, action: () => Promise<unknown>) {
  const before = await machines();
  await action();
  const left = (await machines()).map(({ metadata }) => metadata.name);
  const gone = before.filter(({ metadata }) => !left.includes(metadata.name));
  return [...new Set(gone.map(({ metadata }) => metadata.labels[labels.pool]))].sort();
}

const versionsOf = async ({ machines }: Tenant) =>
  (await machines()).map(({ metadata, spec }) => `${metadata.labels[labels.pool]} ${spec.version}`).sort();

async function expectNoDrift(stack: Stack, program: Parameters<Stack["up"]>[0]) {
  await stack.refresh();
  expect(await stack.preview(program)).toMatchObject({ lines: [], steps: { dev: "same" } });
}

onTenant("a variable rolls the pools whose templates it reaches, and no other", async (tenant) => {
  const { stack, dev } = tenant;
  const program = (variables: object, overrides?: object) =>
    dev({
      class: "mixed-workers",
      variables: { image: { name: "ub22" }, ...variables },
      pools: {
        web: { class: "general-worker", replicas: 1, variables: overrides },
        gpu: { class: "gpu-worker", replicas: 1 },
      },
    });
  await stack.up(program({}));
  await expectNoDrift(stack, program({}));

  const steps: [program: ReturnType<typeof program>, rolled: string[]][] = [
    [program({ owner: "ml", image: { name: "ub22", description: "LTS" } }), []],
    [program({ gpu: { driver: "570" } }), ["gpu"]],
    [program({ gpu: { driver: "570" } }, { image: { name: "ub24" } }), ["web"]],
    [program({ image: { name: "ub24" }, gpu: { driver: "570" } }), ["gpu"]],
  ];
  for (const [next, rolled] of steps) {
    const { changes } = await stack.preview(next);
    expect(changes.flatMap(({ unchecked }) => unchecked)).toEqual([]);
    expect(changes.filter(({ effect }) => effect === "rolls").map(({ pool }) => pool)).toEqual(rolled);
    expect(await poolsRolledBy(tenant, () => stack.up(next))).toEqual(rolled);
    await expectNoDrift(stack, next);
  }
});

onTenant("a variable that breaks the class's schema fails the preview, naming it", async ({ stack, dev }) => {
  expect(await failure(stack.preview(dev({ variables: { flavor: "huge" } })))).toMatch(/variables\.flavor.*"small"/);
  expect(await failure(stack.preview(dev({ variables: { flavour: "small" } })))).toMatch(/variables\.flavour/);
  expect(await failure(stack.preview(dev({ pools: { a: { class: "worker", replicas: 1 } } })))).toMatch(
    /pools\.a\.class/,
  );
});

onTenant("a missing class stops up before it creates or deletes anything", async ({ stack, dev, client, path }) => {
  const missing = dev({ class: "quickstart" });
  expect((await stack.preview(missing)).warnings.join()).toContain('there is no ClusterClass "quickstart"');
  expect(await failure(stack.up(missing))).toContain('there is no ClusterClass "quickstart"');
  expect(await client.list(path("clusters"))).toEqual([]);

  await stack.up(dev());
  const moved = dev(
    { class: "quickstart", clusterNetwork: { serviceDomain: "a.test" } },
    { deleteBeforeReplace: true },
  );
  expect(await failure(stack.up(moved))).toContain('there is no ClusterClass "quickstart"');
  expect(await client.list(path("clusters"))).toHaveLength(1);
  expect(await failure(stack.preview(dev({ clusterNetwork: { serviceDomain: "a.test" } })))).toContain(
    "deleteBeforeReplace",
  );
});

onTenant("an upgrade is previewed pool by pool, and up returns when no old machine is left", async (tenant) => {
  const { stack, dev } = tenant;
  const program = (version: string, variables?: object) =>
    dev({ version, variables, controlPlane: { replicas: 3 }, pools: { a: worker(2), b: worker(1) } });
  await stack.up(program("1.33.2"));
  expect(await failure(stack.preview(program("1.32.0")))).toContain("is a downgrade from 1.33.2");
  expect(await failure(stack.preview(program("1.35.0")))).toContain("skips a minor version. Upgrade to 1.34 first");

  const next = program("1.34.1", { flavor: "large" });
  const { changes } = await stack.preview(next);
  const rolls = changes.filter(({ effect }) => effect === "rolls");
  expect(rolls.map(({ pool, machines, unchecked }) => [pool, machines?.count, unchecked])).toEqual([
    ["a", 2, []],
    ["b", 1, []],
  ]);
  // This class has a control plane without machines.
  expect(changes).toContainEqual(expect.objectContaining({ what: "version 1.33.2 -> 1.34.1", effect: "reconfigures" }));
  await stack.up(next);
  expect(await versionsOf(tenant)).toEqual(["a v1.34.1", "a v1.34.1", "b v1.34.1"]);
  // One MachineSet from the create, and one from the upgrade: the new flavor was no roll of its own.
  const revisions = (await tenant.client.list(tenant.path("machinedeployments"))).map(
    ({ metadata }) => metadata.annotations["machinedeployment.clusters.x-k8s.io/revision"],
  );
  expect(revisions).toEqual(["2", "2"]);
  await expectNoDrift(stack, next);
});

onTenant("a deferred pool is said to wait, is not awaited, and holds back the next upgrade", async (tenant) => {
  const { stack, dev } = tenant;
  const program = (version: string, deferred: boolean) => {
    const annotations = deferred ? { "topology.cluster.x-k8s.io/defer-upgrade": "" } : undefined;
    return dev({ version, pools: { a: worker(1), b: worker(1, { annotations }) } });
  };
  await stack.up(program("1.33.2", true));
  const { changes, warnings } = await stack.up(program("1.34.1", true));
  expect(changes.filter(({ pool, effect }) => pool && effect === "rolls").map(({ pool }) => pool)).toEqual(["a"]);
  expect(warnings.join()).toMatch(/pool "b".*defer/);
  expect(await versionsOf(tenant)).toEqual(["a v1.34.1", "b v1.33.2"]);
  expect(await failure(stack.preview(program("1.34.2", true)))).toMatch(/still under way, or deferred, in "b"/);

  expect((await stack.preview(program("1.34.1", false))).changes).toContainEqual(
    expect.objectContaining({ pool: "b", effect: "rolls", unchecked: [] }),
  );
  await stack.up(program("1.34.1", false));
  expect(await versionsOf(tenant)).toEqual(["a v1.34.1", "b v1.34.1"]);
});

onTenant("another stack's NodePool is named in an upgrade, and goes through it", async (tenant) => {
  const { stack, dev, env } = tenant;
  await stack.up(dev());
  const team = new Stack({ env }, "team");
  const gpu = { gpu: { kind: "capi:NodePool", inputs: { cluster: stack.state.dev!.id, ...worker(1) } } };
  await team.up(gpu);
  expect((await stack.up(dev({ version: "1.33.3" }))).lines.join()).toMatch(
    /pool "gpu".*infra\/team.*replaces 1 machine/,
  );
  expect(await versionsOf(tenant)).toEqual(["gpu v1.33.3"]);
  await team.refresh();
  expect((await team.preview(gpu)).steps).toEqual({ gpu: "same" });
  await team.destroy();
  expect(await versionsOf(tenant)).toEqual([]);
});
