import { execFile, execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { poolsOf } from "../contract/api";
import { endToEnd } from "../support/end-to-end";
import { CHECKOUT, pack } from "../support/project";
import { BASE } from "../support/scenario";
import { inSuite } from "../support/suite";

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
  [inSuite("installs", endToEnd), gitUrl, "pnpm", "commonjs"],
  [inSuite("installs", endToEnd), pack, "pnpm", "module"],
  [inSuite("installs", endToEnd), gitUrl, "npm", "commonjs"],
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
