import { isDeepStrictEqual } from "node:util";
import { classNamespace, labels } from "./names";

const systemFlags = ["--advertise-address=10.96.0.40", "--authentication-config=/etc/kubernetes/oidc-auth/oidc.yaml"];
const systemFiles = [{ path: "/etc/kubernetes/oidc-auth/oidc.yaml", content: "kind: AuthenticationConfiguration" }];
const systemRules = [
  { name: "kubelet", direction: "ingress", protocol: "tcp", portRangeMin: 10250, portRangeMax: 10250 },
];

export const deploymentUnitDefaults = { keystoneDomain: "default", keystoneTenant: "service", type: "saas", vip: "" };

const valueOf = (topology: any, name: string) => topology.variables?.find((each: any) => each.name === name)?.value;

/**
 * What PCD adds to a new cluster. Whether it does so again on an update is not published, so the rig does not:
 * a client that drops a system flag then loses it. The `v` of the version comes from Cluster API's own webhook.
 */
export function defaultNewCluster({ apiVersion, metadata, spec }: any): void {
  const { topology } = spec;
  const infrastructure = valueOf(topology, "infrastructure")?.type === "byoh" ? "byoh" : "openstack";
  const unit = { ...deploymentUnitDefaults, ...valueOf(topology, "deploymentUnit") };

  metadata.labels = {
    ...metadata.labels,
    "cas-capi-version": `v${/\d+\.\d+/.exec(topology.version)?.[0] ?? ""}`,
    "core-addons": "enabled",
    "kaapi.pf9.io/infra-addon": infrastructure,
    [labels.region]: unit.region,
    "proxy-addons": "enabled",
  };
  spec.clusterNetwork = { pods: { cidrBlocks: ["10.244.0.0/16"] }, services: { cidrBlocks: ["10.96.0.0/16"] } };
  spec.controlPlaneEndpoint = {
    host: `${metadata.name}.${unit.keystoneDomain}-${unit.keystoneTenant}.k8s.${unit.name}.${unit.domain}`,
    port: 443,
  };
  const name = `${infrastructure}-default-v1`;
  if (apiVersion.endsWith("/v1beta2")) topology.classRef = { name, namespace: classNamespace };
  else Object.assign(topology, { class: name, classNamespace });

  topology.variables ??= [];
  mergeList(topology.variables, "apiServerFlags", systemFlags);
  mergeList(topology.variables, "kubeadmConfigFiles", systemFiles);
  if (infrastructure === "openstack") mergeList(topology.variables, "customSecurityGroupRules", systemRules);
  // PCD does not keep the order that it was sent.
  topology.variables.sort((a: any, b: any) => String(a.name).localeCompare(b.name));
}

function mergeList(variables: any[], name: string, system: unknown[]): void {
  const given = variables.find((variable) => variable.name === name);
  if (!given) variables.push({ name, value: system });
  else if (Array.isArray(given.value))
    given.value = [
      ...system,
      ...given.value.filter((item: unknown) => !system.some((own) => isDeepStrictEqual(own, item))),
    ];
}

/** Gives each pool that has no network of its own the cluster's. */
export function defaultPools({ spec: { topology } }: any): void {
  const network = valueOf(topology, "network");
  if (!network) return;
  for (const pool of topology.workers?.machineDeployments ?? []) {
    const overrides = ((pool.variables ??= {}).overrides ??= []);
    if (!overrides.some(({ name }: any) => name === "network")) overrides.push({ name: "network", value: network });
  }
}
