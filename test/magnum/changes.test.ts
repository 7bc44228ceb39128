import { useMagnum } from "../magnum-rig/suite";
import { dev, isCreate } from "../magnum-rig/tenant";
import { failure } from "../support/stack";
import { timeOutAt } from "../support/time-out";
import { always, first, type Tapped } from "../support/wiretap";

const { scenario } = useMagnum();

const DEFAULTS = { "default-master": 1, "default-worker": 1 };
const isTo = (end: string) => (request: Tapped) => request.method === "POST" && request.path.endsWith(end);

scenario("every create field arrives, and none is drift", async ({ stack, api, tap, templates }) => {
  const fields = {
    masterCount: 3,
    nodeCount: 0,
    flavorId: "m1.medium",
    masterFlavorId: "m1.large",
    keypair: "ops",
    dockerVolumeSize: 30,
    fixedNetwork: "public",
    fixedSubnet: "nodes",
    floatingIpEnabled: false,
    masterLbEnabled: true,
    discoveryUrl: "https://discovery.example.com/a",
    createTimeout: 90,
    labels: { auto_healing_enabled: true, boot_volume_size: 40 },
  };
  const gpu = { flavorId: "m1.large", imageId: "node-image", dockerVolumeSize: 50, role: "gpu", labels: { a: "b" } };
  expect(await failure(stack.preview(dev({ masterCount: 3 })))).toMatch(/needs masterLbEnabled/);
  expect(await failure(stack.preview(dev({ clusterTemplate: "k8s 1.3?" })))).toMatch(/"k8s 1.3\?" does not exist/);
  expect(await failure(stack.up(dev({ flavorId: "m9" })))).toMatch(/400.*m9/);
  expect(stack.state).toEqual({});

  const program = dev({
    ...fields,
    nodeGroups: { 7: { ...gpu, mergeLabels: true, minNodeCount: 2, maxNodeCount: 4 } },
  });
  await stack.up(program);
  const cluster = await api("GET", "/clusters/dev");
  expect(cluster).toMatchObject({
    cluster_template_id: templates.old.uuid,
    master_count: 3,
    node_count: 2,
    flavor_id: "m1.medium",
    master_flavor_id: "m1.large",
    keypair: "ops",
    docker_volume_size: 30,
    fixed_network: "public",
    fixed_subnet: "nodes",
    floating_ip_enabled: false,
    master_lb_enabled: true,
    discovery_url: fields.discoveryUrl,
    create_timeout: 90,
  });
  const labels = { auto_healing_enabled: "true", boot_volume_size: "40", pulumi_pcdk_owner: expect.any(String) };
  expect(cluster.labels).toEqual(labels);
  const [{ uuid }] = (await api("GET", "/clusters/dev/nodegroups?role=gpu")).nodegroups;
  expect(await api("GET", `/clusters/dev/nodegroups/${uuid}`)).toMatchObject({
    name: "7",
    flavor_id: "m1.large",
    docker_volume_size: 50,
    min_node_count: 2,
    max_node_count: 4,
    labels: { ...labels, a: "b" },
  });
  await stack.refresh();
  tap.requests.length = 0;
  expect([(await stack.preview(program)).steps, tap.requests]).toEqual([{ dev: "same" }, []]);
});

