import { readFileSync } from "node:fs";
import { join } from "node:path";

/** This package's release. */
export function version(): string {
  const manifest = readFileSync(join(__dirname, "../../package.json"), "utf8");
  return (JSON.parse(manifest) as { version: string }).version;
}
