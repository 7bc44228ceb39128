import { eventually, manifest, network, pools as POOLS, poolsOf } from "../contract/api";
import { BASE, dev, inFlight, isPatch, isPost, onControllers, scenario } from "../support/scenario";
import { failure, Stack } from "../support/stack";
import { always, type Answer, first } from "../support/wiretap";

const pools = { a: { replicas: 1 } };
const ownerOf = (cluster: any) => JSON.parse(cluster.metadata.annotations["pulumi-pcdk/owner"]);
const isDelete = ({ method }: any) => method === "DELETE";

onControllers(
  "a create that is killed is adopted by the same resource, and by no other",
  async ({ stack, api, platform, env }) => {
    await platform.holdMachines(true);
    const up = inFlight(stack.up(dev({ pools })));
    const { uid } = (await api.until(({ status }) => expect(status.phase).toBeDefined())).metadata;
    stack.kill();
    await failure(up.done);
    await platform.holdMachines(false);
    expect(await failure(new Stack({ env }, "other").up(dev({ pools })))).toMatch(/exists already/);
    const bigger = dev({ pools: { a: { replicas: 2 } } });
    // The first machine may not exist yet.
    expect((await stack.preview(bigger)).lines.join()).toMatch(/pool "a" replicas 1 -> 2: (adds|may add) [12] machine/);
    await stack.up(bigger);
    expect([stack.state.dev!.outputs.uid, (await platform.machines("dev")).length]).toEqual([uid, 2]);
    expect(ownerOf(await api.get())).toEqual({
      project: "infra",
      stack: "test",
      name: "dev",
      claim: expect.any(String),
      uid,
    });
    // Now that the create has returned, not even a stack of the same name may take it.
    expect(await failure(new Stack({ env }).up(bigger))).toMatch(/exists already/);
  },
);

scenario("a create that never arrives is sent again, and one in doubt says so", async ({ stack, tap, api }) => {
  tap.rules.push(always(isPost, "reset"));
  expect(await failure(stack.up(dev()))).toMatch(/may have been created. Run `pulumi up` again/);
  tap.rules = [first(isPost, { status: 502 }, 2)];
  await stack.up(dev());
  expect((await api.get("clusters")).items).toHaveLength(1);
});

scenario("someone else's cluster is refused, naming its owner and `adopt`", async ({ stack, env, api }) => {
  await new Stack({ env }, "prod").up(dev());
  const before = await api.get();
  const expected = `owned by the resource "dev" of the stack infra/prod. Choose another name, or take it over with \`adopt: "${before.metadata.uid}"\``;
  expect(await failure(stack.preview(dev()))).toContain(expected);
  expect(await failure(stack.up(dev()))).toContain(expected);
  expect([stack.state, ownerOf(await api.get())]).toEqual([{}, ownerOf(before)]);
});

onControllers(
  "adopting writes only our marks, and the old owner then spares the cluster",
  async ({ stack, env, api, writesOf }) => {
    const previous = new Stack({ env }, "old");
    await previous.up(dev({ pools }));
    const { metadata, spec } = await api.settled(1);
    const wrongUid = "00000000-0000-0000-0000-000000000000";
    expect(await failure(stack.preview(dev({ pools, adopt: wrongUid })))).toMatch(/has the uid/);
    expect(await failure(stack.preview(dev({ pools, adopt: wrongUid, name: "typo" })))).toMatch(
      /none of this name to adopt/,
    );
    const different = dev({
      pools: { a: { replicas: 2 } },
      adopt: metadata.uid,
      version: "1.32.0",
      labels: { a: "b" },
    });
    expect((await failure(stack.preview(different))).split("\n").slice(1, -1).sort()).toEqual([
      "  labels.a (none) -> b",
      '  pool "a" replicas 1 -> 2',
      "  version 1.33.2 -> 1.32.0",
    ]);
    const writes = await writesOf(() => stack.up(dev({ pools, adopt: metadata.uid.toUpperCase() })));
    expect(writes.flatMap(({ body }) => body).filter(({ path }) => !path.startsWith("/metadata/"))).toEqual([]);
    expect(await failure(previous.up(dev()))).toMatch(/now belongs to the resource "dev" of the stack infra\/test/);
    expect((await previous.destroy()).warnings).toEqual([expect.stringMatching(/not deleted/)]);
    expect(await api.get()).toMatchObject({ metadata: { uid: metadata.uid, generation: metadata.generation }, spec });
  },
);

