import { z } from "zod";
import { own } from "../core/values";
import { type Budget, HOSTNAME, type Node, type Pod, type Resources, type Volume } from "./model/objects";
import { largest, parseQuantity, total } from "./model/resources";
import { selects } from "./model/selectors";
import { equalTo, labels, labelSelector, listOf, nodeSelector } from "./selector-schema";

// Each schema keeps only what the preflight needs, so that a page of a list can be dropped once it is parsed.

const text = z.string().optional();
const quantities = z.record(z.string(), z.union([z.string(), z.number()]).transform(parseQuantity));

const metadata = z.object({ name: z.string(), namespace: z.string().default(""), labels, annotations: labels });

export const namespaceSchema = z.object({ metadata }).transform(({ metadata: { name, labels } }) => ({ name, labels }));

/** As "namespace/name", or `undefined` for a Service of another type. */
export const loadBalancerSchema: z.ZodType<string | undefined> = z
  .object({ metadata, spec: z.object({ type: text }).prefault({}) })
  .transform(({ metadata: { namespace, name }, spec }) =>
    spec.type === "LoadBalancer" ? `${namespace}/${name}` : undefined,
  );

const HOST_INVENTORIES = /^(byoh|metal3|tinkerbell):/;

export const nodeSchema: z.ZodType<Node> = z
  .object({
    metadata,
    spec: z
      .object({ providerID: text, taints: listOf(z.object({ key: z.string(), value: text, effect: z.string() })) })
      .prefault({}),
    status: z.object({ allocatable: quantities.optional() }).prefault({}),
  })
  .transform(({ metadata: { name, labels, annotations }, spec, status }) => ({
    name,
    labels,
    taints: spec.taints,
    allocatable: status.allocatable,
    reusable: HOST_INVENTORIES.test(spec.providerID ?? ""),
    cluster: annotations["cluster.x-k8s.io/cluster-name"],
    clusterNamespace: annotations["cluster.x-k8s.io/cluster-namespace"],
    owner: annotations["cluster.x-k8s.io/owner-name"],
  }));

const resources = z.object({ requests: quantities.default({}) }).prefault({});
const container = z.object({
  resources,
  restartPolicy: text,
  ports: listOf(z.object({ hostPort: z.number().optional() })),
  volumeMounts: listOf(z.object({ name: text, readOnly: z.boolean().optional() })),
});
const podTerms = z
  .object({
    requiredDuringSchedulingIgnoredDuringExecution: listOf(
      z.object({
        topologyKey: z.string(),
        labelSelector: labelSelector.optional(),
        namespaces: listOf(z.string()),
        namespaceSelector: z.unknown().optional(),
      }),
    ),
  })
  .prefault({})
  .transform((affinity) => affinity.requiredDuringSchedulingIgnoredDuringExecution);

const podSpec = z.object({
  nodeName: text,
  restartPolicy: z.string().default("Always"),
  priority: z.number().default(0),
  containers: listOf(container),
  initContainers: listOf(container),
  resources,
  overhead: quantities.default({}),
  nodeSelector: labels,
  affinity: z
    .object({
      nodeAffinity: z.object({ requiredDuringSchedulingIgnoredDuringExecution: nodeSelector.optional() }).optional(),
      podAffinity: podTerms,
      podAntiAffinity: podTerms,
    })
    .prefault({}),
  topologySpreadConstraints: listOf(z.object({ whenUnsatisfiable: text })),
  tolerations: listOf(
    z.object({ key: text, operator: text, value: text, effect: text, tolerationSeconds: z.number().optional() }),
  ),
  volumes: listOf(
    z.object({
      name: text,
      ephemeral: z.object({}).optional(),
      hostPath: z.object({ path: z.string(), type: text }).optional(),
      persistentVolumeClaim: z.object({ claimName: z.string() }).optional(),
    }),
  ),
});

/** As the scheduler counts them. An init container that restarts is a sidecar, and runs beside all that follow it. */
function requestsOf({ containers, initContainers, resources, overhead }: z.infer<typeof podSpec>): Resources {
  const sidecars: Resources[] = [];
  const peaks = initContainers.map(({ resources: { requests }, restartPolicy }) => {
    const peak = total([...sidecars, requests]);
    if (restartPolicy === "Always") sidecars.push(requests);
    return peak;
  });
  const running = total([...sidecars, ...containers.map(({ resources }) => resources.requests)]);
  return total([{ ...largest([running, ...peaks]), ...resources.requests }, overhead, { pods: 1 }]);
}

/** What the system, the kubelet and the runtime keep on every Node, and scratch space. */
const SYSTEM_PATH =
  /^\/((boot|dev|etc|lib|lib64|proc|run|sys|tmp|usr|opt\/cni|var\/(log|run|tmp|lib\/(cni|containerd|docker|kubelet)))(\/|$)|$)/;

const writesToNode = ({ volumes, containers }: z.infer<typeof podSpec>): boolean =>
  volumes.some(
    ({ name, hostPath }) =>
      hostPath !== undefined &&
      !/Socket|Device/.test(hostPath.type ?? "") &&
      !SYSTEM_PATH.test(hostPath.path) &&
      containers.some(({ volumeMounts }) => volumeMounts.some((mount) => mount.name === name && !mount.readOnly)),
  );

const podMetadata = metadata.extend({
  deletionTimestamp: text,
  finalizers: listOf(z.string()),
  ownerReferences: listOf(z.object({ kind: z.string(), name: z.string(), controller: z.boolean().optional() })),
});

