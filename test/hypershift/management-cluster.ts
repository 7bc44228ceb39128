import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { type ApiServer, startApiServer } from "../rig/apiserver";
import { Stack } from "../support/stack";
import { isWrite, startWiretap } from "../support/wiretap";
import { API, type Moods, startOperator } from "./operator";
import { programIn } from "./programs";

export function readCrd(plural: "hostedclusters" | "nodepools") {
  const file = join(process.env.HYPERSHIFT_CRDS ?? "", `hypershift-${plural}.yaml`);
  if (!process.env.HYPERSHIFT_CRDS || !existsSync(file)) {
    throw new Error(`Set HYPERSHIFT_CRDS to a folder with hypershift-${plural}.yaml; see docs/hypershift.md.`);
  }
  return parse(readFileSync(file, "utf8"));
}

/** JSON is YAML too. */
export const kubeconfigText = (cluster: object, user: object, name = "test") =>
  JSON.stringify({
    clusters: [{ name, cluster }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  });

/** A real kube-apiserver with the real CRDs and the pretended operator, for all tests of a file. */
export function useManagementCluster() {
  let server: ApiServer;
  let operator: ReturnType<typeof startOperator>;
  let namespaces = 0;
  beforeAll(async () => {
    const definitions = [readCrd("hostedclusters"), readCrd("nodepools")];
    server = await startApiServer();
    await server.installCrds(definitions);
    operator = startOperator(server.client);
  });
  afterAll(async () => {
    await operator?.stop();
    await server?.stop();
  });

  /** A namespace of one test's own, reached through a wiretap. */
  async function openNamespace(namespace = `test-${++namespaces}`) {
    const { client } = server;
    await client.call("POST", "/api/v1/namespaces", { metadata: { name: namespace } });
    const tap = await startWiretap(server.url, { trust: { ca: readFileSync(server.caFile) } });
    const env = { KUBECONFIG: join(server.folder, `${namespace}.yaml`) };
    writeFileSync(env.KUBECONFIG, kubeconfigText({ server: tap.url }, { token: server.token }));
    const mood: Moods = {};
    operator.moods.set(namespace, mood);
    const path = (object: string) => `${API}/namespaces/${namespace}/${object}`;
    const pool = () => client.call("GET", path("nodepools/workers"));
    return {
      server,
      namespace,
      env,
      tap,
      mood,
      pool,
      stack: new Stack({ env }),
      program: (cluster?: object, workers?: object | null) => programIn(namespace, cluster, workers),
      cluster: () => client.call("GET", path("hostedclusters/dev")),
      list: (plural: string) => client.list(path(plural)),
      patch: (object: string, body: object) => client.call("PATCH", path(object), body),
      rolls: async () => operator.rollsOf(await pool()),
      /** The edits that `command` really sent, without their guards. */
      async editsOf(command: () => Promise<unknown>) {
        const start = tap.requests.length;
        await command();
        const writes = tap.requests.slice(start).filter(isWrite);
        return writes.flatMap(({ method, body }) =>
          method === "PATCH" ? body.filter(({ op }: any) => op !== "test") : [method],
        );
      },
      close: tap.close,
    };
  }

  function scenario(name: string, run: (space: Awaited<ReturnType<typeof openNamespace>>) => Promise<void>) {
    test.concurrent(name, async () => {
      const space = await openNamespace();
      await run(space).finally(space.close);
    });
  }

  return { openNamespace, scenario };
}
