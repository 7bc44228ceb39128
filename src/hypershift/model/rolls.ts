import { createHash } from "node:crypto";
import { z } from "zod";
import { type Fields, hasUnknown, isUnknown, leavesOf, own } from "../../core/values";
import { minorsBetween } from "../../core/version";
import { OUR_DOMAIN } from "../../kube/fields";
import { readAnnotation } from "../../kube/owner";
import { liveFields } from "./manifest";
import { annotationPath, isStopped, PREFIX, rollsOnDelete, sizeOf, versionIn } from "./wire";
import type { WireCluster, WirePool } from "./wire";

/** The condition that turns True while a pool rolls, or "none" for a roll that shows in no condition. */
export type Signal = "UpdatingConfig" | "UpdatingPlatformMachineTemplate" | "none";

/** An input of a HostedCluster or NodePool that goes into machines. */
export interface RollInput {
  path: string[];
  signal: Signal;
  /** Whether it reaches this pool's machines; `undefined` if that cannot be told. Default: it does. */
  reaches?: (object: Fields, pool: WirePool | undefined) => boolean | undefined;
  /** The part of the value that counts. Default: all of it. */
  relevant?: (value: unknown) => unknown;
}

/** What is below an unknown value is unknown too. */
const at = (object: unknown, path: string[]): unknown =>
  path.reduce((value, key) => (isUnknown(value) ? value : own(value as Fields, key)), object);

const ENDPOINT_ACCESS = ["platform", "aws", "endpointAccess"];
const OPERATOR_IMAGE = annotationPath("control-plane-operator-image");
const isPublic = (access: unknown): boolean => access === undefined || access === "Public";

/** Nodes that reach the API through a proxy run the control plane operator's image, from the first source that is set. */
const operatorImage = (path: string[], ...overrides: string[][]): RollInput => ({
  path,
  signal: "UpdatingConfig",
  reaches(cluster) {
    const proxy = (key: string): unknown => at(cluster, ["configuration", "proxy", key]);
    const [access, pinned] = [at(cluster, ENDPOINT_ACCESS), overrides.map((override) => at(cluster, override))];
    if (!proxy("httpsProxy") || !(isPublic(access) || isUnknown(access))) return false;
    if (pinned.some((image) => image !== undefined && !hasUnknown(image))) return false;
    // `noProxy` may exempt the API, by a name or an address that only the operator knows.
    return proxy("noProxy") || hasUnknown([proxy("httpsProxy"), access, pinned]) ? undefined : true;
  },
});

/** A new machine template does not reach the running machines of an InPlace pool. */
const templateAnnotation = (name: string, platform: string): RollInput => ({
  path: annotationPath(name),
  signal: "UpdatingPlatformMachineTemplate",
  reaches: (object, pool) =>
    at(object, ["platform", "type"]) === platform && pool?.spec.management.upgradeType !== "InPlace",
});

export const CLUSTER_ROLLS: RollInput[] = [
  { path: ["pullSecret"], signal: "UpdatingConfig" },
  { path: ["sshKey"], signal: "UpdatingConfig" },
  { path: ["additionalTrustBundle"], signal: "UpdatingConfig" },
  { path: ["imageContentSources"], signal: "UpdatingConfig" },
  { path: ENDPOINT_ACCESS, signal: "UpdatingConfig", relevant: isPublic },
  operatorImage(OPERATOR_IMAGE),
  operatorImage(["controlPlaneRelease"], OPERATOR_IMAGE),
  operatorImage(["release"], OPERATOR_IMAGE, ["controlPlaneRelease"]),
  { path: ["configuration", "proxy"], signal: "none" },
  { path: ["configuration", "image"], signal: "none" },
  {
    path: ["configuration", "apiServer", "tlsSecurityProfile"],
    signal: "none",
    reaches(_cluster, pool) {
      const ahead = minorsBetween("4.23", pool && (versionIn(pool.spec.release.image) ?? pool.status?.version));
      return Number.isNaN(ahead) ? undefined : ahead >= 0;
    },
  },
  { ...templateAnnotation("aws-machine-public-ips", "AWS"), relevant: (value) => value === "true" },
  templateAnnotation("kubevirt-vm-jsonpatch", "KubeVirt"),
];

