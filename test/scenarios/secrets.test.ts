import { rmSync } from "node:fs";
import { manifest } from "../contract/api";
import { killedUp } from "../support/killed-up";
import { exportOf, pcdk } from "../support/pcdk";
import { scratchFolder } from "../support/project";
import { dev, inFlight, isPatch, type Scenario, scenario } from "../support/scenario";
import { kubeconfigIn } from "../support/scenario-kubeconfig";
import { openSimulated } from "../support/simulated";
import { failure, Stack } from "../support/stack";
import { always } from "../support/wiretap";

/** All that a command printed, and all of the state that Pulumi would not encrypt. */
const inClear = ({ last, state }: Stack) =>
  JSON.stringify([last, Object.values(state).map(({ outputs: { __state, ...outputs } }) => outputs)]);

scenario("adopting masks the live value at a secret path", async ({ stack, env }) => {
  const inputs = (token: string) => ({
    annotations: { token },
    apiServerFlags: ["--v=2", `--key=${token}`],
    pools: { a: { replicas: 0, annotations: { token } } },
  });
  await new Stack({ env }).up(dev(inputs("marker-old")));
  const secrets = [
    ["annotations", "token"],
    ["apiServerFlags", 1],
    ["pools", "a", "annotations", "token"],
  ];
  const refusal = await failure(stack.preview(dev({ ...inputs("marker-new"), adopt: true }, { secrets })));
  expect(refusal.match(/token \[secret\] -> \[secret\]/g)).toHaveLength(2);
  expect(refusal).not.toContain("marker");
});

scenario("a secret default is masked in the pools that take it, also after drift", async ({ stack, api }) => {
  const program = (imageName: string) =>
    dev(
      { workerNode: { flavor: "m1", imageName }, pools: { a: { replicas: 0 } } },
      { secrets: [["workerNode", "imageName"]] },
    );
  await stack.up(program("marker-one"));
  const overrides = (await api.get()).spec.topology.workers.machineDeployments[0].variables.overrides;
  const index = overrides.findIndex(({ name }: any) => name === "workerNode");
  const path = `/spec/topology/workers/machineDeployments/0/variables/overrides/${index}/value/imageName`;
  await api.send(
    "PATCH",
    "clusters/dev",
    [{ op: "replace", path, value: "marker-live" }],
    "application/json-patch+json",
  );
  await stack.refresh();
  const { changes } = await stack.preview(program("marker-two"));
  expect(changes.find(({ pool }) => pool === "a")!.fields).toMatchObject([{ before: "[secret]", after: "[secret]" }]);
  expect(inClear(stack)).not.toContain("marker");
  expect(exportOf(stack, false)).not.toContain("marker");
});

scenario("a secret with a line break is masked in a server's message", async ({ stack, platform }) => {
  const key = "marker-one\n  marker-two";
  const program = (replicas: number) =>
    dev(
      { variables: { extraSettings: { key } }, pools: { a: { replicas } }, timeouts: { update: "3s" } },
      { secrets: [["variables", "extraSettings", "key"]] },
    );
  await stack.up(program(0));
  await platform.fail("dev", `could not use ${key} here`);
  const message = await failure(stack.up(program(1)));
  expect(message).toContain("could not use [secret] here");
  expect(message + inClear(stack)).not.toContain("marker");
});

scenario("a secret in a pool that a killed update added stays secret after a refresh", async (run) => {
  const { stack, tap, platform } = run;
  await stack.up(dev());
  const gpu = { replicas: 1, annotations: { token: "marker-token" }, workerNode: { imageName: "marker-image" } };
  const secrets = [
    ["pools", "gpu", "annotations", "token"],
    ["pools", "gpu", "workerNode", "imageName"],
  ];
  await platform.holdMachines(true);
  const flight = inFlight(stack.up(dev({ pools: { gpu } }, { secrets })));
  await run.api.until(({ spec }) => expect(spec.topology.workers.machineDeployments).toHaveLength(1));
  stack.kill();
  await Promise.all([failure(flight.done), tap.drained()]);
  await stack.refresh();
  expect(stack.state.dev!.outputs.__state.spec.pools.gpu).toBeDefined();
  expect(inClear(stack) + exportOf(stack, false)).not.toContain("marker");
  await stack.preview(dev({ pools: { gpu: { replicas: 1 } } }));
  expect(stack.last.lines.join()).toContain("[secret]");
  expect(inClear(stack)).not.toContain("marker");
});

const LOGIN = "user: marker-svc\npassword: marker-pw";
const withLogin = (inputs: object = {}) =>
  dev(
    { variables: { extraSettings: { login: LOGIN } }, ...inputs },
    { secrets: [["variables", "extraSettings", "login"]] },
  );
const simulated = (name: string, run: (world: Scenario) => Promise<void>) => scenario(name, run, openSimulated);

