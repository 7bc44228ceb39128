import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { KINDS } from "../../src/cli/backends";
import { change, type Change, type Effect, EFFECTS, isUncertain, UNCHECKED } from "../../src/core/plan/change";
import { formatRecord, RECORD_HEADING, recordOf } from "../../src/core/plan/record";
import { planHeading, planLine } from "../../src/core/plan/render";
import { UNKNOWN } from "../../src/core/values";
import { runFolder } from "../servers/client";
import { pcdk } from "../support/pcdk";
import { previewText as text } from "../support/previews";

const fixture = (name: string) => JSON.parse(text(name));
const stepOf = (preview: any, name: string) => preview.steps.find(({ urn }: any) => urn.endsWith(`::${name}`));

const review = (preview: unknown, ...args: string[]) => pcdk(["review", ...args], { input: JSON.stringify(preview) });
const items = async (preview: unknown) => (await review(preview)).stdout.match(/^- .*/gm);
const totals = async (preview: unknown) => JSON.parse((await review(preview, "--json")).stdout).totals;
async function tripped(preview: unknown, ...more: string[]) {
  const gates = ["replaces", "deletes", "rolls", "reconfigures", "scales", "any", ...more];
  const outcomes = await Promise.all(gates.map((gate) => review(preview, "--fail-on", gate)));
  return gates.filter((_gate, index) => outcomes[index]!.code === 2).join();
}

const urnOf = (name: string, kind = "pcd:Cluster") =>
  `urn:pulumi:test::infra::pcd:index:Fleet$pulumi-nodejs:dynamic/${kind}::${name}`;

const noted = (effect: Effect, note: string, count?: number, pool?: string) =>
  change({ effect, note, pool, machines: { count } });

/** A preview that updates these clusters. With `records`, as under PCDK_PLAN=json. */
function updating(plans: Record<string, Change[]>, kind?: string, { records = false, waves = {} as any } = {}) {
  const preview = { ...fixture("unchanged"), diagnostics: [] };
  for (const [name, changes] of Object.entries(plans)) {
    const [urn, wave] = [urnOf(name, kind), waves[name]];
    const state = { inputs: { name, __pcdk: records ? "[secret]" : { hints: { wave } } }, outputs: { name } };
    preview.steps.push({ op: "update", urn, oldState: state, newState: state });
    const log = (...lines: string[]) =>
      preview.diagnostics.push({ urn, message: `${lines.join("\n")}\n`, severity: "info" });
    log(planHeading(changes), ...changes.map((change) => planLine("name", change)));
    if (records) log(RECORD_HEADING, formatRecord({ name, wave, changes: changes.map(recordOf) }));
  }
  return preview;
}

