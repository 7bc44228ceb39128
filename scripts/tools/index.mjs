import { cached } from "./cache.mjs";
import { clusterApi } from "./cluster-api.mjs";
import { installFromCondaForge } from "./conda.mjs";
import { goTemplate } from "./go-template.mjs";
import { magnumHelm, openstack } from "./openstack.mjs";
import { oldPulumi, pulumi, pulumiSdk } from "./pulumi.mjs";
import { kubernetesSdk, pulumiKubernetes } from "./pulumi-kubernetes.mjs";

const fromCondaForge = (nameAndVersion, packages) => () =>
  cached(nameAndVersion, (prefix) => installFromCondaForge(prefix, packages));

const installers = {
  pulumi,
  "old-pulumi": oldPulumi,
  "oldest-sdk": () => pulumiSdk("3.216.0"),
  "newest-sdk": () => pulumiSdk("3.279.0"),
  "node-24": fromCondaForge("node-24", ["nodejs=24"]),
  "pulumi-kubernetes": pulumiKubernetes,
  "kubernetes-sdk": kubernetesSdk,
  "cluster-api-1.10": () => clusterApi("cluster-api", "v1.10.10", "."),
  "cluster-api-1.14": () => clusterApi("cluster-api", "v1.14.2", "core"),
  "kubeadm-control-plane-1.14": () => clusterApi("kubeadm-control-plane", "v1.14.2", "controlplane/kubeadm"),
  "kubeadm-bootstrap-1.14": () => clusterApi("kubeadm-bootstrap", "v1.14.2", "bootstrap/kubeadm"),
  "go-template": goTemplate,
  openstack,
  "magnum-helm": magnumHelm,
  kube: fromCondaForge("kube-1.34", ["kubernetes-server=1.34", "kubernetes-client=1.34", "etcd"]),
  tofu: fromCondaForge("tofu-kubernetes-3.1.0", ["opentofu", "terraform-provider-kubernetes=3.1.0"]),
  actionlint: fromCondaForge("actionlint-1", ["actionlint=1"]),
};

const toolNames = Object.keys(installers);

/** Installs those of the tools that are missing, and returns the folder of each one's programs. */
export async function installTools(names) {
  const folders = [];
  for (const name of names) {
    if (!Object.hasOwn(installers, name)) {
      throw new Error(`unknown tool "${name}": choose from ${toolNames.join(", ")}`);
    }
    folders.push(await installers[name]());
  }
  return folders;
}
