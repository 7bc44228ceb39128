import type { Wave } from "../../core/hints";
import type { Flavor, Image } from "./wire";

/** How a pool's servers are booted. A field that is not set, or not known yet, is absent and is not checked. */
export interface Template {
  flavor?: string;
  image?: string;
  zone?: string;
  networkID?: string;
  subnetID?: string;
  /** The CIDRs of each port's allowed address pairs. One that is not known yet is `undefined`. */
  addressPairs?: (string | undefined)[];
  /** "none" boots from the flavor's disk. `zone` is one of Cinder's. */
  rootVolume?: "none" | { sizeGiB: number; type?: string; zone?: string };
}

/** What one stage of a change does to one pool. */
export interface PoolChange {
  pool: string;
  template: Template;
  /** Of the machines that exist. Default: `template`. */
  oldTemplate?: Template;
  existing: number;
  desired: number;
  /** How many of the existing machines are replaced. */
  replaced: number;
  surge: number;
  maxUnavailable: number;
  autoscaleMax?: number;
  /** The counts show no new machine, but one may come. So the template is checked too, and a mistake is a warning. */
  mayCreate?: boolean;
  /** How many servers its server group will hold, if it may have one. */
  serverGroupSize?: number;
}

/** What a change creates beside machines, by the name of its quota. */
export type Infrastructure = Partial<
  Record<"security_groups" | "security_group_rules" | "networks" | "subnets" | "routers" | "server_groups", number>
>;

/** What a name stands for, if exactly that was found. */
export interface Lookup {
  flavor(template: Template): Flavor | undefined;
  image(name: string): Image | undefined;
}

/** One resource's change. Its stages follow each other, and the pools of a stage change at once. */
export interface ClusterChange {
  /** The same in every call for one resource. */
  key: string;
  version?: string;
  stages: PoolChange[][];
  infrastructure?: Infrastructure;
  /** What the platform itself asks of flavors and images. */
  checkPlatform?(lookup: Lookup): Finding[];
  wave?: Pick<Wave, "fleet" | "index" | "maxParallel">;
  /** Resolves when the resource's operation has ended. */
  finished?: Promise<unknown>;
  /** An error keeps the change from being made. */
  stops?: boolean;
  /** Which inputs a finding should name. */
  properties: Record<"flavor" | "image", string>;
  /** Flavors and images may be given by id too, as Magnum allows. */
  acceptsIds?: boolean;
}

export interface Finding {
  /** An "error" is certain: the change cannot finish. */
  level: "error" | "warning" | "unchecked";
  message: string;
}

/**
 * What the change adds to the project for good; negative if it frees more than it takes. Each is absent unless it is
 * known for every machine.
 */
export interface Totals {
  cores?: number;
  ramMiB?: number;
  /** Flavors' disks and root volumes. */
  diskGiB?: number;
}

export interface Report {
  findings: Finding[];
  totals: Totals;
}

export const error = (message: string): Finding => ({ level: "error", message });
export const warning = (message: string): Finding => ({ level: "warning", message });
export const notChecked = (what: string, reason: string): Finding => ({
  level: "unchecked",
  message: `not checked: ${what} (${reason})`,
});

export const createsMachines = ({ existing, desired, replaced }: PoolChange): boolean =>
  desired > existing || Math.min(replaced, desired) > 0;

export const usesTemplate = (pool: PoolChange): boolean => createsMachines(pool) || pool.mayCreate === true;
