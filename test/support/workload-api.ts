import { createServer } from "node:http";
import { listen, loopback } from "../rig/processes";
import type { Scenario } from "./scenario";
import { always } from "./wiretap";

// Objects as an API server sends them, and a server that lists them in pages.

export const node = (name: string, labels = {}, { cpu = "4", ...spec }: any = {}) => ({
  metadata: { name, labels: { "kubernetes.io/hostname": name, ...labels } },
  spec,
  status: { allocatable: { cpu, memory: "8Gi", pods: "110" } },
});

/** `app` names its controller, and `kind: null` is a pod without one. */
export function pod(app: string, nodeName: string, more: any = {}) {
  const { kind = "Deployment", name = `${app}-${nodeName}`, cpu = "100m", ready = true, labels, phase, ...spec } = more;
  const owner = kind === "Deployment" ? { kind: "ReplicaSet", name: `${app}-7d4b9` } : { kind, name: app };
  return {
    metadata: {
      namespace: "default",
      name,
      labels: { app, "pod-template-hash": "7d4b9", ...labels },
      ownerReferences: kind ? [{ ...owner, controller: true }] : undefined,
    },
    spec: { nodeName, containers: [{ name: app, resources: { requests: { cpu } } }], ...spec },
    status: { phase: phase ?? "Running", conditions: [{ type: "Ready", status: ready ? "True" : "False" }] },
  };
}

export const budget = (app: string, spec: object, name = `keep-${app}`, status?: object) => ({
  metadata: { namespace: "default", name, generation: 1 },
  spec: { selector: { matchLabels: { app } }, ...spec },
  status: status && { observedGeneration: 1, ...status },
});

export const claiming = (claimName: string) => ({ volumes: [{ persistentVolumeClaim: { claimName } }] });

export const volume = (claim: string, key: string, value: string) => ({
  metadata: { name: `pv-${claim}` },
  spec: {
    claimRef: { namespace: "default", name: claim },
    nodeAffinity: {
      required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: "In", values: [value] }] }] },
    },
  },
  status: { phase: "Bound" },
});

export const kubeconfigFor = (server: string, user: object = { token: "workload-token" }, cluster = {}) =>
  JSON.stringify({
    clusters: [{ name: "c", cluster: { server, ...cluster } }],
    users: [{ name: "u", user }],
    contexts: [{ name: "x", context: { cluster: "c", user: "u" } }],
    "current-context": "x",
  });

/** From now on, every cluster's Secret holds this kubeconfig. */
export function giveKubeconfig({ tap }: Pick<Scenario, "tap">, text: string) {
  const body = { metadata: { name: "kubeconfig", uid: "1" }, data: { value: Buffer.from(text).toString("base64") } };
  tap.rules.unshift(always(({ path }) => path.endsWith("-kubeconfig"), { status: 200, body }));
}

export async function startWorkloadApi(lists: Record<string, object[]> = {}) {
  const api = {
    lists,
    requests: [] as string[],
    forbidden: [] as string[],
    fault: undefined as number | "hang" | undefined,
  };
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url!, "http://localhost");
    api.requests.push(`${request.method} ${request.url}`);
    if (api.fault === "hang") return;
    if (api.fault) return void response.writeHead(api.fault).end('{"message":"the server\'s own words"}');
    const plural = pathname.split("/").at(-1)!;
    if (api.forbidden.includes(plural)) return void response.writeHead(403).end("{}");
    const all = api.lists[plural] ?? [];
    const from = Number(searchParams.get("continue"));
    const to = from + Number(searchParams.get("limit") ?? Infinity);
    response.end(
      JSON.stringify({ metadata: to < all.length ? { continue: `${to}` } : {}, items: all.slice(from, to) }),
    );
  });
  const url = `http://${loopback}:${await listen(server)}`;
  return Object.assign(api, { url, close: () => (server.closeAllConnections(), void server.close()) });
}
