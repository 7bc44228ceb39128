export type Shape =
  | "string"
  | "integer"
  | "count"
  | "boolean"
  | "duration"
  | "time"
  | "any"
  | { oneOf: string[] }
  | { pattern: RegExp }
  | { listOf: Shape }
  | { mapOf: Shape }
  | { fields: Shapes; required?: string[] };

type Shapes = Record<string, Shape>;

const all = (shape: Shape, ...names: string[]): Shapes => Object.fromEntries(names.map((name) => [name, shape]));
const object = (fields: Shapes, ...required: string[]): Shape => ({ fields, required });
const listOf = (fields: Shapes, ...required: string[]): Shape => ({ listOf: { fields, required } });

const tags = all({ mapOf: "string" }, "labels", "annotations");
const variables = listOf({ name: "string", value: "any" }, "name", "value");
const subdomain: Shape = { pattern: /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/ };
const range: Shape = { pattern: /^\[[0-9]+-[0-9]+\]$/ };
const strategyType: Shape = { oneOf: ["RollingUpdate", "OnDelete"] };
const deletePolicy: Shape = { oneOf: ["Random", "Newest", "Oldest"] };
const surge = all("any", "maxSurge", "maxUnavailable");
const timeouts = ["nodeDrainTimeout", "nodeVolumeDetachTimeout", "nodeDeletionTimeout"];
const unhealthy = (timeout: string, shape: Shape): Shape =>
  listOf({ type: "string", status: "string", [timeout]: shape }, "type", "status", timeout);
const taints = listOf(
  {
    key: { pattern: /^([a-z0-9]([-a-z0-9.]*[a-z0-9])?\/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$/ },
    value: { pattern: /^([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$/ },
    effect: { oneOf: ["NoSchedule", "PreferNoSchedule", "NoExecute"] },
    propagation: { oneOf: ["Always", "OnInitialization"] },
  },
  ...["key", "effect", "propagation"],
);

const anyPool: Shapes = {
  ...all("string", "name", "class", "failureDomain"),
  replicas: "integer",
  metadata: object(tags),
  variables: object({ overrides: variables }),
  readinessGates: listOf(all("string", "conditionType", "polarity"), "conditionType"),
};

const v1beta1HealthCheck: Shapes = {
  enable: "boolean",
  nodeStartupTimeout: "duration",
  unhealthyConditions: unhealthy("timeout", "duration"),
  unhealthyRange: range,
  ...all("any", "maxUnhealthy", "remediationTemplate"),
};

const v1beta1Pool: Shapes = {
  ...anyPool,
  ...all("duration", ...timeouts),
  minReadySeconds: "integer",
  machineHealthCheck: object(v1beta1HealthCheck),
  strategy: object({
    type: strategyType,
    rollingUpdate: object({ ...surge, deletePolicy }),
    remediation: object({ maxInFlight: "any" }),
  }),
};

const convertedV1beta1Pool: Shapes = {
  ...v1beta1Pool,
  taints,
  rollout: object({ after: "time" }),
  machineHealthCheck: object({ ...v1beta1HealthCheck, unhealthyMachineConditions: unhealthy("timeout", "duration") }),
};

const v1beta2Pool: Shapes = {
  ...anyPool,
  name: subdomain,
  minReadySeconds: "count",
  taints,
  rollout: object({ after: "time", strategy: object({ type: strategyType, rollingUpdate: object(surge) }, "type") }),
  deletion: object({ order: deletePolicy, ...all("count", ...timeouts.map((name) => `${name}Seconds`)) }),
  healthCheck: object({
    enabled: "boolean",
    checks: object({
      nodeStartupTimeoutSeconds: "count",
      ...all(unhealthy("timeoutSeconds", "count"), "unhealthyNodeConditions", "unhealthyMachineConditions"),
    }),
    remediation: object({
      ...all("any", "maxInFlight", "templateRef"),
      triggerIf: object({ unhealthyLessThanOrEqualTo: "any", unhealthyInRange: range }),
    }),
  }),
};

/** The class is not required, since PCD's webhook picks it. */
function cluster(pool: Shapes, classFields: Shapes): Shape {
  const workers = object({ machineDeployments: listOf(pool, "class", "name"), machinePools: "any" });
  const metadata: Shapes = {
    name: "string",
    finalizers: { listOf: "string" },
    ...tags,
    ...all("any", "namespace", "uid", "resourceVersion", "generation", "ownerReferences", "managedFields"),
    ...all("any", "creationTimestamp", "deletionTimestamp"),
  };
  const spec: Shapes = {
    topology: object({ version: "string", variables, workers, controlPlane: "any", ...classFields }, "version"),
    paused: "boolean",
    controlPlaneEndpoint: object({ host: "string", port: "integer" }),
    ...all("any", "clusterNetwork", "controlPlaneRef", "infrastructureRef", "availabilityGates"),
  };
  const others = all("any", "apiVersion", "kind", "status");
  return object({ ...others, metadata: object(metadata, "name"), spec: object(spec, "topology") }, "metadata", "spec");
}

const v1beta1Class = { ...all("string", "class", "classNamespace"), ...all("any", "rolloutAfter") };

export const clusterShapes = {
  /** In Cluster API 1.10. */
  v1beta1: cluster(v1beta1Pool, v1beta1Class),
  /** In 1.14, where it has gained the newer fields. */
  convertedV1beta1: cluster(convertedV1beta1Pool, v1beta1Class),
  v1beta2: cluster(v1beta2Pool, { classRef: object(all("string", "name", "namespace"), "name") }),
};
