import { leavesOf, UNKNOWN } from "../../src/core/values";
import { AWS, AWS_POOL, programIn } from "../hypershift/programs";
import { failure, Stack } from "../support/stack";

// No KUBECONFIG and no HOME: there is no server to ask.
const preview = (cluster: object, pool: object | null) =>
  new Stack({ env: {} }).preview(programIn(undefined, cluster, pool));
const problems = async (cluster: object, pool: object | null = null) =>
  (await failure(preview(cluster, pool))).split("\n");

test("without credentials a preview still shows the plan", async () => {
  const { lines, warnings } = await preview({}, {});
  expect(lines).toEqual([
    expect.stringMatching(/^dev: created with platform KubeVirt, release \S+4.19.3-multi: in place$/),
    'workers: pool "workers" added with replicas 2: adds 2 machines',
  ]);
  expect(warnings[0]).toMatch(/not checked against the server.*KUBECONFIG/);
});

test("each field of v1alpha1 names its successor", async () => {
  const aws = {
    ...AWS.aws,
    roles: [],
    kubeCloudControllerCreds: {},
    nodePoolManagementCreds: {},
    controlPlaneOperatorCreds: {},
  };
  const successors = (found: string[]) => found.map((line) => line.replace(/ belongs to v1alpha1.*; use/, ":"));
  const networking = { podCIDR: "10.0.0.0/16", serviceCIDR: "10.1.0.0/16", machineCIDR: "10.2.0.0/16" };
  expect(successors(await problems({ networking, platform: { ...AWS, aws }, configuration: { items: [] } }))).toEqual([
    "networking.podCIDR: networking.clusterNetwork: [{ cidr }]",
    "networking.serviceCIDR: networking.serviceNetwork: [{ cidr }]",
    "networking.machineCIDR: networking.machineNetwork: [{ cidr }]",
    "platform.aws.roles: platform.aws.rolesRef",
    "platform.aws.kubeCloudControllerCreds: platform.aws.rolesRef.kubeCloudControllerARN",
    "platform.aws.nodePoolManagementCreds: platform.aws.rolesRef.nodePoolManagementARN",
    "platform.aws.controlPlaneOperatorCreds: platform.aws.rolesRef.controlPlaneOperatorARN",
    "configuration.items: a key for each resource, such as configuration.oauth",
  ]);
  const pool = { replicas: undefined, nodeCount: 2, platform: { type: "Agent", agent: { minCPUs: 2 } } };
  expect(successors(await problems({}, pool))).toEqual([
    "nodeCount: replicas",
    "platform.agent.minCPUs: platform.agent.agentLabelSelector",
  ]);
});

test("every bad property is named at once", async () => {
  const services = [{ service: "APIServer", servicePublishingStrategy: { type: "LoadBalancer" } }];
  expect(
    await problems({
      name: "d".repeat(60),
      pullSecret: null,
      sshkey: {},
      platform: { type: "AWS", kubevirt: {} },
      services,
    }),
  ).toEqual([
    "pullSecret is required",
    'sshkey is not an input; did you mean "sshKey"?',
    "platform.aws is required on the platform AWS",
    "platform.kubevirt does not apply to the platform AWS",
    "services must also have OAuthServer, Konnectivity, Ignition; leave it out for the defaults",
    expect.stringMatching(/^name is too long/),
  ]);
});

test.each([
  [{ replicas: undefined }, "replicas or autoScaling is required"],
  [{ autoScaling: { min: 1, max: 2 } }, "replicas and autoScaling exclude each other"],
  [{ autoscaling: { min: 1, max: 2 } }, 'autoscaling is not an input; did you mean "autoScaling"?'],
  [{ replicas: null, autoScaling: { min: 3, max: 2 } }, "autoScaling.max must be at least 1, and at least min"],
  [{ replicas: null, autoScaling: { min: 0, max: 2 } }, "autoScaling.min may be 0 only on AWS and Azure"],
  [{ management: { inPlace: { maxUnavailable: 2 } } }, 'management.inPlace needs the upgradeType "InPlace"'],
  [
    { management: { replace: { rollingUpdate: { maxSurge: 0 } } } },
    "management.replace.rollingUpdate needs maxSurge or maxUnavailable above 0",
  ],
  [{ nodeDrainTimeout: 10 }, 'nodeDrainTimeout must be a duration such as "10m"'],
  [{ clusterName: "dev" }, "clusterName is not an input; use cluster"],
])("a pool with %j is refused", async (pool, problem) => {
  expect(await problems({}, pool)).toEqual([problem]);
});

test("input as people type it gives the same plan", async () => {
  const typed = await preview(
    { platform: { type: "kubevirt" }, fips: "false", sshKey: null },
    { replicas: "2", autoScaling: null },
  );
  expect(typed.lines).toEqual((await preview({}, {})).lines);
});

test("an unknown at any depth passes the check", async () => {
  const services = ["APIServer", "OAuthServer", "Konnectivity", "Ignition"].map((service) => ({
    service,
    servicePublishingStrategy: { type: "Route" },
  }));
  const management = {
    upgradeType: "InPlace",
    inPlace: { maxUnavailable: 1 },
    replace: { rollingUpdate: { maxSurge: 1 } },
  };
  const whole: any = {
    cluster: {
      name: "dev",
      namespace: "team",
      release: { image: "ocp" },
      platform: AWS,
      services,
      etcd: { managementType: "Managed" },
    },
    pool: {
      name: "a",
      cluster: "dev",
      platform: AWS_POOL,
      replicas: null,
      autoScaling: { min: 0, max: 2 },
      management,
    },
  };
  for (const [path] of leavesOf(whole)) {
    for (let depth = 2; depth <= path.length; depth++) {
      const inputs = structuredClone(whole);
      path.slice(0, depth - 1).reduce((parent, key) => parent[key], inputs)[path[depth - 1]!] = UNKNOWN;
      expect((await preview(inputs.cluster, inputs.pool)).lines).toHaveLength(2);
    }
  }
});

test("a likely misspelling is warned of deep inside what passes through", async () => {
  const kubevirt = { rootVolume: { type: "Persistent", persistent: { storage: "fast" } } };
  const { warnings } = await preview({}, { platform: { type: "KubeVirt", kubevirt } });
  expect(warnings).toContainEqual(expect.stringMatching(/rootVolume\.persistent\.storage .*"storageClass"/));
});
