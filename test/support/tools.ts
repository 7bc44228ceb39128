import { execFileSync } from "node:child_process";
import { delimiter, join } from "node:path";

/** A row of `scripts/tools/index.mjs`. */
export type Tool = string;

const installer = join(__dirname, "../../scripts/install-tools.mjs");
const folders = new Map<Tool, string>();

/** The folder of a tool's programs. A missing tool is installed first, so tests also work under a bare `npx jest`. */
export function toolFolder(tool: Tool): string {
  const folder =
    folders.get(tool) ??
    execFileSync(process.execPath, [installer, tool], { encoding: "utf8", stdio: ["ignore", "pipe", 2] }).trim();
  folders.set(tool, folder);
  return folder;
}

/** A value for `PATH` with these tools first. */
export function toolPath(...tools: Tool[]): string {
  return [...tools.map(toolFolder), process.env.PATH].join(delimiter);
}
