import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { announce, run } from "../shell.mjs";
import { cached } from "./cache.mjs";
import { buildWithGo } from "./go.mjs";
import { pulumi } from "./pulumi.mjs";

const version = "4.24.1";
const provider = "github.com/pulumi/pulumi-kubernetes/provider/v4";
const source = "v4.0.0-20260115033456-f47bc2d6f199";
const program = "pulumi-resource-kubernetes";

// The module's own main embeds two generated files that it does not ship. Only code generators ask for them.
const main = `package main
import "${provider}/pkg/provider"
func main() { provider.Serve("kubernetes", "v${version}", []byte("{}"), []byte("{}")) }
`;

/** As a dev dependency, its install script would download the plugin for everyone who installs this package from git. */
function installSdk(prefix) {
  mkdirSync(prefix);
  writeFileSync(join(prefix, "package.json"), "{}");
  const flags = ["--install-strategy=nested", "--ignore-scripts", "--no-audit", "--no-fund"];
  run("npm", ["install", `@pulumi/kubernetes@${version}`, ...flags], { cwd: prefix });
  // It must use the program's copy of the SDK.
  rmSync(join(prefix, "node_modules/@pulumi/kubernetes/node_modules/@pulumi"), { recursive: true });
}

/** The npm package alone, for its types. */
export const kubernetesSdk = () => cached(`kubernetes-sdk-${version}`, installSdk);

/** The plugin in `bin`, and the npm package in `node_modules` beside it. */
export function pulumiKubernetes() {
  return cached(`pulumi-kubernetes-${version}`, async (prefix) => {
    installSdk(prefix);
    const cli = join(await pulumi(), "pulumi");
    try {
      const env = { ...process.env, PULUMI_HOME: prefix, PULUMI_SKIP_UPDATE_CHECK: "true" };
      run(cli, ["plugin", "install", "resource", "kubernetes", version], { env });
      symlinkSync(`plugins/resource-kubernetes-v${version}`, join(prefix, "bin"));
    } catch {
      announce("The official download failed; building from source");
      const files = { "go.mod": `module build\ngo 1.25\nrequire ${provider} ${source}\n`, "main.go": main };
      await buildWithGo({ output: join(prefix, "bin", program), files });
    }
  });
}
