import { byName, deploymentUnit, pools as POOLS, poolsOf, variablesOf, workerNode } from "../contract/api";
import { dev, editsIn, isPatch, onControllers, scenario } from "../support/scenario";
import { failure } from "../support/stack";
import { always, first } from "../support/wiretap";

const sized = (replicas: number, more = {}) => dev({ pools: { a: { replicas } }, ...more });

onControllers("what the server defaults and reorders is no drift", async ({ stack }) => {
  const program = dev({
    pools: {
      b: { autoscale: { min: 0, max: 2 }, failureDomain: "az1" },
      a: { replicas: 1, rootVolume: { sizeGiB: 9 } },
    },
    apiServerFlags: ["--v=2", "--audit-log-maxage=7"],
    schedulerFlags: [],
    enableSSH: false,
    allowedAddressPairs: ["10.0.0.0/24"],
    variables: { extraSettings: { "a/b~c": [1, { deep: true }] } },
    labels: { team: "shop" },
    annotations: { note: "" },
  });
  await stack.up(program);
  const { inputs } = stack.state.dev!;
  expect((await stack.refresh()).steps).toEqual({ dev: "same" });
  expect(stack.state.dev!.inputs).toEqual(inputs);
  expect((await stack.preview(program)).steps).toEqual({ dev: "same" });
});

onControllers("our flags come, change and go, and the system's stay once each", async ({ stack, api }) => {
  await stack.up(dev());
  const system: string[] = variablesOf(await api.get()).apiServerFlags;
  expect(system).toContainEqual(expect.stringContaining("--authentication-config"));
  for (const ours of [["--audit-log-maxage=7"], ["--audit-log-maxage=9"], []]) {
    const { lines } = await stack.up(dev({ apiServerFlags: ours }));
    expect(lines).toEqual([expect.stringMatching(/: reconfigures the control plane$/)]);
    expect(variablesOf(await api.get()).apiServerFlags.toSorted()).toEqual([...system, ...ours].sort());
  }
  await stack.up(dev({ enableSSH: true }));
  expect(variablesOf(await api.get())).toMatchObject({
    enableSSH: true,
    apiServerFlags: expect.arrayContaining(system),
  });
});

onControllers("a variable changes, loses a field and goes, whoever wrote it first", async ({ stack, api }) => {
  const steps = [{ a: 1, b: { c: 2 } }, { a: 2, b: { c: 2 } }, { a: 2, b: {} }, { a: 3, b: {} }, undefined, { d: 1 }];
  for (const [index, extraSettings] of steps.entries()) {
    await stack.up(
      dev({ variables: { extraSettings, extraToken: `t${index}` }, schedulerFlags: index % 2 ? ["--v=2"] : [] }),
    );
    const live = variablesOf(await api.get());
    expect([live.extraSettings, live.extraToken, live.schedulerFlags]).toEqual([
      extraSettings,
      `t${index}`,
      index % 2 ? ["--v=2"] : undefined,
    ]);
  }
});

onControllers("variables still change when something on the way drops `force`", async ({ stack, api, tap }) => {
  await stack.up(dev({ enableSSH: false }));
  tap.rules.push(always(isPatch, (request) => void delete request.query.force));
  await stack.up(dev({ enableSSH: true }));
  expect(variablesOf(await api.get()).enableSSH).toBe(true);
});

onControllers("a flag that another writer adds during our write stays", async ({ stack, api, tap }) => {
  await stack.up(dev({ schedulerFlags: ["--v=1"] }));
  tap.rules.push(first(isPatch, async () => void (await api.apply({ schedulerFlags: ["--v=1", "--theirs"] }))));
  await stack.up(dev({ schedulerFlags: ["--v=2"] }));
  expect(variablesOf(await api.get()).schedulerFlags).toEqual(["--theirs", "--v=2"]);
});

scenario("a pool scaled outside is one line after a refresh, and is scaled back", async ({ stack, api, pools }) => {
  await stack.up(sized(3));
  await api.patch([{ op: "replace", path: `${POOLS}/0/replicas`, value: 5 }]);
  await api.settled(5);
  expect(await stack.refresh()).toMatchObject({ steps: { dev: "update" }, lines: [], warnings: [] });
  expect((await stack.preview(sized(3))).lines).toEqual(['dev: pool "a" replicas 5 -> 3: deletes 2 machines']);
  await stack.up(sized(3));
  expect((await pools()).a.replicas).toBe(3);
});

