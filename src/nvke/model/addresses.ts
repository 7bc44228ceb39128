import { isIPv4 } from "node:net";

const PRIVATE = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

const prefixOf = (range: string): number => Number(range.split("/")[1] ?? 32);

const networkOf = (range: string, prefix: number): number => {
  const octets = range.split("/")[0]!.split(".");
  return Math.floor(octets.reduce((address, octet) => address * 256 + Number(octet), 0) / 2 ** (32 - prefix));
};

/** Each is an IPv4 CIDR or a single address. */
export function overlap(a: string, b: string): boolean {
  const wider = Math.min(prefixOf(a), prefixOf(b));
  return networkOf(a, wider) === networkOf(b, wider);
}

/** NVKE gives each node a /24 of the pod ranges. */
export const nodeBlocks = (range: string): number => 2 ** (24 - prefixOf(range));

export function rangeProblem(range: string, longest: number): string | undefined {
  const prefix = prefixOf(range);
  if (!isIPv4(/^(.*)\/\d\d?$/.exec(range)?.[1] ?? "")) return 'must be an IPv4 CIDR such as "10.32.0.0/16"';
  if (prefix < 12 || prefix > longest) return `must be between /12 and /${longest}`;
  const isPrivate = PRIVATE.some((block) => prefix >= prefixOf(block) && overlap(block, range));
  return isPrivate ? undefined : `must be within ${PRIVATE.join(", ")}`;
}
