import type { Problem } from "../../core/inputs";
import { hasUnknown, isFields, isUnknown, valueAt } from "../../core/values";
import type { ClusterSpec } from "../cluster-spec";
import { namespaceOf } from "../id";
import type { PoolSpec } from "../pool-spec";
import { PLATFORMS } from "../spec";
import { poolDefaults } from "./defaults";

/** A dotted path, whether something is wrong there, and what. */
type Rule = [path: string, broken: unknown, message: string];

const old = (successor: string): string => `belongs to v1alpha1, which HyperShift no longer serves; use ${successor}`;

/** The server would drop these without a word. */
const MISPLACED = {
  annotations: "is not an input; use metadata.annotations",
  spec: "is not an input; give its fields directly",
};

const MISPLACED_IN_CLUSTER = {
  ...MISPLACED,
  "networking.podCIDR": old("networking.clusterNetwork: [{ cidr }]"),
  "networking.serviceCIDR": old("networking.serviceNetwork: [{ cidr }]"),
  "networking.machineCIDR": old("networking.machineNetwork: [{ cidr }]"),
  "platform.aws.roles": old("platform.aws.rolesRef"),
  "platform.aws.kubeCloudControllerCreds": old("platform.aws.rolesRef.kubeCloudControllerARN"),
  "platform.aws.nodePoolManagementCreds": old("platform.aws.rolesRef.nodePoolManagementARN"),
  "platform.aws.controlPlaneOperatorCreds": old("platform.aws.rolesRef.controlPlaneOperatorARN"),
  "configuration.items": old("a key for each resource, such as configuration.oauth"),
  "configuration.secretRefs": old("the references inside each key, such as configuration.oauth"),
  "configuration.configMapRefs": old("the references inside each key, such as configuration.proxy"),
};

const MISPLACED_IN_POOL = {
  ...MISPLACED,
  labels: "is not an input; use nodeLabels or metadata.labels",
  clusterName: "is not an input; use cluster",
  nodeCount: old("replicas"),
  "platform.agent.minCPUs": old("platform.agent.agentLabelSelector"),
  "platform.agent.minMemoryMiB": old("platform.agent.agentLabelSelector"),
  "platform.kubevirt.nodeTemplate": old("platform.kubevirt.compute and rootVolume"),
};

const misplaced = (spec: object, table: Record<string, string>): Rule[] =>
  Object.entries(table).map(([path, message]) => [path, valueAt(spec, path.split(".")) !== undefined, message]);

/** The server accepts a platform without its settings, and only the operator then objects. */
function platformRules(platform: unknown, needSettings: string[]): Rule[] {
  if (!isFields(platform) || isUnknown(platform.type)) return [];
  return PLATFORMS.map((type): Rule => {
    const given = platform[type.toLowerCase()] !== undefined;
    const path = `platform.${type.toLowerCase()}`;
    return type === platform.type
      ? [path, !given && needSettings.includes(type), `is required on the platform ${type}`]
      : [path, given, `does not apply to the platform ${String(platform.type)}`];
  });
}

const problemsOf = (rules: Rule[]): Problem[] =>
  rules.filter(([, broken]) => broken).map(([path, , message]) => ({ path: path.split("."), message }));

function missingServices({ services, platform }: ClusterSpec): string[] {
  if (!services || isUnknown(services) || isUnknown(platform) || isUnknown(platform.type)) return [];
  if (services.some((entry) => isUnknown(entry) || isUnknown(entry.service))) return [];
  const needed = ["APIServer", "OAuthServer", "Konnectivity", ...(platform.type === "IBMCloud" ? [] : ["Ignition"])];
  return needed.filter((name) => !services.some(({ service }) => service === name));
}

export function clusterRules(spec: ClusterSpec): Problem[] {
  const missing = missingServices(spec);
  const controlPlaneNamespace = [namespaceOf(spec), spec.name];
  return problemsOf([
    ...misplaced(spec, MISPLACED_IN_CLUSTER),
    ...platformRules(spec.platform, ["AWS", "Agent"]),
    ["services", missing.length > 0, `must also have ${missing.join(", ")}; leave it out for the defaults`],
    [
      "name",
      !hasUnknown(controlPlaneNamespace) && controlPlaneNamespace.join("-").length > 63,
      "is too long: the control plane's namespace is NAMESPACE-NAME, and may have 63 characters",
    ],
  ]);
}

export function poolRules(spec: PoolSpec): Problem[] {
  const { replicas, autoScaling, platform, management } = spec;
  const [min, max] = [autoScaling?.min, autoScaling?.max];
  const type = isUnknown(platform.type) ? undefined : platform.type;
  const upgradeType = management?.upgradeType ?? (type && poolDefaults(spec).management?.upgradeType);
  const { strategy, rollingUpdate } = (isFields(management?.replace) && management.replace) || {};
  const isNone = (amount: unknown): boolean => amount === 0 || amount === "0%";
  const stuck = isNone(rollingUpdate?.maxSurge) && isNone(rollingUpdate?.maxUnavailable ?? 0);
  return problemsOf([
    ...misplaced(spec, MISPLACED_IN_POOL),
    ...platformRules(platform, ["AWS"]),
    ["replicas", replicas === undefined && !autoScaling && !("nodeCount" in spec), "or autoScaling is required"],
    ["replicas", typeof replicas === "number" && isFields(autoScaling), "and autoScaling exclude each other"],
    [
      "autoScaling.max",
      typeof min === "number" && typeof max === "number" && max < Math.max(1, min),
      "must be at least 1, and at least min",
    ],
    ["autoScaling.min", min === 0 && type && !["AWS", "Azure"].includes(type), "may be 0 only on AWS and Azure"],
    ["management.inPlace", management?.inPlace && upgradeType === "Replace", 'needs the upgradeType "InPlace"'],
    ["management.replace.rollingUpdate", rollingUpdate && strategy === "OnDelete", 'does not apply to "OnDelete"'],
    ["management.replace.rollingUpdate", stuck, "needs maxSurge or maxUnavailable above 0"],
  ]);
}
