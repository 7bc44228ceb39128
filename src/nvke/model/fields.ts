import { showDifferences } from "../../core/plan/worded";
import { declaredPart, differences, type Fields, hasUnknown, isFields, isUnknown, own, same } from "../../core/values";
import { DEFAULT_NETWORK } from "../spec";

/** What a change to a field bears on. "nodes" is what a node is built from, and "rollout" what has it replaced. */
export type Reach = "fixed" | "size" | "nodes" | "rollout" | "etcd" | "agent" | "setting";

interface Field {
  reach: Reach;
  /** What the server uses when it is unset, and what removing the input goes back to. Without one, it stays. */
  unset?: unknown;
}

/** By dotted path. Any other field is fixed. */
export type FieldTable = Record<string, Field>;

export const CLUSTER_FIELDS: FieldTable = {
  "network.podCIDR": { reach: "fixed", unset: DEFAULT_NETWORK.podCIDR },
  "network.serviceCIDR": { reach: "fixed", unset: DEFAULT_NETWORK.serviceCIDR },
  "launchLayer.vpcType": { reach: "fixed", unset: "VIRTUALIZED" },
  etcdEncrypted: { reach: "etcd" },
  controlPlaneKubernetesVersion: { reach: "rollout" },
  enableCPNodeRecycling: { reach: "rollout", unset: false },
  "controlPlaneConfig.desiredCount": { reach: "size" },
  "controlPlaneConfig.autoScaleDownDisabled": { reach: "size", unset: false },
  "controlPlaneConfig.maxSurge": { reach: "rollout" },
  "controlPlaneConfig.provisioningMonitorDisabled": { reach: "setting", unset: false },
  "controlPlaneConfig.systemReservedMemory": { reach: "nodes", unset: "16Gi" },
  "controlPlaneConfig.nodeAgentConfig": { reach: "agent" },
  "controlPlaneConfig.nodeAgentConfig.version": { reach: "agent" },
  "controlPlaneConfig.nico": { reach: "rollout" },
  "controlPlaneConfig.nico.release": { reach: "rollout" },
  "controlPlaneConfig.nico.instanceTypePreference": { reach: "nodes" },
  "controlPlaneConfig.nico.subnetIDs": { reach: "nodes", unset: [] },
  "controlPlaneConfig.nico.vpcPrefixIDs": { reach: "nodes", unset: [] },
  "controlPlaneConfig.nico.sshKeyGroupIDs": { reach: "nodes", unset: [] },
};

export const POOL_FIELDS: FieldTable = {
  desiredNodeCount: { reach: "size" },
  autoProvisionDisabled: { reach: "size", unset: false },
  kubernetesVersion: { reach: "nodes" },
  systemReservedMemory: { reach: "nodes", unset: "16Gi" },
  kubeReservedMemory: { reach: "nodes", unset: "2Gi" },
  nico: { reach: "nodes" },
  "nico.release": { reach: "nodes" },
  "nico.subnetIDs": { reach: "nodes", unset: [] },
  "nico.vpcPrefixIDs": { reach: "nodes", unset: [] },
  "nico.diskSelectionStrategy": { reach: "nodes" },
  recycleBudget: { reach: "rollout", unset: 0 },
  maxSurge: { reach: "rollout", unset: 0 },
  autoModeDisabled: { reach: "rollout", unset: false },
  description: { reach: "setting", unset: "" },
  provisioningMonitorDisabled: { reach: "setting", unset: false },
};

export interface Edit {
  path: string[];
  reach: Reach;
  from: unknown;
  to: unknown;
  /** The field was not declared before and the server was not asked, so it may hold `to` already. */
  unseen?: boolean;
}

export const isDoubtful = ({ to, unseen }: Edit): boolean => unseen === true || hasUnknown(to);

const fieldAt = (table: FieldTable, path: string[]): Field => own(table, path.join(".")) ?? { reach: "fixed" };

const valueAt = (holder: unknown, path: string[]): unknown =>
  path.reduce((value, key) => (isUnknown(value) ? value : own(value as Fields, key)), holder);

export function withValue<T>(holder: T, [key, ...rest]: string[], value: unknown): T {
  if (key === undefined) return value as T;
  const fields: Fields = isFields(holder) ? holder : {};
  return { ...fields, [key]: withValue(own(fields, key), rest, value) } as T;
}

/** As NVKE reads it back: without repeated ids, and absent if it is empty. */
function stored(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? [...new Set(value)] : undefined;
  return value === "" || value === null ? undefined : value;
}

const equivalent = (a: unknown, b: unknown): boolean => same(stored(a), stored(b));

export const valueIn = (table: FieldTable, holder: unknown, path: string[]): unknown =>
  stored(valueAt(holder, path)) ?? fieldAt(table, path).unset;

export const isWritten = (table: FieldTable, live: unknown, { path, to }: Edit): boolean =>
  equivalent(valueIn(table, live, path), to);

/** A machine has one or the other, so a switch made elsewhere must be seen whole to be undone. */
const OTHER_NETWORK: Record<string, string> = { subnetIDs: "vpcPrefixIDs", vpcPrefixIDs: "subnetIDs" };

/** `declared`, with the live value of each field that it names. */
export function observeFields<T>(table: FieldTable, declared: T, live: unknown): T {
  const paths = differences(undefined, declared).flatMap(({ path }) => {
    const other = path.at(-2) === "nico" && own(OTHER_NETWORK, path.at(-1)!);
    return other ? [path, path.with(-1, other)] : [path];
  });
  return paths.reduce((olds, path) => {
    const [written, whole] = [valueAt(declared, path), valueIn(table, live, path)];
    const current = declaredPart(whole, written ?? whole);
    return equivalent(current, valueIn(table, declared, path)) ? olds : withValue(olds, path, current);
  }, declared);
}

/** What changed in the program. `live` says where each edit starts from, and drops those that are made already. */
export function editsBetween(table: FieldTable, olds: unknown, news: unknown, live: unknown): Edit[] {
  return differences(olds, news).flatMap(({ path, from: before, to: after }): Edit[] => {
    if (equivalent(before, after)) return [];
    const { reach } = fieldAt(table, path);
    const [current, to] = [valueIn(table, live ?? olds, path), valueIn(table, news, path)];
    const from = declaredPart(current, before ?? after);
    if (to === undefined && reach !== "fixed") return [{ path, reach: "setting", from, to }];
    if (!equivalent(from, to)) return [{ path, reach, from, to, unseen: !live && before === undefined }];
    return live ? [] : [{ path, reach: "setting", from: before, to: after }];
  });
}

/** What a field will hold once the edits are made. */
export type Forecast = <T>(dotted: string) => T;

export function forecast(table: FieldTable, current: unknown, edits: Edit[]): Forecast {
  const edited = edits.reduce(
    (holder, { path, to }) => (to === undefined ? holder : withValue(holder, path, to)),
    current,
  );
  return <T>(dotted: string) => valueIn(table, edited, dotted.split(".")) as T;
}

export const editOf = (edits: Edit[], dotted: string): Edit | undefined =>
  edits.find(({ path, to }) => path.join(".") === dotted && to !== undefined);

export const showEdits = (edits: Edit[]): string =>
  edits
    .map(({ path, reach, from, to }) =>
      to === undefined && reach !== "fixed"
        ? `${path.join(".")} is no longer declared, and keeps its value`
        : showDifferences(from, to, ...path),
    )
    .join(", ");
