import { rmSync } from "node:fs";
import { POOL_FIELDS } from "../../src/capi/model/pool-fields";
import { manifest } from "../contract/api";
import { importInto } from "../support/import";
import { declaredBy, diagnose, driftOf, exportOf, pcdk } from "../support/pcdk";
import { realServers } from "../support/platform";
import { scratchFolder } from "../support/project";
import { BASE, dev, onControllers, scenario } from "../support/scenario";
import { kubeconfigIn } from "../support/scenario-kubeconfig";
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
  onControllers(`import prints every field of a pool as the program had it, on ${version}`, async (world) => {
    const { platform, stack, env, tap, api } = world;
    const isRecent = version === "v1beta2" && platform.versions.includes(version);
    await platform.serve(platform.versions.includes(version) ? [version] : platform.versions);
    const pools = { ...everywhere, ...(isRecent && { recent }) };
    const covered = [...Object.values(everywhere), recent].flatMap((pool) => Object.keys(pool));
    expect(new Set(covered)).toEqual(new Set(Object.keys(POOL_FIELDS)));
    await stack.up(dev({ pools, waitFor: "none" }));
    const before = (await api.get()).spec.topology;
    const { inputs, notes } = await importInto(new Stack({ env }, "next"), tap, "dev", stack);
    expect([inputs.dev, notes]).toEqual([{ ...BASE, pools }, []]);
    expect((await api.get()).spec.topology).toEqual(before);
  });
}

onControllers("import and doctor serve any ClusterClass through a kubeconfig", async ({ platform, stack, tap }) => {
  // The rig's class takes only an object here.
  const extraSettings = realServers ? {} : [];
  const variables = { extraToken: "marker", extraSettings };
  await stack.up(dev({ pools: { web: { replicas: 0, nodeDrainTimeout: "5m" } }, variables, waitFor: "none" }));
  const folder = scratchFolder();
  const env = kubeconfigIn(folder, { tap, platform });
  try {
    const target = ["--backend", "capi", "--namespace", platform.namespace];
    const passed = expect.arrayContaining(["namespace", "watch", "dryRun", "patch", "delete"]);
    expect(await diagnose(env, ...target)).toMatchObject({ code: 0, passed });
    const { inputs, notes, stdout, stderr } = await importInto(
      new Stack({ env }, "next"),
      tap,
      "dev",
      "--show-secrets",
      ...target,
    );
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

scenario("import prints only what the stack that owns a cluster holds in plain", async ({ stack, env }) => {
  const inputs = {
    workerNode: { flavor: "m1.plain", imageName: "marker-image" },
    labels: { team: "plain-team", cost: "marker-label" },
    variables: { extraSettings: { "marker-key": "marker-value" } },
    pools: { a: { replicas: 1, nodeDrainTimeout: "5m", annotations: { "marker-token": "x" } } },
  };
  const secrets = [
    ["workerNode", "imageName"],
    ["labels", "cost"],
    ["variables", "extraSettings"],
    ["pools", "a", "annotations"],
  ];
  await stack.up(dev({ ...inputs, waitFor: "none" }, { secrets }));

  const read = await pcdk(["import", "dev", "--state", "-"], { env, input: exportOf(stack) });
  expect(read.stdout + read.stderr).not.toContain("marker");
  expect(read.stderr).toContain("in stack config, as secrets: dev.workerNode.imageName");
  expect(declaredBy(read.stdout).dev!.inputs).toEqual({
    ...BASE,
    adopt: expect.any(String),
    workerNode: { flavor: "m1.plain", imageName: "config dev.workerNode.imageName" },
    labels: { team: "plain-team" },
    pools: { a: { replicas: 1, nodeDrainTimeout: "5m" } },
  });

  const unread = await pcdk(["import", "dev"], { env: { ...env, PATH: __dirname } });
  expect(unread).toMatchObject({ code: 0, stderr: expect.stringContaining("whose state could not be read") });
  expect(unread.stdout + unread.stderr).not.toMatch(/marker-(image|label|key|value)|m1\.plain|plain-team/);
  expect(declaredBy(unread.stdout).dev!.inputs).toMatchObject({ version: BASE.version, pools: { a: { replicas: 1 } } });
});

scenario("import and drift name another manager, and import does not copy its marks", async (world) => {
  const { api, stack, env, tap } = world;
  const labels = { team: "shop", "kustomize.toolkit.fluxcd.io/name": "infra", "app.kubernetes.io/managed-by": "Helm" };
  const annotations = { "meta.helm.sh/release-name": "clusters", "argocd.argoproj.io/sync-wave": "1" };
  await api.create(manifest({ metadata: { labels, annotations } }));
  const { inputs, stdout, stderr } = await importInto(stack, tap, "dev");
  expect([inputs.dev.labels, inputs.dev.annotations]).toEqual([{ team: "shop" }, undefined]);
  for (const output of [stdout, stderr]) {
    expect(output).toMatch(/Flux \(Kustomization "infra"\) also manages it.*prune: disabled/);
    expect(output).toMatch(/Helm \(release "clusters"\) also manages it.*resource-policy: keep/);
  }
  expect(await driftOf(stack)).toEqual([
    expect.stringMatching(/^dev shared: Flux /),
    expect.stringMatching(/^dev shared: Helm /),
  ]);
  expect((await pcdk(["drift"], { env, input: exportOf(stack) })).code).toBe(2);
});

scenario("a label that the program declares is no other manager's mark", async ({ stack }) => {
  await stack.up(dev({ labels: { "app.kubernetes.io/instance": "shop" }, waitFor: "none" }));
  expect(await driftOf(stack)).toEqual([]);
});
