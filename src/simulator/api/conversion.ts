import { durationOf, secondsOf } from "../duration";
import { isEmpty, isFields, type Fields, type KubeObject } from "../objects";

type Direction = "up" | "down";
/** `up` turns a v1beta1 value into v1beta2's, and `down` back. Status is never written, so it needs no `down`. */
type Codec = Partial<Record<Direction, (value: never, namespace: string | undefined) => unknown>>;
type Move = [v1beta1: string, v1beta2: string, codec?: Codec];

const seconds: Codec = { up: (text: string) => Math.trunc(secondsOf(text)), down: durationOf };
const ifTrue: Codec = { up: (value: boolean) => value || undefined };
const zeroIfAbsent: Codec = { up: (value?: number) => value ?? 0 };
const reference: Codec = {
  up: ({ apiVersion = "", kind, name }: Record<string, string>) => ({ apiGroup: apiVersion.split("/")[0], kind, name }),
  down: ({ apiGroup, ...rest }: Record<string, string>, namespace) => ({
    ...rest,
    apiVersion: `${apiGroup}/v1beta1`,
    namespace,
  }),
};
const withoutNamespace: Codec = {
  up: ({ apiVersion, kind, name }: Fields) => ({ apiVersion, kind, name }),
  down: (template: Fields, namespace) => ({ ...template, namespace }),
};

/** The same path in both versions. A value that is empty is left out. */
const inPlace = (path: string, codec?: Codec): Move => [path, path, codec];
const under = (prefix: string, moves: Move[]): Move[] => moves.map(([a, b, codec]) => [prefix + a, prefix + b, codec]);
const deprecated = (name: string, codec?: Codec): Move => [name, `deprecated.v1beta1.${name}`, codec];
const promoted = (name: string): Move => [`v1beta2.${name}`, name];
const eachItem = (moves: Move[]): Codec => ({
  up: (items: Fields[], namespace) => items.map((item) => move(item, moves, "up", namespace)),
  down: (items: Fields[], namespace) => items.map((item) => move(item, moves, "down", namespace)),
});

const timeouts = ["nodeDrainTimeout", "nodeVolumeDetachTimeout", "nodeDeletionTimeout"].map((name): Move => [
  name,
  `deletion.${name}Seconds`,
  seconds,
]);
const unhealthy = eachItem([["timeout", "timeoutSeconds", seconds]]);
const healthCheck: Move[] = [
  ["machineHealthCheck.enable", "healthCheck.enabled"],
  ["machineHealthCheck.nodeStartupTimeout", "healthCheck.checks.nodeStartupTimeoutSeconds", seconds],
  ["machineHealthCheck.unhealthyConditions", "healthCheck.checks.unhealthyNodeConditions", unhealthy],
  ["machineHealthCheck.unhealthyMachineConditions", "healthCheck.checks.unhealthyMachineConditions", unhealthy],
  ["machineHealthCheck.maxUnhealthy", "healthCheck.remediation.triggerIf.unhealthyLessThanOrEqualTo"],
  ["machineHealthCheck.unhealthyRange", "healthCheck.remediation.triggerIf.unhealthyInRange"],
  ["machineHealthCheck.remediationTemplate", "healthCheck.remediation.templateRef", withoutNamespace],
];
const strategy: Move[] = [
  ["strategy.type", "rollout.strategy.type"],
  ["strategy.rollingUpdate.maxSurge", "rollout.strategy.rollingUpdate.maxSurge"],
  ["strategy.rollingUpdate.maxUnavailable", "rollout.strategy.rollingUpdate.maxUnavailable"],
  ["strategy.rollingUpdate.deletePolicy", "deletion.order"],
];
const pool: Move[] = [
  ...[...timeouts, ...healthCheck, ...strategy, inPlace("metadata"), inPlace("variables")],
  ["strategy.remediation.maxInFlight", "healthCheck.remediation.maxInFlight"],
];
const machineSpec = [...timeouts, inPlace("infrastructureRef", reference), inPlace("bootstrap.configRef", reference)];
const anyStatus = [
  promoted("conditions"),
  ...["conditions", "failureReason", "failureMessage"].map((n) => deprecated(n)),
];

