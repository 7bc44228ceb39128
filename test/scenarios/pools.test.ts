import { bounds, byName, eventually, manifest, pools as POOLS, workerNode } from "../contract/api";
import { dev, editsIn, hideDeployments, inFlight, isPatch, onControllers, says, scenario } from "../support/scenario";
import { failure } from "../support/stack";
import { first } from "../support/wiretap";

const one = { replicas: 1 };
const none = { replicas: 0 };
const poolEdits = (patch: any) => editsIn(patch).filter(({ path }: any) => path.startsWith(POOLS));
const foreign = (name: string) => ({ name, class: "ost-md", replicas: 0 });

scenario("a pool added between two others is one add, and their order is no diff", async ({ stack, writesOf }) => {
  await stack.up(dev({ pools: { a: none, c: none } }));
  const writes = await writesOf(() => stack.up(dev({ pools: { a: none, b: one, c: none } })));
  expect(writes.map(poolEdits)).toEqual([
    [{ op: "add", path: `${POOLS}/-`, value: expect.objectContaining({ name: "b" }) }],
  ]);
  expect((await stack.preview(dev({ pools: { c: none, b: one, a: none } }))).steps).toEqual({ dev: "same" });
});

scenario("removing a pool spares one that another writer inserts before it", async ({ stack, tap, api, pools }) => {
  await stack.up(dev({ pools: { a: none, b: none, c: none } }));
  const { b, c } = await pools();
  tap.rules.push(
    first(isPatch, async () => void (await api.patch([{ op: "add", path: `${POOLS}/0`, value: foreign("x") }]))),
  );
  await stack.up(dev({ pools: { b: none, c: none } }));
  expect(await pools()).toEqual({ x: expect.anything(), b, c });
});

scenario("scaling to zero and back is one replace each time", async ({ stack, writesOf, platform }) => {
  await stack.up(dev({ pools: { a: one } }));
  for (const replicas of [0, 1]) {
    const writes = await writesOf(() => stack.up(dev({ pools: { a: { replicas } } })));
    expect(writes.map(editsIn)).toEqual([[{ op: "replace", path: `${POOLS}/0/replicas`, value: replicas }]]);
    expect((await platform.machines("dev")).filter(({ ready }) => ready).length).toBeGreaterThanOrEqual(replicas);
  }
});

onControllers(
  "autoscaling goes on, is rebounded and goes off in one patch each",
  async ({ stack, writesOf, pools, api }) => {
    const annotations = { team: "shop" };
    await stack.up(dev({ pools: { a: { ...one, annotations } } }));
    await api.patch([{ op: "add", path: `${POOLS}/0/metadata/annotations/theirs`, value: "kept" }]);
    const steps = [
      [{ autoscale: { min: 1, max: 3 } }, undefined, bounds(1, 3).annotations],
      [{ autoscale: { min: 1, max: 5 } }, undefined, bounds(1, 5).annotations],
      [{ replicas: 2 }, 2, {}],
    ] as const;
    for (const [size, replicas, autoscaler] of steps) {
      const writes = await writesOf(() => stack.up(dev({ pools: { a: { ...size, annotations } } })));
      expect(writes.filter(({ status }) => status === 200)).toHaveLength(1);
      const { a } = await pools();
      expect([a.replicas, a.metadata.annotations]).toEqual([
        replicas,
        { ...annotations, theirs: "kept", ...autoscaler },
      ]);
    }
  },
);

scenario(
  "the autoscaler's count is no drift, but the preview counts it",
  async ({ stack, platform, api, writesOf }) => {
    const a = { autoscale: { min: 1, max: 20 } };
    await stack.up(dev({ pools: { a } }));
    await platform.autoscale("dev", "a", 12);
    await api.settled(12);
    // No refresh yet: the count is the live one.
    expect((await stack.preview(dev({ pools: { a: { replicas: 2 } } }))).lines).toEqual([
      'dev: pool "a" autoscale 1..20 -> replicas 2: deletes 10 machines',
    ]);
    expect((await stack.refresh()).steps).toEqual({ dev: "same" });
    const writes = await writesOf(() => stack.up(dev({ pools: { a: { ...a, rollingUpdate: { maxSurge: "25%" } } } })));
    expect(JSON.stringify(writes.map(editsIn))).not.toContain("replicas");
    expect(await platform.machines("dev")).toHaveLength(12);
  },
);

