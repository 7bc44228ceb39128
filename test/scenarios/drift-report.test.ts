import { bounds, manifest, pools } from "../contract/api";
import { driftOf, exportOf, pcdk } from "../support/pcdk";
import { BASE, dev, onControllers, scenario } from "../support/scenario";
import { failure, Stack } from "../support/stack";
import { always } from "../support/wiretap";

const add = (path: string, value: unknown) => ({ op: "add", path, value });
const variableAt = async (api: any, name: string) =>
  `/spec/topology/variables/${(await api.get()).spec.topology.variables.findIndex((each: any) => each.name === name)}/value`;

onControllers(
  "says what happened, from state to server, and writes nothing",
  async ({ api, env, platform, stack, tap }) => {
    const declared = {
      a: { replicas: 1 },
      b: { replicas: 0 },
      burst: { autoscale: { min: 0, max: 3 } },
      c: { replicas: 0 },
    };
    await stack.up({
      ...dev({ labels: { team: "shop" }, apiServerFlags: ["--v=2"], pools: declared }),
      gpu: { kind: "pcd:NodePool", inputs: (ids) => ({ cluster: ids.dev, replicas: 0, workerNode: { flavor: "g1" } }) },
    });
    await platform.autoscale("dev", "burst", 1);
    const drift = (...args: string[]) => pcdk(["drift", ...args], { env, input: exportOf(stack) });
    expect(await drift()).toEqual({ code: 0, stderr: "", stdout: "## Cluster drift\n\nNo drift in 2 resources.\n" });

    await platform.upgrade("dev", "1.34.0");
    const flags = await variableAt(api, "apiServerFlags");
    const edits = await api.patch([
      add("/metadata/labels/team", "web"),
      add("/metadata/annotations/note", "by hand"),
      add(`${flags}/-`, "--audit-log-maxage=7"),
      add("/spec/topology/variables/-", { name: "enableSSH", value: true }),
      add(`${pools}/0/nodeDrainTimeout`, "5m"),
      add(`${pools}/0/variables/overrides/0/value/imageName`, "ub24"),
      { op: "remove", path: `${pools}/3/replicas` },
      add(`${pools}/3/metadata`, bounds(0, 2)),
      add(`${pools}/4/metadata`, { annotations: { "cluster.x-k8s.io/paused": "" }, labels: { owner: "ml" } }),
      add(`${pools}/-`, { name: "manual", class: "ost-md", replicas: 2 }),
      { op: "remove", path: `${pools}/1` },
      add("/spec/paused", true),
    ]);
    expect(edits).toMatchObject({ status: 200 });
    tap.requests.length = 0;
    expect(await drift()).toEqual({
      code: 2,
      stderr: "pcdk drift: found deleted,paused,upgraded,edited,undeclared\n",
      stdout: `## Cluster drift

| What happened | Clusters |
| --- | --: |
| Deleted | 1 |
| Paused | 1 |
| Upgraded | 1 |
| Edited | 1 |
| Declared by nobody | 1 |

- **Deleted**: 'pool "b" is gone' in 'dev'
- **Paused**: 'the cluster has spec.paused' in 'dev'
- **Paused**: 'pool "gpu" has the annotation cluster.x-k8s.io/paused' in 'dev'
- **Upgraded**: 'version 1.33.2 -> 1.34.0' in 'dev'
- **Edited**: 'pool "a" imageName ub22 -> [secret]' in 'dev'
- **Edited**: 'pool "c" replicas 0 -> autoscale 0..2' in 'dev'
- **Edited**: 'labels.team shop -> [secret]' in 'dev'
- **Declared by nobody**: 'the cluster has annotations.note' in 'dev'
- **Declared by nobody**: 'the cluster has apiServerFlags.--audit-log-maxage' in 'dev'
- **Declared by nobody**: 'the cluster has enableSSH' in 'dev'
- **Declared by nobody**: 'pool "a" has nodeDrainTimeout' in 'dev'
- **Declared by nobody**: 'pool "manual" exists, with 2 machines' in 'dev'
- **Declared by nobody**: 'pool "gpu" has labels.owner' in 'dev'
`.replaceAll("'", "`"),
    });
    expect(tap.requests.filter(({ method }) => method !== "GET")).toEqual([]);
    expect(await driftOf(stack, false)).toEqual(await driftOf(stack));
    expect(JSON.parse((await drift("--json")).stdout).findings).toContainEqual({
      cluster: "dev",
      urn: "urn:pulumi:test::infra::pulumi-nodejs:dynamic/pcd:Cluster::dev",
      kind: "edited",
      text: "labels.team shop -> [secret]",
      path: ["labels", "team"],
      before: "shop",
      after: "[secret]",
    });
    expect((await drift("--fail-on", "disowned,unfinished")).code).toBe(0);
    await api.patch([add("/spec/paused", false), add(`${pools}/3/metadata`, {})]);
  },
);

