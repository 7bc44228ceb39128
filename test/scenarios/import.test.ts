import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { POOL_FIELDS } from "../../src/capi/model/pool-fields";
import { importInto } from "../support/import";
import { diagnose } from "../support/pcdk";
import { realServers } from "../support/platform";
import { scratchFolder } from "../support/project";
import { BASE, dev, scenario } from "../support/scenario";
import { Stack } from "../support/stack";

const everywhere = {
  fixed: {
    replicas: 0,
    failureDomain: "host-cluster1",
    rollingUpdate: { maxSurge: 0, maxUnavailable: "50%" },
    annotations: { note: "a" },
    labels: { owner: "ml" },
    nodeLabels: { "node.cluster.x-k8s.io/team": "ml" },
    nodeDrainTimeout: "1h30m",
    nodeVolumeDetachTimeout: "5m",
    nodeDeletionTimeout: "45s",
    minReadySeconds: 30,
    deletePolicy: "Oldest",
    healthCheck: {
      nodeStartupTimeout: "15m",
      maxUnhealthy: "40%",
      unhealthyConditions: [{ type: "Ready", status: "Unknown", timeout: "5m" }],
    },
  },
  gpu: {
    autoscale: { min: 0, max: 4, capacity: { cpu: 8, memory: "32Gi", gpu: { count: 1, type: "nvidia.com/gpu" } } },
  },
  hinted: { autoscale: { min: 0, max: 1 }, annotations: { "capacity.cluster-autoscaler.kubernetes.io/cpu": "1500m" } },
};

const recent = {
  replicas: 0,
  taints: [{ key: "gpu", value: "true", effect: "NoSchedule" }],
  rolloutAfter: "2020-01-10T02:00:00Z",
};

for (const version of ["v1beta1", "v1beta2"] as const) {
  scenario(`import prints every field of a pool as the program had it, on ${version}`, async (world) => {
    const { platform, stack, env, tap, api } = world;
    const isRecent = version === "v1beta2" && platform.versions.includes(version);
    await platform.serve(platform.versions.includes(version) ? [version] : platform.versions);
    const pools = { ...everywhere, ...(isRecent && { recent }) };
    const covered = [...Object.values(everywhere), recent].flatMap((pool) => Object.keys(pool));
    expect(new Set(covered)).toEqual(new Set(Object.keys(POOL_FIELDS)));
    await stack.up(dev({ pools, waitFor: "none" }));
    const before = (await api.get()).spec.topology;
    const { inputs, notes } = await importInto(new Stack({ env }, "next"), tap, "dev");
    expect([inputs.dev, notes]).toEqual([{ ...BASE, pools }, []]);
    expect((await api.get()).spec.topology).toEqual(before);
  });
}

scenario("import and doctor serve any ClusterClass through a kubeconfig", async ({ platform, stack, tap }) => {
  // The rig's class takes only an object here.
  const extraSettings = realServers ? {} : [];
  const variables = { extraToken: "marker", extraSettings };
  await stack.up(dev({ pools: { web: { replicas: 0, nodeDrainTimeout: "5m" } }, variables, waitFor: "none" }));
  const folder = scratchFolder();
  const env = { KUBECONFIG: join(folder, "kubeconfig") };
  const kubeconfig = {
    clusters: [{ name: "test", cluster: { server: tap.url } }],
    users: [{ name: "test", user: { token: platform.token } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
    "current-context": "test",
  };
  writeFileSync(env.KUBECONFIG, JSON.stringify(kubeconfig));
  try {
    const target = ["--backend", "capi", "--namespace", platform.namespace];
    const passed = expect.arrayContaining(["namespace", "watch", "dryRun", "patch", "delete"]);
    expect(await diagnose(env, ...target)).toMatchObject({ code: 0, passed });
    const { inputs, notes, stdout, stderr } = await importInto(new Stack({ env }, "next"), tap, "dev", ...target);
    expect(inputs.dev).toMatchObject({
      namespace: platform.namespace,
      class: "openstack-default-v1",
      version: BASE.version,
      variables: { workerNode: BASE.workerNode, extraSettings },
      pools: { web: { class: "ost-md", replicas: 0, nodeDrainTimeout: "5m" } },
    });
    expect(notes).toEqual(["variables.extraToken: it may hold a secret"]);
    expect(stdout + stderr).not.toContain("marker");
  } finally {
    rmSync(folder, { recursive: true });
  }
});
