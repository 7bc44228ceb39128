import type { FieldChange } from "../../core/plan/change";
import { declaredPart, differences, isInsideUnknown, own, same, UNKNOWN, valueAt, withValue } from "../../core/values";
import { DEFAULT_NETWORK } from "../spec";

/** By dotted path: what the server uses for an unset field, and what removing the input goes back to. Any other stays. */
export type Defaults = Record<string, unknown>;

export const CLUSTER_DEFAULTS: Defaults = {
  "network.podCIDR": DEFAULT_NETWORK.podCIDR,
  "network.serviceCIDR": DEFAULT_NETWORK.serviceCIDR,
  "launchLayer.vpcType": "VIRTUALIZED",
  enableCPNodeRecycling: false,
  "controlPlaneConfig.autoScaleDownDisabled": false,
  "controlPlaneConfig.provisioningMonitorDisabled": false,
  "controlPlaneConfig.systemReservedMemory": "16Gi",
  "controlPlaneConfig.nico.subnetIDs": [],
  "controlPlaneConfig.nico.vpcPrefixIDs": [],
  "controlPlaneConfig.nico.sshKeyGroupIDs": [],
};

export const POOL_DEFAULTS: Defaults = {
  autoProvisionDisabled: false,
  systemReservedMemory: "16Gi",
  kubeReservedMemory: "2Gi",
  "nico.subnetIDs": [],
  "nico.vpcPrefixIDs": [],
  recycleBudget: 0,
  maxSurge: 0,
  autoModeDisabled: false,
  description: "",
  provisioningMonitorDisabled: false,
};

/** Sets one field of a cluster or of a pool. */
export interface Edit {
  path: string[];
  to: unknown;
  /** The field was not declared before and the server was not asked, so it may hold `to` already. */
  unseen?: boolean;
}

/** As NVKE reads it back: without repeated ids, and absent if it is empty. */
function stored(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? [...new Set(value)] : undefined;
  return value === "" || value === null ? undefined : value;
}

const equivalent = (a: unknown, b: unknown): boolean => same(stored(a), stored(b));

export const valueIn = (defaults: Defaults, holder: unknown, path: string[]): unknown =>
  isInsideUnknown(holder, path) ? UNKNOWN : (stored(valueAt(holder, path)) ?? own(defaults, path.join(".")));

export const isWritten = (defaults: Defaults, live: unknown, { path, to }: Edit): boolean =>
  equivalent(valueIn(defaults, live, path), to);

/** A machine has one or the other, so a switch made elsewhere must be seen whole to be undone. */
const OTHER_NETWORK: Record<string, string> = { subnetIDs: "vpcPrefixIDs", vpcPrefixIDs: "subnetIDs" };

/** `declared`, with the live value of each field that it names. */
export function observeFields<T>(defaults: Defaults, declared: T, live: unknown): T {
  const paths = differences(undefined, declared).flatMap(({ path }) => {
    const other = path.at(-2) === "nico" && own(OTHER_NETWORK, path.at(-1)!);
    return other ? [path, path.with(-1, other)] : [path];
  });
  return paths.reduce((olds, path) => {
    const [written, whole] = [valueAt(declared, path), valueIn(defaults, live, path)];
    const current = declaredPart(whole, written ?? whole);
    return equivalent(current, valueIn(defaults, declared, path)) ? olds : withValue(olds, path, current);
  }, declared);
}

export interface Comparison {
  /** Where the compared object is in the program. */
  at: string[];
  fields: FieldChange[];
  /** The write that each field needs. A field whose value is in effect already has none. */
  edits: Map<FieldChange, Edit>;
  editOf: (dotted: string) => Edit | undefined;
  /** What a field holds now, and what it will hold once the edits are made. */
  was: <T>(dotted: string) => T;
  will: <T>(dotted: string) => T;
}

/** What changed in the program. `live` says where each edit starts from, and drops those that are made already. */
export function compare(
  defaults: Defaults,
  olds: unknown,
  news: unknown,
  live: unknown,
  at: string[] = [],
): Comparison {
  const [current, fields, edits] = [live ?? olds, [] as FieldChange[], new Map<FieldChange, Edit>()];
  for (const { path, from: before, to: after } of differences(olds, news)) {
    if (equivalent(before, after)) continue;
    const [from, to] = [declaredPart(valueIn(defaults, current, path), before ?? after), valueIn(defaults, news, path)];
    if (!equivalent(from, to)) {
      fields.push({ path: [...at, ...path], before: from, after: to });
      edits.set(fields.at(-1)!, { path, to, unseen: !live && before === undefined });
    } else if (!live) fields.push({ path: [...at, ...path], before, after });
  }
  const writes = [...edits.values()].filter(({ to }) => to !== undefined);
  const next = writes.reduce((holder, { path, to }) => withValue(holder, path, to), current);
  return {
    at,
    fields,
    edits,
    editOf: (dotted) => writes.find(({ path }) => path.join(".") === dotted),
    was: <T>(dotted: string) => valueIn(defaults, current, dotted.split(".")) as T,
    will: <T>(dotted: string) => valueIn(defaults, next, dotted.split(".")) as T,
  };
}
