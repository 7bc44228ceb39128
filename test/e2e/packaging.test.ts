import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { endToEnd } from "../support/end-to-end";
import { CHECKOUT } from "../support/project";

const manifest = JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8"));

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
  const loaded: string[] = JSON.parse(
    execFileSync(process.execPath, ["--print", script], { cwd: CHECKOUT, encoding: "utf8" }),
  );
  const ours = loaded.flatMap(
    (file) => (file.startsWith(`${CHECKOUT}/dist/`) && file.match(/\/dist\/(\w+)\//)?.[1]) || [],
  );
  expect(new Set(ours)).toEqual(new Set(folders));
  if (subpath !== "./simulator") expect(loaded.filter((file) => /node_modules\/(zod|undici)\//.test(file))).toEqual([]);
});
