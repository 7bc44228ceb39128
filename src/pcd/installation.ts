import { isIP } from "node:net";
import type { DeploymentUnit } from "./spec";

// An installation has the host `{name}.{domain}`, and `{name}-{region}.{domain}` for each of its regions.

/** This region holds Keystone, and no clusters. */
export const isInfraRegion = (region: string | undefined): boolean => region?.toLowerCase() === "infra";

export const originOf = ({ name, region, domain }: DeploymentUnit): string =>
  new URL(`https://${name}-${region}.${domain}`).origin;

export function isHostOf({ name, domain }: DeploymentUnit, host: string): boolean {
  const [label = "", ...rest] = host.split(".");
  return rest.join(".") === domain.toLowerCase() && `${label}-`.startsWith(`${name.toLowerCase()}-`);
}

/** The deployment unit that an endpoint or an auth URL belongs to, for commands that are given none. */
export function unitAt(url: string | undefined, region: string | undefined): DeploymentUnit | undefined {
  if (!url || !region || isInfraRegion(region)) return undefined;
  const { hostname, pathname } = new URL(url);
  const [label = "", ...rest] = hostname.split(".");
  const [suffix, domain] = [`-${region.toLowerCase()}`, rest.join(".")];
  if (label.endsWith(suffix)) return { name: label.slice(0, -suffix.length), region, domain };
  // Any cloud's host would fit here, so the path has to be Platform9's.
  const isPlatform9 = /^\/(keystone|oidc-proxy)(\/|$)/.test(pathname);
  return isPlatform9 && domain && !isIP(hostname) ? { name: label, region, domain } : undefined;
}

/** The tenant and the region in a base URL. */
export function readBaseUrl(url: string | undefined): { tenant?: string; region?: string } {
  const [, tenant, region] = /\/oidc-proxy\/([^/]+)\/([^/]+)$/.exec(url ?? "")?.map(decodeURIComponent) ?? [];
  return { tenant, region };
}

/** Names as Platform9 writes them in a namespace. */
export const slug = (...names: string[]): string => names.join("-").toLowerCase().replaceAll("_", "-");
