import { connect, conversionData, eventually, manifest, variablesOf, workerNode } from "../contract/api";
import { pcdk } from "../support/pcdk";
import { onRelease } from "../support/platform";
import {
  dev,
  inFlight,
  isPatch,
  isPost,
  isWatch,
  onControllers,
  says,
  type Scenario,
  scenario,
} from "../support/scenario";
import { failure, type Program } from "../support/stack";
import { always, first, type Tapped } from "../support/wiretap";

type Version = "v1beta1" | "v1beta2";
const BOTH: Version[] = ["v1beta1", "v1beta2"];
const SWITCHES = [BOTH, BOTH.toReversed()] as [Version, Version][];

/** Cluster API 1.10 has one version only. */
const onBoth = onRelease("1.14", onControllers);

const settings = { nodeDrainTimeout: "90m", deletePolicy: "Oldest", rollingUpdate: { maxSurge: 2 } };
const program = (imageName = "ub22", replicas = 1): Program => ({
  ...dev(
    {
      workerNode: { ...workerNode, imageName },
      apiServerFlags: ["--v=2"],
      variables: { extraToken: "marker-token" },
      pools: { a: { replicas, ...settings } },
    },
    { secrets: [["variables", "extraToken"]] },
  ),
  gpu: { kind: "pcd:NodePool", inputs: (ids) => ({ cluster: ids.dev, replicas: 0, ...settings }) },
});
const SAME = { steps: { dev: "same", gpu: "same" }, warnings: [] };

const isDiscovery = ({ path }: Tapped) => path.endsWith("/apis/cluster.x-k8s.io");
const versionsOf = (requests: Tapped[]) => [...new Set(requests.map(({ path }) => /v1beta\d/.exec(path)![0]))];
const readyImages = async ({ platform }: Scenario) =>
  (await platform.machines("dev")).filter(({ ready }) => ready).map(({ imageName }) => imageName);

onControllers("the newest version that is served is the one spoken", async ({ stack, platform, tap }) => {
  await platform.serve(platform.versions);
  await stack.up(dev());
  expect(versionsOf(tap.writes())).toEqual([platform.versions.toSorted().at(-1)]);
});

for (const [from, to] of SWITCHES) {
  onBoth(`a server that goes from ${from} to ${to} under a stack is no diff`, async (s) => {
    await s.platform.serve([from]);
    await s.stack.up(program());
    const ids = Object.values(s.stack.state).map(({ id }) => id);
    for (const served of [BOTH, [to]]) {
      await s.platform.serve(served);
      expect(await s.stack.refresh()).toMatchObject(SAME);
      expect(await s.stack.preview(program())).toMatchObject(SAME);
    }
    expect((await s.stack.up(program("ub24"))).lines[0]).toMatch(/ub22 -> ub24: replaces 1 machine/);
    expect(await readyImages(s)).toEqual(["ub24"]);
    expect(Object.values(s.stack.state).map(({ id }) => id)).toEqual(ids);
    await s.stack.destroy();
    expect((await s.api.get()).reason).toBe("NotFound");
  });

  onBoth(`${from} gives way to ${to} in the middle of a wait`, async (s) => {
    await s.platform.serve([from]);
    await s.stack.up(dev({ pools: { blue: { replicas: 1 } } }));
    await s.platform.holdMachines(true);
    const up = inFlight(s.stack.up(dev({ pools: { green: { replicas: 1 } } })));
    await says(s.stack, 'pool "green" is not ready');
    s.tap.requests.length = 0;
    await s.platform.serve([to]);
    await eventually(
      async () => s.tap.requests.filter((request) => isWatch(request) && request.status === 200),
      (watches) => expect(versionsOf(watches)).toContain(to),
    );
    expect([up.ended, Object.keys(await s.pools())]).toEqual([false, ["blue", "green"]]);
    await s.platform.holdMachines(false);
    expect((await up.done).warnings).toEqual([]);
    expect(Object.keys(await s.pools())).toEqual(["green"]);
  });

  onBoth(`${from} gives way to ${to} just before each kind of write`, async (s) => {
    const isDelete = ({ method }: Tapped) => method === "DELETE";
    const sized = (replicas: number) => dev({ pools: { a: { replicas, ...settings } } });
    for (const [write, next] of [
      [isPost, sized(0)],
      [isPatch, sized(1)],
      [isDelete, {}],
    ] as const) {
      await s.platform.serve([from]);
      s.tap.rules = [first(write, () => s.platform.serve([to]))];
      const writes = await s.writesOf(() => s.stack.up(next));
      expect(writes[0]!.status).toBe(404);
      expect(versionsOf(writes)).toEqual([from, to]);
      if (write === isPatch) expect(await readyImages(s)).toEqual(["ub22"]);
    }
    expect((await s.api.get()).reason).toBe("NotFound");
  });

  onBoth(`with discovery refused, ${to} is found, also by a user who may not list`, async (s) => {
    await s.platform.serve([to]);
    s.tap.rules.push(always(isDiscovery, { status: 403, body: "Forbidden" }));
    await s.stack.up(program());
    expect(versionsOf(s.tap.writes())).toEqual([to]);
    s.tap.rules.push(
      always(({ method, path }) => method === "GET" && /(clusters|deployments)$/.test(path), { status: 403 }),
    );
    expect((await s.stack.refresh()).steps).toEqual(SAME.steps);
    await s.stack.destroy();
    expect((await s.api.get()).reason).toBe("NotFound");
  });
}

