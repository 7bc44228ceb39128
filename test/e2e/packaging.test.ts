import { execFile, execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { poolsOf } from "../contract/api";
import { endToEnd } from "../support/end-to-end";
import { CHECKOUT, pack } from "../support/project";
import { BASE } from "../support/scenario";

const manifest = JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8"));
const run = (cwd: string, command: string, ...args: string[]) =>
  execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" });

/** A repository of the files as they are now, whether or not they are committed. */
function gitUrl(folder: string) {
  const repository = join(folder, "..", "repository");
  for (const file of ["src", "package.json", "package-lock.json", "tsconfig.json"])
    cpSync(join(CHECKOUT, file), join(repository, file), { recursive: true });
  const git = (...args: string[]) => run(repository, "git", "-c", "user.name=test", "-c", "user.email=", ...args);
  git("init");
  git("add", ".");
  git("commit", "--no-gpg-sign", "--message", "Snapshot");
  return `git+file://${repository}#${git("rev-parse", "HEAD").trim()}`;
}

const INSTALL = {
  npm: ["npm", "install", "--no-audit", "--no-fund", "--prefer-offline"],
  pnpm: [join(CHECKOUT, "node_modules/.bin/pnpm"), "install", "--prefer-offline"],
};

const HEADS = {
  commonjs: 'const { Cluster } = require("pulumi-pcdk");',
  module: 'import { Cluster } from "pulumi-pcdk";\nimport { startSimulator } from "pulumi-pcdk/simulator";',
};

for (const [define, source, manager, type] of [
  [endToEnd, pack, "npm", "module"],
  [endToEnd.full, gitUrl, "pnpm", "commonjs"],
  [endToEnd.full, pack, "pnpm", "module"],
  [endToEnd.full, gitUrl, "npm", "commonjs"],
] as const) {
  async function install(folder: string) {
    const dependencies = {
      "@pulumi/pulumi": manifest.devDependencies["@pulumi/pulumi"],
      "pulumi-pcdk": source(folder),
    };
    const pnpm = { onlyBuiltDependencies: [`pulumi-pcdk@${dependencies["pulumi-pcdk"]}`] };
    writeFileSync(join(folder, "package.json"), JSON.stringify({ main: "index.js", type, dependencies, pnpm }));
    const [command, ...args] = INSTALL[manager];
    await promisify(execFile)(command!, args, { cwd: folder });
  }
  define(
    `the whole lifecycle, from ${source === pack ? "the tarball" : "a git URL"} under ${manager}, as ${type}`,
    async ({ project, api }) => {
      for (const file of [".bin/pcdk", "pulumi-pcdk/dist/index.d.ts"])
        expect(existsSync(join(project.folder, "node_modules", file))).toBe(true);
      for (const replicas of [1, 2]) {
        const inputs = JSON.stringify({ ...BASE, pools: { a: { replicas } } });
        project.write("index.js", `${HEADS[type]}\nnew Cluster("dev", ${inputs});`);
        await project.up();
        expect(poolsOf(await api.get())).toMatchObject([{ replicas }]);
      }
      await project.refresh("--expect-no-changes");
      await project.destroy();
      expect((await api.get()).reason).toBe("NotFound");
    },
    { install },
  );
}

endToEnd("a newer build is no diff, and its code is what runs", async ({ project, declare, tap }) => {
  declare('new pcd.Cluster("dev", base);');
  await project.up();
  const edit = (file: string, from: string, to: string) => {
    const path = join(project.folder, "node_modules/pulumi-pcdk/dist/core", file);
    expect(readFileSync(path, "utf8")).toContain(from);
    writeFileSync(path, readFileSync(path, "utf8").replace(from, to));
  };
  edit("http/client.js", '"user-agent": "pulumi-pcdk"', '"user-agent": "newer"');
  // Even the text that Pulumi stores may differ, as after a change of compiler.
  edit("program/forwarder.js", "const load =", "const load = undefined ??");
  tap.requests.length = 0;
  await project.pulumi("preview", "--expect-no-changes");
  await project.refresh("--expect-no-changes");
  await project.destroy();
  expect(new Set(tap.requests.map(({ headers }) => headers["user-agent"]))).toEqual(new Set(["newer"]));
});

test.each([
  [".", ["core", "capi", "pcd"]],
  ["./capi", ["core", "kube", "capi"]],
  ["./magnum", ["core", "magnum"]],
  ["./hypershift", ["core", "kube", "hypershift"]],
  ["./nvke", ["core", "nvke"]],
  ["./simulator", ["simulator"]],
])("importing %s loads no other backend, no validator and no HTTP client", (subpath, folders) => {
  const script = `require("${manifest.exports[subpath]}"); JSON.stringify(Object.keys(require.cache))`;
  const loaded: string[] = JSON.parse(run(CHECKOUT, process.execPath, "--print", script));
  const ours = loaded.flatMap(
    (file) => (file.startsWith(`${CHECKOUT}/dist/`) && file.match(/\/dist\/(\w+)\//)?.[1]) || [],
  );
  expect(new Set(ours)).toEqual(new Set(folders));
  if (subpath !== "./simulator") expect(loaded.filter((file) => /node_modules\/(zod|undici)\//.test(file))).toEqual([]);
});