onControllers("green is ready before blue is removed", async ({ stack, platform, pools }) => {
  await stack.up(dev({ pools: { blue: one } }));
  await platform.holdMachines(true);
  const up = inFlight(stack.up(dev({ pools: { green: one }, waitFor: "none" })));
  await says(stack, 'pool "green" is not ready');
  expect(Object.keys(await pools())).toEqual(["blue", "green"]);
  await platform.holdMachines(false);
  await up.done;
  expect(Object.keys(await pools())).toEqual(["green"]);
  expect(await platform.machines("dev")).toContainEqual(expect.objectContaining({ pool: "green", ready: true }));
});

onControllers(
  "a new default image rolls the pools that do not override it, once",
  async ({ stack, platform, writesOf }) => {
    const pools = {
      a: one,
      b: { ...one, workerNode: { flavor: "m1.large" } },
      c: { ...one, workerNode: { imageName: "gpu" } },
    };
    await stack.up(dev({ pools }));
    const before = await platform.machines("dev");
    const next = dev({ pools, workerNode: { ...workerNode, imageName: "ub24" } });
    expect((await stack.preview(next)).lines).toEqual([
      'dev: pool "a" imageName ub22 -> ub24: replaces 1 machine, 1 at a time',
      'dev: pool "b" imageName ub22 -> ub24: replaces 1 machine, 1 at a time',
      "dev: default workerNode.imageName ub22 -> ub24: in place",
    ]);
    const [patch, apply] = await writesOf(() => stack.up(next));
    expect(poolEdits(patch!).map(({ path }: any) => path.replace(/overrides\/\d/, "N"))).toEqual(
      [1, 0].map((index) => `${POOLS}/${index}/variables/N/value/imageName`),
    );
    if (patch!.path.includes("/v1beta1/")) expect(apply!.headers["content-type"]).toBe("application/apply-patch+yaml");
    else expect(apply).toBeUndefined();
    const after = await eventually(
      () => platform.machines("dev"),
      (machines) => expect(machines).toHaveLength(3),
    );
    expect(after.filter(({ name }) => before.some((old) => old.name === name)).map(({ pool }) => pool)).toEqual(["c"]);
  },
);

scenario("another writer's label and pool stay, and are no drift", async ({ stack, api, pools }) => {
  await stack.up(dev({ pools: { a: none }, labels: { old: "x" } }));
  await api.patch([
    { op: "add", path: "/metadata/labels/theirs", value: "y" },
    { op: "add", path: `${POOLS}/0`, value: foreign("x") },
  ]);
  expect((await stack.refresh()).steps).toEqual({ dev: "same" });
  await stack.up(dev({ pools: { a: one }, labels: { "example.com/new": "z" } }));
  const { labels } = (await api.get()).metadata;
  expect([labels.theirs, labels.old, labels["example.com/new"]]).toEqual(["y", undefined, "z"]);
  expect(await pools()).toMatchObject({ x: none, a: one });
  expect(await failure(stack.preview(dev({ pools: { a: one, x: none } })))).toMatch(
    /pool "x" exists already, owned by no Pulumi/,
  );
});