describe("whole previews", () => {
  test("totals come first, then the worst changes, with identical ones grouped", async () => {
    const file = join(runFolder(), "changes-preview.json");
    writeFileSync(file, text("changes"));
    expect(await pcdk(["review", file])).toEqual({
      code: 0,
      stderr: "",
      stdout: `## Cluster changes

| Effect | Clusters | Machines |
| --- | --: | --: |
| Deletes machines | 1 | 4 |
| Replaces machines | 3 | 17 |
| Adds machines | 1 | 2 |
| Changes in place | 3 | none |

- **Deletes 4 machines**: \`pool "old" removed\` in \`shop\`
- **Replaces 17 machines, 1 at a time in each**: \`pool "general" imageName ub22 -> ub24\` in 3 clusters: \`docs\` (3), \`edge\` (2), \`shop\` (12)
- **Adds 2 machines**: \`pool "general" replicas 3 -> 5\` in \`docs\`
- **In place**: \`default workerNode.imageName ub22 -> ub24\` in 3 clusters: \`docs\`, \`edge\`, \`shop\`
`,
    });
  });

  test("--json has the same, by field", async () => {
    const urn = "urn:pulumi:test::infra::pulumi-nodejs:dynamic/pcd:Cluster::edge";
    const kind = { effect: "deletes", uncertain: false, machines: 3, uncounted: false };
    expect(JSON.parse((await review(fixture("drift"), "--json")).stdout)).toEqual({
      totals: [{ ...kind, clusters: 1 }],
      waves: [],
      unreadable: [],
      changes: [
        {
          ...kind,
          action: "update",
          unchecked: [],
          pool: "general",
          what: "replicas 5 -> 2",
          clusters: [
            { cluster: "edge", urn, machines: 3, poolSize: 2, poolSizeFrom: "state", labels: {}, newLabels: {} },
          ],
        },
      ],
      warnings: [],
      otherResources: 0,
      stack: { project: "infra", stack: "test" },
      kept: [],
    });
  });

  test.each([
    ["unchanged", "", "No cluster changes."],
    ["create", "scales,any", '**Adds 1 machine**: `pool "gpu" added with replicas 1` in `docs`'],
    ["changes", "deletes,rolls,scales,any", "| Replaces machines | 3 | 17 |"],
    ["deletes", "deletes,any", "**Deletes at least 16 machines**: `cluster deleted, with its workloads` in `shop`"],
    ["deletes", "deletes,any", '**Deletes 1 machine**: `pool "gpu" removed` in `docs`'],
    ["leftover", "deletes,any", "**Deletes at least 16 machines**: `cluster deleted, with its workloads` in `shop`"],
    ["rename", "replaces,deletes,rolls,scales,any", "go with it (2 machines)**: `name edge -> border` in `edge`"],
    [
      "forced",
      "replaces,deletes,rolls,scales,any",
      "go with it (at least 2 machines)**: `replaced by Pulumi` in `edge`",
    ],
    ["unknown", "rolls,any", "| May replace machines | 1 | 2 |"],
    ["unknown", "rolls,any", "Not reviewed here: changes to 1 other resource."],
    ["moves", "any", '`moves to the resource "border", and keeps its machines` in `edge`'],
    ["moves", "any", '`pool "gpu" moves to the resource "docs", and keeps its machines` in `docs`'],
    ["moves-offline", "deletes,scales,any", '**May delete 1 machine**: `pool "gpu" removed, unless the resource'],
    ["moves-offline", "deletes,scales,any", "no credentials.` in 3 clusters: `docs`, `edge`, `shop`\n"],
    ["retained", "any", "`leaves the stack, and is kept (retainOnDelete)` in `edge`"],
    ["retained", "any", "**Warning**: `it is no longer protected from deletion` in `docs`"],
  ])("%s trips --fail-on %p, and says %s", async (name, gates, line) => {
    expect((await review(fixture(name))).stdout).toContain(line);
    expect(await tripped(fixture(name))).toBe(gates);
  });

  test("the steps of a replacement count its machines once", async () => {
    expect(await totals(fixture("forced"))).toMatchObject([{ effect: "replaces", machines: 2 }, { effect: "scales" }]);
  });

  test("a tripped gate still prints the review, and the engine's order does not show", async () => {
    const reversed = fixture("changes");
    for (const list of [reversed.steps, reversed.diagnostics]) list.reverse();
    expect(await review(reversed, "--fail-on", "Replaces, rolls", "--fail-on=deletes")).toEqual({
      code: 2,
      stdout: (await review(fixture("changes"))).stdout,
      stderr: "pcdk review: the preview matches --fail-on rolls,deletes\n",
    });
  });
});

describe("a delete is spared only by the resource that takes that very object", () => {
  test.each([
    ["its uid", (old: any) => ({ adopt: old.outputs.uid }), /^- \*\*In place.*moves to/],
    ["another uid", () => ({ adopt: "00000000-0000-0000-0000-000000000001" }), /^- \*\*Deletes at least 2 machines/],
    ["another name", () => ({ name: "rim" }), /^- \*\*Deletes at least 2 machines/],
    ["a namesake on another connection", () => ({ connection: "eu" }), /^- \*\*Deletes at least 2 machines/],
    [
      "a namesake in another region",
      () => ({ deploymentUnit: { region: "r2" } }),
      /^- \*\*Deletes at least 2 machines/,
    ],
    ["an unknown name", () => ({ name: UNKNOWN }), /^- \*\*May delete machines/],
    ["a secret uid", () => ({ adopt: "[secret]" }), /^- \*\*May delete machines/],
  ])("adopting %s", async (_case, inputs, expected) => {
    const preview = fixture("moves");
    Object.assign(stepOf(preview, "border").newState.inputs, inputs(stepOf(preview, "edge").oldState));
    expect(await items(preview)).toContainEqual(expect.stringMatching(new RegExp(`${expected.source}.*\`edge\`$`)));
  });

  test("a pool of that name taken over in another cluster", async () => {
    const preview = fixture("moves");
    const { oldState } = stepOf(preview, "docs");
    oldState.id = oldState.id.replace(oldState.outputs.uid, "another");
    expect((await items(preview))![0]).toBe('- **Deletes 1 machine**: `pool "gpu" removed` in `docs`');
  });
});

