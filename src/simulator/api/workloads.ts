import type { IncomingMessage } from "node:http";
import { workloadToken } from "../controllers/kubeconfig";
import type { Machine } from "../controllers/machine";
import type { Fields } from "../objects";
import type { Tenant } from "../tenant";
import type { Reply } from "./call";
import { pageNotFound } from "./routes";

const address = /^\/workloads\/([^/]+)\/([^/]+)(\/[^?]*)/;
const web = { namespace: "default", name: "web", labels: { app: "web" } };

const nodeOf = ({ name, set }: Machine): Fields => ({
  metadata: {
    name,
    labels: { "kubernetes.io/hostname": name },
    annotations: { "cluster.x-k8s.io/owner-kind": "MachineSet", "cluster.x-k8s.io/owner-name": set.name },
  },
});

const podOn = ({ name }: Machine, ordinal: number): Fields => ({
  metadata: {
    ...web,
    name: `web-${ordinal}`,
    ownerReferences: [{ apiVersion: "apps/v1", kind: "StatefulSet", name: "web", controller: true }],
  },
  spec: { nodeName: name, restartPolicy: "Always", containers: [{ name: "web" }] },
  status: { phase: "Running", conditions: [{ type: "Ready", status: "True" }] },
});

const budgetFor = (pods: number): Fields => ({
  metadata: { ...web, generation: 1 },
  spec: { minAvailable: pods, selector: { matchLabels: web.labels } },
  status: {
    observedGeneration: 1,
    expectedPods: pods,
    desiredHealthy: pods,
    currentHealthy: pods,
    disruptionsAllowed: 0,
  },
});

/**
 * A workload cluster's API, as far as a preflight reads it. Its only pods are those that the stall `blockedDrain` puts
 * on Nodes. `undefined` for a request to any other API.
 */
export function answerForWorkloads(request: IncomingMessage, tenants: Map<string, Tenant>): Reply | undefined {
  const [, namespace, name = "", path] = address.exec(request.url ?? "") ?? [];
  if (!namespace) return undefined;
  const tenant = tenants.get(namespace);
  const cluster = tenant?.clusters.get(name);
  if (!cluster || request.headers.authorization !== `Bearer ${workloadToken(cluster)}`)
    return { status: 401, body: "Unauthorized\n" };
  if (request.method !== "GET") return pageNotFound;

  const pools = [...tenant!.controllers.get(name)!.deployments.values()];
  const machines = pools.flatMap((pool) => pool.machines).filter(({ hasNode }) => hasNode);
  const pods = machines.filter((machine) => machine.stall("blockedDrain")).map(podOn);
  const items = {
    "/api/v1/nodes": machines.map(nodeOf),
    "/api/v1/pods": pods,
    "/api/v1/persistentvolumes": [],
    "/api/v1/services": [],
    "/apis/policy/v1/poddisruptionbudgets": pods.length > 0 ? [budgetFor(pods.length)] : [],
  }[path!];
  if (path === "/metrics") return { status: 200, body: "" };
  return items ? { status: 200, body: { metadata: {}, items } } : pageNotFound;
}