for (const ending of ["is killed", "times out"]) {
  for (const next of ["green", "blue"]) {
    scenario(`a swap that ${ending} after the add ends with ${next} alone`, async ({ stack, platform, pools }) => {
      await stack.up(dev({ pools: { blue: one } }));
      await platform.holdMachines(true);
      const up = inFlight(
        stack.up(dev({ pools: { green: one }, timeouts: { update: ending === "is killed" ? "9m" : "1s" } })),
      );
      await eventually(pools, (live) => expect(live.green).toBeDefined());
      if (ending === "is killed") stack.kill();
      await failure(up.done);
      await platform.holdMachines(false);
      // Pulumi itself asks for a refresh after a kill, and nothing else would show an unchanged program a new pool.
      if (ending === "is killed" && next === "blue") await stack.refresh();
      await stack.up(dev({ pools: { [next]: one } }));
      expect(Object.keys(await pools())).toEqual([next]);
      expect((await stack.refresh()).steps).toEqual({ dev: "same" });
    });
  }
}

for (const ending of ["is killed", "times out", "is killed and refreshed", "times out, with pools hidden"]) {
  scenario(`the rerun of a swap that ${ending} still waits for green`, async ({ stack, platform, pools, tap }) => {
    if (ending.endsWith("hidden")) tap.rules.push(hideDeployments);
    const swap = (update: string) => dev({ pools: { green: one }, timeouts: { update } });
    await stack.up(dev({ pools: { blue: one } }));
    await platform.holdMachines(true);
    const up = inFlight(stack.up(swap(ending.includes("killed") ? "9m" : "1s")));
    await eventually(pools, (live) => expect(live.green).toBeDefined());
    if (ending.includes("killed")) stack.kill();
    await failure(up.done);
    if (ending.endsWith("refreshed")) await stack.refresh();
    for (let rerun = 0; rerun < 2; rerun++) {
      expect(await failure(stack.up(swap("1s")))).toContain("after 1s");
      expect(Object.keys(await pools())).toEqual(["blue", "green"]);
    }
    await platform.holdMachines(false);
    await stack.up(swap("9m"));
    expect(Object.keys(await pools())).toEqual(["green"]);
  });
}

for (const hidden of [false, true]) {
  scenario(
    `a stuck swap can be reverted${hidden ? ", with pools hidden" : ""}`,
    async ({ stack, platform, pools, tap }) => {
      if (hidden) tap.rules.push(hideDeployments);
      await stack.up(dev({ pools: { blue: one } }));
      await platform.holdMachines(true);
      await failure(stack.up(dev({ pools: { green: one }, timeouts: { update: "1s" } })));
      await stack.up(dev({ pools: { blue: one }, waitFor: "none" }));
      expect(Object.keys(await pools())).toEqual(["blue"]);
    },
  );
}

for (const hidden of [false, true]) {
  scenario(
    `after a failure, a pool goes as its preview said${hidden ? ", with pools hidden" : ""}`,
    async ({ stack, platform, pools, tap }) => {
      if (hidden) tap.rules.push(hideDeployments);
      await stack.up(dev({ pools: { blue: one, empty: { replicas: 0 } } }));
      await platform.holdMachines(true);
      await failure(
        stack.up(dev({ pools: { blue: { replicas: 2 }, empty: { replicas: 0 } }, timeouts: { update: "1s" } })),
      );
      await platform.holdMachines(false);
      const next = dev({ pools: { empty: { replicas: 0 } } });
      await stack.preview(next);
      await stack.up(next);
      expect(Object.keys(await pools())).toEqual(["empty"]);
    },
  );
}

onControllers(
  "an adopted pool that inherits the default is pinned when the default moves away from it",
  async ({ stack, api, platform }) => {
    await api.create(
      manifest({
        pools: [
          { name: "a", ...one },
          { name: "theirs", ...one },
        ],
      }),
    );
    await api.settled(2);
    const pools = { a: { ...one, workerNode: { imageName: "ub22" } } };
    await stack.up(dev({ pools, adopt: true }));
    const before = await platform.machines("dev");
    const { lines } = await stack.up(dev({ pools, adopt: true, workerNode: { ...workerNode, imageName: "ub24" } }));
    expect(lines[0]).toBe(
      'dev: pool "theirs" default workerNode.imageName ub22 -> ub24 (inherited; the pool belongs to no Pulumi stack): replaces 1 machine, 1 at a time',
    );
    const after = await eventually(
      () => platform.machines("dev"),
      (machines) => expect(machines).toHaveLength(2),
    );
    expect(after.filter(({ name }) => before.some((old) => old.name === name)).map(({ pool }) => pool)).toEqual(["a"]);
  },
);

