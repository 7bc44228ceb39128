import { z } from "zod";
import * as is from "../../core/fields";
import { annotationMap, labelMap } from "../../kube/fields";
import { parseId } from "../../kube/id";
import {
  CONTROLLERS_LABEL,
  controlPlaneShape,
  machinePoolShape,
  poolShape as commonPoolShape,
} from "../model/pool-fields";

const variables = z.record(is.keyLike(is.text), is.anything).optional();

const poolShape = { ...commonPoolShape, class: is.text, variables };

const ranges = z.object({ cidrBlocks: z.array(is.cidr) }).optional();

/** A prerelease, or a distribution's own suffix, as in "1.33.2+k3s1". The server judges the rest. */
const SUFFIX = /[-+][\w.+-]+$/;

const version = is
  .checkedText((text) => is.kubernetesVersion.safeParse(text.replace(SUFFIX, "")).error?.issues[0]?.message)
  .transform((text) => text.replace(/^v/i, ""));

export const namespace = is.dnsLabel();
export const clusterName = is.dnsLabel();

export const clusterSchema = z.object({
  ...is.commonInputs,
  forceDestroy: is.yesOrNo.optional(),
  paused: is.yesOrNo.optional(),
  name: clusterName,
  namespace,
  class: is.matching(/^[a-z\d]([a-z\d.-]*[a-z\d])?$/, 'the name of a ClusterClass, such as "quick-start"'),
  classNamespace: namespace.optional(),
  version,
  controlPlane: z.object({ ...controlPlaneShape, variables }).optional(),
  clusterNetwork: z
    .object({ pods: ranges, services: ranges, serviceDomain: is.text.optional(), apiServerPort: is.count.optional() })
    .optional(),
  variables,
  labels: labelMap(CONTROLLERS_LABEL).optional(),
  annotations: annotationMap().optional(),
  pools: z.record(is.keyLike(is.dnsLabel()), z.object(poolShape)).optional(),
  machinePools: z
    .record(is.keyLike(is.dnsLabel()), z.object({ ...machinePoolShape, class: is.text, variables }))
    .optional(),
});

export const nodePoolSchema = z.object({
  ...is.commonInputs,
  ...poolShape,
  name: is.dnsLabel(),
  cluster: is.checkedText((id) => (parseId(id) ? undefined : "must be a Cluster, or a Cluster's `id`")),
});
