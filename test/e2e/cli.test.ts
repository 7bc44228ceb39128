import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { bounds, byohManifest, eventually, manifest } from "../contract/api";
import { Project } from "../support/project";
import { BASE, openScenario, type Scenario } from "../support/scenario";

let world: Scenario;
let project: Project;

beforeEach(async () => {
  world = await openScenario();
  project = await Project.open({ env: world.env });
});

afterEach(async () => {
  project.close();
  await world.close();
});

const MAIN = "node_modules/pulumi-pcdk/dist/cli/main.js";

test("what `pcdk import` prints compiles, adopts without changing a spec, and then has no diff", async () => {
  const { api, platform, writesOf } = world;
  await platform.addHosts(1);
  const pools = [
    { name: "general", replicas: 2, strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: 2 } } },
    { name: "1-burst", metadata: bounds(1, 3) },
  ];
  const variables = { apiServerFlags: ["--v=2"], enableSSH: true, extraSettings: { "a b": [1, "`${c}`"] } };
  await api.create(manifest({ name: "shop", pools, variables, metadata: { annotations: { note: 'a "b"\n*/' } } }));
  await api.create(byohManifest(1));
  const specs = async () => (await api.get("clusters")).items.map(({ spec }: any) => spec);
  await api.settled(1);
  const before = await specs();

  const imported = await project.pcdk(["import", "--all"]);
  expect(imported).toMatchObject({ code: 0, output: imported.stdout });
  project.write("index.ts", imported.stdout);
  const tsc = ["node_modules/typescript/bin/tsc", "--strict", "--skipLibCheck", "--module", "node16", "index.ts"];
  expect(await project.start(process.execPath, tsc).done).toMatchObject({ code: 0, output: "" });

  const writes = await writesOf(() => project.up());
  const paths = writes.flatMap(({ body }) => body.filter(({ op }: any) => op !== "test").map(({ path }: any) => path));
  expect(paths.filter((path) => !/^\/metadata\/annotations($|\/pulumi-pcdk~1)/.test(path))).toEqual([]);
  expect(await specs()).toEqual(before);
  expect((await project.resources()).map(({ protect }) => protect)).toEqual([true, true]);
  await project.pulumi("preview", "--refresh", "--expect-no-changes");
});

test("`pcdk review` takes a real preview from a pipe, and keeps its exit code when the reader leaves", async () => {
  const declare = (pools: object) => project.program(`new pcd.Cluster("dev", ${JSON.stringify({ ...BASE, pools })});`);
  declare({ a: { replicas: 3 } });
  await project.up();
  declare({ a: { replicas: 1 } });
  const pipeline = `pulumi preview --json | tee preview.json | env -u PCD_TOKEN node ${MAIN} review --fail-on deletes`;
  expect(await project.start("sh", ["-c", pipeline]).done).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('- **Deletes 2 machines**: `pool "a" replicas 3 -> 1` in `dev`\n'),
  });

  const { child, done } = project.start(process.execPath, [MAIN, "review", "preview.json", "--fail-on", "deletes"]);
  child.stdout.destroy();
  expect(await done).toMatchObject({ code: 2, output: "pcdk review: the preview matches --fail-on deletes\n" });
});

describe("pcdk simulate", () => {
  const node = (code: string) => ["simulate", "--", process.execPath, "-e", code];

  test("deploys to the simulator, and leaves the user's server, state and folder as they were", async () => {
    project.program(`exports.phase = new pcd.Cluster("dev", ${JSON.stringify(BASE)}).phase;`);
    // Both name the user's own server and state, and both must lose.
    project.write(
      "Pulumi.simulated.yaml",
      `config:\n  pcd:endpoint: ${world.env.PCD_ENDPOINT}\n  pcd:token: ${world.env.PCD_TOKEN}\n`,
    );
    const settings = readFileSync(join(project.folder, "Pulumi.yaml"), "utf8");
    project.write("Pulumi.yaml", `${settings}backend:\n  url: ${project.env.PULUMI_BACKEND_URL}\n`);
    const files = () =>
      readdirSync(project.folder)
        .filter((name) => name.startsWith("Pulumi"))
        .map((name) => [name, readFileSync(join(project.folder, name), "utf8")]);
    const before = files();

    const { code, output } = await project.pcdk([
      "simulate",
      "--verbose",
      "--",
      "pulumi",
      "up",
      "--yes",
      "--skip-preview",
    ]);
    expect({ code, output }).toMatchObject({ code: 0, output: expect.stringContaining('phase: "Provisioned"') });
    expect(output).toContain("simulator: POST pcd-default-service/clusters -> 201");
    expect(world.tap.requests).toEqual([]);
    expect(files()).toEqual(before);
    const stacks = JSON.parse((await project.pulumi("stack", "ls", "--json")).stdout);
    expect(stacks).toEqual([expect.objectContaining({ name: "test", current: true })]);
  });

  test("hands on none of the user's credentials, and removes its state", async () => {
    const names = ["PCD_EU_TOKEN", "OS_PASSWORD", "OS_CLOUD", "NVKE_TOKEN", "KUBECONFIG", "AWS_SECRET_ACCESS_KEY"];
    for (const name of [...names, "PULUMI_ACCESS_TOKEN", "PULUMI_CONFIG_PASSPHRASE"]) project.env[name] = "marker";
    project.env.EDITOR = "ed";
    const { stdout } = await project.pcdk(node("console.log(JSON.stringify(process.env))"));
    expect(stdout).not.toContain("marker");
    const env = JSON.parse(stdout);
    expect(env).toMatchObject({ EDITOR: "ed", PCD_ENDPOINT: expect.stringMatching(/^http:\/\/127\.0\.0\.1:/) });
    expect(env.PCD_ENDPOINT).not.toBe(world.env.PCD_ENDPOINT);
    const made = [
      fileURLToPath(env.PULUMI_BACKEND_URL),
      env.PULUMI_HOME,
      join(project.folder, "Pulumi.simulated.yaml"),
    ];
    expect(made.filter(existsSync)).toEqual([]);
  });

  test("exits as its command does, and passes a signal on", async () => {
    rmSync(join(project.folder, "Pulumi.yaml"));
    expect((await project.pcdk(node("process.exit(7)"))).code).toBe(7);
    expect(await project.pcdk(["simulate", "./absent"])).toMatchObject({
      code: 127,
      output: expect.stringMatching(/not found/),
    });

    const waiting = 'require("fs").writeFileSync("home", process.env.PULUMI_HOME); setTimeout(() => {}, 60_000)';
    const { child, done } = project.start(process.execPath, [MAIN, ...node(waiting)]);
    const file = join(project.folder, "home");
    const home = await eventually(
      async () => (existsSync(file) ? readFileSync(file, "utf8") : ""),
      (text) => expect(text).not.toBe(""),
    );
    child.kill("SIGTERM");
    expect((await done).code).toBe(143);
    expect(existsSync(home)).toBe(false);
  });
});