scenario("renaming the resource never deletes the cluster", async ({ stack, tap, api }) => {
  await stack.up(dev());
  const { uid } = (await api.get()).metadata;
  expect(await failure(stack.up({ renamed: { inputs: { ...BASE, name: "dev" } } }))).toMatch(/exists already/);
  await stack.up({ renamed: { inputs: { ...BASE, name: "dev", adopt: true } } });
  expect([tap.requests.filter(isDelete), Object.keys(stack.state)]).toEqual([[], ["renamed"]]);
  expect(stack.state.renamed!.outputs.uid).toBe(uid);
});

scenario("a stranger of the same name is neither changed nor deleted", async ({ stack, api, writesOf }) => {
  await stack.up(dev());
  await api.send("DELETE", "clusters/dev");
  await api.gone();
  const stranger = await api.create(manifest());
  const writes = await writesOf(async () => {
    expect(await failure(stack.up(dev({ pools })))).toMatch(/deleted outside Pulumi/);
    await stack.destroy();
  });
  expect([writes, (await api.get()).metadata.uid]).toEqual([[], stranger.metadata.uid]);
});

scenario("a claim that changes just before our write stops it", async ({ stack, api, tap, env }) => {
  await stack.up(dev());
  const { uid } = stack.state.dev!.outputs;
  const adopt = async () => void (await new Stack({ env }, "thief").up(dev({ adopt: uid })));
  tap.rules.push(first(isDelete, adopt));
  expect(await failure(stack.destroy())).toMatch(/now belongs to/);
  expect((await api.get()).metadata.deletionTimestamp).toBeUndefined();
});

const notGone: Record<string, Answer> = {
  "a 401": { status: 401, body: "Unauthorized" },
  "a 403": { status: 403, body: "Forbidden" },
  "an HTML 404": { status: 404, body: "<html><body>404</body></html>" },
  "a 404 for the path": { status: 404, body: { kind: "Status", reason: "NotFound", details: {} } },
  "a blank 500": { status: 500 },
  "a login page": { status: 200, body: "<html>Sign in</html>" },
  "a redirect": { status: 302, headers: { location: "/login" } },
};

scenario("nothing but NotFound from the recorded place means gone", async ({ stack, tap, env }) => {
  await stack.up(dev());
  const before = JSON.stringify(stack.state);
  for (const answer of Object.values(notGone)) {
    tap.rules = [always(() => true, answer)];
    expect(await failure(stack.refresh())).toMatch(/^cluster "dev": .*answer/);
    expect(await failure(stack.destroy())).toMatch(/^cluster "dev": .*answer/);
  }
  const missing = { status: 404, body: { kind: "Status", reason: "NotFound", details: { name: "dev" } } };
  tap.rules = [always(() => true, missing)];
  for (const elsewhere of [{ PCD_ENDPOINT: tap.url.replace(/r1$/, "r2") }, { PCD_NAMESPACE: "another" }]) {
    stack.environment = { env: { ...env, ...elsewhere } };
    expect(await failure(stack.refresh())).toMatch(/last seen at .* stays in the stack/);
    expect(await failure(stack.destroy())).toMatch(/last seen at/);
  }
  expect(JSON.stringify(stack.state)).toBe(before);
});

