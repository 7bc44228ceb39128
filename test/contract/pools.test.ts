import { type Api, causesOf, conditionOf, connect, contractOn, contractOnBoth, eventually, manifest } from "./api";
import { pools, workerNode } from "./api";

const paused = "cluster.x-k8s.io/paused";
const onePool = (fields: object) => manifest({ pools: [{ name: "a", replicas: 1, ...fields }] });
const add = (path: string, value: unknown) => ({ op: "add", path, value });
const setImage = (api: Api, imageName: string) => api.apply({ workerNode: { ...workerNode, imageName } });
const machinesOf = async (api: Api): Promise<any[]> => (await api.get("machines")).items;
const namesOf = async (api: Api) => (await machinesOf(api)).map(({ metadata }) => metadata.name);
const machinesUntil = (api: Api, check: (machines: any[]) => void) => eventually(() => machinesOf(api), check);
const poolUntil = async (api: Api, check: (deployment: any) => void) =>
  (await eventually(api.deployments, ([deployment]) => check(deployment)))[0];
const hasCondition = (type: string, fields: object) => (object: any) =>
  expect(conditionOf(object, type)).toMatchObject(fields);

contractOnBoth("a pool's settings reach its MachineDeployment and Machines without a roll", async (api) => {
  await api.create(onePool({}));
  await api.settled(1);
  const [before] = await namesOf(api);
  const metadata = { labels: { team: "ml" }, annotations: { note: "x" } };
  const strategy = { type: "RollingUpdate", rollingUpdate: { maxSurge: 2, deletePolicy: "Oldest" } };
  const settings = { metadata, strategy, nodeDrainTimeout: "5m", minReadySeconds: 1 };
  await api.patch(Object.entries(settings).map(([name, value]) => add(`${pools}/0/${name}`, value)));

  const [machine] = await machinesUntil(api, (machines) =>
    expect(machines).toMatchObject([{ metadata: { name: before, ...metadata }, spec: { nodeDrainTimeout: "5m0s" } }]),
  );
  const [deployment] = await api.deployments();
  expect(deployment).toMatchObject({
    metadata: { ...metadata, annotations: { note: "x", "machinedeployment.clusters.x-k8s.io/revision": "1" } },
    spec: {
      minReadySeconds: 1,
      strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: 2, maxUnavailable: 0, deletePolicy: "Oldest" } },
      template: { metadata, spec: { nodeDrainTimeout: "5m0s" } },
    },
  });
  expect(machine).toMatchObject({
    metadata: {
      labels: {
        "cluster.x-k8s.io/cluster-name": "dev",
        "cluster.x-k8s.io/deployment-name": deployment.metadata.name,
        "topology.cluster.x-k8s.io/deployment-name": "a",
      },
      ownerReferences: [{ kind: "MachineSet", controller: true }],
    },
    spec: { version: "v1.33.2", infrastructureRef: { name: before }, nodeDeletionTimeout: "10s" },
    status: { phase: "Running", infrastructureReady: true, nodeRef: { name: expect.any(String) } },
  });
});

contractOnBoth("a stuck roll shows in the Machines, and going back replaces them all", async (api, platform) => {
  await api.create(onePool({}));
  await api.settled(1);
  const [original] = await namesOf(api);
  await platform.holdMachines(true);
  await setImage(api, "ub24");

  const deployment = await poolUntil(api, (now) => {
    expect(now.status).toMatchObject({ replicas: 2, updatedReplicas: 1, v1beta2: { readyReplicas: 1 } });
    hasCondition("RollingOut", { status: "True" })(now);
    hasCondition("MachinesReady", { status: "False", message: expect.stringContaining("* InfrastructureReady: ") })(
      now,
    );
  });
  const machines = await machinesOf(api);
  const [old, stuck] = [true, false].map((first) =>
    machines.find((each) => (each.metadata.name === original) === first),
  );
  hasCondition("UpToDate", { status: "False", message: expect.stringMatching(/Machine is not up-to-date/) })(old);
  hasCondition("InfrastructureReady", { status: "False", reason: "NotReady" })(stuck);
  hasCondition("NodeHealthy", { status: "Unknown", reason: "InspectionFailed" })(stuck);
  expect(stuck.status.phase).toBe("Provisioning");
  expect(conditionOf(deployment, "MachinesReady").message).toContain(`* Machine ${stuck.metadata.name}:`);

  await setImage(api, "ub22");
  await machinesUntil(api, (now) =>
    expect(now.map(({ metadata }) => metadata.name)).not.toContain(stuck.metadata.name),
  );
  await platform.holdMachines(false);
  await api.settled(1);
  expect(await namesOf(api)).not.toContain(original);
});