const movesByKind: Record<string, Move[]> = {
  Cluster: [
    ...under("spec.", [inPlace("infrastructureRef", reference), inPlace("controlPlaneRef", reference)]),
    ...under("spec.topology.", [
      ["class", "classRef.name"],
      ["classNamespace", "classRef.namespace"],
      inPlace("rolloutAfter", { up: () => undefined }),
      inPlace("workers.machineDeployments", eachItem(pool)),
      ...under("controlPlane.", [...timeouts, ...healthCheck, inPlace("metadata")]),
    ]),
    ...under("status.", [
      ...[...anyStatus, promoted("workers"), promoted("controlPlane")],
      ["infrastructureReady", "initialization.infrastructureProvisioned", ifTrue],
      ["controlPlaneReady", "initialization.controlPlaneInitialized", ifTrue],
      inPlace("failureDomains", {
        up: (byName: Record<string, Fields>) => Object.entries(byName).map(([name, domain]) => ({ name, ...domain })),
      }),
    ]),
  ],
  MachineDeployment: [
    ...under("spec.", [
      ...strategy,
      ["rolloutAfter", "rollout.after"],
      ["minReadySeconds", "template.spec.minReadySeconds"],
      ["strategy.remediation.maxInFlight", "remediation.maxInFlight"],
      ...under("template.spec.", machineSpec),
    ]),
    ...under("status.", [
      ...anyStatus,
      ...["ready", "available", "upToDate"].map((count) => promoted(`${count}Replicas`)),
      ...["ready", "available", "updated", "unavailable"].map((count) => deprecated(`${count}Replicas`, zeroIfAbsent)),
      inPlace("replicas", zeroIfAbsent),
    ]),
  ],
  Machine: [
    ...under("spec.", machineSpec),
    ...under("status.", [
      ...anyStatus,
      ["bootstrapReady", "initialization.bootstrapDataSecretCreated", ifTrue],
      ["infrastructureReady", "initialization.infrastructureProvisioned", ifTrue],
      inPlace("nodeRef", { up: ({ name }: Fields) => ({ name }) }),
    ]),
  ],
};

export function toV1beta2(object: KubeObject): KubeObject {
  return convert(object, "up", object.metadata.namespace);
}

export function toV1beta1({ status, ...object }: KubeObject, namespace: string): KubeObject {
  return convert(object, "down", namespace);
}

function convert(object: KubeObject, direction: Direction, namespace: string | undefined): KubeObject {
  const moves = (movesByKind[object.kind] ?? []).filter(([path]) => object.status || !path.startsWith("status."));
  const converted = move(JSON.parse(JSON.stringify(object)) as Fields, moves, direction, namespace) as KubeObject;
  return { ...converted, apiVersion: `cluster.x-k8s.io/${direction === "up" ? "v1beta2" : "v1beta1"}` };
}

/** Takes every value out before it puts any back, since some fields swap places. */
function move(object: Fields, moves: Move[], direction: Direction, namespace: string | undefined): Fields {
  const taken = moves.map(([v1beta1, v1beta2, codec]) => {
    const [from, to] = direction === "up" ? [v1beta1, v1beta2] : [v1beta2, v1beta1];
    const value = take(object, from.split("."));
    const recode = value !== undefined || codec === zeroIfAbsent ? codec?.[direction] : undefined;
    return { to, value: recode ? recode(value as never, namespace) : value };
  });
  for (const { to, value } of taken) if (value !== undefined && !isEmpty(value)) put(object, to.split("."), value);
  return object;
}

/** Removes a value, and each parent that is then empty. */
function take(parent: Fields, [key = "", ...rest]: string[]): unknown {
  const child = parent[key];
  const value = !rest.length ? child : isFields(child) ? take(child, rest) : undefined;
  if (!rest.length || isEmpty(child)) delete parent[key];
  return value;
}

function put(parent: Fields, [key = "", ...rest]: string[], value: unknown): void {
  if (rest.length) put((parent[key] ??= {}) as Fields, rest, value);
  else parent[key] = value;
}
