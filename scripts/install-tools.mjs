// Usage: node scripts/install-tools.mjs TOOL...   Prints the folder of each tool's programs, one a line.
import { exitWithMessage } from "./shell.mjs";
import { installTools } from "./tools/index.mjs";

console.log((await installTools(process.argv.slice(2)).catch(exitWithMessage)).join("\n"));