scenario("one cluster's trouble hides no other's, and a fleet costs two requests", async ({ api, env, stack, tap }) => {
  const names = ["a", "b", "c", "d", "e", "f"];
  const inputs = { ...BASE, labels: { team: "shop" }, waitFor: "none" };
  await stack.up(Object.fromEntries(names.map((name) => [name, { inputs }])));
  const patch = (name: string, operation: object) =>
    api.send("PATCH", `clusters/${name}`, [operation], "application/json-patch+json");
  for (const name of ["a", "b"]) await patch(name, add("/metadata/labels/team", "web"));
  await new Stack({ env }, "other").up({ c: { inputs: { ...inputs, adopt: stack.state.c!.outputs.uid } } });
  tap.requests.length = 0;
  await driftOf(stack);
  expect(tap.requests.filter(({ path }) => path.includes("/namespaces/"))).toHaveLength(2);

  stack.state.e!.outputs.__format = 99;
  tap.rules.push(always(({ path }) => /clusters(\/d)?$/.test(path), { status: 403, body: "Forbidden" }));
  const { code, stdout, stderr } = await pcdk(["drift"], { env, input: exportOf(stack) });
  expect({ code, stderr }).toEqual({ code: 1, stderr: "pcdk drift: 2 of 6 resources could not be compared\n" });
  expect(stdout.split("\n").filter((line) => /^(- |No)/.test(line))).toEqual([
    "No drift in 1 other resource.",
    expect.stringMatching(/^- \*\*Could not be compared\*\*: .*403.* in `d`$/),
    expect.stringMatching(/^- \*\*Could not be compared\*\*: .*format 99.* in `e`$/),
    '- **No longer this stack\'s**: `the cluster belongs to the resource "c" of the stack infra/other` in `c`',
    "- **Edited**: `labels.team shop -> [secret]` in 2 clusters: `a`, `b`",
  ]);
});

scenario("a cluster is called deleted only where state last saw it", async ({ api, env, stack }) => {
  await stack.up(dev({ waitFor: "none" }));
  await api.send("DELETE", "clusters/dev");
  await api.gone();
  await api.create(manifest());
  expect(await driftOf(stack)).toEqual(["dev deleted: the cluster is gone, and another one has its name"]);
  expect(await driftOf(stack, false)).toEqual([
    expect.stringContaining(`dev deleted: the cluster is not at ${env.PCD_ENDPOINT}`),
  ]);
  stack.state.dev!.outputs.__state.place = "another region";
  expect(await driftOf(stack)).toEqual([expect.stringMatching(/^dev unchecked: it was last seen at another region/)]);
});

scenario("no secret is printed, whether the export has it in plain or as ciphertext", async ({ api, env, stack }) => {
  const inputs = {
    annotations: { key: "first-secret", plain: "x" },
    apiServerFlags: ["--v=2", "--token=second-secret"],
    workerNode: { flavor: "m1.medium", imageName: "third-secret" },
    pools: { a: { replicas: 0 } },
  };
  const secrets = [
    ["annotations", "key"],
    ["apiServerFlags", 1],
    ["workerNode", "imageName"],
  ];
  await stack.up(dev(inputs, { secrets }));
  expect([await driftOf(stack), await driftOf(stack, false)]).toEqual([[], []]);
  await api.patch([
    add("/metadata/annotations/key", "rotated-secret"),
    add("/metadata/annotations/plain", "rotated-secret"),
    add("/metadata/annotations/stray", "unknown-secret"),
    add(await variableAt(api, "apiServerFlags"), ["--v=2", "--token=another-secret"]),
    add(`${pools}/0/variables/overrides/0/value/imageName`, "image-secret"),
  ]);
  for (const showSecrets of [true, false]) {
    for (const args of [["drift"], ["drift", "--json"]]) {
      const { code, stdout, stderr } = await pcdk(args, { env, input: exportOf(stack, showSecrets) });
      expect(code).toBe(2);
      expect((stdout + stderr).replace("--show-secrets", "")).not.toMatch(/-secret/);
      expect(stdout).toContain("annotations.plain x -> [secret]");
      expect(stdout.includes("annotations.key [secret] -> [secret]")).toBe(showSecrets);
      expect(stderr.includes("secret inputs of 1 resource are not compared")).toBe(!showSecrets);
    }
  }
});

scenario("what a failed update wrote is unfinished, and no edit", async ({ platform, stack }) => {
  await stack.up(dev({ pools: { a: { replicas: 0 } } }));
  await platform.holdMachines(true);
  await failure(stack.up(dev({ pools: { a: { replicas: 1 }, b: { replicas: 1 } }, timeouts: { update: "1s" } })));
  expect(await driftOf(stack)).toEqual([expect.stringMatching(/^dev unfinished: the cluster has an operation that/)]);
});
