import { KubeClient } from "../rig/client";
import { allowDrains } from "../rig/drain";
import { groups, pathOf } from "../rig/names";
import { waitUntil } from "../rig/processes";
import { openRigTenant } from "../rig/tenant";
import { installUpstreamClasses } from "../rig/upstream-classes";
import { sharedServer } from "../servers/client";
import { type Program, type Result, Stack } from "../support/stack";
import { type App, deploy } from "./apps";
import { CLUSTER_LABEL, podPath } from "./kubelet";

let classes: Promise<string> | undefined;

export const isReady = ({ metadata, status }: any) =>
  !metadata.deletionTimestamp &&
  status.conditions?.some(({ type, status }: any) => type === "Ready" && status === "True");

export const isUnschedulable = ({ spec, status }: any) =>
  !spec.nodeName && status.conditions?.some(({ reason }: any) => reason === "Unschedulable");

export const findingsIn = ({ records }: Result) => records.flatMap(({ workloads = [] }) => workloads);

/** A `capi` cluster with these pools, and a namespace of its name on its workload API server. */
export async function openCluster(name: string, pools: object, inputs: object = {}) {
  const address = await sharedServer("workloads");
  const [management, client] = [new KubeClient(address.api), new KubeClient(address.workloads)];
  const classNamespace = await (classes ??= installUpstreamClasses(management));
  const platform = await openRigTenant({ release: "1.14" }, { plain: true, address });
  const { namespace } = platform;
  const env = { KUBECONFIG: platform.kubeconfig };
  // On busy cores an answer may take longer than a user would wait for it.
  const stack = new Stack({ env, timing: { preflight: 120_000 } });
  const base = { namespace, classNamespace, class: "quick-start", version: "1.33.2", ...inputs };
  const program = (pools: object, more = {}): Program => ({
    [name]: { kind: "capi:Cluster", inputs: { ...base, pools, ...more } },
  });
  const ofCluster = `${CLUSTER_LABEL}=${name}`;
  const inNamespace = (api: string, plural: string) => `/${api}/namespaces/${name}/${plural}`;
  const [nodes, pods] = [
    () => client.list(pathOf("nodes"), ofCluster),
    () => client.list(inNamespace("api/v1", "pods")),
  ];
  const budgets = inNamespace("apis/policy/v1", "poddisruptionbudgets");

  await client.call("POST", "/api/v1/namespaces", { metadata: { name } });
  await stack.up(program(pools));
  await allowDrains(management, namespace, name);
  await waitUntil(`the Nodes of ${name} take pods`, async () =>
    (await nodes()).every(({ spec }) => !spec.taints?.some(({ key }: any) => key.startsWith("node."))),
  );

  async function withdraw({ name: app, kind }: App) {
    const api = kind === "Job" ? "apis/batch/v1" : "apis/apps/v1";
    const [owner, ofApp] = [`${inNamespace(api, `${kind.toLowerCase()}s`)}/${app}`, `?labelSelector=app%3D${app}`];
    if (kind !== "Pod") await client.call("DELETE", owner, { propagationPolicy: "Background" });
    await waitUntil(`${app} is gone`, async () => {
      await client.call("DELETE", inNamespace("api/v1", "pods") + ofApp);
      return !(await pods()).some(({ metadata }) => metadata.labels.app === app);
    });
  }

  /** Runs the apps, and withdraws those that do not fit. Volumes are spread over the Nodes in the order of their names. */
  async function run(all: App[]) {
    const local = new Map<string, string>();
    for (const app of all) {
      for (const [claim, node] of await deploy(client, name, app, await nodes())) local.set(claim, node);
      if (!app.drain || !app.byRule) continue;
      await management.call("POST", `/apis/${groups.core}/v1beta2/namespaces/${namespace}/machinedrainrules`, {
        apiVersion: `${groups.core}/v1beta2`,
        kind: "MachineDrainRule",
        metadata: { name: app.name },
        spec: {
          drain: { behavior: app.drain === "skip" ? "Skip" : "WaitCompleted" },
          pods: [
            {
              selector: { matchLabels: { app: app.name } },
              namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": name } },
            },
          ],
        },
      });
    }
    const podsOf = (listed: any[], app: App) => listed.filter(({ metadata }) => metadata.labels.app === app.name);
    const isBound = async () =>
      (await client.list(inNamespace("api/v1", "persistentvolumeclaims"))).every(
        ({ status }) => status.phase === "Bound",
      );
    await waitUntil(`the claims of ${name} are bound`, isBound);
    // A pod that was tried before its claim was bound is tried again within seconds.
    let since = Date.now();
    const placed = await waitUntil(`the pods of ${name} are placed`, async () => {
      const listed = await pods();
      const isDone =
        all.every((app) => podsOf(listed, app).length >= app.replicas) &&
        listed.every((pod) => isReady(pod) || isUnschedulable(pod));
      if (!isDone) since = Date.now();
      return isDone && (listed.every(isReady) || Date.now() - since > 6000) && listed;
    });
    const apps = all.filter((app) => podsOf(placed, app).every(isReady));
    for (const app of all) if (!apps.includes(app)) await withdraw(app);
    for (const app of apps.filter(({ ailing }) => ailing))
      await client.call("PATCH", `${podPath(podsOf(placed, app)[0])}/status`, {
        status: { conditions: [{ type: "Ready", status: "False" }] },
      });
    await waitUntil(`the budgets of ${name} are counted`, async () => {
      const listed = await pods();
      return (await client.list(budgets)).every(({ metadata, status }) => {
        const ready = listed.filter((pod) => pod.metadata.labels.app === metadata.labels.app && isReady(pod)).length;
        const failed = status.conditions?.some(({ reason }: any) => reason === "SyncFailed");
        // When a pod changes, the controller counts only one of its budgets again.
        const overlaps = all.some(({ name, budgets = [] }) => name === metadata.labels.app && budgets.length > 1);
        return failed || (status.observedGeneration && (overlaps || status.currentHealthy === ready));
      });
    });
    return { apps, local };
  }

  return {
    name,
    env,
    stack,
    program,
    client,
    management,
    machinesPath: pathOf("machines", { namespace }, "v1beta2"),
    budgets,
    nodes,
    pods,
    run,
    async close() {
      stack.kill();
      await client.call("DELETE", `/api/v1/namespaces/${name}`);
      await client.call("DELETE", `/api/v1/persistentvolumes?labelSelector=${encodeURIComponent(ofCluster)}`);
      await platform.close();
      for (const each of [client, management]) each.close();
    },
  };
}

export type Cluster = Awaited<ReturnType<typeof openCluster>>;
