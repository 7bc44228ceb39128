import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { KubeClient } from "../rig/client";
import { sharedServer } from "../servers/client";
import { Stack } from "../support/stack";
import { isWrite, startWiretap } from "../support/wiretap";
import type { Machine } from "./machines";
import { API, startOperator } from "./operator";
import { programIn } from "./programs";

/** JSON is YAML too. */
export const kubeconfigText = (cluster: object, user: object, name = "test") =>
  JSON.stringify({
    clusters: [{ name, cluster }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  });

/** A namespace on a real kube-apiserver with the real CRDs, with a fake operator of its own and a wiretap. */
export async function openNamespace(
  namespace = `test-${randomUUID().slice(0, 8)}`,
  onMachines?: (machines: Machine[]) => void,
) {
  const server = await sharedServer("hypershift");
  const client = new KubeClient(server);
  await client.call("POST", "/api/v1/namespaces", { metadata: { name: namespace } }, [409]);
  const operator = startOperator(client, namespace, onMachines);
  const tap = await startWiretap(server.url, { trust: { ca: readFileSync(server.caFile) } });
  const env = { KUBECONFIG: join(server.folder, `${namespace}.yaml`) };
  writeFileSync(env.KUBECONFIG, kubeconfigText({ server: tap.url }, { token: server.token }));
  const path = (object: string) => `${API}/namespaces/${namespace}/${object}`;
  return {
    server: { ...server, client },
    namespace,
    env,
    tap,
    operator,
    faults: operator.faults,
    stack: new Stack({ env }),
    program: (cluster?: object, workers?: object | null) => programIn(namespace, cluster, workers),
    cluster: () => client.call("GET", path("hostedclusters/dev")),
    pool: () => client.call("GET", path("nodepools/workers")),
    list: (plural: string) => client.list(path(plural)),
    patch: (object: string, body: object) => client.call("PATCH", path(object), body),
    remove: (object: string) => client.call("DELETE", path(object)),
    /** How many machines had been replaced when `command` returned. */
    async replacedBy(command: () => Promise<unknown>) {
      const before = operator.machines().map(({ name }) => name);
      await command();
      return operator.machines().filter(({ name, ready }) => ready && !before.includes(name)).length;
    },
    /** The edits that `command` really sent, without their guards. */
    async editsOf(command: () => Promise<unknown>) {
      const start = tap.requests.length;
      await command();
      const writes = tap.requests.slice(start).filter(isWrite);
      return writes.flatMap(({ method, body }) =>
        method === "PATCH" ? body.filter(({ op }: any) => op !== "test") : [method],
      );
    },
    async close() {
      await tap.close();
      await operator.stop().finally(() => client.close());
    },
  };
}

export type Namespace = Awaited<ReturnType<typeof openNamespace>>;

export function scenario(name: string, run: (space: Namespace) => Promise<void>) {
  test.concurrent(name, async () => {
    const space = await openNamespace();
    await run(space).finally(space.close);
  });
}