scenario("a cluster deleted outside is not brought back without a refresh", async ({ stack, api }) => {
  await stack.up(sized(0));
  await api.send("DELETE", "clusters/dev");
  await api.gone();
  const changed = sized(1, { enableSSH: true });
  expect(await failure(stack.preview(changed))).toMatch(/deleted outside Pulumi. Run `pulumi refresh`/);
  expect(await failure(stack.up(changed))).toMatch(/Run `pulumi refresh`/);
  expect((await api.get()).reason).toBe("NotFound");
  await stack.refresh();
  expect((await stack.up(changed)).steps).toEqual({ dev: "create" });
});

onControllers("a cluster deleted between our read and our apply is not created again", async ({ stack, api, tap }) => {
  await stack.up(dev());
  tap.rules.push(
    first(isPatch, () =>
      api
        .send("DELETE", "clusters/dev")
        .then(api.gone)
        .then(() => undefined),
    ),
  );
  expect(await failure(stack.up(dev({ enableSSH: true })))).toMatch(/Run `pulumi refresh`/);
  expect((await api.get()).reason).toBe("NotFound");
});

onControllers(
  "the version follows an upgrade in the UI, and never leads it",
  async ({ stack, platform, api, writesOf }) => {
    await stack.up(sized(1));
    expect(await failure(stack.preview(sized(1, { version: "1.34.0" })))).toMatch(
      /1.34.0 is ahead.*runs 1.33.2.*PCD UI/,
    );
    await platform.upgrade("dev", "1.34.0");
    await api.settled(1);
    expect(await stack.refresh()).toMatchObject({ steps: { dev: "same" }, warnings: [] });
    expect((await stack.preview(sized(1))).warnings).toEqual([
      expect.stringMatching(/runs 1.34.0, but the program says 1.33.2/),
    ]);
    const stale = sized(1, { workerNode: { ...workerNode, flavor: "m1.large" } });
    expect(await failure(stack.up(stale))).toMatch(/would replace machines.*Raise `version` first/);
    expect(await writesOf(() => stack.up(sized(1, { version: "1.34.0" })))).toEqual([]);
    expect(stack.last).toMatchObject({
      steps: { dev: "update" },
      lines: ["dev: version 1.33.2 -> 1.34.0: in place"],
      warnings: [],
    });
  },
);

scenario("a scale writes only the size, whatever else has drifted", async ({ stack, api, pools, writesOf }) => {
  await stack.up(sized(0));
  const index = (await pools()).a.variables.overrides.findIndex(({ name }: any) => name === "workerNode");
  await api.patch([
    { op: "replace", path: `${POOLS}/0/variables/overrides/${index}/value/imageName`, value: "hotfix" },
  ]);
  expect((await writesOf(() => stack.up(sized(1)))).map(editsIn)).toEqual([
    [{ op: "replace", path: `${POOLS}/0/replicas`, value: 1 }],
  ]);
  expect(byName((await pools()).a.variables.overrides).workerNode.imageName).toBe("hotfix");
  await stack.refresh();
  expect((await stack.preview(sized(1))).lines).toEqual([
    'dev: pool "a" imageName [secret] -> ub22: replaces 1 machine, 1 at a time',
  ]);
});

scenario("spelling out what the server defaulted replaces nothing", async ({ stack, writesOf }) => {
  await stack.up(dev());
  const explicit = dev({
    infrastructure: { type: "openstack" },
    deploymentUnit: { ...deploymentUnit, type: "saas", keystoneDomain: "Default", keystoneTenant: "service" },
  });
  expect(await writesOf(() => stack.up(explicit))).toEqual([]);
  expect((await stack.preview(explicit)).steps).toEqual({ dev: "same" });
  await stack.refresh();
  expect((await stack.preview(explicit)).steps).toEqual({ dev: "same" });
});

