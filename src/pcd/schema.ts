import { z } from "zod";
import { isGiven, poolShape as commonPoolShape, topologyRules } from "../capi/model/pool-fields";
import * as is from "../core/fields";
import { type Problem, problemIf } from "../core/inputs";
import { entriesOf, isFields, isUnknown, keysOf, type Path } from "../core/values";
import { annotationMap, labelMap } from "../kube/fields";
import { parseId } from "./id";
import {
  type ClusterSpec,
  COLLECTION_NAME,
  FIXED_VARIABLES,
  FLAG_LISTS,
  isByoh,
  MACHINE_VARIABLES,
  PLATFORM_LABEL,
  PLATFORM_VARIABLES,
  type Pool,
  SYSTEM_FLAG,
  TYPED_VARIABLES,
} from "./spec";
import { effectivePool } from "./topology";

// These become a host name and path segments, so they may hold nothing that would lead elsewhere.
const hostLabel = is.matching(/^[a-z\d][\w-]*$/i, "letters, digits and hyphens");
export const deploymentUnitSchema = z.object({
  name: hostLabel,
  domain: is.matching(/^[a-z\d-]+(\.[a-z\d-]+)*$/i, 'a domain such as "example.com", without scheme or path'),
  region: hostLabel,
  keystoneDomain: is.text.optional(),
  keystoneTenant: is.text.optional(),
  type: is.oneOf("saas", "onprem").optional(),
  vip: is.verbatim.optional(),
});

const anyValue = is.anything.optional();

const machines = {
  network: z.object({ networkID: is.uuid, subnetID: is.uuid }).optional(),
  workerNode: z.looseObject({ flavor: is.text.optional(), imageName: is.text.optional() }).optional(),
  // PCD does not publish its fields. These are the OpenStack provider's.
  rootVolume: z.looseObject({ sizeGiB: anyValue, type: anyValue, availabilityZone: anyValue }).optional(),
};

const poolShape = { ...commonPoolShape, ...machines };

const flags = (reserved?: RegExp): z.ZodType =>
  z
    .array(
      is.checkedText((flag) => {
        if (!/^-/.test(flag)) return 'must start with "--", as in "--v=2"';
        return reserved?.test(flag) ? "is set by the platform" : undefined;
      }),
    )
    .optional();

const variableName = is.checkedText((name) => {
  if (PLATFORM_VARIABLES.includes(name)) return "is filled in by the platform";
  const typed: string[] = [...FIXED_VARIABLES, ...TYPED_VARIABLES, ...FLAG_LISTS];
  return typed.includes(name) ? `has an input of its own: use \`${name}\`` : undefined;
});

export const clusterName = is.dnsLabel().refine((name) => name !== COLLECTION_NAME, "is reserved by the platform");

export const clusterSchema = z.object({
  ...is.commonInputs,
  forceDestroy: is.yesOrNo.optional(),
  paused: is.yesOrNo.optional(),
  ...machines,
  name: clusterName,
  version: is.kubernetesVersion,
  deploymentUnit: deploymentUnitSchema,
  infrastructure: z.object({ type: is.oneOf("openstack", "byoh") }).optional(),
  pools: z.record(is.keyLike(is.dnsLabel()), z.object(poolShape)).optional(),
  labels: labelMap(PLATFORM_LABEL).optional(),
  annotations: annotationMap().optional(),
  apiServerFlags: flags(SYSTEM_FLAG),
  controllerManagerFlags: flags(),
  schedulerFlags: flags(),
  enableSSH: is.yesOrNo.optional(),
  allowedAddressPairs: z.array(is.cidr).optional(),
  variables: z.record(is.keyLike(variableName), is.anything).optional(),
});

export const nodePoolSchema = z.object({
  ...is.commonInputs,
  ...poolShape,
  name: is.dnsLabel(),
  cluster: is.checkedText((id) => (parseId(id) ? undefined : "must be a Cluster, or a Cluster's `id`")),
});

/** Other fields of `workerNode` pass through, so one that was meant as a known input would roll the pool for nothing. */
export function workerNodeRules({ workerNode }: Pick<Pool, "workerNode">, path: Path = []): Problem[] {
  return keysOf(workerNode).flatMap((key) => {
    const at = [...path, "workerNode", key];
    if (Object.hasOwn(poolShape, key))
      return [{ path: at, message: `is no field of workerNode; set \`${key}\` beside it` }];
    const meant = key.length > 3 && ["flavor", "imageName"].find((field) => field !== key && field.startsWith(key));
    return problemIf(!!meant, at, `is not an input; did you mean "${meant}"?`);
  });
}

function infrastructureRules(spec: ClusterSpec, pools: [string, Pool][]): Problem[] {
  if (isUnknown(spec.infrastructure) || isUnknown(spec.infrastructure?.type)) return [];
  if (isByoh(spec)) {
    const unused = <T>(holder: T, keys: readonly (keyof T & string)[], path: Path): Problem[] =>
      keys.flatMap((key) =>
        problemIf(isGiven(holder[key]), [...path, key], "does not apply to BYOH, whose machines are your hosts"),
      );
    return [
      ...unused(spec, ["network", ...TYPED_VARIABLES], []),
      ...pools.flatMap(([name, pool]) => unused(pool, MACHINE_VARIABLES, ["pools", name])),
    ];
  }
  const incomplete = (node: unknown, path: Path, where: string): Problem[] =>
    ["flavor", "imageName"].flatMap((field) =>
      problemIf(
        !isUnknown(node) && !(isFields(node) && field in node),
        [...path, "workerNode", field],
        `is required${where}`,
      ),
    );
  return [
    ...problemIf(spec.network === undefined, ["network"], 'is required, unless infrastructure.type is "byoh"'),
    ...pools.flatMap(([name, pool]) =>
      incomplete(effectivePool(spec, pool).workerNode, ["pools", name], ", here or in the cluster's workerNode"),
    ),
  ];
}

export function clusterRules(spec: ClusterSpec): Problem[] {
  const pools = entriesOf(spec.pools).filter(([, pool]) => !isUnknown(pool));
  return [
    ...topologyRules(spec),
    ...workerNodeRules(spec),
    ...pools.flatMap(([name, pool]) => workerNodeRules(pool, ["pools", name])),
    ...infrastructureRules(spec, pools),
  ];
}