function controllerOf({ name, labels, annotations, ownerReferences }: z.infer<typeof podMetadata>): [string, string] {
  if (own(annotations, "kubernetes.io/config.mirror") !== undefined) return ["Node", name];
  const owner = ownerReferences.find(({ controller }) => controller);
  if (!owner) return ["Pod", name];
  const suffix = `-${labels["pod-template-hash"]}`;
  const isOfDeployment = owner.kind === "ReplicaSet" && owner.name.endsWith(suffix);
  return isOfDeployment ? ["Deployment", owner.name.slice(0, -suffix.length)] : [owner.kind, owner.name];
}

const condition = z.object({ type: z.string(), status: z.string(), reason: text });

/** `undefined` for a pod that has ended. */
export const podSchema: z.ZodType<Pod | undefined> = z
  .object({
    metadata: podMetadata,
    spec: podSpec,
    status: z.object({ phase: text, conditions: listOf(condition) }).prefault({}),
  })
  .transform(({ metadata, spec, status }) => {
    if (status.phase === "Succeeded" || status.phase === "Failed") return undefined;
    const { namespace, name, labels } = metadata;
    const [kind, controller] = controllerOf(metadata);
    const { nodeAffinity, podAffinity, podAntiAffinity } = spec.affinity;
    const terminating = metadata.deletionTimestamp !== undefined;
    return {
      namespace,
      name,
      labels,
      node: spec.nodeName,
      kind,
      // An owner's kind and name are free text.
      workload: `${kind} ${namespace}/${controller}`.replace(/\s/g, " "),
      ready: !terminating && status.conditions.some(({ type, status }) => type === "Ready" && status === "True"),
      ignoresBudgets: terminating || status.phase === "Pending",
      terminating,
      overdueSince: terminating && metadata.finalizers.length > 0 ? Date.parse(metadata.deletionTimestamp!) : undefined,
      completes: spec.restartPolicy !== "Always",
      priority: spec.priority,
      requests: requestsOf(spec),
      nodeSelector: equalTo(spec.nodeSelector),
      nodeAffinity: nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution,
      tolerations: spec.tolerations,
      onePerNode: podAntiAffinity.some(
        (term) =>
          term.topologyKey === HOSTNAME &&
          (term.namespaces.includes(namespace) || (term.namespaces.length === 0 && !term.namespaceSelector)) &&
          !!term.labelSelector &&
          selects(term.labelSelector, labels),
      ),
      dependsOnPods:
        podAffinity.length + podAntiAffinity.length > 0 ||
        spec.topologySpreadConstraints.some(({ whenUnsatisfiable }) => whenUnsatisfiable === "DoNotSchedule") ||
        spec.containers.some(({ ports }) => ports.some(({ hostPort }) => hostPort)),
      writesToNode: writesToNode(spec),
      scratchClaims: spec.volumes.flatMap((volume) => (volume.ephemeral ? `${namespace}/${name}-${volume.name}` : [])),
      claims: spec.volumes.flatMap(({ persistentVolumeClaim: claim }) =>
        claim ? `${namespace}/${claim.claimName}` : [],
      ),
    };
  });

const count = z.number().default(0);
const countOrShare = z.union([z.number(), z.string()]).optional();

export const budgetSchema: z.ZodType<Budget> = z
  .object({
    metadata: metadata.extend({ generation: count, ownerReferences: listOf(z.unknown()) }),
    spec: z.object({
      selector: labelSelector.nullish(),
      minAvailable: countOrShare,
      maxUnavailable: countOrShare,
      unhealthyPodEvictionPolicy: text,
    }),
    status: z
      .object({
        observedGeneration: count,
        expectedPods: count,
        desiredHealthy: count,
        currentHealthy: count,
        conditions: listOf(condition),
      })
      .prefault({}),
  })
  .transform(({ metadata: { namespace, name, generation, ownerReferences }, spec, status }) => {
    const counts = { expected: status.expectedPods, desired: status.desiredHealthy, healthy: status.currentHealthy };
    // The controller cannot count pods whose owner has no scale, such as a Job's, and then allows no eviction.
    const failed = status.conditions.some(({ reason }) => reason === "SyncFailed");
    const isCurrent = status.observedGeneration >= Math.max(generation, 1);
    return {
      namespace,
      name,
      selector: spec.selector ?? undefined,
      minAvailable: spec.minAvailable,
      maxUnavailable: spec.maxUnavailable,
      managed: ownerReferences.length > 0,
      evictsUnhealthy: spec.unhealthyPodEvictionPolicy === "AlwaysAllow",
      counts: failed ? { ...counts, expected: 0 } : isCurrent ? counts : undefined,
    };
  });

const ZONE = "topology.kubernetes.io/zone";

/** `undefined` for a volume that no claim holds. */
export const volumeSchema: z.ZodType<Volume | undefined> = z
  .object({
    metadata,
    spec: z.object({
      claimRef: z.object({ namespace: text, name: text }).optional(),
      nodeAffinity: z.object({ required: nodeSelector.optional() }).optional(),
      hostPath: z.unknown().optional(),
    }),
    status: z.object({ phase: text }).prefault({}),
  })
  .transform(({ metadata, spec: { claimRef, nodeAffinity, hostPath }, status }) => {
    if (!claimRef?.name || (status.phase ?? "Bound") !== "Bound") return undefined;
    // Older provisioners name the zones in a label.
    const zones = metadata.labels[ZONE]?.split("__");
    return {
      claim: `${claimRef.namespace}/${claimRef.name}`,
      nodeAffinity: nodeAffinity?.required ?? (zones && [[{ key: ZONE, operator: "In", values: zones }]]),
      hostPath: hostPath !== undefined,
    };
  });
