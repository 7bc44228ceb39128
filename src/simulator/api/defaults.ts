import { fieldsOf, isByoh, isFields, poolsOf, regionLabel, valueOf } from "../objects";
import type { Cluster, Pool, Variable } from "../objects";

const unitDefaults = { keystoneDomain: "default", keystoneTenant: "service", type: "saas", vip: "" };
const systemFlags = ["--advertise-address=10.96.0.40", "--authentication-config=/etc/kubernetes/oidc-auth/oidc.yaml"];

/** What PCD's and Cluster API's mutating webhooks do to a write. */
export function applyDefaults(cluster: Cluster, creating: boolean): void {
  const { topology } = cluster.spec;
  topology.version = topology.version.replace(/^v?/, "v");
  if (isFields(valueOf(cluster, "deploymentUnit"))) {
    setVariable(cluster, "deploymentUnit", { ...unitDefaults, ...fieldsOf(cluster, "deploymentUnit") });
  }
  for (const pool of poolsOf(cluster)) {
    pool.metadata ??= {};
    addNetworkOverride(cluster, pool);
  }
  if (creating) applyCreationDefaults(cluster);
}

function applyCreationDefaults(cluster: Cluster): void {
  const { metadata, spec } = cluster;
  const unit = fieldsOf(cluster, "deploymentUnit") as Record<string, string>;
  const infrastructure = isByoh(cluster) ? "byoh" : "openstack";
  metadata.labels = {
    ...metadata.labels,
    "cas-capi-version": spec.topology.version.split(".", 2).join("."),
    "core-addons": "enabled",
    "proxy-addons": "enabled",
    "kaapi.pf9.io/infra-addon": infrastructure,
    [regionLabel]: String(unit.region ?? ""),
  };
  const host = `${metadata.name}.${unit.keystoneDomain}-${unit.keystoneTenant}.k8s.${unit.name}.${unit.domain}`;
  spec.controlPlaneEndpoint = { host, port: 443 };
  spec.clusterNetwork ??= { pods: { cidrBlocks: ["10.244.0.0/16"] }, services: { cidrBlocks: ["10.96.0.0/16"] } };
  spec.topology.class = `${infrastructure}-default-v1`;
  spec.topology.classNamespace = "kaapi";

  // Whether PCD merges these again on update is unknown. Not doing so exposes a client that drops them.
  const flags = valueOf(cluster, "apiServerFlags") ?? [];
  if (Array.isArray(flags))
    setVariable(cluster, "apiServerFlags", [...new Set([...systemFlags, ...(flags as unknown[])])]);
  for (const name of ["kubeadmConfigFiles", "customSecurityGroupRules"]) {
    setVariable(cluster, name, valueOf(cluster, name) ?? []);
  }
  spec.topology.variables?.sort((a, b) => (a.name < b.name ? -1 : 1));
}

function addNetworkOverride(cluster: Cluster, pool: Pool): void {
  const overrides = pool.variables?.overrides ?? [];
  const value = valueOf(cluster, "network");
  if (value === undefined || isByoh(cluster) || overrides.some(({ name }) => name === "network")) return;
  pool.variables = { overrides: [...overrides, { name: "network", value }] };
}

function setVariable(cluster: Cluster, name: string, value: unknown): void {
  const variables: Variable[] = (cluster.spec.topology.variables ??= []);
  const existing = variables.find((variable) => variable.name === name);
  if (existing) existing.value = value;
  else variables.push({ name, value });
}
