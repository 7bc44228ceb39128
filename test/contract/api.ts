import type { SimulatorOptions } from "../../src/simulator";
import { backOff } from "../rig/processes";
import { onRelease, openPlatform, testClientHeader, type Platform } from "../support/platform";

export const pools = "/spec/topology/workers/machineDeployments";
export const network = {
  networkID: "e0d4bd81-b9ca-4454-87ae-f52af394132e",
  subnetID: "86aa8162-d835-4f25-9906-4f4a9f1e4fbf",
};
export const workerNode = { flavor: "m1.medium", imageName: "ub22" };
export const deploymentUnit = { name: "pcd", domain: "example.com", region: "r1" };
export const head = { apiVersion: "cluster.x-k8s.io/v1beta1", kind: "Cluster" };

export const named = (values: object) =>
  Object.entries(values).flatMap(([name, value]) => (value === undefined ? [] : { name, value }));
export const byName = (list: any[]) => Object.fromEntries(list.map(({ name, value }) => [name, value]));
export const variablesOf = (cluster: any) => byName(cluster.spec.topology.variables);
export const poolsOf = (cluster: any) => cluster.spec.topology.workers?.machineDeployments;
export const conditionOf = (cluster: any, name: string) =>
  cluster.status?.v1beta2?.conditions?.find(({ type }: any) => type === name);
/** The controllers have applied the cluster's latest spec. */
export const expectReconciled = (cluster: any) =>
  expect(conditionOf(cluster, "TopologyReconciled")).toMatchObject({
    status: "True",
    observedGeneration: cluster.metadata.generation,
  });
export const causesOf = ({ body }: any) => body.details.causes.map(({ field }: any) => field);

export const bounds = (min: number, max: number) => ({
  annotations: {
    "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size": String(min),
    "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size": String(max),
  },
});

export function manifest({
  name = "dev",
  pools = [] as object[],
  variables = {},
  metadata = {},
  version = "1.33.2",
} = {}) {
  return {
    ...head,
    metadata: { name, ...metadata },
    spec: {
      topology: {
        version,
        workers: { machineDeployments: pools.map((pool) => ({ class: "ost-md", ...pool })) },
        variables: named({ deploymentUnit, network, workerNode, ...variables }),
      },
    },
  };
}

export function byohManifest(replicas: number) {
  const variables = { infrastructure: { type: "byoh" }, network: undefined, workerNode: undefined };
  return manifest({ variables, pools: [{ name: "a", class: "byoh-md", replicas }] });
}

