import { readFileSync } from "node:fs";
import { join } from "node:path";
import { markdownOf } from "../../src/cli/drift/markdown";
import { openNvke, dev as nvke, pool } from "../nvke/scenario";
import { driftOf, pcdk } from "../support/pcdk";
import { recreatable } from "../support/released-state";
import { scenario } from "../support/scenario";
import { Stack } from "../support/stack";

const released = () => JSON.parse(readFileSync(join(__dirname, "../fixtures/state/pcd-1.json"), "utf8"));

scenario("reads a released state as people save it, and connects by the config in it", async ({ api, env }) => {
  const { objects, state } = released();
  const { resources } = state.deployment;
  const provider = resources.find(({ type }: any) => type.startsWith("pulumi:providers:"));
  provider.inputs = { "pcd:endpoint": env.PCD_ENDPOINT };
  let text = JSON.stringify(state, undefined, 4);
  for (const old of objects)
    text = text.replaceAll(old.metadata.uid, (await api.create(recreatable(old))).metadata.uid);
  const drift = (input: string | Buffer) =>
    pcdk(["drift", "--json"], { env: { ...env, PCD_ENDPOINT: undefined }, input });

  const plain = await drift(text);
  expect(JSON.parse(plain.stdout)).toMatchObject({
    resources: 3,
    findings: [{ cluster: "unfinished", kind: "unfinished" }],
  });
  const windows = `\ufeff${text.replaceAll("\n", "\r\n")}`;
  expect([await drift(windows), await drift(Buffer.from(windows, "utf16le"))]).toEqual([plain, plain]);
});

test("what Pulumi still owes is unfinished, and needs no server", async () => {
  const { state } = released();
  const [shop, gpu, last] = state.deployment.resources.filter(({ type }: any) => type.includes("dynamic/"));
  state.deployment = {
    resources: [
      { ...shop, delete: true },
      { ...gpu, pendingReplacement: true },
    ],
    pending_operations: [{ type: "creating", resource: { urn: last.urn, inputs: last.inputs } }],
  };
  const { code, stdout } = await pcdk(["drift"], { input: JSON.stringify(state) });
  expect(code).toBe(2);
  expect(stdout).toMatch(/owes the old one's deletion` in `shop`\n.*"gpu" was deleted for a .*\n.*while creating/);
});

test.each([
  ["", /the state is empty/],
  [
    '{"deployment": {"resources": [{"plaintext": "hunter2',
    /not the output of `pulumi stack export`, or it is cut short\n$/,
  ],
  ['{"steps": []}', /deployment is malformed/],
  ['{"version": 3, "deployment": {}}', /has no cluster or pool/],
])("%j is an error, and never a stack without drift", async (input, message) => {
  expect(await pcdk(["drift"], { input })).toEqual({ code: 1, stdout: "", stderr: expect.stringMatching(message) });
});

test.each([
  [["--fail-on", "edted"], /Did you mean "edited"/],
  [["state.json", "--stack", "prod"], /name one file, or give --stack/],
  [["absent.json"], /cannot read the state/],
  [["--stack", "prod"], /there is no `pulumi` in PATH/],
])("refuses %j", async (args, message) => {
  const outcome = await pcdk(["drift", ...args], { env: { PATH: __dirname } });
  expect(outcome).toEqual({ code: 1, stdout: "", stderr: expect.stringMatching(message) });
});

test("the Markdown fits a comment, and others' text stays text", () => {
  const findings = Array.from({ length: 3000 }, (_, index) => ({
    cluster: `c${index}`,
    urn: `urn:${index}`,
    kind: "edited" as const,
    text: `\`a\`\n::error::\x1b[31m@team ${index}`,
  }));
  const markdown = markdownOf({ resources: 3000, findings });
  expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(60_000);
  expect(markdown).toContain("| Edited | 3000 |\n\n- **Edited**: `` `a` ::error::@team 0 `` in `c0`\n");
  expect(markdown).toMatch(/\n\d+ more items did not fit/);
});

test("NVKE: an upgrade is one finding, and a pool made by hand another", async () => {
  const { env, plane, close } = await openNvke();
  try {
    const stack = new Stack({ env });
    await stack.up(nvke({ nodePools: { a: pool(1) } }));
    plane.createPool({ clusterID: plane.clusters[0].id, name: "manual", ...pool(1, { nodeNamePrefix: "m" }) });
    plane.patchCluster(plane.clusters[0], { controlPlaneKubernetesVersion: "1.34.0" });
    expect(await driftOf(stack)).toEqual([
      expect.stringMatching(/^dev (upgraded: version|edited: controlPlaneKubernetesVersion) 1.33.4 -> 1.34.0$/),
      "dev undeclared manual: exists, with 1 machine",
    ]);
  } finally {
    await close();
  }
});
