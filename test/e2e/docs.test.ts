import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ClusterClass } from "../../src/capi/model/cluster-class";
import { typesOf } from "../../src/cli/class/types";
import {
  applyDiff,
  BACKENDS,
  blocksFor,
  blocksIn,
  FENCE,
  PAGES,
  programOf,
  read,
  sectionsIn,
} from "../support/markdown";
import { pcdk } from "../support/pcdk";
import { CHECKOUT, Project } from "../support/project";
import { toolFolder } from "../support/tools";

const LANGUAGES = ["ts", "diff", "sh", "console", "text", "json", "yaml", "mermaid"];

test("no block escapes the compiler by its fence or by a comment", () => {
  const escaping = PAGES.flatMap((page) => {
    const strange = blocksIn(read(page)).filter(
      ({ language, only, lines }) =>
        !LANGUAGES.includes(language) ||
        (only !== undefined && !BACKENDS.some((backend) => backend === only)) ||
        /@ts-|\bas (any|never)\b/.test(lines.join("\n")),
    );
    const unread = /```|~~~/.test(read(page).replace(FENCE, "")) ? ["a fence that is not read as a block"] : [];
    return [...strange.map(({ lines }) => lines[0]), ...unread].map((what) => `${page}: ${what}`);
  });
  expect(escaping).toEqual([]);
});

/** Each sample, and each program that its diffs make. A section's first diff changes the last sample, as printed. */
function programsIn(page: string): Set<string> {
  const programs = new Set<string>();
  for (const backend of BACKENDS) {
    let sample = "";
    for (const section of sectionsIn(read(page))) {
      let program = sample;
      for (const block of blocksFor(backend, section)) {
        if (block.language === "ts") program = sample = programOf(block, backend);
        else if (block.language === "diff") program = applyDiff(program, block.lines);
        else continue;
        programs.add(program);
      }
    }
  }
  return programs;
}

const QUICK_START = {
  metadata: { name: "quick-start" },
  variables: {},
  requiredVariables: [],
  pools: [{ name: "default-worker" }],
  machinePools: [],
} as unknown as ClusterClass;

test("every sample compiles against the packed package", async () => {
  const project = await Project.open();
  try {
    const scope = join(project.folder, "../node_modules/@pulumi");
    mkdirSync(scope, { recursive: true });
    symlinkSync(join(toolFolder("kubernetes-sdk"), "../node_modules/@pulumi/kubernetes"), join(scope, "kubernetes"));
    symlinkSync(join(CHECKOUT, "node_modules/@pulumi/pulumi"), join(scope, "pulumi"));
    for (const page of PAGES)
      [...programsIn(page)].forEach((program, index) => project.write(`${page}.${index}.ts`, program));
    project.write("docs/reference/quick-start.ts", typesOf(QUICK_START));
    // The one error expected, which shows that the compiler has read the files and the package's types.
    project.write("docs/wrong.ts", programOf({ language: "ts", lines: ['new Cluster("dev", {});'] }, "capi"));
    const compilerOptions = {
      strict: true,
      noEmit: true,
      skipLibCheck: true,
      // So that @pulumi/kubernetes finds the program's copy of the SDK.
      preserveSymlinks: true,
      target: "es2022",
      module: "node16",
      types: ["node"],
    };
    project.write("tsconfig.json", JSON.stringify({ compilerOptions }));
    const { output } = await project.start(process.execPath, ["node_modules/typescript/bin/tsc"]).done;
    expect(output.split("\n").filter((line) => /^\S/.test(line))).toEqual([expect.stringMatching(/^docs\/wrong\.ts/)]);
  } finally {
    project.close();
  }
});

/** As GitHub makes them. */
const anchorsOf = (page: string) =>
  sectionsIn(read(page)).map((section) =>
    section
      .split("\n")[0]!
      .toLowerCase()
      .replace(/[^\w\- ]/g, "")
      .replaceAll(" ", "-"),
  );

function resolves(path: string, anchor?: string): boolean {
  return existsSync(join(CHECKOUT, path)) && (anchor === undefined || anchorsOf(path).includes(anchor));
}

test("every relative link leads to a file and a heading, and every page has a link to it", () => {
  const links = PAGES.flatMap((page) =>
    [
      ...read(page)
        .replace(FENCE, "")
        .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
    ].map(([, path, anchor]) => ({
      page,
      path: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );
  expect(links.filter(({ path, anchor }) => !resolves(path, anchor))).toEqual([]);
  const linked = links.filter(({ page, path }) => page !== path).map(({ path }) => path);
  expect(PAGES.filter((page) => page.startsWith("docs/") && !linked.includes(page))).toEqual([]);
});

test("every page that the code names exists", () => {
  const files = ["src", "scripts", "examples", "test"].flatMap((folder) =>
    readdirSync(join(CHECKOUT, folder), { recursive: true, encoding: "utf8" })
      .filter((file) => /\.(ts|mjs|ya?ml|jq)$/.test(file) && !/node_modules|fixtures/.test(file))
      .map((file) => join(folder, file)),
  );
  const named = [...files, ".ci/run", "eslint.config.mjs"].flatMap((file) =>
    [...read(file).matchAll(/(?<![\w/])(docs\/[\w/-]+\.md)(?:#([\w-]+))?/g)].map(([, path, anchor]) => ({
      file,
      path: path!,
      anchor,
    })),
  );
  expect(named).toContainEqual(expect.objectContaining({ file: expect.stringMatching(/^src\//) }));
  expect(named.filter(({ path, anchor }) => !resolves(path, anchor))).toEqual([]);
});

/** The words after each `pcdk` in a shell block or in inline code, up to the end of its own arguments. */
function commandLinesIn(page: string): string[][] {
  const shell = blocksIn(read(page)).flatMap(({ language, lines }) =>
    language === "sh" ? lines : lines.filter((line) => language === "console" && line.startsWith("$")),
  );
  const inline = [
    ...read(page)
      .replace(FENCE, "")
      .matchAll(/`([^`]+)`/g),
  ].map(([, code]) => code!);
  return [...shell, ...inline].flatMap((line) =>
    [...line.matchAll(/(?:^|\s)pcdk\s+([^|>#&]+)/g)].map(([, words]) => words!.split(" -- ")[0]!.trim().split(/\s+/)),
  );
}

test("every `pcdk` command line has a command and options that exist", async () => {
  const lines = PAGES.flatMap(commandLinesIn);
  expect(lines).toContainEqual(["doctor", "--backend", "capi"]);
  const refused: string[] = [];
  for (const [command, ...words] of lines) {
    const { code, stdout } = await pcdk([command!, "--help"]);
    const options = words.filter((word) => word.startsWith("--"));
    if (code !== 0 || options.some((option) => !new RegExp(`^  ${option} `, "m").test(stdout)))
      refused.push([command, ...words].join(" "));
  }
  expect(refused).toEqual([]);
});