scenario("an installation that moves to another address keeps its clusters", async ({ stack, platform, env }) => {
  await stack.up(dev());
  stack.environment = { env: { ...env, PCD_ENDPOINT: platform.endpoint } };
  expect((await stack.refresh()).steps).toEqual({ dev: "same" });
  await stack.destroy();
  expect(stack.state).toEqual({});
});

onControllers(
  "ten pool changes converge through conflicts, throttling, outages and resets",
  async ({ stack, tap, api, pools: live }) => {
    const ten = (size: (index: number) => object | undefined) =>
      Object.fromEntries([...Array(14).keys()].map((index) => [`p${index}`, size(index)]));
    await stack.up(dev({ pools: ten((index) => (index < 10 ? { replicas: 0 } : undefined)) }));
    const conflict = { status: 409, body: { kind: "Status", reason: "Conflict" } };
    const faults = [
      conflict,
      { status: 429, headers: { "retry-after": "1" } },
      { status: 503 },
      "reset",
      { after: "reset" },
      { after: { status: 504 } },
    ] as const;
    tap.rules.push(...faults.map((fault) => first(isPatch, fault)));
    const wanted = ten((index) =>
      index < 3 ? undefined : index < 6 ? { autoscale: { min: 0, max: index } } : { replicas: 0 },
    );
    await stack.up(dev({ pools: wanted }));
    expect(Object.keys(await live()).sort()).toEqual(Object.keys(wanted).slice(3).sort());
    // A guard also fails when a controller has just written the status, so the number of attempts varies.
    const adding = tap.requests
      .filter(isPatch)
      .filter(({ body }) => body.some(({ path }: any) => path === `${POOLS}/-`));
    expect(adding.length).toBeGreaterThanOrEqual(5);
    expect(adding.slice(0, -1).map(({ status }) => status)).not.toContain(200);
    expect(poolsOf(await api.get())).toHaveLength(11);
    expect((await stack.refresh()).steps).toEqual({ dev: "same" });
  },
);

scenario("a new name creates, then deletes, and says that the workloads go", async ({ stack, api, writesOf }) => {
  await stack.up(dev({ pools }));
  const renamed = dev({ pools, name: "dev2" });
  expect((await stack.preview(renamed)).warnings).toEqual([
    "dev2: name dev -> dev2: replaces the cluster, and its workloads go with it (1 machine)",
  ]);
  const methods = (await writesOf(() => stack.up(renamed))).map(({ method }) => method);
  expect([...new Set(methods)]).toEqual(["POST", "PATCH", "DELETE"]);
  expect((await api.get("clusters")).items.map(({ metadata }: any) => metadata.name)).toEqual(["dev2"]);
});

scenario("another network is refused unless the resource opts in", async ({ stack, api }) => {
  await stack.up(dev());
  const { uid } = (await api.get()).metadata;
  const moved = { network: { ...network, subnetID: "22222222-2222-2222-2222-222222222222" } };
  expect(await failure(stack.up(dev(moved)))).toMatch(
    /network.subnetID .* cannot be changed in place.*deleteBeforeReplace/,
  );
  expect(await failure(stack.up(dev({ ...moved, adopt: uid }, { deleteBeforeReplace: true })))).toMatch(
    /Remove `adopt`/,
  );
  expect((await stack.preview(dev(moved, { deleteBeforeReplace: true }))).steps).toEqual({ dev: "replace" });
  expect((await api.get()).metadata.uid).toBe(uid);
  await stack.up(dev(moved, { deleteBeforeReplace: true }));
  await eventually(api.get, ({ metadata }) => expect(metadata.uid).not.toBe(uid));
});

scenario("a forced replacement that deletes first says so, with or without `adopt`", async ({ stack }) => {
  await stack.up(dev());
  // Under --replace the engine checks a resource as if it were new.
  stack.state = {};
  for (const adopt of [undefined, true]) {
    const { warnings } = await stack.preview(dev({ adopt }, { deleteBeforeReplace: true }));
    expect(warnings).toEqual([expect.stringContaining("may replace the cluster, and its workloads with it")]);
  }
});
