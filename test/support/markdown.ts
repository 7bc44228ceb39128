import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "./project";

export const BACKENDS = ["pcd", "capi"] as const;

export type Backend = (typeof BACKENDS)[number];

/** Every Markdown file of the project, from the checkout's folder. */
export const PAGES = [
  "README.md",
  "CHANGELOG.md",
  ...["docs", "examples"].flatMap((folder) =>
    readdirSync(join(CHECKOUT, folder), { recursive: true, encoding: "utf8" })
      .filter((file) => file.endsWith(".md") && !file.includes("node_modules"))
      .map((file) => join(folder, file)),
  ),
];

export const read = (path: string) => readFileSync(join(CHECKOUT, path), "utf8");

export interface Block {
  language: string;
  /** What follows the language on the fence: the one backend that the block is for. */
  only?: string;
  lines: string[];
}

export const FENCE = /^[ >]*```(.*)\n([^]*?)^[ >]*```$/gm;

export const blocksIn = (text: string): Block[] =>
  [...text.matchAll(FENCE)].map(([, info, body]) => ({
    language: info!.split(" ")[0]!,
    only: info!.split(" ")[1],
    lines: body!
      .replaceAll("\\\n", "")
      .trimEnd()
      .split("\n")
      .map((line) => line.trim()),
  }));

export const blocksFor = (backend: Backend, text: string) =>
  blocksIn(text).filter(({ only = backend }) => only === backend);

/** Each starts with its heading's text. A "#" in a block is a comment, and starts none. */
export function sectionsIn(page: string): string[] {
  const headings = page.replace(FENCE, (block) => " ".repeat(block.length)).matchAll(/^#+ /gm);
  return [...headings].map((heading, index, all) =>
    page.slice(heading.index + heading[0].length, all[index + 1]?.index),
  );
}

/** A diff that only adds lines, with no context, adds them at the end. */
export function applyDiff(source: string, diff: string[]): string {
  const without = (sign: string) =>
    diff.flatMap((line) => (line.startsWith(sign) ? [] : line.replace(/^[+-] */, ""))).join("\n");
  const [before, after] = [without("+"), without("-")];
  if (before === "") return `${source}\n${after}`;
  // From the end, since the names that a sample is given stand before it.
  const at = source.lastIndexOf(before);
  if (at < 0) throw new Error(`a diff changes this, which the program lacks:\n${before}`);
  return source.slice(0, at) + after + source.slice(at + before.length);
}

const INPUTS: Record<Backend, string> = {
  pcd: `{
    version: "1.33.2",
    deploymentUnit: { name: "pcd", domain: "example.com", region: "r1" },
    network: { networkID: "3f0c8e0a-6f0b-4c59-9d53-0a6f3c1b7e21", subnetID: "b1d7a4c2-58e3-4f6a-8c1d-92e5f7a03b64" },
    workerNode: { flavor: "m1.medium", imageName: "ub22-k8s-133" },
    pools: { web: { replicas: 2 } },
  }`,
  capi: `{
    namespace: "default",
    class: "quick-start",
    version: "1.33.2",
    pools: { web: { class: "default-worker", replicas: 2 } },
  }`,
};

/** A sample that imports nothing gets the names that docs/guides/day-zero.md introduces. */
export function programOf({ lines }: Block, backend: Backend): string {
  if (lines.some((line) => line.startsWith("import "))) return lines.join("\n");
  const entry = backend === "pcd" ? "pulumi-pcdk" : "pulumi-pcdk/capi";
  return [
    'import * as k8s from "@pulumi/kubernetes";',
    'import * as pulumi from "@pulumi/pulumi";',
    `import { Cluster, type ClusterArgs, Fleet, getKubeconfig, NodePool } from "${entry}";`,
    `const inputs = ${INPUTS[backend]} satisfies ClusterArgs;`,
    ...lines,
  ].join("\n");
}
