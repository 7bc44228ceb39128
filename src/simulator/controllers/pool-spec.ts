import { randomInt } from "node:crypto";
import { clusterLabel, infrastructureApi, isByoh, maxSizeAnnotation, minSizeAnnotation, regionLabel } from "../objects";
import type { Cluster, Fields, Pool, Strategy } from "../objects";
import { deferAnnotation, holdAnnotation } from "./upgrade";
import type { Settings } from "./world";

export interface MachineTemplate {
  metadata: { labels: Record<string, string>; annotations?: Record<string, string> };
  spec: Pick<Pool, "failureDomain" | "nodeDrainTimeout"> & {
    clusterName: string;
    version: string;
    bootstrap: { configRef: Fields };
    infrastructureRef: { kind: string; name: string } & Fields;
  } & Fields;
}

export interface DeploymentSpec extends Fields {
  replicas: number;
  strategy: Strategy;
  minReadySeconds?: number;
  rolloutAfter?: string;
  template: MachineTemplate;
}

export const poolLabel = "topology.cluster.x-k8s.io/deployment-name";

/** A pool's MachineDeployment, as the topology controller writes it and the webhook fills it in. */
export function deploymentSpec(
  cluster: Cluster,
  pool: Pool,
  current: { replicas: number; bootstrapTemplate: string; machineTemplate: string },
  settings: Settings,
): DeploymentSpec {
  const { name: clusterName, namespace } = cluster.metadata;
  const matchLabels = { [clusterLabel]: clusterName, [poolLabel]: pool.name, "topology.cluster.x-k8s.io/owned": "" };
  const labels = {
    ...pool.metadata?.labels,
    [regionLabel]: cluster.metadata.labels?.[regionLabel] ?? "",
    ...matchLabels,
  };
  const annotations = Object.entries(pool.metadata?.annotations ?? {}).filter(
    ([key]) => key !== deferAnnotation && key !== holdAnnotation,
  );
  const { failureDomain, nodeDrainTimeout, nodeVolumeDetachTimeout, nodeDeletionTimeout, readinessGates, taints } =
    pool;
  const bootstrap = { apiVersion: "bootstrap.cluster.x-k8s.io/v1beta1", kind: "KubeadmConfigTemplate" };
  const infrastructure = {
    apiVersion: infrastructureApi,
    kind: `${isByoh(cluster) ? "Byo" : "OpenStack"}MachineTemplate`,
  };
  return {
    clusterName,
    replicas: current.replicas,
    selector: { matchLabels },
    strategy: strategyOf(pool, settings),
    minReadySeconds: pool.minReadySeconds ?? (settings.versions.hasV1beta2 ? undefined : 0),
    rolloutAfter: pool.rollout?.after,
    template: {
      metadata: { labels, annotations: annotations.length ? Object.fromEntries(annotations) : undefined },
      spec: {
        clusterName,
        version: cluster.spec.topology.version,
        bootstrap: { configRef: { ...bootstrap, name: current.bootstrapTemplate, namespace } },
        infrastructureRef: { ...infrastructure, name: current.machineTemplate, namespace },
        ...{ failureDomain, nodeDrainTimeout, nodeVolumeDetachTimeout, nodeDeletionTimeout, readinessGates, taints },
      },
    },
  };
}

/** A pool's strategy replaces the whole of its class's. In v1beta2 that is `rollout`, without the delete policy. */
function strategyOf({ strategy, rollout }: Pool, { poolClassStrategy, versions }: Settings): Strategy {
  const { maxSurge, maxUnavailable, deletePolicy } = strategy?.rollingUpdate ?? {};
  const own = versions.hasV1beta2 ? (strategy?.type ?? maxSurge ?? maxUnavailable ?? rollout?.after) : strategy;
  const { type = "RollingUpdate", rollingUpdate } = (own === undefined ? poolClassStrategy : strategy) ?? {};
  const defaults = type === "RollingUpdate" && { maxSurge: 1, maxUnavailable: 0 };
  const filledIn = { ...defaults, ...rollingUpdate, ...(deletePolicy && { deletePolicy }) };
  return {
    type,
    rollingUpdate: Object.keys(filledIn).length ? filledIn : undefined,
    remediation: strategy?.remediation,
  };
}

/**
 * The size of a pool, given what it last declared and how large it was. Bounds count only when a pool is new or has
 * just lost its `replicas`. After that, only the autoscaler resizes it, even if it lies outside new bounds.
 */
export function sizeOf(pool: Pool, before?: { pool: Pool; size: number }): number {
  if (pool.replicas !== undefined) return pool.replicas;
  if (before && before.pool.replicas === undefined) return before.size;
  const min = Number(pool.metadata?.annotations?.[minSizeAnnotation]);
  const max = Number(pool.metadata?.annotations?.[maxSizeAnnotation]);
  if (!Number.isInteger(min) || !Number.isInteger(max)) return 1;
  return !before || before.size < min ? min : Math.min(before.size, max);
}

/** Adds five random characters, as Kubernetes does, and keeps the name within 63. */
export function generateName(prefix: string): string {
  const alphabet = "bcdfghjklmnpqrstvwxz2456789";
  return `${prefix}-`.slice(0, 58) + Array.from({ length: 5 }, () => alphabet[randomInt(alphabet.length)]).join("");
}