scenario(
  "sizes and bounds change in an order that Magnum accepts",
  async ({ stack, sizes, writesOf, api, settled }) => {
    const pool = (a: object) => dev({ nodeGroups: { a } });
    const [resize, patch] = ["POST actions/resize", "PATCH nodegroups/*"];
    const set = (path: string, value: number) => ({ op: "replace", path: `/${path}_node_count`, value });
    await stack.up(pool({ nodeCount: 1, maxNodeCount: 2 }));
    expect(await writesOf(() => stack.up(pool({ minNodeCount: 4, maxNodeCount: 6 })))).toEqual([
      [patch, [set("max", 6)]],
      [resize, { nodegroup: expect.any(String), node_count: 4 }],
      [patch, [set("min", 4), set("max", 6)]],
    ]);

    await api("POST", "/clusters/dev/actions/resize", { nodegroup: "a", node_count: 6 });
    await settled("a", 6);
    expect((await stack.refresh()).steps).toEqual({ dev: "same" });
    expect(await writesOf(() => stack.up(pool({ nodeCount: 4, nodesToRemove: ["x", "y"] })))).toEqual([
      [resize, { nodegroup: expect.any(String), node_count: 4, nodes_to_remove: ["x", "y"] }],
      [patch, [set("min", 0), { op: "remove", path: "/max_node_count" }]],
    ]);
    expect(stack.last.lines[0]).toBe(
      'dev: pool "a" nodeCount (none) -> 4, minNodeCount 4 -> (none), maxNodeCount 6 -> (none), ' +
        'nodesToRemove (none) -> ["x","y"]: deletes 2 machines',
    );
    expect(await sizes()).toEqual({ ...DEFAULTS, a: 4 });
  },
);

scenario("a group goes only when its successor is ready, and others' groups stay", async (tenant) => {
  const { stack, tap, sizes, fail } = tenant;
  await stack.up(dev({ nodeGroups: { blue: { nodeCount: 2 } } }));
  await tenant.addGroupOutside("theirs");
  expect(await failure(stack.up(dev({ nodeGroups: { theirs: {} } })))).toMatch(
    /"theirs" exists already, and is someone else's/,
  );
  expect((await stack.refresh()).steps).toEqual({ dev: "same" });

  const green = dev({ nodeGroups: { green: { nodeCount: 3 } } });
  await fail(true);
  expect(await failure(stack.up(green))).toMatch(/pool "green" is CREATE_FAILED: No valid host[^]*kept in the stack/);
  expect(await sizes()).toEqual({ ...DEFAULTS, blue: 2, theirs: 1, green: "CREATE_FAILED" });
  await fail(false);
  let atDelete;
  tap.rules.push(
    first(
      ({ method }) => method === "DELETE",
      async () => void (atDelete = await sizes()),
    ),
  );
  expect((await stack.up(green)).lines).toEqual([
    'dev: pool "blue" removed: deletes 2 machines',
    'dev: pool "green" resumes an unfinished operation: may add 3 machines (machines are changing already)',
  ]);
  expect(atDelete).toMatchObject({ green: 3, blue: 2 });
  expect(await sizes()).toEqual({ ...DEFAULTS, theirs: 1, green: 3 });
});

scenario(
  "a group that a killed run added is not orphaned, even while it is stuck",
  async ({ stack, hold, until, sizes }) => {
    await stack.up(dev());
    await hold(true);
    const killed = failure(stack.up(dev({ nodeGroups: { gpu: {} } })));
    await until(async () => (await sizes()).gpu);
    stack.kill();
    await killed;
    expect((await stack.preview(dev({ nodeGroups: { gpu: {} } }))).lines).toEqual([
      "dev: already as declared: in place",
    ]);
    await stack.refresh();
    const release = until(async () => (await sizes()).gpu === "DELETE_IN_PROGRESS").then(() => hold(false));
    const [{ lines }] = await Promise.all([stack.up(dev()), release]);
    expect(lines).toEqual(['dev: pool "gpu" removed: may delete 1 machine (machines are changing already)']);
    expect(await sizes()).toEqual(DEFAULTS);
  },
);

scenario("a group grows and is ready before another shrinks", async ({ stack, hold, sizes, history }) => {
  const pools = (a: number, b: number) => dev({ nodeGroups: { a: { nodeCount: a }, b: { nodeCount: b } } });
  await stack.up(pools(3, 1));
  const before = (await history()).length;
  await hold(true);
  await timeOutAt(stack, pools(1, 3), /pool "b" is not ready/);
  // Magnum now shows the new size, which is no reason for a rerun to go on.
  await timeOutAt(stack, pools(1, 3), /pool "b" is not ready/);
  expect(await sizes()).toMatchObject({ a: 3 });
  await hold(false);
  await stack.up(pools(1, 3));
  const ready = (await history(before)).map((machines) =>
    machines.filter(({ pool, ready }) => ready && pool.length === 1),
  );
  expect([Math.min(...ready.map(({ length }) => length)), await sizes()]).toMatchObject([4, { a: 1, b: 3 }]);
});

