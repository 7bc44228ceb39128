import { cpSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { CHECKOUT, type Project } from "./project";
import { toolFolder } from "./tools";

/** Makes `@pulumi/kubernetes` and its plugin available to a project. */
export function addPulumiKubernetes({ folder, env }: Project) {
  const plugin = toolFolder("pulumi-kubernetes");
  const scope = join(folder, "../node_modules/@pulumi");
  cpSync(join(plugin, "../node_modules/@pulumi"), scope, { recursive: true });
  symlinkSync(join(CHECKOUT, "node_modules/@pulumi/pulumi"), join(scope, "pulumi"));
  env.PATH = [plugin, env.PATH].join(delimiter);
}