contractOnBoth("with OnDelete, a machine is renewed only when it is deleted", async (api, platform) => {
  await api.create(onePool({ strategy: { type: "OnDelete" } }));
  await api.settled(1);
  const [name] = await namesOf(api);
  await setImage(api, "ub24");
  await poolUntil(api, ({ status }) => expect(status.v1beta2).toMatchObject({ upToDateReplicas: 0, readyReplicas: 1 }));
  expect(await namesOf(api)).toEqual([name]);

  expect((await api.send("DELETE", `machines/${name}`)).body.metadata.deletionTimestamp).toBeDefined();
  await api.settled(1);
  expect(await platform.machines("dev")).toMatchObject([{ ready: true, imageName: "ub24" }]);
  expect((await api.send("DELETE", `machines/${name}`)).body).toMatchObject({
    code: 404,
    details: { kind: "machines" },
  });
});

contractOnBoth("a disruption budget blocks a drain, and the Machine names the pod", async (api, platform) => {
  await api.create(onePool({}));
  await api.settled(1);
  await platform.blockDrains("dev");
  await api.patch([add(`${pools}/0/replicas`, 0)]);
  const message = expect.stringMatching(
    /^Drain not completed yet \(started at \S+\):\n\* Pod \S+\/web-\w+: cannot evict pod as it would violate the pod's disruption budget\. The disruption budget web needs 1 healthy pods and has 1 currently$/,
  );
  await machinesUntil(api, ([{ status }]) => {
    hasCondition("Deleting", { status: "True", reason: "DrainingNode", message })({ status });
    expect(status).toMatchObject({ phase: "Deleting", deletion: { nodeDrainStartTime: expect.any(String) } });
    expect(status.conditions).toContainEqual(expect.objectContaining({ type: "DrainingSucceeded", status: "False" }));
  });
  await poolUntil(api, (now) => {
    hasCondition("MachinesReady", { message: expect.stringContaining("stage: DrainingNode") })(now);
    hasCondition("ScalingDown", { status: "True", message: "Scaling down from 1 to 0 replicas" })(now);
  });

  await api.patch([add(`${pools}/0/nodeDrainTimeout`, "1s")]);
  await api.settled(0);
});

for (const [how, pause, resume] of [
  ["spec.paused", add("/spec/paused", true), add("/spec/paused", false)],
  ["the paused annotation", add("/metadata/annotations", { [paused]: "" }), add("/metadata/annotations", {})],
] as const) {
  contractOnBoth(`${how} on a cluster accepts writes and applies none`, async (api) => {
    await api.create(onePool({ replicas: 0 }));
    await api.settled(0);
    await api.patch([pause, add(`${pools}/0/replicas`, 1)]);
    await api.until((cluster) => {
      hasCondition("TopologyReconciled", { status: "False", reason: "Paused" })(cluster);
      hasCondition("Paused", { status: "True" })(cluster);
    });
    const { spec } = await poolUntil(api, hasCondition("Paused", { status: how === "spec.paused" ? "True" : "False" }));
    expect(spec.replicas).toBe(0);
    await api.patch([resume]);
    await api.settled(1);
  });
}

contractOnBoth("a paused pool takes its new spec and does not act on it", async (api) => {
  await api.create(onePool({ replicas: 0 }));
  await api.settled(0);
  const { body } = await api.patch([
    add(`${pools}/0/metadata`, { annotations: { [paused]: "" } }),
    add(`${pools}/0/replicas`, 1),
  ]);
  await api.until(hasCondition("TopologyReconciled", { status: "True", observedGeneration: body.metadata.generation }));
  const { metadata, spec, status } = await poolUntil(api, hasCondition("Paused", { status: "True" }));
  expect([spec.replicas, await namesOf(api)]).toEqual([1, []]);
  expect(status.observedGeneration).toBeLessThan(metadata.generation);
  await api.patch([{ op: "remove", path: `${pools}/0/metadata` }]);
  await api.settled(1);
});

