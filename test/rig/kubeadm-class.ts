// A ClusterClass over the real KubeadmControlPlane and kubeadm bootstrap provider, with the rig's fake machines.
import type { KubeClient } from "./client";
import { groups } from "./names";
import { installClass, installTemplate } from "./upstream-classes";

export const KUBEADM_CLASS = "kubeadm";

const CLUSTER = { apiVersion: `${groups.infrastructure}/v1beta1`, kind: "PretendClusterTemplate" };
const MACHINE = { apiVersion: `${groups.infrastructure}/v1beta1`, kind: "PretendMachineTemplate" };
const CONTROL_PLANE = { apiVersion: `${groups.controlPlane}/v1beta2`, kind: "KubeadmControlPlaneTemplate" };
const BOOTSTRAP = { apiVersion: `${groups.bootstrap}/v1beta2`, kind: "KubeadmConfigTemplate" };

const onControlPlane = { controlPlane: true };
const onWorkers = { machineDeploymentClass: { names: ["default-worker"] } };

/** By variable: its default, and the field of a template that it sets. */
const VARIABLES: Record<string, [value: string, type: object, matchResources: object, field: string]> = {
  imageRepository: [
    "registry.k8s.io",
    CONTROL_PLANE,
    onControlPlane,
    "kubeadmConfigSpec/clusterConfiguration/imageRepository",
  ],
  dnsImageTag: ["v1.12.0", CONTROL_PLANE, onControlPlane, "kubeadmConfigSpec/clusterConfiguration/dns/imageTag"],
  tokenDescription: [
    "first",
    CONTROL_PLANE,
    onControlPlane,
    "kubeadmConfigSpec/initConfiguration/bootstrapTokens/0/description",
  ],
  controlPlaneFlavor: ["medium", MACHINE, onControlPlane, "flavor"],
  flavor: ["small", MACHINE, onWorkers, "flavor"],
  firstCommand: ["true", BOOTSTRAP, onWorkers, "preKubeadmCommands/0"],
};

const etcd = { endpoints: ["https://etcd.example.com:2379"], caFile: "/ca", certFile: "/crt", keyFile: "/key" };

export async function installKubeadmClass(client: KubeClient, namespace: string): Promise<void> {
  const metadata = { namespace, name: KUBEADM_CLASS };
  const template = (type: typeof CLUSTER, spec: object = { type: "kubeadm" }) =>
    installTemplate(client, type, metadata, spec);
  const machine = await template(MACHINE);
  const controlPlane = {
    kubeadmConfigSpec: {
      clusterConfiguration: { etcd: { external: etcd }, dns: { imageTag: "v1.12.0" } },
      initConfiguration: { bootstrapTokens: [{ token: "abcdef.0123456789abcdef" }] },
    },
  };
  const bootstrap = await template(BOOTSTRAP, { preKubeadmCommands: ["true"] });
  await installClass(client, metadata, {
    infrastructure: await template(CLUSTER),
    controlPlane: {
      ...(await template(CONTROL_PLANE, controlPlane)),
      machineInfrastructure: machine,
      // Without it the controller would ask each machine's API server, through a kubelet that does not exist.
      metadata: { annotations: { "machine.cluster.x-k8s.io/certificates-expiry": "2099-01-01T00:00:00Z" } },
    },
    workers: { machineDeployments: [{ class: "default-worker", template: { bootstrap, infrastructure: machine } }] },
    variables: Object.entries(VARIABLES).map(([name, [value]]) => ({
      name,
      required: false,
      schema: { openAPIV3Schema: { type: "string", default: value } },
    })),
    patches: Object.entries(VARIABLES).map(([name, [, type, matchResources, field]]) => ({
      name,
      definitions: [
        {
          selector: { ...type, matchResources },
          jsonPatches: [{ op: "add", path: `/spec/template/spec/${field}`, valueFrom: { variable: name } }],
        },
      ],
    })),
  });
}
