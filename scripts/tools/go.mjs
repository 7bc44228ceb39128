import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { announce, findOnPath, run } from "../shell.mjs";
import { cached } from "./cache.mjs";
import { installFromCondaForge } from "./conda.mjs";

async function findGo() {
  const installed = findOnPath("go");
  if (installed) return installed;
  return join(await cached("go-1.26", (prefix) => installFromCondaForge(prefix, ["go-nocgo=1.26"])), "go");
}

/** Downloads a module and returns the read-only folder that holds its source. */
export async function downloadGoModule(module, version) {
  const options = { cwd: tmpdir(), stdio: ["ignore", "pipe", 2] };
  return JSON.parse(run(await findGo(), ["mod", "download", "-json", `${module}@${version}`], options)).Dir;
}

/** Builds inside a throwaway module made of `files`, since `go install` refuses a module with `replace` lines. */
export async function buildWithGo({ output, files, main = ".", flags = [] }) {
  const go = await findGo();
  announce(`Building ${output} with Go, which can take five minutes`);
  const module = mkdtempSync(join(tmpdir(), "pcdk-go-"));
  try {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(module, name), text);
    mkdirSync(join(output, ".."), { recursive: true });
    run(go, ["build", "-mod=mod", "-buildvcs=false", ...flags, "-o", output, main], { cwd: module });
  } finally {
    rmSync(module, { recursive: true, force: true });
  }
}
