import fc from "fast-check";
import type { PoolChange, Template } from "../../src/openstack/preflight/demand";
import type { Machines } from "./machines";
import { FLAVORS, type Project, ZONE } from "./seed";

export const LIMITS = [
  "instances",
  "cores",
  "ram",
  "ports",
  "addresses",
  "volumes",
  "gigabytes",
  "volumes_ssd",
  "gigabytes___DEFAULT__",
  "per_volume_gigabytes",
] as const;
export type Limit = (typeof LIMITS)[number];

export interface Case {
  title: string;
  /** Each cluster's stages. */
  clusters: PoolChange[][][];
  /** The clusters follow each other; otherwise they change at once. */
  inWaves?: boolean;
  /** The one limit that is finite, and how far it is above today's use. */
  limit?: { name: Limit; free: number };
}

export type Pick = <T>(...choices: T[]) => T;

export function seededPick(seed: number): Pick {
  const numbers = fc.sample(fc.noBias(fc.nat(2 ** 30)), { seed, numRuns: 2000 });
  return (...choices) => choices[numbers.pop()! % choices.length]!;
}

const MISSING = "00000000-0000-4000-8000-000000000000";

/** Templates with one unusual choice each. Only OpenStack says which of them boot. */
export function oddTemplates({ networks }: Project): [string, Template][] {
  const each = (field: keyof Template, ...values: string[]) =>
    values.map((value): [string, Template] => [`${field} ${value}`, { [field]: value }]);
  const volume = (sizeGiB: number, rest: Template = {}, type?: string): [string, Template] => [
    `a volume of ${sizeGiB} GiB ${JSON.stringify({ ...rest, type })}`,
    { rootVolume: { sizeGiB, type }, ...rest },
  ];
  const pairs = (count: number): Template => ({
    addressPairs: Array.from({ length: count }, (_, index) => `192.0.2.${index}/32`),
  });
  return [
    ...each("flavor", "smal", "Small", "id-small", "private", "low-ram", "low-disk", "diskless", "gpu", "wide"),
    ...each("image", "k8s-13", "K8S-133", "k8s-134", "twin", "queued", "deactivated", "ubuntu:22.04", "eq:k8s-133"),
    ...each("image", "hidden", "community", "private", "private-twin", "offered"),
    ...each("zone", ZONE, "zone-b", "nova", "internal"),
    volume(19),
    volume(20, { flavor: "diskless" }),
    volume(20, { flavor: "low-disk" }),
    volume(20, { flavor: "low-ram" }),
    volume(20, {}, "ssd"),
    volume(20, {}, "sdd"),
    ["a shared network", networks.shared],
    ["another project's network", networks.foreign],
    ["an external network", networks.external],
    ["a network that is missing", { networkID: MISSING }],
    ["a network by its name", { networkID: "own" }],
    ["a subnet that is missing", { subnetID: MISSING }],
    ["another network's subnet", { subnetID: networks.narrow.subnetID }],
    ["a volume in Cinder's zone", { rootVolume: { sizeGiB: 20, zone: "nova" }, zone: ZONE }],
    ["a volume in Nova's zone", { rootVolume: { sizeGiB: 20, zone: ZONE }, zone: ZONE }],
    ["10 address pairs", pairs(10)],
    ["11 address pairs", pairs(11)],
    ["an address pair twice", { addressPairs: ["192.0.2.0/24", "192.0.2.0/24"] }],
    ["an address pair on a shared network", { ...pairs(1), ...networks.shared }],
    ["a network without port security", networks.open],
    ["an address pair without port security", { ...pairs(1), ...networks.open }],
  ];
}

const plain = ({ networks }: Project): Template => ({
  flavor: "small",
  image: "k8s-133",
  rootVolume: "none",
  ...networks.own,
});

const unchanged = { existing: 0, replaced: 0, surge: 1, maxUnavailable: 0 };

export function nameCase(project: Project, [title, odd]: [string, Template]): Case {
  return { title, clusters: [[[{ ...unchanged, pool: "odd", desired: 1, template: { ...plain(project), ...odd } }]]] };
}

/** What one machine takes of a limit, only to choose a quota that is near the edge. */
function sizeOf(limit: Limit, { flavor, rootVolume }: Template): number {
  const [cores, ram] = FLAVORS[flavor as keyof typeof FLAVORS];
  const gigabytes = typeof rootVolume === "object" ? rootVolume.sizeGiB : 20;
  return limit === "cores" ? cores! : limit === "ram" ? ram! : limit.includes("gigabytes") ? gigabytes : 1;
}