describe("what cannot be read is never harmless", () => {
  test.each<[string, (preview: any) => unknown]>([
    ["an update without a plan", (preview) => (preview.diagnostics = [])],
    ["lines without their heading", (preview) => (preview.diagnostics[0].message = "dev: x: in place\n")],
    ["a line of a later release", (preview) => (preview.diagnostics[0].message += "dev: pool x: melts 3 machines\n")],
    [
      "a record of a later release",
      (preview) =>
        preview.diagnostics.push({ ...preview.diagnostics[0], message: 'plan record:\npcdk-plan {"version":2}' }),
    ],
    ["an unknown operation", (preview) => (preview.steps[1].op = "import-replacement")],
    ["a delete without a state", (preview) => (preview.steps[1] = { op: "delete", urn: urnOf("dev") })],
  ])("%s", async (_case, spoil) => {
    const preview = updating({ dev: [noted("in place", "labels.a b -> c")] });
    spoil(preview);
    expect((await review(preview)).stdout).toContain("| Cannot be read, and may do anything | 1 | not known |");
    expect(await tripped(preview)).toBe("replaces,deletes,rolls,reconfigures,scales,any");
  });

  test("a count that is hidden is not zero", async () => {
    const preview = fixture("deletes");
    stepOf(preview, "shop").oldState.outputs.poolStatus = "[secret]";
    expect((await review(preview)).stdout).toContain("| Deletes machines | 2 | at least 1 |");
    expect((await items(preview))![0]).toBe("- **Deletes machines**: `cluster deleted, with its workloads` in `shop`");
  });

  test.each([
    ["refused", text("refused"), 'the preview failed:\n  cluster "edge": version 1.34.0 is ahead'],
    ["crashed", text("crashed"), "the preview failed:\n  the program gave up"],
    ["empty", " \r\n", "the preview is empty"],
    ["cut short", text("changes").slice(0, 900), "the preview is cut short"],
    ["two previews", text("unchanged") + text("changes"), "has other text in it"],
    ["plain text", "Previewing update (prod):\n", 'it starts with "Previewing update (prod):"'],
    ["events", '{"sequence":0}\n{"sequence":1}\n', "a stream of engine events"],
    ["other JSON", '{"version":3,"deployment":{}}', "it lacks its steps or its summary"],
    ["a bad step", '{"steps":[{"op":"delete"}],"changeSummary":{}}', "steps[0].urn is malformed"],
    ["a refresh", JSON.stringify({ ...fixture("drift"), steps: fixture("drift").steps.slice(0, 2) }), "--refresh"],
  ])("a preview that is %s exits 1, and prints no review", async (_case, input, message) => {
    const outcome = await pcdk(["review", "--fail-on", "any"], { input });
    expect(outcome).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining(message) });
  });

  test("a missing file is named, and a broken one is not quoted", async () => {
    expect((await pcdk(["review", join(runFolder(), "absent.json")])).stderr).toMatch(
      /cannot read the preview: .*absent\.json/,
    );
    expect((await pcdk(["review"], { input: '{"config":{"a":hunter2}}' })).stderr).not.toContain("hunter2");
  });
});

test.each<[string, (crlf: string) => Buffer]>([
  ["UTF-16, as Windows PowerShell's > saves it", (crlf) => Buffer.from(`\ufeff${crlf}`, "utf16le")],
  ["big-endian UTF-16", (crlf) => Buffer.from(`\ufeff${crlf}`, "utf16le").swap16()],
  ["UTF-8 with a byte order mark", (crlf) => Buffer.from(`\ufeff${crlf}`)],
])("reads %s", async (_case, encode) => {
  const input = encode(text("changes").replaceAll("\n", "\r\n"));
  expect(await pcdk(["review", "-"], { input })).toEqual(await review(fixture("changes")));
});

test.each(Object.keys(KINDS))("reads the kind %s", async (kind) => {
  const preview = updating({ dev: [noted("rolls", "x", 2, "a")] }, kind);
  expect(await totals(preview)).toMatchObject([{ effect: "rolls", machines: 2 }]);
});