/** A pool's annotations that roll it. They move no generation. */
export const POOL_ROLLS: RollInput[] = [
  { path: annotationPath("haproxy-image"), signal: "UpdatingConfig" },
  templateAnnotation("ec2-instance-metadata-http-tokens", "AWS"),
  templateAnnotation("kubevirt-vm-jsonpatch", "KubeVirt"),
];

/**
 * The inputs whose roll may begin after the operator has reported the pool's generation as observed. The Node Tuning
 * Operator makes machine configuration of a `tuningConfig` later, and only of some profiles.
 */
export const LATE_POOL_ROLLS: RollInput[] = [
  ...POOL_ROLLS,
  { path: ["tuningConfig"], signal: "UpdatingConfig", reaches: () => undefined },
];

/** Equal for values that differ only in key order, or in the empty values that the operator drops. */
function canonical({ path, relevant }: RollInput, object: Fields): string {
  const value = at(object, path);
  const leaves = leavesOf(relevant && !isUnknown(value) ? relevant(value) : value).filter(([, leaf]) => leaf);
  return JSON.stringify(leaves.map((leaf) => JSON.stringify(leaf)).sort());
}

export interface RollCause extends RollInput {
  certain: boolean;
}

/** The inputs that roll `pool` when an object goes from `current` to `next`. Without a pool: that may roll any. */
export const rollCauses = (inputs: RollInput[], current: Fields, next: Fields, pool?: WirePool): RollCause[] =>
  inputs.flatMap((input) => {
    const reaches = input.reaches ? input.reaches(next, pool) : true;
    if (reaches === false || canonical(input, current) === canonical(input, next)) return [];
    return [{ ...input, certain: reaches === true && !hasUnknown(at(next, input.path)) }];
  });

/** The pools whose machines the operator rolls by itself. */
export const rollable = (pools: WirePool[]): WirePool[] =>
  pools.filter(
    (pool) =>
      sizeOf(pool) > 0 && !rollsOnDelete(pool.spec.management) && !isStopped(pool) && !pool.metadata.deletionTimestamp,
  );

// A roll that shows in no condition has one sign: the pool's config version changes when it ends. So the write that
// starts one also records, on the cluster, where each pool stood. Any later run can then tell that it is not over.

export const ROLLS_ANNOTATION = `${OUR_DOMAIN}/rolls`;
const rollsSchema = z.record(z.string(), z.object({ configVersion: z.string(), inputs: z.string() }));
type RecordedRolls = z.infer<typeof rollsSchema>;

const configVersionOf = ({ metadata }: WirePool): string =>
  own(metadata.annotations, `${PREFIX}nodePoolCurrentConfigVersion`) ?? "";

function hashOfSilentInputs(cluster: WireCluster, pool: WirePool): string {
  const fields = liveFields(cluster);
  const inputs = CLUSTER_ROLLS.filter(
    ({ signal, reaches }) => signal === "none" && (!reaches || reaches(fields, pool)),
  );
  const text = inputs.map((input) => canonical(input, fields)).join();
  return createHash("sha256").update(text).digest("hex").slice(0, 12);
}

const recordedOn = (cluster: WireCluster): RecordedRolls =>
  readAnnotation(cluster, ROLLS_ANNOTATION, rollsSchema) ?? {};

/** Taking the change back ends the roll too, and leaves the config version as it was. */
export function rollsSilently(cluster: WireCluster, pool: WirePool): boolean {
  const recorded = own(recordedOn(cluster), pool.metadata.uid);
  return recorded?.configVersion === configVersionOf(pool) && recorded.inputs !== hashOfSilentInputs(cluster, pool);
}

/** What to record with a write that turns `current` into `next`, or `undefined` if it starts no such roll. */
export function rollsToRecord(current: WireCluster, next: WireCluster, pools: WirePool[]): RecordedRolls | undefined {
  const rolls: RecordedRolls = {};
  let startsOne = false;
  for (const pool of rollable(pools)) {
    const [{ uid }, inputs] = [pool.metadata, hashOfSilentInputs(current, pool)];
    if (rollsSilently(current, pool)) rolls[uid] = recordedOn(current)[uid]!;
    else if (inputs !== hashOfSilentInputs(next, pool)) {
      rolls[uid] = { configVersion: configVersionOf(pool), inputs };
      startsOne = true;
    }
  }
  return startsOne ? rolls : undefined;
}