/** Reads until the assertions in `check` hold. */
export async function eventually<T>(read: () => Promise<T>, check: (value: T) => void): Promise<T> {
  for (const deadline = Date.now() + 120_000, pause = backOff(); ; await pause()) {
    const value = await read();
    try {
      check(value);
      return value;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export const conversionData = "cluster.x-k8s.io/conversion-data";

/** Leaves out the copy of itself that an object carries when it is converted to v1beta1. */
function withoutConversionData(key: string, value: any) {
  if (key !== "annotations" || !value?.[conversionData]) return value;
  const { [conversionData]: _, ...others } = value;
  return Object.keys(others).length ? others : undefined;
}

/**
 * The API over plain fetch, so that no code of the provider stands between a test and the server. Without a `version`
 * it speaks v1beta1 whatever is served. With one, it gets exactly what the provider would.
 */
export function connect(
  { endpoint, namespace, token }: Pick<Platform, "endpoint" | "namespace" | "token">,
  version?: "v1beta1" | "v1beta2",
) {
  const parse = (text: string) => JSON.parse(text, version ? undefined : withoutConversionData);
  const groups: Record<string, string> = {
    secrets: "api/v1",
    openstackmachines: "apis/infrastructure.cluster.x-k8s.io/v1beta1",
    openstackservers: "apis/infrastructure.cluster.x-k8s.io/v1alpha1",
    byohosts: "apis/infrastructure.cluster.x-k8s.io/v1beta1",
  };
  function open(method: string, path: string, body?: unknown, type = "application/json") {
    const group = groups[path.split(/[/?]/)[0]!] ?? `apis/cluster.x-k8s.io/${version ?? "v1beta1"}`;
    return fetch(`${endpoint}/${group}/namespaces/${namespace}/${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, "content-type": type, ...(!version && { [testClientHeader]: "1" }) },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
  }
  async function send(...request: Parameters<typeof open>) {
    const response = await open(...request);
    const { status, headers } = response;
    const text = await response.text();
    return { status, headers, body: headers.get("content-type")?.includes("json") ? parse(text) : text };
  }
  const get = async (path = "clusters/dev") => (await send("GET", path)).body;
  const until = (check: (cluster: any) => void) => eventually(get, check);
  const post = (body: unknown, query = "") => send("POST", `clusters?fieldManager=test&${query}`, body);
  const deployments = async (): Promise<any[]> => (await get("machinedeployments")).items;

  return {
    send,
    get,
    until,
    post,
    deployments,
    async create(body: unknown = manifest()) {
      const reply = await post(body);
      expect(reply).toMatchObject({ status: 201 });
      return reply.body;
    },
    patch: (operations: unknown, query = "") =>
      send("PATCH", `clusters/dev?${query}`, operations, "application/json-patch+json"),
    apply(variables: object, { query = "fieldManager=test&force=true", metadata = {} } = {}) {
      const body = {
        ...head,
        apiVersion: `cluster.x-k8s.io/${version ?? "v1beta1"}`,
        metadata: { name: "dev", ...metadata },
        spec: { topology: { variables: named(variables) } },
      };
      return send("PATCH", `clusters/dev?${query}`, body, "application/apply-patch+yaml");
    },
    gone: () => until((body) => expect(body.reason).toBe("NotFound")),
    /** Waits until the controllers have seen the latest spec and this many workers, and no others, are up. */
    async settled(workers: number) {
      await until(expectReconciled);
      await eventually(deployments, (all) => {
        for (const { metadata, spec, status = {} } of all) {
          expect(status.observedGeneration).toBe(metadata.generation);
          const { replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = status;
          expect([replicas, updatedReplicas, availableReplicas]).toEqual(Array(3).fill(spec.replicas));
        }
      });
      return until(({ status }) => {
        expect(status.controlPlaneReady).toBe(true);
        const {
          desiredReplicas = 0,
          replicas = 0,
          upToDateReplicas = 0,
          availableReplicas = 0,
        } = status.v1beta2.workers;
        expect([desiredReplicas, replicas, upToDateReplicas, availableReplicas]).toEqual(Array(4).fill(workers));
      });
    },
    /** A watch's events, until the server ends it or the caller leaves the loop. */
    async *watch(path: string): AsyncGenerator<any> {
      const response = await open("GET", path);
      expect(response.status).toBe(200);
      let rest = "";
      for await (const chunk of response.body!) {
        const lines = (rest + Buffer.from(chunk).toString()).split("\n");
        rest = lines.pop()!;
        for (const line of lines) yield parse(line);
      }
    },
  };
}

export type Api = ReturnType<typeof connect>;

/** A test with a tenant of its own. Most of its time is waiting, so several run at once. */
export function contract(
  name: string,
  run: (api: Api, platform: Platform) => Promise<void>,
  simulated?: SimulatorOptions,
) {
  test.concurrent(name, async () => {
    const platform = await openPlatform(simulated);
    try {
      await run(connect(platform), platform);
    } finally {
      await platform.close();
    }
  });
}

/** A test of one release of Cluster API. The simulator can act as either, and a rig runs only its own release's tests. */
export function contractOn(release: "1.10" | "1.14", name: string, run: Parameters<typeof contract>[1]) {
  onRelease(release, contract)(`${release}: ${name}`, async (api, platform) => {
    await platform.serve(release === "1.10" ? ["v1beta1"] : ["v1beta1", "v1beta2"]);
    await run(api, platform);
  });
}

/** A test that holds for both releases. It is told which one it runs on. */
export function contractOnBoth(
  name: string,
  run: (api: Api, platform: Platform, release: "1.10" | "1.14") => Promise<void>,
) {
  for (const release of ["1.10", "1.14"] as const)
    contractOn(release, name, (api, platform) => run(api, platform, release));
}
