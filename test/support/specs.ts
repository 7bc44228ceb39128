import fc from "fast-check";
import { deploymentUnit, network } from "../contract/api";

const optional = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const mapOf = <T>(keys: string[], value: fc.Arbitrary<T>) =>
  fc.dictionary(fc.constantFrom(...keys), value, { noNullPrototype: true, maxKeys: keys.length });

const image = fc.constantFrom("ub22", "ub24");
const flavor = fc.constantFrom("m1.medium", "m1.large");
const rootVolume = fc.constantFrom({ sizeGiB: 20 }, { sizeGiB: 40 }, { sizeGiB: 20, type: "ssd" });
const otherNetwork = { networkID: "11111111-1111-1111-1111-111111111111", subnetID: network.subnetID };

const pool = (most: number) =>
  fc
    .tuple(
      fc.oneof(
        fc.record({ replicas: fc.nat(most) }),
        fc.record({ autoscale: fc.record({ min: fc.nat(most), max: fc.integer({ min: most + 1, max: 9 }) }) }),
      ),
      fc.record({
        failureDomain: optional(fc.constantFrom("az1", "az2")),
        rollingUpdate: optional(fc.constantFrom({ maxSurge: 2 }, { maxSurge: "25%", maxUnavailable: 1 })),
        annotations: optional(mapOf(["team", "example.com/a.b", "toString"], fc.constantFrom("", "x", "a/b~c"))),
        workerNode: optional(fc.record({ flavor: optional(flavor), imageName: optional(image) })),
        rootVolume: optional(rootVolume),
        network: optional(fc.constant(otherNetwork)),
      }),
    )
    .map(([size, rest]) => ({ ...size, ...rest }));

/** Any cluster of one name, unit and network, whose pools have at most this many machines. */
export const clusterInputs = (mostMachines: number) =>
  fc
    .record({
      workerNode: fc.record({ flavor, imageName: image }),
      rootVolume: optional(rootVolume),
      pools: mapOf(["a", "b", "c", "constructor", "0"], pool(mostMachines)),
      labels: optional(mapOf(["team", "example.com/tier", "valueOf"], fc.constantFrom("", "x", "y"))),
      apiServerFlags: optional(fc.subarray(["--v=2", "--v=4", "--audit-log-maxage=7"])),
      schedulerFlags: optional(fc.subarray(["--v=2", "--profiling=false"])),
      enableSSH: optional(fc.boolean()),
      variables: optional(
        fc.record({
          extraSettings: optional(mapOf(["a/b", "~", "c"], fc.constantFrom<unknown>(1, "x", [1], { d: 1 }))),
        }),
      ),
    })
    .map((inputs): any => JSON.parse(JSON.stringify({ version: "1.33.2", deploymentUnit, network, ...inputs })));

const AUTOSCALER = "cluster.x-k8s.io/cluster-api-autoscaler-node-group";

/** What the server must hold for a declared pool, worked out without the provider's code. */
export function expectedPool(
  cluster: any,
  { replicas, autoscale, failureDomain, rollingUpdate, annotations, ...own }: any,
) {
  return {
    replicas,
    failureDomain,
    rollingUpdate,
    annotations: {
      ...annotations,
      ...(autoscale && {
        [`${AUTOSCALER}-min-size`]: `${autoscale.min}`,
        [`${AUTOSCALER}-max-size`]: `${autoscale.max}`,
      }),
    },
    workerNode: { ...cluster.workerNode, ...own.workerNode },
    rootVolume: own.rootVolume ?? cluster.rootVolume,
    network: own.network ?? cluster.network,
  };
}

/** The same view of a pool on the server. */
export function actualPool(cluster: any, pool: any) {
  const value = (name: string) =>
    [...(pool.variables?.overrides ?? []), ...cluster.spec.topology.variables].find(
      (variable) => variable.name === name,
    )?.value;
  return {
    replicas: pool.replicas,
    failureDomain: pool.failureDomain,
    rollingUpdate: pool.strategy?.rollingUpdate,
    annotations: pool.metadata?.annotations ?? {},
    workerNode: value("workerNode"),
    rootVolume: value("rootVolume"),
    network: value("network"),
  };
}

const THEIRS = /theirs/;

/** Holds a live cluster to the inputs. Whatever has "theirs" in its name is another writer's. */
export function expectDeclared(live: any, inputs: any) {
  const { workers, variables } = live.spec.topology;
  const ours = (workers?.machineDeployments ?? []).filter(({ name }: any) => !THEIRS.test(name));
  const byName = ([a]: any[], [b]: any[]) => a.localeCompare(b);
  expect(ours.map((pool: any) => [pool.name, actualPool(live, pool)]).sort(byName)).toEqual(
    Object.entries(inputs.pools)
      .map(([name, pool]) => [name, expectedPool(inputs, pool)])
      .sort(byName),
  );
  const value = (name: string) => variables.find((variable: any) => variable.name === name)?.value;
  const flags = (name: string) =>
    (value(name) ?? []).filter((flag: string) => !/theirs|advertise|authentication/.test(flag)).sort();
  const labels = Object.entries(live.metadata.labels ?? {}).filter(([key]) =>
    ["team", "example.com/tier", "valueOf"].includes(key),
  );
  expect([Object.fromEntries(labels), flags("apiServerFlags"), flags("schedulerFlags")]).toEqual([
    inputs.labels ?? {},
    (inputs.apiServerFlags ?? []).toSorted(),
    (inputs.schedulerFlags ?? []).toSorted(),
  ]);
  expect(["workerNode", "rootVolume", "enableSSH", "extraSettings"].map(value)).toEqual([
    inputs.workerNode,
    inputs.rootVolume,
    inputs.enableSSH,
    inputs.variables?.extraSettings,
  ]);
}
