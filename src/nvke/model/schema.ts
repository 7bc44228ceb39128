import { isIPv4 } from "node:net";
import { z } from "zod";
import * as is from "../../core/fields";
import { annotationMap, labelMap } from "../../kube/fields";
import { rangeProblem } from "./addresses";

const flag = is.yesOrNo.optional();
const ids = z.array(is.uuid).optional();
const memory = is.matching(/^\d+(\.\d+)?([KMGTPE]i|[kMGTPE])?$/, 'an amount of memory such as "16Gi"').optional();
const hardware = is.oneOf("BARE_METAL", "VIRTUALIZED");
const names = z.array(is.text).optional();
const byInterface = z.object({ primaryNetworkInterface: names, gpuNetworkInterface: names }).optional();

const nico = { release: is.text, subnetIDs: ids, vpcPrefixIDs: ids, sshKeyGroupIDs: ids };

const machines = {
  nodeLabels: labelMap().optional(),
  machineLabels: labelMap().optional(),
  machineAnnotations: annotationMap().optional(),
  systemReservedMemory: memory,
  provisioningMonitorDisabled: flag,
  launchLayer: z
    .object({
      instanceType: is.text,
      hostOSProfile: is.text.optional(),
      vmProfile: is.text.optional(),
      fulfillmentStrategy: is.oneOf("BEST_EFFORT", "ALL_OR_NOTHING", "WAIT_FOR_RESOURCE").optional(),
      securityGroupRefs: byInterface,
      securityGroups: byInterface,
    })
    .optional(),
};

const controlPlaneConfig = z.object({
  ...machines,
  desiredCount: is.count.refine((count) => count >= 1, "must be 1 or more"),
  maxSurge: is.count.refine((count) => count <= 1, "must be 0 or 1").optional(),
  autoScaleDownDisabled: flag,
  nodeRebalanceDisabled: flag,
  nodeAgentConfig: z.object({ version: is.text.optional() }).optional(),
  nico: z.object({ ...nico, instanceTypePreference: z.array(is.uuid) }).optional(),
});

const taint = z.object({
  key: is.text,
  // NVKE reads an empty value back as none.
  value: is.verbatim.transform((value) => value || undefined).optional(),
  effect: is.oneOf("NoSchedule", "PreferNoSchedule", "NoExecute"),
});

export const poolSchema = z.object({
  ...machines,
  adopt: flag,
  nodeNamePrefix: is.dnsLabel(),
  desiredNodeCount: is.count,
  kubernetesVersion: is.kubernetesVersion.optional(),
  nodeTaints: z.array(taint).optional(),
  description: is.verbatim.optional(),
  kubeReservedMemory: memory,
  recycleBudget: is.count.optional(),
  maxSurge: is.count.optional(),
  autoProvisionDisabled: flag,
  autoModeDisabled: flag,
  nico: z
    .object({
      ...nico,
      instanceTypeID: is.uuid,
      infinibandPartitionID: is.uuid.optional(),
      nvLinkLogicalPartitionID: is.uuid.optional(),
      diskSelectionStrategy: is.oneOf("smallest", "largest").optional(),
    })
    .optional(),
});

const poolName = is.matching(
  /^[a-z\d]([a-z\d.-]{0,251}[a-z\d])?$/,
  "at most 253 lower-case letters, digits, and inner hyphens or dots",
);

const podRanges = is
  .checkedText((ranges) => ranges.split(",").flatMap((range) => rangeProblem(range.trim(), 23) ?? [])[0])
  .transform((ranges) => ranges.replace(/\s/g, ""));

const securityGroup = z.object({
  name: is.dnsLabel(24),
  type: hardware,
  networkType: is.oneOf("primary", "secondary").optional(),
});

export const clusterSchema = z.object({
  ...is.commonInputs,
  name: is.dnsLabel(55),
  controlPlaneKubernetesVersion: is.kubernetesVersion,
  etcdEncrypted: is.yesOrNo,
  controlPlaneVIP: is.checkedText((ip) => (isIPv4(ip) ? undefined : "must be an IPv4 address")).optional(),
  enableCPNodeRecycling: flag,
  network: z
    .object({
      podCIDR: podRanges.optional(),
      serviceCIDR: is.checkedText((range) => rangeProblem(range, 24)).optional(),
    })
    .optional(),
  nico: z.object({ orgID: is.text, siteID: is.uuid, vpcID: is.uuid }).optional(),
  launchLayer: z
    .object({
      siteID: is.text,
      vpcID: is.text.optional(),
      orgID: is.text.optional(),
      vpcType: hardware.optional(),
      owner: z.object({ userID: is.text.optional(), username: is.text.optional() }).optional(),
      securityGroups: z.array(securityGroup).optional(),
    })
    .optional(),
  controlPlaneConfig,
  nodePools: z.record(is.keyLike(poolName), poolSchema).optional(),
});