/** A random change of the pools "a" and "b" as earlier cases left them, under a quota that it may or may not fit. */
export function quotaCase(project: Project, machines: Machines, pick: Pick, name: Limit): Case {
  const template = (): Template => ({
    ...plain(project),
    flavor: pick("small", "medium", "large", "wide"),
    ...(name === "addresses" && project.networks.narrow),
    ...(/volume|gigabytes/.test(name) && { rootVolume: { sizeGiB: pick(20, 30), type: pick(undefined, "ssd") } }),
  });
  const change = (pool: string, desired: number, rolls: boolean): PoolChange => {
    const existing = machines.of(pool).length;
    const oldTemplate = machines.of(pool)[0]?.template;
    const [surge, maxUnavailable] = pick([1, 0], [1, 0], [2, 0], [0, 1], [1, 1]) as [number, number];
    const replaced = rolls ? Math.min(existing, desired) : 0;
    const next = oldTemplate && !replaced ? oldTemplate : template();
    return { pool, existing, desired, replaced, surge, maxUnavailable, oldTemplate, template: next };
  };
  /** Always creates a machine, and keeps a pool at three or fewer. */
  const creating = (pool: string): PoolChange => {
    const existing = machines.of(pool).length;
    if (existing === 0) return change(pool, pick(1, 2), false);
    if (existing === 3) return change(pool, pick(2, 2, 3), true);
    return pick(true, true, false)
      ? change(pool, pick(existing, existing, 2), true)
      : change(pool, existing + 1, false);
  };
  const [one, other] = pick(["a", "b"], ["b", "a"]) as [string, string];
  const shrinking = () => change(other, Math.max(0, machines.of(other).length - pick(1, 2)), false);
  const shapes: Record<string, () => Omit<Case, "title">> = {
    "one pool": () => ({ clusters: [[[creating(one)]]] }),
    "two pools": () => ({ clusters: [[[creating(one), creating(other)]]] }),
    "grow, then shrink": () => ({ clusters: [[[creating(one)], [shrinking()]]] }),
    "two clusters at once": () => ({ clusters: [[[creating(one)]], [[creating(other)]]] }),
    "two waves": () => ({ clusters: [[[pick(creating, shrinking)(other)]], [[creating(one)]]], inWaves: true }),
  };
  const shape = pick("one pool", "one pool", ...Object.keys(shapes));
  const { clusters, inWaves } = shapes[shape]!();
  const pools = clusters.flat(2);
  const unit = sizeOf(name, pick(...pools).template);
  const free = unit * (name === "per_volume_gigabytes" ? 1 : pick(0, 1, 1, 2, 2, 3)) - pick(0, 0, 0, 1);
  const words = pools.map(
    ({ existing, desired, replaced, surge, maxUnavailable, oldTemplate, template }) =>
      `${existing} ${oldTemplate?.flavor ?? "new"} -> ${desired} ${template.flavor}` +
      (replaced ? ` (surge ${surge}, unavailable ${maxUnavailable})` : ""),
  );
  return { title: `${shape}, ${free} ${name} free: ${words.join("; ")}`, clusters, inWaves, limit: { name, free } };
}

/** Makes every limit infinite but the case's. */
export async function setQuota({ id, admin, networks }: Project, limit: Case["limit"]): Promise<void> {
  const { name, free = 0 } = limit ?? {};
  const value = (each: Limit, used: number) => (each === name ? Math.max(0, used + free) : -1);

  const compute = (await admin("nova", "GET", `/os-quota-sets/${id}/detail`)).quota_set;
  const quotaSet = (usage: any, names: Limit[]) =>
    Object.fromEntries(names.map((each) => [each, value(each, usage[each].in_use)]));
  await admin("nova", "PUT", `/os-quota-sets/${id}`, {
    quota_set: { ...quotaSet(compute, LIMITS.slice(0, 3)), force: true },
  });
  const volumes = (await admin("cinder", "GET", `/os-quota-sets/${id}?usage=true`)).quota_set;
  // Cinder refuses a limit below the use.
  const atLeastUse = Object.entries(quotaSet(volumes, LIMITS.slice(5))).map(([each, limit]) => [
    each,
    limit < 0 ? limit : Math.max(limit, volumes[each].in_use),
  ]);
  await admin("cinder", "PUT", `/os-quota-sets/${id}`, { quota_set: Object.fromEntries(atLeastUse) });

  const { ports } = await admin("neutron", "GET", `/v2.0/ports?project_id=${id}`);
  await admin("neutron", "PUT", `/v2.0/quotas/${id}`, { quota: { port: value("ports", ports.length), force: true } });
  // The pool holds the addresses in use, and as many others as are to be free.
  const { subnetID } = networks.narrow;
  const used: string[] = ports.flatMap(({ fixed_ips: [ip] }: any) => (ip.subnet_id === subnetID ? ip.ip_address : []));
  const unused = Array.from({ length: 20 }, (_, index) => `10.0.1.${10 + index}`).filter((ip) => !used.includes(ip));
  const addresses = [...used, ...unused.slice(0, name === "addresses" ? Math.max(0, free) : undefined)];
  const allocation_pools = addresses.map((ip) => ({ start: ip, end: ip }));
  await admin("neutron", "PUT", `/v2.0/subnets/${subnetID}`, { subnet: { allocation_pools } });
}
