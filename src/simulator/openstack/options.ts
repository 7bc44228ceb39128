import { z } from "zod";

/** The OpenStack project behind a simulator. What is left out has a default, which suits the examples. */
export interface SimulatedOpenStack {
  /** Default: `m1.small`, `m1.medium`, `m1.large` and `m1.xlarge`, as in DevStack. */
  flavors?: { name: string; cores: number; ramMiB: number; diskGiB: number }[];
  /** Two may have one name. Default: `ub22-k8s-133`, `ub24-k8s-133` and `ub24-k8s-134`. */
  images?: { name: string; minRamMiB?: number; minDiskGiB?: number; k8sVersion?: string }[];
  /** Availability zones. Default: `az1`, `az2` and `az3`. */
  zones?: string[];
  /** Each has one subnet, by default of 65,000 addresses. Default: the examples' network. */
  networks?: { networkID: string; subnetID: string; addresses?: number }[];
  /** The names of volume types, beside the default one. Default: none. */
  volumeTypes?: string[];
  /** Cinder's availability zones. Default: `nova`. */
  volumeZones?: string[];
  /** A limit that is left out, or is -1, is infinite. */
  quota?: { instances?: number; cores?: number; ramMiB?: number; ports?: number; volumes?: number; gigabytes?: number };
}

const name = z.string().min(1);
const count = z.int().min(0);
const limit = z.int().min(-1).default(-1);
const flavor = (size: string, cores: number): { name: string; cores: number; ramMiB: number; diskGiB: number } => ({
  name: `m1.${size}`,
  cores,
  ramMiB: 2048 * cores,
  diskGiB: 20 * cores,
});

const schema = z.strictObject({
  flavors: z
    .array(z.strictObject({ name, cores: count.min(1), ramMiB: count.min(1), diskGiB: count }))
    .default([flavor("small", 1), flavor("medium", 2), flavor("large", 4), flavor("xlarge", 8)]),
  images: z
    .array(
      z.strictObject({ name, minRamMiB: count.default(0), minDiskGiB: count.default(0), k8sVersion: name.optional() }),
    )
    .prefault([
      { name: "ub22-k8s-133", k8sVersion: "1.33" },
      { name: "ub24-k8s-133", k8sVersion: "1.33" },
      { name: "ub24-k8s-134", k8sVersion: "1.34" },
    ]),
  zones: z.array(name).default(["az1", "az2", "az3"]),
  networks: z
    .array(z.strictObject({ networkID: name, subnetID: name, addresses: count.min(1).max(65_000).default(65_000) }))
    .prefault([
      { networkID: "3f0c8e0a-6f0b-4c59-9d53-0a6f3c1b7e21", subnetID: "b1d7a4c2-58e3-4f6a-8c1d-92e5f7a03b64" },
    ]),
  volumeTypes: z.array(name).default([]),
  volumeZones: z.array(name).default(["nova"]),
  quota: z
    .strictObject({ instances: limit, cores: limit, ramMiB: limit, ports: limit, volumes: limit, gigabytes: limit })
    .prefault({}),
});

export type Contents = z.output<typeof schema>;

export function parseContents(options: SimulatedOpenStack): Contents {
  const { data, error } = schema.safeParse(options);
  if (data) return data;
  throw new Error(
    error.issues.map(({ path, message }) => `${["openstack", ...path].join(".")}: ${message}`).join("\n"),
  );
}