scenario("a failed update to a pool's own root volume forgets no field that it inherited", async (s) => {
  const rootVolume = { sizeGiB: 20, type: "ssd" };
  await s.stack.up(dev({ rootVolume, pools: { a: none } }));
  s.tap.rules.push(first(isPatch, { status: 403, body: "Forbidden" }));
  const own = dev({ rootVolume, pools: { a: { ...none, rootVolume: { sizeGiB: 40 } } } });
  await failure(s.stack.up(own));
  await s.stack.up(own);
  expect(byName((await s.pools()).a.variables.overrides).rootVolume).toEqual({ sizeGiB: 40 });
});

for (const ending of ["finishes", "is killed"]) {
  scenario(`a shrinking pool's own root volume has no field of a new default, if the update ${ending}`, async (s) => {
    await s.stack.up(dev({ pools: { a: one } }));
    const next = dev({
      rootVolume: { sizeGiB: 20, type: "ssd" },
      pools: { a: { ...none, rootVolume: { sizeGiB: 40 } }, b: one },
    });
    if (ending === "is killed") {
      await s.platform.holdMachines(true);
      const up = inFlight(s.stack.up(next));
      await eventually(s.pools, (live) => expect(live.b).toBeDefined());
      s.stack.kill();
      await failure(up.done);
      await s.platform.holdMachines(false);
    }
    await s.stack.up(next);
    expect(byName((await s.pools()).a.variables.overrides).rootVolume).toEqual({ sizeGiB: 40 });
  });
}

for (const since of ["before", "after"]) {
  scenario(`a NodePool's own root volume has no field of a default from ${since} its create`, async (s) => {
    const rootVolume = { sizeGiB: 20, type: "ssd" };
    const program = (cluster: object, pool: object = {}) => ({
      ...dev(cluster),
      web: { kind: "pcd:NodePool", inputs: (ids: any) => ({ cluster: ids.dev, ...none, ...pool }) },
    });
    await s.stack.up(program(since === "before" ? { rootVolume } : {}));
    await s.stack.up(program({ rootVolume }, { rootVolume: { sizeGiB: 40 } }));
    expect(byName((await s.pools()).web.variables.overrides).rootVolume).toEqual({ sizeGiB: 40 });
  });
}

onControllers("a pool's strategy, failure domain and overrides come and go", async ({ stack, pools }) => {
  const network = {
    networkID: "11111111-1111-1111-1111-111111111111",
    subnetID: "22222222-2222-2222-2222-222222222222",
  };
  await stack.up(dev({ pools: { a: none } }));
  const plain = (await pools()).a;
  const rootVolume = { sizeGiB: 40 };
  await stack.up(
    dev({ pools: { a: { ...none, failureDomain: "az2", rollingUpdate: { maxUnavailable: 1 }, rootVolume, network } } }),
  );
  const { a } = await pools();
  expect(a).toMatchObject({
    failureDomain: "az2",
    strategy: { type: "RollingUpdate", rollingUpdate: { maxUnavailable: 1 } },
  });
  expect(byName(a.variables.overrides)).toEqual({ workerNode, rootVolume, network });
  expect((await stack.refresh()).steps).toEqual({ dev: "same" });
  await stack.up(dev({ pools: { a: none } }));
  const back = (await pools()).a;
  expect({ ...back, variables: byName(back.variables.overrides) }).toEqual({
    ...plain,
    variables: byName(plain.variables.overrides),
  });
});