simulated("a secret of two lines is masked before a pool's condition is joined", async ({ stack, platform }) => {
  await stack.up(withLogin({ pools: { a: { replicas: 0 } } }));
  await platform.stall!([{ cause: "refused", message: `bad login ${LOGIN}` }]);
  const message = await failure(stack.up(withLogin({ pools: { a: { replicas: 1 } }, timeouts: { update: "2s" } })));
  expect(message).toContain("bad login [secret]");
  expect(message + inClear(stack)).not.toContain("marker");
});

simulated("a cluster's secret is masked for its NodePools, of any stack, and in status", async (world) => {
  const { stack, platform, env } = world;
  await stack.up(withLogin());
  await platform.stall!([{ cause: "topologyError", message: `bad login ${LOGIN}` }]);
  const inputs = { cluster: stack.state.dev!.id, replicas: 1, timeouts: { create: "2s" } };
  const other = new Stack({ env }, "other");
  const said = [
    await failure(stack.up({ ...withLogin(), a: { kind: "pcd:NodePool", inputs: () => inputs } })),
    await failure(other.up({ b: { kind: "pcd:NodePool", inputs } })),
    (await pcdk(["status", "--json", "--state", "-"], { env, input: exportOf(stack, false) })).stdout,
    (await pcdk(["status", "--json"], { env })).stdout,
  ];
  for (const text of said) expect(text).toContain("bad login [secret]");
  expect(said.join() + inClear(stack) + inClear(other)).not.toContain("marker");
});

scenario("an item that a killed update added to a plain list is neither shown nor saved in plain", async (world) => {
  const { stack } = world;
  const users = (...more: object[]) => ({ variables: { extraSettings: { users: [{ name: "ops" }, ...more] } } });
  await stack.up(dev(users()));
  const secrets = [["variables", "extraSettings", "users", 1, "password"]];
  await killedUp(world, dev(users({ password: "marker" }), { secrets }), isPatch);
  const { stdout: drift } = await pcdk(["drift", "--json"], { env: world.env, input: exportOf(stack) });
  expect(drift).toContain("variables.extraSettings");
  await stack.refresh();
  expect(stack.state.dev!.outputs.__state.spec).toMatchObject(users({ password: "marker" }));
  expect(drift + exportOf(stack, false)).not.toContain("marker");
});

/** A stack of `capi` clusters on the same server. */
async function withCapi({ tap, platform }: Scenario, run: (stack: Stack, base: object) => Promise<void>) {
  const folder = scratchFolder();
  const env = kubeconfigIn(folder, { tap, platform });
  const base = { namespace: platform.namespace, class: "openstack-default-v1", version: "1.33.2", adopt: true };
  await run(new Stack({ env }), base).finally(() => rmSync(folder, { recursive: true }));
}

simulated("a pool's line does not show a field of a variable that only the server has", async (world) => {
  const extraSettings = { url: "old", password: "marker" };
  await world.api.create(manifest({ variables: { extraSettings }, pools: [{ name: "a", replicas: 1 }] }));
  await world.api.settled(1);
  const ref = { apiVersion: "example.com/v1", kind: "MachineTemplate", name: "worker" };
  // An extension reads the variable, so a change of it may roll the pool.
  const spec = {
    workers: { machineDeployments: [{ class: "ost-md", template: { infrastructure: { ref } } }] },
    patches: [{ name: "hook", external: { generateExtension: "generate" } }],
  };
  const variables = [{ name: "extraSettings", definitions: [{ from: "hook", schema: { openAPIV3Schema: {} } }] }];
  const body = { metadata: { name: "openstack-default-v1", uid: "1" }, spec, status: { variables } };
  world.tap.rules.push(always(({ path }) => path.includes("/clusterclasses/"), { status: 200, body }));
  await withCapi(world, async (stack, base) => {
    const pools = { a: { class: "ost-md", replicas: 1 } };
    const program = (variables?: object) => ({ dev: { kind: "capi:Cluster", inputs: { ...base, pools, variables } } });
    await stack.up(program());
    const { lines } = await stack.preview(program({ extraSettings: { url: "new" } }));
    expect(inClear(stack)).not.toContain("marker");
    expect(lines.find((line) => line.includes('pool "a"'))).toContain("variables.extraSettings.url [secret] -> new");
  });
});

simulated("neither the keys nor the values of a secret map are shown", async (world) => {
  await world.api.create(manifest({ variables: { extraSettings: { "marker-old": 1 } }, pools: [] }));
  await withCapi(world, async (stack, base) => {
    const secrets = [["variables", "extraSettings"]];
    const program = (extraSettings: object) => ({
      dev: { kind: "capi:Cluster", inputs: { ...base, variables: { extraSettings }, waitFor: "none" }, secrets },
    });
    await stack.up(program({ "marker-old": 1 }));
    const { lines } = await stack.preview(program({ "marker-a": "x", "marker-b": "y" }));
    expect(inClear(stack)).not.toContain("marker");
    expect(lines).toEqual([expect.stringContaining("dev: variables.extraSettings [secret] -> [secret]:")]);
  });
});