scenario("a server that has no version that we know does not make a cluster gone", async ({ stack, tap }) => {
  await stack.up(program("ub22", 0));
  const message = "the server could not find the requested resource";
  const headers = { "content-type": "application/json" };
  for (const answer of [
    { body: "404 page not found" },
    { headers, body: { kind: "Status", status: "Failure", reason: "NotFound", code: 404, message, details: {} } },
  ]) {
    tap.rules = [always(({ path }) => path.includes("/cluster.x-k8s.io/"), { status: 404, ...answer })];
    for (const command of [() => stack.refresh(), () => stack.destroy(), () => stack.up(program())]) {
      expect(await failure(command())).toContain("404");
      expect(Object.keys(stack.state).sort()).toEqual(["dev", "gpu"]);
    }
  }
});

/** A server of 1.11 or later behind a proxy that passes only v1beta1 on. */
async function convertingOnly({ platform, tap }: Scenario) {
  await platform.serve(BOTH);
  const hidden = (request: Tapped) => isDiscovery(request) || request.path.includes("/v1beta2/");
  tap.rules.push(always(hidden, { status: 404, body: "404 page not found" }));
}

onBoth("the copy that conversion adds is never sent, stored or printed", async (s) => {
  await convertingOnly(s);
  await s.api.create(manifest({ variables: { extraSettings: { key: "marker-theirs" } } }));
  const stored = await connect(s.platform, "v1beta1").get();
  expect(stored.metadata.annotations[conversionData]).toContain("marker-theirs");
  const seen: unknown[] = [];
  const imported = await pcdk(["import", "dev"], { env: s.env });
  expect(imported.stdout).toContain("extraSettings");
  expect(imported.stdout + imported.stderr).not.toContain("conversion-data");
  for (const command of [
    () => s.stack.up(dev({ adopt: true })),
    () => s.stack.up(dev({ annotations: { a: "b" }, enableSSH: true, pools: { a: { replicas: 0 } } })),
    () => s.stack.refresh(),
    () => s.stack.up(dev()),
  ]) {
    seen.push(await command(), s.stack.state.dev);
  }
  expect(JSON.stringify(seen)).not.toMatch(/conversion-data|marker/);
  expect(JSON.stringify(s.tap.writes().map(({ body }) => body))).not.toContain("conversion-data");
  expect(await failure(s.stack.preview(dev({ annotations: { [conversionData]: "{}" } })))).toContain(conversionData);
});

onBoth("a spec too large to be converted is refused while v1beta1 is spoken", async (s) => {
  await convertingOnly(s);
  const large = {
    variables: { extraSettings: { a: "x".repeat(150 * 1024) } },
    annotations: { a: "x".repeat(120 * 1024) },
  };
  expect(await failure(s.stack.up(dev(large)))).toContain("cannot convert");
  await s.stack.up(dev());
  expect(await failure(s.stack.preview(dev(large)))).toContain("cannot convert");
  expect(await failure(s.stack.up(dev(large)))).toContain("cannot convert");
  expect(variablesOf(await s.api.get()).extraSettings).toBeUndefined();
});