describe("a resource of this package that only a later release knows", () => {
  const withStep = (op: string, type: string, inputs: object) => {
    const preview = fixture("unchanged");
    preview.steps.push({ op, urn: urnOf("dev", type), oldState: { custom: true, inputs } });
    return preview;
  };

  test.each([
    ["pcd:MachinePool", {}],
    ["later:Cluster", { __pcdk: "[secret]" }],
    ["later:Gate", { __provider: 'load("pulumi-pcdk/provider")' }],
  ])("%s matches every word, unless it stays as it is", async (type, inputs) => {
    const preview = withStep("delete", type, inputs);
    expect(await items(preview)).toEqual([expect.stringContaining(`does not know the resource ${type}. Upgrade`)]);
    expect(await tripped(preview)).toBe("replaces,deletes,rolls,reconfigures,scales,any");
    expect(await tripped(withStep("same", type, inputs))).toBe("");
  });

  test("another package's dynamic resource is not taken for one", async () => {
    expect(await tripped(withStep("delete", "later:Cluster", { __provider: "x" }), "others")).toBe("others");
  });

  test("drift does not pass over it", async () => {
    const resources = [{ urn: urnOf("dev", "later:Cluster"), inputs: { __pcdk: {} } }];
    const outcome = await pcdk(["drift", "--fail-on", "deleted"], {
      input: JSON.stringify({ deployment: { resources } }),
    });
    expect(outcome).toMatchObject({ code: 1, stdout: expect.stringContaining("does not know the resource later:") });
  });
});

test("reads the deletions of the other backends", async () => {
  const deleting = (kind: string, name: string, poolStatus: unknown, inputs = {}, outputs = {}) => ({
    op: "delete",
    urn: urnOf(name, kind),
    oldState: { inputs, outputs: { name, poolStatus, ...outputs } },
  });
  const plane = { controlPlaneStatus: { desired: 1, running: 3 } };
  const steps = [
    deleting("hypershift:HostedCluster", "hosted", {}),
    deleting("hypershift:NodePool", "workers", { workers: { desired: 2 } }, { cluster: "hosted" }),
    deleting("magnum:Cluster", "magnum", { a: { desired: 1 }, b: { desired: 2 } }),
    deleting("nvke:Cluster", "nvke", { a: { desired: 1, running: 4 } }, {}, plane),
    deleting("nvke:Cluster", "bare", {}, {}, plane),
    deleting("nvke:Cluster", "hidden", "[secret]", {}, plane),
  ];
  expect(await totals({ ...fixture("deletes"), steps })).toEqual([
    { effect: "deletes", uncertain: false, clusters: 5, machines: 15, uncounted: true },
  ]);
});

test("a machine with several reasons to be replaced counts once", async () => {
  const roll = (what: string, machines: number, pool?: string) => noted("rolls", what, machines, pool);
  const preview = updating({
    a: [roll("x", 5), roll("y", 5), roll("z", 2, "p")],
    b: [roll("x", 1, "p"), roll("x", 3, "q")],
  });
  expect(await totals(preview)).toMatchObject([{ clusters: 2, machines: 9 }]);
  const withControlPlane = updating({ a: [roll("x", 3), roll("y", 2, "p")] }, "nvke:Cluster");
  expect(await totals(withControlPlane)).toMatchObject([{ machines: 5 }]);
});

test("clusters of one name are told apart", async () => {
  const preview = updating({
    eu: [noted("reconfigures", "x")],
    us: [noted("reconfigures", "x")],
  });
  for (const name of ["eu", "us"]) stepOf(preview, name).oldState.outputs.name = "dev";
  expect(await items(preview)).toEqual([expect.stringContaining("2 clusters: `dev (eu)`, `dev (us)`")]);
});

test("a line says what its record says, and its text stays inside one code span", async () => {
  const pieces = [
    "`",
    "``",
    "|",
    ": ",
    "\n",
    "\x1b[31m",
    "\u202e",
    "@all",
    "<b>",
    "[a](b)",
    "\\",
    "é",
    " deletes 3 machines",
  ];
  const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined });
  const size = fc.integer({ min: 1, max: 4 });
  const changes = fc
    .record({
      effect: fc.constantFrom(...EFFECTS.filter((effect) => effect !== "refused")),
      unchecked: fc.subarray([...UNCHECKED]),
      note: fc.string({ unit: fc.constantFrom(...pieces) }).map((middle) => `x${middle}x`),
      machines: maybe(fc.record({ count: size, atLeast: maybe(fc.constant(true)), atATime: maybe(size) })),
    })
    .map((parts) => change(["reconfigures", "in place"].includes(parts.effect) ? { ...parts, machines: {} } : parts));
  const property = fc.asyncProperty(changes, async (drawn) => {
    const preview = updating({ dev: [drawn] });
    expect(await totals(preview)).toMatchObject([{ effect: drawn.effect, uncertain: isUncertain(drawn) }]);
    const withoutFields = (key: string, value: unknown) => (key === "fields" ? undefined : value);
    const jsonOf = async (input: object) => JSON.parse((await review(input, "--json")).stdout, withoutFields);
    expect(await jsonOf(preview)).toEqual(await jsonOf(updating({ dev: [drawn] }, undefined, { records: true })));
    const { stdout } = await review(preview);
    expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    const outsideCode = stdout.split("\n\n")[2]!.replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, "CODE");
    expect(outsideCode).toMatch(/^- \*\*[\w ,;()]+\*\*: CODE in CODE\n$/);
  });
  await fc.assert(property, { seed: 5, numRuns: 100 });
});