scenario("a successor that someone deletes during the wait fails the run", async (tenant) => {
  const { stack, hold, until, sizes, api } = tenant;
  await stack.up(dev({ nodeGroups: { old: { nodeCount: 3 } } }));
  await hold(true);
  const failed = failure(stack.up(dev({ nodeGroups: { next: { nodeCount: 3 } } })));
  await until(async () => stack.last.statuses.some((status) => status.includes('"next" is not ready')));
  await api("DELETE", "/clusters/dev/nodegroups/next");
  expect(await failed).toMatch(/pool "next" was deleted outside Pulumi during this run/);
  await hold(false);
  await until(async () => !(await sizes()).next);
  expect(await sizes()).toEqual({ ...DEFAULTS, old: 3 });
});

scenario("a declared group that is gone is named, and keeps the others from shrinking", async (tenant) => {
  const { stack, until, sizes, api } = tenant;
  await stack.up(dev({ nodeGroups: { a: {}, b: {} } }));
  await api("DELETE", "/clusters/dev/nodegroups/a");
  await until(async () => !(await sizes()).a);
  expect(await failure(stack.preview(dev({ nodeGroups: { a: {} } })))).toMatch(/pool "a" was deleted outside Pulumi/);
  const { warnings } = await stack.up(dev({ nodeCount: 2, nodeGroups: { a: {}, b: {} } }));
  expect(warnings).toEqual([expect.stringMatching(/pool "a" was deleted outside Pulumi/)]);
});

scenario("a rerun says which machines may still come or go", async ({ stack, hold }) => {
  const outcomes = async (nodeCount: number) =>
    (await stack.preview(dev({ nodeCount }))).changes.map(({ effect, machines, unchecked }) => [
      effect,
      machines?.count,
      unchecked[0],
    ]);
  await stack.up(dev({ nodeCount: 3 }));
  await hold(true);
  await timeOutAt(stack, dev({ nodeCount: 1 }), /is not ready/);
  expect(await outcomes(1)).toEqual([["deletes", 2, "underWay"]]);
  await stack.refresh();
  expect(await outcomes(1)).toEqual([["deletes", 2, "underWay"]]);

  await timeOutAt(stack, dev({ nodeCount: 5 }), /is not ready/);
  expect(await outcomes(5)).toEqual([["scales", 5, "underWay"]]);
  stack.environment = { env: {} };
  expect(await outcomes(1)).toEqual([
    ["deletes", 4, "underWay"],
    ["rolls", undefined, "offline"],
  ]);
});

scenario("a refresh and a delete need only the cluster itself", async ({ stack, tap, clusters }) => {
  const program = dev({ nodeCount: 2, nodeGroups: { a: {} } });
  await stack.up(program);
  tap.rules.push(always(({ path }) => /nodegroups|clustertemplates/.test(path), { status: 500 }));
  const { steps, warnings } = await stack.refresh();
  expect([steps, warnings]).toEqual([
    { dev: "same" },
    [expect.stringMatching(/node groups could not be read.*500/), expect.stringMatching(/template could not be read/)],
  ]);
  tap.requests.length = 0;
  expect(await failure(stack.up(dev({ nodeCount: 2 })))).toMatch(/500/);
  expect([stack.last.changes, tap.writes()]).toMatchObject([[{ pool: "a", effect: "deletes" }], []]);
  await stack.destroy();
  expect(await clusters()).toEqual([]);
});

