import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { toolFolder } from "../support/tools";
import type { ApiServer } from "./apiserver";
import { pathOf } from "./names";
import { type Daemon, startDaemon } from "./processes";

/** The real kube-controller-manager, for garbage and namespaces only. Start it last: it finds new kinds slowly. */
export async function startGarbageCollector({ client, kubeconfig, folder }: ApiServer): Promise<Daemon> {
  const flags = {
    kubeconfig,
    controllers: "garbage-collector-controller,namespace-controller",
    "leader-elect": false,
    "secure-port": 0,
    "kube-api-qps": 1000,
    "kube-api-burst": 2000,
  };
  const orphan = { namespace: "default", name: "orphan" };
  const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "gone", uid: randomUUID() }];
  await client.call("POST", pathOf("configmaps", { namespace: "default" }), {
    metadata: { ...orphan, ownerReferences },
  });
  const daemon = startDaemon(join(toolFolder("kube"), "kube-controller-manager"), flags, folder);
  try {
    await daemon.ready(async () => {
      if (await client.call("GET", pathOf("configmaps", orphan), undefined, [404])) throw new Error("garbage is left");
    });
    return daemon;
  } catch (error) {
    await daemon.stop();
    throw error;
  }
}
