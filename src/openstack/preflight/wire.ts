import { z } from "zod";

export const flavorSchema = z.object({
  id: z.string(),
  name: z.string(),
  vcpus: z.number(),
  ram: z.number(),
  disk: z.number(),
  extra_specs: z.record(z.string(), z.unknown()).optional(),
});
export type Flavor = z.infer<typeof flavorSchema>;

export const zoneSchema = z.object({ zoneName: z.string(), zoneState: z.object({ available: z.boolean() }) });
export type Zone = z.infer<typeof zoneSchema>;

export const imageSchema = z.object({
  id: z.string(),
  name: z.string().nullish(),
  status: z.string(),
  visibility: z.string().nullish(),
  owner: z.string().nullish(),
  min_ram: z.number().nullish(),
  min_disk: z.number().nullish(),
  size: z.number().nullish(),
  virtual_size: z.number().nullish(),
  os_hidden: z.boolean().nullish(),
  k8s_version: z.string().nullish(),
  kube_version: z.string().nullish(),
  os_distro: z.string().nullish(),
});
export type Image = z.infer<typeof imageSchema>;

export const networkSchema = z.object({
  id: z.string(),
  name: z.string().nullish(),
  project_id: z.string().nullish(),
  shared: z.boolean().nullish(),
  port_security_enabled: z.boolean().nullish(),
});
export type Network = z.infer<typeof networkSchema>;

export const subnetSchema = z.object({
  id: z.string(),
  name: z.string().nullish(),
  network_id: z.string(),
  ip_version: z.number(),
  allocation_pools: z.array(z.object({ start: z.string(), end: z.string() })),
});
export type Subnet = z.infer<typeof subnetSchema>;

export const portSchema = z.object({ fixed_ips: z.array(z.object({ subnet_id: z.string(), ip_address: z.string() })) });
export type Port = z.infer<typeof portSchema>;

export const volumeTypeSchema = z.object({ id: z.string(), name: z.string() });
export type VolumeType = z.infer<typeof volumeTypeSchema>;

export const serverSchema = z.object({
  name: z.string(),
  status: z.string(),
  fault: z.object({ message: z.string() }).nullish(),
  /** An empty string for a server that boots from a volume. */
  image: z.union([z.object({ id: z.string() }), z.string()]).nullish(),
});
export type Server = z.infer<typeof serverSchema>;

/** A limit below 0 is no limit. Use may exceed a limit that was lowered. */
export interface Quota {
  limit: number;
  used: number;
}

/** By the names in ./resources. */
export type Quotas = Record<string, Quota>;

const ifShown = (name: string, limit: number | undefined, used = 0): Quotas =>
  limit === undefined ? {} : { [name]: { limit, used } };

export const computeQuotaSchema = z
  .object({
    limits: z.object({
      absolute: z.object({
        maxTotalInstances: z.number(),
        maxTotalCores: z.number(),
        maxTotalRAMSize: z.number(),
        totalInstancesUsed: z.number(),
        totalCoresUsed: z.number(),
        totalRAMUsed: z.number(),
        maxServerGroups: z.number().optional(),
        totalServerGroupsUsed: z.number().default(0),
        maxServerGroupMembers: z.number().optional(),
        maxTotalKeypairs: z.number().optional(),
        maxServerMeta: z.number().optional(),
      }),
    }),
  })
  .transform(({ limits: { absolute } }): Quotas => ({
    instances: { limit: absolute.maxTotalInstances, used: absolute.totalInstancesUsed },
    cores: { limit: absolute.maxTotalCores, used: absolute.totalCoresUsed },
    ram: { limit: absolute.maxTotalRAMSize, used: absolute.totalRAMUsed },
    ...ifShown("server_groups", absolute.maxServerGroups, absolute.totalServerGroupsUsed),
    ...ifShown("server_group_members", absolute.maxServerGroupMembers),
    // No change needs these two, but they help to tell classic quota from unified limits.
    ...ifShown("key_pairs", absolute.maxTotalKeypairs),
    ...ifShown("metadata_items", absolute.maxServerMeta),
  }));

export const registeredLimitSchema = z.object({ resource_name: z.string(), region_id: z.string().nullish() });
export type RegisteredLimit = z.infer<typeof registeredLimitSchema>;

const neutronUsage = z.object({ limit: z.number(), used: z.number() });

// Neither service's reservations count as used: each ends within moments, and may give its share back.
export const networkQuotaSchema = z
  .object({ quota: z.object({ port: neutronUsage }).catchall(neutronUsage.optional().catch(undefined)) })
  .transform(({ quota }): Quotas =>
    // Which resources there are depends on Neutron's extensions. It names them in the singular.
    Object.fromEntries(Object.entries(quota).flatMap(([name, usage]) => (usage ? [[`${name}s`, usage]] : []))),
  );

export const volumeQuotaSchema = z
  .object({ quota_set: z.record(z.string(), z.object({ limit: z.number(), in_use: z.number() }).or(z.string())) })
  .transform(({ quota_set }): Quotas =>
    Object.fromEntries(
      Object.entries(quota_set).flatMap(([name, quota]) =>
        typeof quota === "string" ? [] : [[name, { limit: quota.limit, used: quota.in_use }]],
      ),
    ),
  );