scenario(
  "a pool that is deleted outside and then dropped leaves its name free",
  async ({ stack, api, pools: live }) => {
    await stack.up(dev({ pools: { old: { replicas: 0 } } }));
    await api.patch([{ op: "remove", path: `${POOLS}/0` }]);
    await stack.refresh();
    await stack.up(dev());
    const theirs = { machineDeployments: [{ name: "old", class: "ost-md", replicas: 0 }] };
    await api.patch([{ op: "add", path: "/spec/topology/workers", value: theirs }]);
    await stack.refresh();
    expect([(await stack.up(dev())).steps, Object.keys(await live())]).toEqual([{ dev: "same" }, ["old"]]);
  },
);

scenario("a default that the server gives a pool's own root volume is no drift", async ({ stack, api }) => {
  const program = dev({
    rootVolume: { sizeGiB: 20, type: "ssd" },
    pools: { a: { replicas: 0, rootVolume: { sizeGiB: 40 } } },
  });
  await stack.up(program);
  const index = poolsOf(await api.get())[0].variables.overrides.findIndex(({ name }: any) => name === "rootVolume");
  const added = await api.patch([
    { op: "add", path: `${POOLS}/0/variables/overrides/${index}/value/type`, value: "hdd" },
  ]);
  await stack.refresh();
  expect([added.status, (await stack.preview(program)).steps]).toEqual([200, { dev: "same" }]);
});

onControllers(
  "a refresh while machines are on their way is no diff, however the program spells its pools",
  async (run) => {
    await run.platform.holdMachines(true);
    await run.stack.up(dev({ pools: { a: { replicas: 1, workerNode: {} } }, waitFor: "none" }));
    expect((await run.stack.refresh()).steps).toEqual({ dev: "same" });
  },
);

scenario("a new image leaves a scale that was made outside, until a refresh", async ({ stack, api, pools }) => {
  await stack.up(sized(0));
  await api.patch([{ op: "replace", path: `${POOLS}/0/replicas`, value: 1 }]);
  await api.settled(1);
  const { lines } = await stack.up(sized(0, { workerNode: { ...workerNode, imageName: "ub24" } }));
  expect([lines[0], (await pools()).a.replicas]).toEqual([
    'dev: pool "a" imageName ub22 -> ub24: replaces 1 machine, 1 at a time',
    1,
  ]);
});

scenario("flags of one name keep the program's order", async ({ stack, api }) => {
  const flags = ["--tls-sni-cert-key=old", "--tls-sni-cert-key=next"];
  for (const apiServerFlags of [flags, flags.toReversed(), ["--tls-sni-cert-key=first", ...flags]]) {
    await stack.up(dev({ apiServerFlags }));
    expect(variablesOf(await api.get()).apiServerFlags.filter((flag: string) => /sni/.test(flag))).toEqual(
      apiServerFlags,
    );
    expect((await stack.refresh()).steps).toEqual({ dev: "same" });
  }
});

scenario("after an upgrade in the UI, the program's older image is not taken for granted", async (s) => {
  const program = (version: string, imageName: string, more = {}) =>
    dev({ version, workerNode: { ...workerNode, imageName }, pools: { a: { replicas: 0 }, ...more } });
  await s.stack.up(program("1.33.2", "ub22-k8s-133"));
  const index = (await s.pools()).a.variables.overrides.findIndex(({ name }: any) => name === "workerNode");
  await s.api.patch([
    { op: "replace", path: `${POOLS}/0/variables/overrides/${index}/value/imageName`, value: "ub22-k8s-134" },
  ]);
  await s.platform.upgrade("dev", "1.34.0");
  await s.api.settled(0);
  for (const refreshed of [false, true]) {
    if (refreshed) await s.stack.refresh();
    expect(await failure(s.stack.preview(program("1.33.2", "ub22-k8s-133", { b: { replicas: 1 } })))).toMatch(
      /pool "b" .*would create machines.*Raise `version` first/,
    );
    expect((await s.stack.preview(program("1.34.0", "ub22-k8s-133"))).warnings).toEqual([
      expect.stringMatching(/runs 1.34.0 on the image ub22-k8s-134[^]*workerNode: { imageName: "ub22-k8s-134" }/),
    ]);
    expect((await s.stack.preview(program("1.34.0", "ub22-k8s-134"))).warnings).toEqual([]);
  }
});
