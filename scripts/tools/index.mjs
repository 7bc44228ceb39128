import { cached } from "./cache.mjs";
import { clusterApi } from "./cluster-api.mjs";
import { installFromCondaForge } from "./conda.mjs";
import { oldPulumi, pulumi } from "./pulumi.mjs";
import { pulumiKubernetes } from "./pulumi-kubernetes.mjs";

const fromCondaForge = (nameAndVersion, packages) => () =>
  cached(nameAndVersion, (prefix) => installFromCondaForge(prefix, packages));

const installers = {
  pulumi,
  "old-pulumi": oldPulumi,
  "pulumi-kubernetes": pulumiKubernetes,
  "cluster-api": clusterApi,
  kube: fromCondaForge("kube-1.34", ["kubernetes-server=1.34", "kubernetes-client=1.34", "etcd"]),
  tofu: fromCondaForge("tofu-kubernetes-3.1.0", ["opentofu", "terraform-provider-kubernetes=3.1.0"]),
  actionlint: fromCondaForge("actionlint-1", ["actionlint=1"]),
};

/** Installs those of the tools that are missing, and returns the folder of each one's programs. */
export async function installTools(names) {
  const folders = [];
  for (const name of names) {
    if (!Object.hasOwn(installers, name)) {
      throw new Error(`unknown tool "${name}": choose from ${Object.keys(installers).join(", ")}`);
    }
    folders.push(await installers[name]());
  }
  return folders;
}