for (const [annotation, versions] of [
  ["defer-upgrade", ["v1.34.1", "v1.33.2", "v1.34.1"]],
  ["hold-upgrade-sequence", ["v1.34.1", "v1.33.2", "v1.33.2"]],
] as const) {
  contractOnBoth(`${annotation} holds back a pool's version, and its other changes`, async (api, _, release) => {
    const metadata = { annotations: { [`topology.cluster.x-k8s.io/${annotation}`]: "false" } };
    const list = [{ name: "a" }, { name: "b", metadata }, { name: "c" }];
    await api.create(manifest({ pools: list.map((pool) => ({ ...pool, replicas: 0 })) }));
    await api.settled(0);
    await api.patch([add("/spec/topology/version", "v1.34.1"), add(`${pools}/1/replicas`, 1)]);
    const deployments = await eventually(api.deployments, (all) =>
      expect(all.map(({ spec }) => spec.template.spec.version)).toEqual(versions),
    );
    const reason = release === "1.10" ? "MachineDeploymentsUpgradePending" : "MachineDeploymentsUpgradeDeferred";
    await api.until(hasCondition("TopologyReconciled", { status: "False", reason }));
    expect(deployments[1].spec.replicas).toBe(0);
    expect(causesOf(await api.patch([add("/spec/topology/version", "v1.34.2")]))).toEqual(["spec.topology.version"]);

    await api.patch([{ op: "remove", path: `${pools}/1/metadata` }]);
    await api.settled(1);
  });
}

contractOnBoth("pools upgrade one at a time", async (api, platform, release) => {
  await api.create(
    manifest({
      pools: [
        // Its upgrade lasts until its machine is deleted.
        { name: "a", replicas: 1, strategy: { type: "OnDelete" } },
        { name: "b", replicas: 0 },
      ],
    }),
  );
  await api.settled(1);
  const [old] = await namesOf(api);
  const versions = async () => (await api.deployments()).map(({ spec }) => spec.template.spec.version);
  await platform.upgrade("dev", "v1.34.1");
  await eventually(versions, ([first]) => expect(first).toBe("v1.34.1"));
  const reason = release === "1.10" ? "MachineDeploymentsUpgradePending" : "ClusterUpgrading";
  await api.until(hasCondition("TopologyReconciled", { status: "False", reason }));
  expect(await versions()).toEqual(["v1.34.1", "v1.33.2"]);
  await api.send("DELETE", `machines/${old}`);
  await eventually(versions, (all) => expect(all).toEqual(["v1.34.1", "v1.34.1"]));
  await api.settled(1);
});

contractOnBoth("the webhook checks a health check, and from 1.14 a strategy", async (api, _, release) => {
  const causes = async (fields: object) => {
    const reply = await api.post(onePool(fields), "dryRun=All");
    return reply.status === 201 ? [] : causesOf(reply).map((field: string) => field.replace(/.*\[a\]\./, ""));
  };
  const refused = [
    ...(await causes({ machineHealthCheck: { nodeStartupTimeout: "10s" } })),
    ...(await causes({ machineHealthCheck: { enable: true } })),
    ...(await causes({ strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: 0, maxUnavailable: 0 } } })),
  ];
  expect(refused).toEqual(
    release === "1.10"
      ? ["machineHealthCheck.nodeStartupTimeout", "machineHealthCheck.enable"]
      : ["healthCheck.checks.nodeStartupTimeoutSeconds", "healthCheck.enable", "rollout.strategy.rollingUpdate"],
  );
});

contractOn("1.14", "taints change in place, and rollout.after replaces older machines", async (api, platform) => {
  const current = connect(platform, "v1beta2");
  await api.create(onePool({}));
  await api.settled(1);
  const [name] = await namesOf(api);
  const taints = [{ key: "gpu", value: "true", effect: "NoSchedule", propagation: "Always" }];
  expect(
    (await current.patch([add(`${pools}/0/taints`, [{ ...taints[0], key: "node.kubernetes.io/x" }])])).status,
  ).toBe(422);
  await current.patch([add(`${pools}/0/taints`, taints)]);
  const [{ status }] = await machinesUntil(current, (machines) =>
    expect(machines).toMatchObject([
      { metadata: { name }, spec: { taints, deletion: { nodeDeletionTimeoutSeconds: 10 } } },
    ]),
  );
  expect(status.initialization).toEqual({ bootstrapDataSecretCreated: true, infrastructureProvisioned: true });
  expect(Object.keys(status.nodeRef)).toEqual(["name"]);

  const [{ metadata }] = await machinesOf(api);
  const after = Date.parse(metadata.creationTimestamp) + 1000;
  await eventually(
    async () => Date.now(),
    (now) => expect(now).toBeGreaterThan(after),
  );
  await current.patch([add(`${pools}/0/rollout`, { after: new Date(after).toISOString().replace(".000", "") })]);
  await api.settled(1);
  expect(await namesOf(api)).not.toContain(name);
});
