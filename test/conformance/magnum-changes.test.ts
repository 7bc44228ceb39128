import { useMagnum } from "../magnum-rig/suite";
import { dev, isCreate } from "../magnum-rig/tenant";
import { failure } from "../support/stack";
import { first, type Tapped } from "../support/wiretap";

const { scenario } = useMagnum();

const DEFAULTS = { "default-master": 1, "default-worker": 1 };
const NEXT = { clusterTemplate: "k8s-1.34" };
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
      [patch, [set("min", 1), set("max", 6)]],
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
      'dev: pool "a" nodeCount (none) (now 6) -> 4, nodesToRemove ["x","y"]: deletes 2 machines',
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
  expect((await stack.up(green)).lines).toEqual(['dev: pool "blue" removed: deletes 2 machines']);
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
    expect(lines).toEqual(['dev: pool "gpu" removed: deletes 1 machine']);
    expect(await sizes()).toEqual(DEFAULTS);
  },
);

scenario("an upgrade reaches every group of ours, also across a failure", async (tenant) => {
  const { stack, tap, api, templates, writesOf } = tenant;
  const inputs = {
    nodeCount: 3,
    maxBatchSize: 2,
    nodeGroups: { a: { nodeCount: 4 }, held: { labels: { kube_tag: "v1.33.0" } } },
  };
  await stack.up(dev(inputs));
  const byUuid = dev({ ...inputs, clusterTemplate: templates.old.uuid.toUpperCase() });
  expect((await stack.preview(byUuid)).lines).toEqual([
    `dev: clusterTemplate k8s-1.33 -> ${templates.old.uuid}: in place`,
  ]);

  const change = "clusterTemplate k8s-1.33 -> k8s-1.34";
  tap.rules.push(first((request) => isTo("upgrade")(request) && request.body.nodegroup, { status: 403 }));
  tap.rules.push(first(isTo("upgrade"), { after: "reset" }));
  const upgrade = { cluster_template: templates.next.uuid, max_batch_size: 2 };
  const ofGroup = ["POST actions/upgrade", { ...upgrade, nodegroup: expect.any(String) }];
  expect(await writesOf(() => failure(stack.up(dev({ ...inputs, ...NEXT }))))).toEqual([
    ["POST actions/upgrade", upgrade],
    ofGroup,
  ]);
  expect(stack.last.lines).toEqual([
    `dev: pool "a" ${change}: replaces 4 machines, 2 at a time`,
    `dev: pool "default-worker" ${change}: replaces 3 machines, 2 at a time`,
    `dev: pool "default-master" ${change}: replaces 1 machine, 2 at a time`,
    `dev: pool "held" ${change}, if the driver upgrades all groups at once: may replace 1 machine, 2 at a time`,
  ]);

  await stack.refresh();
  expect(await writesOf(() => stack.up(dev({ ...inputs, ...NEXT })))).toEqual([ofGroup]);
  expect(stack.last.lines).toEqual([
    `dev: pool "a" kube_tag v1.33.0 -> the cluster's: replaces 4 machines, 2 at a time`,
  ]);
  const tagOf = async (path: string) => (await api("GET", `/clusters/dev${path}`)).labels.kube_tag;
  expect(await Promise.all(["", "/nodegroups/a", "/nodegroups/held"].map(tagOf))).toEqual([
    "v1.34.0",
    "v1.34.0",
    "v1.33.0",
  ]);
  expect((await stack.refresh()).steps).toEqual({ dev: "same" });
  expect(await failure(stack.preview(dev(inputs)))).toMatch(/has Kubernetes v1.33.0, but the cluster runs v1.34.0/);
});

scenario(
  "failures are told in Magnum's words, and repaired where it can",
  async ({ stack, fail, sizes, clusters, tap, api, until }) => {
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
  expect(await failure(stack.preview(dev({ masterCount: 3 }, replaceable)))).toMatch(/needs masterLbEnabled/);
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