scenario("a write that a proxy answers with a web page is sent again, or the page is named", async (tenant) => {
  const { stack, tap, clusters } = tenant;
  const [isDelete, page] = [({ method }: Tapped) => method === "DELETE", { status: 200, body: "<h1>Sign in</h1>" }];
  await stack.up(dev());
  stack.environment.timing = { ...stack.environment.timing, rollToShow: 500 };
  tap.rules = [always(isDelete, page)];
  expect(await failure(stack.destroy())).toMatch(/the delete did not arrive: something other than Magnum answered/);
  delete stack.environment.timing.rollToShow;
  tap.rules = [first(isDelete, page)];
  await stack.destroy();
  expect(await clusters()).toEqual([]);
});

scenario(
  "failures are told in Magnum's words, and repaired where it can",
  async ({ stack, fail, sizes, clusters, tap, api, until, isHealthCurrent }) => {
    await fail(true);
    expect(await failure(stack.up(dev()))).toMatch(/CREATE_FAILED: No valid host was found\nMagnum cannot repair/);
    tap.requests.length = 0;
    expect(await failure(stack.up(dev({ nodeCount: 2 })))).toMatch(/CREATE_FAILED/);
    expect(tap.writes()).toEqual([]);
    expect(await failure(stack.destroy())).toMatch(/DELETE_FAILED: No valid host/);
    await fail(false);
    await stack.destroy();
    expect(await clusters()).toEqual([]);

    await stack.up(dev());
    await fail(true);
    expect(await failure(stack.up(dev({ nodeCount: 2 })))).toMatch(/"default-worker" is UPDATE_FAILED: No valid host/);
    await fail(false);
    await stack.refresh();
    await stack.up(dev({ nodeCount: 2 }));
    expect(await sizes()).toEqual({ ...DEFAULTS, "default-worker": 2 });

    await until(isHealthCurrent);
    await api("PATCH", "/clusters/dev", [{ op: "replace", path: "/health_status", value: "UNHEALTHY" }]);
    await until(async () => (await clusters())[0].health_status === "UNHEALTHY");
    expect(await failure(stack.up(dev({ nodeCount: 2, timeouts: { update: "1s" } })))).toMatch(/UNHEALTHY after 1s/);
    await stack.up(dev({ nodeCount: 2, waitFor: "provisioned" }));
  },
);

scenario("a write that Magnum accepts and drops is no success", async ({ stack, tap }) => {
  await stack.up(dev());
  stack.environment.timing = { rollToShow: 500 };
  tap.rules.push(first(isTo("resize"), { status: 202, body: {} }));
  expect(await failure(stack.up(dev({ nodeCount: 2 })))).toMatch(/accepted the resize .* but did not carry it out/);
});

scenario("replacement is opt-in, and spelling out a default is none", async ({ stack, clusters, writesOf, tap }) => {
  await stack.up(dev());
  const spelt = dev({
    flavorId: "m1.small",
    masterCount: 1,
    labels: { ingress_controller: "octavia" },
    mergeLabels: true,
  });
  expect(await writesOf(() => stack.up(spelt))).toEqual([]);
  expect(await writesOf(() => stack.up(dev()))).toEqual([]);

  const replaceable = { deleteBeforeReplace: true };
  const unbalanced = dev({ masterCount: 3, flavorId: "m1.large" }, replaceable);
  expect(await failure(stack.preview(unbalanced))).toMatch(/needs masterLbEnabled/);
  tap.rules.push(first(({ path }) => path.startsWith("/v1/clusters/"), { status: 403 }));
  expect((await stack.up(dev({ flavorId: "m1.small" }, replaceable))).steps).toEqual({ dev: "update" });
  await stack.up(dev());

  const larger = { flavorId: "m1.large" };
  expect(await failure(stack.preview(dev(larger)))).toMatch(/flavorId \(none\) -> m1.large cannot be changed in place/);
  const { warnings } = await stack.up(dev(larger, replaceable));
  expect(warnings).toEqual([
    expect.stringMatching(/replaces the cluster, and its workloads go with it \(2 machines\)/),
  ]);
  expect(await clusters()).toEqual([expect.objectContaining({ flavor_id: "m1.large", uuid: stack.state.dev!.id })]);
  expect(tap.requests.filter(isCreate)).toHaveLength(1);
});