describe("500 clusters fit in a GitHub comment", () => {
  const fleet = (plan: (index: number) => Change[]) =>
    updating(
      Object.fromEntries(Array.from({ length: 500 }, (_, index) => [`${"c".repeat(59)}-${index}`, plan(index)])),
    );

  test("with one change, all are named", async () => {
    const { stdout } = await review(fleet(() => [noted("rolls", "x", 2, "a")]));
    expect(stdout.match(/c-\d+` \(2\)/g)).toHaveLength(500);
    expect(Buffer.byteLength(stdout)).toBeLessThan(65_536);
  });

  test("with thousands, the worst stay, the totals are whole, and it says what is missing", async () => {
    const preview = fleet((index) => [
      noted(index === 499 ? "deletes" : "scales", "last", 1, "z"),
      ...["a", "b", "c"].map((pool) => noted("rolls", `${index}${"é".repeat(500)}`, 2, pool)),
    ]);
    const { stdout } = await review(preview);
    expect(Buffer.byteLength(stdout)).toBeLessThanOrEqual(60_000);
    expect(stdout).toContain("| Replaces machines | 500 | 3000 |");
    const shown = stdout.match(/^- .*/gm)!;
    expect(shown[0]).toContain("**Deletes 1 machine**");
    expect(stdout).toContain(`${1502 - shown.length} more items did not fit`);
    expect(JSON.parse((await review(preview, "--json")).stdout).changes).toHaveLength(1502);
  });
});

describe("a review hides nothing", () => {
  const fleet = "urn:pulumi:test::infra::pcd:index:Fleet::prod";
  const canary = { fleet, name: "canary", index: 0, soak: "15m", gate: true };
  const rest = { fleet, name: "rest", index: 1, maxParallel: 2 };
  const roll = (count: number, atATime: number) =>
    change({ effect: "rolls", pool: "a", note: "x", machines: { count, atATime } });

  test.each([false, true])("it shows waves in order, and each pace (records: %s)", async (records) => {
    const plans = { a: [roll(2, 1)], b: [roll(3, 1)], c: [roll(4, 4)], z: [roll(1, 1)] };
    const preview = updating(plans, "capi:Cluster", { records, waves: { a: rest, b: rest, c: rest, z: canary } });
    expect((await review(preview)).stdout).toContain(`In this order:

1. Wave \`canary\` of \`prod\`: 1 cluster; then a soak of \`15m\` and its gate
2. Wave \`rest\` of \`prod\`: 3 clusters, 2 at a time

- **Replaces 6 machines, 1 at a time in each**: \`pool "a" x\` in 3 clusters: \`z\` (1) in wave \`canary\`; \`a\` (2), \`b\` (3) in wave \`rest\`
- **Replaces 4 machines, all at once**: \`pool "a" x\` in \`c\` in wave \`rest\`
`);
  });

  test("with records, the wording of a line does not matter", async () => {
    const preview = updating({ dev: [roll(2, 1)] }, undefined, { records: true });
    preview.diagnostics[0].message = "1 change (rolls):\ndev: says something else\n";
    expect(await tripped(preview)).toBe("rolls,any");
  });

  test("a deleted cluster may take other stacks' pools along, so its count is a lower bound", async () => {
    const { changes } = JSON.parse((await review(fixture("deletes"), "--json")).stdout);
    expect(changes).toMatchObject([
      { machines: 16, uncounted: true },
      { pool: "gpu", machines: 1, uncounted: false },
    ]);
  });

  test("removing protect alone trips only warnings", async () => {
    const preview = fixture("retained");
    preview.steps = preview.steps.filter(({ op }: any) => op !== "delete");
    expect(await tripped(preview, "warnings", "unchecked")).toBe("warnings");
  });

  test.each([
    ["changes", "deletes,rolls,scales,any"],
    ["unknown", "rolls,any,warnings,unchecked"],
    ["moves-offline", "deletes,scales,any,warnings,unchecked"],
  ])("%s trips %s", async (name, gates) => {
    expect(await tripped(fixture(name), "warnings", "unchecked")).toBe(gates);
  });

  test("a warning without a change trips only warnings", async () => {
    const message = 'warning: cluster "dev": it runs 1.34.0, ahead of the program\n';
    const preview = { ...fixture("unchanged"), diagnostics: [{ urn: urnOf("dev"), message, severity: "warning" }] };
    expect(await tripped(preview, "warnings", "unchecked")).toBe("warnings");
  });

  test("control characters in two annotations do not swallow the steps between them", async () => {
    const preview = fixture("deletes");
    const annotated = (note: string) => ({ op: "same", urn: urnOf(note), newState: { inputs: { note } } });
    preview.steps = [annotated("â\x80\x9d"), ...preview.steps, annotated("â\x80\x9c")];
    expect(await review(preview, "--fail-on", "deletes")).toMatchObject({
      code: 2,
      stdout: (await review(fixture("deletes"))).stdout,
    });
  });

  test("a string that looks like an escape sequence is kept", async () => {
    const preview = updating({ dev: [noted("in place", "x")] });
    stepOf(preview, "dev").oldState.outputs.name = "a\x9b31mb";
    expect(JSON.parse((await review(preview, "--json")).stdout).changes[0].clusters[0].cluster).toBe("a\x9b31mb");
  });

  test("JSON that Pulumi coloured for a terminal is read", async () => {
    const input = text("changes").replaceAll('"op"', '\x1b[38;5;12m"op"\x1b[0m');
    expect(await pcdk(["review"], { input })).toEqual(await review(fixture("changes")));
  });

  test("a cluster that was deleted outside Pulumi is not taken for a planned deletion", async () => {
    const step = (op: string) => ({ ...stepOf(fixture("changes"), "edge"), op });
    const [stack] = fixture("drift").steps;
    const refresh = { ...fixture("unchanged"), steps: [stack, step("delete")] };
    expect(await review(refresh)).toMatchObject({ code: 1, stderr: expect.stringContaining("preview of a refresh") });
    const destroy = { ...refresh, steps: [...refresh.steps, { ...stack, op: "delete" }] };
    expect(await tripped(destroy)).toBe("deletes,any");
    const again = { ...fixture("create"), steps: [stack, step("refresh"), ...fixture("create").steps] };
    expect(await items(again)).toContain(
      "- **Warning**: `it was deleted outside Pulumi, and is created again` in `edge`",
    );
  });
});

test("no line of a server's refusal is a command for a CI runner", async () => {
  const message = "refused:\n::error::one\n \t::add-mask::two\nthree ##[error]four";
  const { stderr } = await review({ diagnostics: [{ message, severity: "error" }] });
  expect(stderr).toContain("add-mask::two");
  expect(stderr).not.toMatch(/^\s*::|##\[/m);
});

test("each of many renamed resources is matched with the one that adopts its cluster", async () => {
  const preview = { ...fixture("unchanged"), diagnostics: [] };
  for (let index = 0; index < 1200; index++) {
    const [name, urn] = [`c${index}`, urnOf(`new${index}`)];
    const oldState = { inputs: { name }, outputs: { name, uid: `uid${index}` } };
    const newState = { inputs: { name, adopt: index % 2 ? true : `uid${index}` } };
    preview.steps.push({ op: "create", urn, newState }, { op: "delete", urn: urnOf(name), oldState });
    preview.diagnostics.push({ urn, message: `1 change (in place):\n${name}: adopted: in place\n`, severity: "info" });
  }
  const { changes } = JSON.parse((await review(preview, "--json")).stdout);
  const moves = changes.filter(({ action }: any) => action === "handOver");
  expect(moves.map(({ what, clusters }: any) => what.includes(`"new${clusters[0].cluster.slice(1)}"`))).toEqual(
    Array(1200).fill(true),
  );
});

test("an invalid preflight setting is a warning, and the delete is still reviewed", async () => {
  const preview = { ...fixture("deletes"), config: { "pcd:preflight": "maybe" } };
  expect(await items(preview)).toContainEqual(expect.stringMatching(/not checked: .*pcd:preflight.* not "maybe"/));
  expect(await tripped(preview, "warnings")).toBe("deletes,any,warnings");
});

describe("the preflight", () => {
  const growing = {
    a: [noted("scales", "grows", 2)],
    b: [noted("scales", "grows", 1)],
    c: [noted("deletes", "goes", 1)],
  };
  const short = 'pool "web" needs 8 cores at its peak, and 2 of 10 are free.';
  const stale = 'pool "web": the image has k8s_version "1.32"';

  function previewWith(records: boolean) {
    const preview = updating(growing, undefined, { records });
    const log = (name: string, severity: string, message: string) =>
      preview.diagnostics.push({ urn: urnOf(name), severity, message });
    log("a", "warning", `warning: cluster "a": ${stale}`);
    log("b", "warning", `warning: cluster "b": cannot finish: ${short}`);
    const report = (name: string, message: string, totals: object) =>
      log(name, "info", `${RECORD_HEADING}\n${formatRecord({ name, preflight: { findings: [{ message }], totals } })}`);
    if (records) report("a", stale, { cores: 8, ramMiB: 16_896, diskGiB: 10 });
    if (records) report("b", short, { cores: 4, ramMiB: 8192, diskGiB: -50 });
    return preview;
  }

  test("leads the review, the certain finding first, and the totals say what they leave out", async () => {
    const { stdout } = await review(previewWith(true));
    expect(stdout.split("\n").slice(2, 4)).toEqual([
      `- **Preflight**: \`cannot finish: ${short}\` in \`b\``,
      `- **Preflight**: \`${stale}\` in \`a\``,
    ]);
    expect(stdout).not.toContain("**Warning**");
    expect(stdout).toContain(
      "+12 cores, +24.5 GiB of RAM, -40 GiB of disk. This leaves out all or part of 1 resource.",
    );
    expect(await tripped(previewWith(true), "warnings")).toContain("warnings");
  });

  test("leads with what cannot finish also without records", async () => {
    const { stdout } = await review(previewWith(false));
    expect(stdout).toMatch(/^## Cluster changes\n\n- \*\*Preflight\*\*: `cannot finish/);
    expect(stdout).not.toContain("Change in OpenStack");
  });
});

describe("other providers' resources", () => {
  const [CLAIM, RECORD] = ["kubernetes:core/v1:PersistentVolumeClaim", "aws:route53/record:Record"];
  const urn = (type: string, name: string) => `urn:pulumi:test::infra::my:index:App$${type}::${name}`;
  const step = (op: string, type: string, name: string, more = {}) => {
    const state = { id: name, custom: true, ...more };
    return { op, urn: urn(type, name), oldState: state, newState: op.startsWith("delete") ? undefined : state };
  };
  const withSteps = (...steps: object[]) => {
    const preview = fixture("unchanged");
    return { ...preview, steps: [...preview.steps, ...steps] };
  };
  const others = async (preview: unknown) => JSON.parse((await review(preview, "--json")).stdout).others;

  test("their deletes and replacements are named, and match only --fail-on others", async () => {
    const preview = withSteps(
      ...["create-replacement", "replace", "delete-replaced"].map((op) => step(op, RECORD, "www")),
      step("delete", CLAIM, "logs"),
      step("delete", CLAIM, "data"),
      step("update", RECORD, "mail"),
    );
    expect((await review(preview)).stdout).toBe(`## Cluster changes

No cluster changes.

Other providers delete 2 resources and replace 1 resource.

- **Another provider deletes**: \`${CLAIM}\` \`data\`, \`logs\`
- **Another provider replaces**: \`${RECORD}\` \`www\`

Not reviewed here: changes to 4 other resources.
`);
    expect(JSON.parse((await review(preview, "--json")).stdout)).toMatchObject({
      otherResources: 4,
      others: [
        { effect: "deletes", type: CLAIM, name: "data", urn: urn(CLAIM, "data") },
        { effect: "deletes", type: CLAIM, name: "logs", urn: urn(CLAIM, "logs") },
        { effect: "replaces", type: RECORD, name: "www", urn: urn(RECORD, "www") },
      ],
    });
    expect(await tripped(preview, "others")).toBe("others");
  });

  test.each([
    ["a replacement without its steps", [step("replace", CLAIM, "data")], ["replaces"]],
    ["what an unfinished replacement left", [step("delete-replaced", CLAIM, "data")], ["deletes"]],
    [
      "that, beside another replacement",
      [step("replace", CLAIM, "data"), step("delete-replaced", CLAIM, "data", { id: "older" })],
      ["deletes", "replaces"],
    ],
    ["a user's own dynamic resource", [step("delete", "pulumi-nodejs:dynamic:Resource", "data")], ["deletes"]],
  ])("%s is named", async (_name, steps, effects) => {
    expect(await others(withSteps(...steps))).toMatchObject(effects.map((effect) => ({ effect, name: "data" })));
  });

  test.each([
    ["a create", step("create", CLAIM, "data")],
    ["an update", step("update", CLAIM, "data")],
    ["a resource that is kept", step("delete", CLAIM, "data", { retainOnDelete: true })],
    ["a resource that was only read", step("discard", CLAIM, "data")],
    ["a component", step("delete", "my:index:App", "app", { custom: false })],
    ["a provider", step("replace", "pulumi:providers:kubernetes", "dev")],
    ["Magnum's kubeconfig", step("replace", "pulumi-nodejs:dynamic/magnum/access:Kubeconfig", "dev")],
  ])("%s is no loss", async (_name, step) => {
    expect([await others(withSteps(step)), await tripped(withSteps(step), "others")]).toEqual([undefined, ""]);
  });

  test("the deletion of a cluster does not match --fail-on others", async () => {
    expect(await tripped(fixture("deletes"), "others")).toBe("deletes,any");
  });

  test("thousands fit in a comment, and the JSON has them all", async () => {
    const preview = withSteps(...Array.from({ length: 5000 }, (_, i) => step("delete", CLAIM, `data-of-shop-${i}`)));
    const { stdout } = await review(preview);
    expect(stdout).toMatch(/delete 5000 resources\.[^]*`data-of-shop-99` and 4900 more/);
    expect(await others(preview)).toHaveLength(5000);
  });
});

describe("what a policy reads", () => {
  const entries = async (preview: unknown) =>
    JSON.parse((await review(preview, "--json")).stdout).changes.flatMap(({ clusters }: any) => clusters);
  const entryOf = async (preview: unknown, name: string) =>
    (await entries(preview)).find(({ urn }: any) => urn.endsWith(`::${name}`));
  const env = "production";
  const secret = (...path: string[]) => ({ __pcdk: { secrets: [path] } });

  test.each<[string, object, object, unknown, unknown]>([
    ["a label that is removed", { labels: { env } }, {}, { env }, {}],
    ["a secret value", { labels: { env, a: "[secret]" } }, {}, { env, a: null }, {}],
    ["a value that becomes secret", { labels: { env } }, { labels: { env: "[secret]" } }, { env: null }, { env: null }],
    ["a map that becomes secret", { labels: { env } }, { labels: "[secret]" }, null, null],
    ["--show-secrets", {}, { labels: { env }, ...secret("labels", "env") }, {}, { env: null }],
    ["--show-secrets of a map", {}, { labels: { env }, ...secret("labels") }, null, null],
    [
      "a value that a refresh hid",
      { labels: { env }, __pcdk: { observed: [["labels", "env"]] } },
      {},
      { env: null },
      {},
    ],
    ["a value that is not known yet", {}, { labels: { env: UNKNOWN } }, {}, { env: null }],
    ["a map that is not known yet", {}, { labels: UNKNOWN }, {}, null],
  ])("%s", async (_case, olds, news, labels, newLabels) => {
    const preview = fixture("changes");
    Object.assign(stepOf(preview, "edge").oldState.inputs, olds);
    Object.assign(stepOf(preview, "edge").newState.inputs, news);
    const entry = await entryOf(preview, "edge");
    expect([entry.labels, entry.newLabels]).toEqual([labels, newLabels]);
  });

  test("a new pool has no machines, and the labels of its new cluster", async () => {
    const preview = fixture("create");
    stepOf(preview, "docs").newState.inputs.labels = { env };
    expect(await entryOf(preview, "gpu")).toMatchObject({ poolSize: 0, labels: {}, newLabels: { env } });
  });

  test("what the preview does not show is null", async () => {
    const preview = fixture("deletes");
    expect(await entryOf(preview, "gpu")).toMatchObject({ poolSize: 1, poolSizeFrom: "state", labels: null });
    stepOf(preview, "gpu").oldState.outputs.poolStatus = { gpu: {} };
    expect(await entryOf(preview, "gpu")).toMatchObject({ poolSize: null, poolSizeFrom: null });
    expect(await entryOf(fixture("moves"), "border")).toMatchObject({ poolSize: null, labels: null, newLabels: {} });
  });

  test("a HyperShift pool has the labels of its own cluster, and not a namesake's", async () => {
    const preview = updating({ workers: [noted("rolls", "x", 2, "workers")] }, "hypershift:NodePool");
    const unchanged = (name: string, namespace: string, connection?: string) => {
      const resource = { id: `${namespace}/dev/${name}`, connection, labels: { is: name } };
      const message = `${RECORD_HEADING}\n${formatRecord({ name: "dev", resource })}`;
      preview.diagnostics.push({ urn: urnOf(name, "hypershift:HostedCluster"), severity: "info", message });
    };
    stepOf(preview, "workers").newState.inputs.cluster = "dev";
    unchanged("eu", "clusters", "eu");
    unchanged("team", "team");
    expect((await entryOf(preview, "workers")).labels).toBeNull();
    unchanged("ours", "clusters");
    expect((await entryOf(preview, "workers")).labels).toEqual({ is: "ours" });
  });
});
