import type { KubeClient } from "./client";
import { labels, pathOf } from "./names";

const mergePatch = (client: KubeClient, path: string, status: object) => client.call("PATCH", path, { status });

/** Nodes are drained only if the control plane has Machines, or says that it runs elsewhere. */
export async function allowDrains(client: KubeClient, namespace: string, cluster: string): Promise<void> {
  for (const { metadata } of await client.list(
    pathOf("pretendcontrolplanes", { namespace }),
    `${labels.cluster}=${cluster}`,
  )) {
    await mergePatch(client, pathOf("pretendcontrolplanes", metadata), { externalManagedControlPlane: true });
  }
}

/** Puts a pod on each Node that the cluster has now, under a disruption budget that lets none go. */
export async function blockDrains(client: KubeClient, namespace: string, cluster: string): Promise<void> {
  const ofCluster = `${labels.cluster}=${cluster}`;
  await allowDrains(client, namespace, cluster);

  const [core, policy] = ["/api/v1", "/apis/policy/v1"].map((group) => `${group}/namespaces/${namespace}`);
  await client.call("POST", `${core}/serviceaccounts`, { metadata: { name: "default" } }, [409]);
  const spec = { minAvailable: "100%", selector: { matchLabels: { app: "web" } } };
  await client.call("POST", `${policy}/poddisruptionbudgets`, { metadata: { name: "web" }, spec }, [409]);
  const counts = { disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1 };
  await mergePatch(client, `${policy}/poddisruptionbudgets/web/status`, { observedGeneration: 1, ...counts });

  for (const { status } of await client.list(pathOf("machines", { namespace }), ofCluster)) {
    if (!status?.nodeRef) continue;
    const { metadata } = await client.call("POST", `${core}/pods`, {
      metadata: { generateName: "web-", labels: { app: "web" } },
      spec: { nodeName: status.nodeRef.name, containers: [{ name: "web", image: "web" }] },
    });
    const running = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
    await mergePatch(client, `${core}/pods/${metadata.name}/status`, running);
  }
}
