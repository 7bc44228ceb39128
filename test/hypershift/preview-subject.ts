import type { Random, Weighted } from "../preview-check/random";
import type { Draft, OpenSubject } from "../preview-check/subject";
import { PREFIX } from "./hashes";
import { openNamespace } from "./management-cluster";
import { CLUSTER, POOL, release } from "./programs";

interface Inputs {
  cluster: any;
  pools: Record<string, any>;
}

type Edit = (inputs: Inputs, random: Random, serial: number) => unknown;

const onCluster =
  (edit: (cluster: any, serial: number) => unknown): Edit =>
  ({ cluster }, _random, serial) =>
    edit(cluster, serial);
const onPool =
  (edit: (pool: any, random: Random, serial: number) => unknown): Edit =>
  ({ pools }, random, serial) =>
    edit(random.pick(Object.values(pools)), random, serial);

/** An upgrade completes only on workers, so no pool that the program declares is ever empty. */
const size = (random: Random) =>
  random.chance(0.75)
    ? { replicas: random.between(1, 4), autoScaling: undefined }
    : { replicas: undefined, autoScaling: { min: random.between(1, 2), max: random.between(2, 4) } };
const pace = (random: Random, upgradeType: string) =>
  upgradeType === "InPlace"
    ? { upgradeType, inPlace: { maxUnavailable: random.pick([1, 2, "50%"]) } }
    : {
        upgradeType,
        replace: {
          rollingUpdate: random.pick([
            { maxSurge: 1 },
            { maxSurge: "50%" },
            { maxSurge: 0, maxUnavailable: 1 },
            { maxSurge: 2, maxUnavailable: 1 },
          ]),
        },
      };
const newPool = (random: Random, { release }: any) => ({
  ...POOL,
  release,
  ...size(random),
  management: pace(random, random.pick(["Replace", "Replace", "InPlace"])),
});
const vmPatch = (serial: number) => ({ annotations: { [`${PREFIX}kubevirt-vm-jsonpatch`]: `[${serial}]` } });
const configure = (part: (serial: number) => object) =>
  onCluster((cluster, serial) => (cluster.configuration = { ...cluster.configuration, ...part(serial) }));

const EDITS: Weighted<[what: string, Edit]> = [
  [6, ["a pool is resized", onPool((pool, random) => Object.assign(pool, size(random)))]],
  [3, ["a pool is added", ({ cluster, pools }, random, serial) => (pools[`p${serial}`] = newPool(random, cluster))]],
  [
    3,
    [
      "a pool is removed",
      ({ pools }, random) => Object.keys(pools).length > 1 && delete pools[random.pick(Object.keys(pools))],
    ],
  ],
  [
    3,
    [
      "a pool's cores",
      onPool((pool, _, cores) => (pool.platform = { type: "KubeVirt", kubevirt: { compute: { cores } } })),
    ],
  ],
  [2, ["a pool's config", onPool((pool, _, serial) => (pool.config = [{ name: `config-${serial}` }]))]],
  [2, ["a pool's pace", onPool((pool, random) => (pool.management = pace(random, pool.management.upgradeType)))]],
  [1, ["a pool's node labels", onPool((pool, _, serial) => (pool.nodeLabels = { serial: `${serial}` }))]],
  [1, ["a pool's VM patch", onPool((pool, _, serial) => (pool.metadata = vmPatch(serial)))]],
  [
    2,
    [
      "every release",
      ({ cluster, pools }, _, serial) =>
        [cluster, ...Object.values(pools)].forEach((it) => (it.release = release(`4.19.${10 + serial}`))),
    ],
  ],
  [1, ["the cluster's release", onCluster((cluster, serial) => (cluster.release = release(`4.19.${10 + serial}`)))]],
  [1, ["the SSH key", onCluster((cluster, serial) => (cluster.sshKey = { name: `key-${serial}` }))]],
  [1, ["the cluster's VM patch", onCluster((cluster, serial) => (cluster.metadata = vmPatch(serial)))]],
  [1, ["the channel", onCluster((cluster, serial) => (cluster.channel = `stable-${serial}`))]],
  [1.5, ["the proxy", configure((serial) => ({ proxy: { httpsProxy: `http://proxy-${serial}.example.com` } }))]],
  [
    1,
    [
      "the registries",
      configure((serial) => ({ image: { registrySources: { blockedRegistries: [`r${serial}.example.com`] } } })),
    ],
  ],
];

export const openHyperShiftSubject: OpenSubject = async (first, report) => {
  const { namespace, stack, tap, operator, server, list, patch, close } = await openNamespace(undefined, report);
  const versions: Inputs[] = [];
  let serial = 2;
  function draft(edits: string[]): Draft {
    const { cluster, pools } = versions.at(-1)!;
    const resources = Object.entries(pools).map(([name, pool]) => [
      name,
      {
        kind: "hypershift:NodePool",
        inputs: (ids: any) => ({ namespace, ...pool, clusterUid: ids.dev.split("/").at(-1) }),
      },
    ]);
    return {
      program: {
        dev: { kind: "hypershift:HostedCluster", inputs: { namespace, ...cluster } },
        ...Object.fromEntries(resources),
      },
      pools: Object.fromEntries(Object.keys(pools).map((name) => [name, [name]])),
      edits,
    };
  }
  return {
    stack,
    offlineEnv: {},
    tap,
    close,
    next(random) {
      if (versions.length === 0) {
        versions.push({ cluster: CLUSTER, pools: { a: newPool(first, CLUSTER) } });
        return draft(["a new cluster"]);
      }
      const inputs = JSON.parse(JSON.stringify(versions.at(-1)));
      const edits = Array.from({ length: random.between(1, 2) }, () => random.weighted(EDITS));
      for (const [, edit] of edits) edit(inputs, random, ++serial);
      versions.push(inputs);
      return draft(edits.map(([what]) => what));
    },
    revert: () => (versions.pop(), draft([])),
    livePools: async () => (await list("nodepools")).map(({ metadata }) => metadata.name),
    settle: operator.settle,
    holdMachines: async (held) => void (operator.faults.holdMachines = held),
    async interfere(random) {
      const { apiVersion, kind, metadata, spec } = random.pick(await list("nodepools"));
      if (random.chance(0.3)) {
        const name = `theirs-${++serial}`;
        await server.client.call("POST", `/apis/${apiVersion}/namespaces/${namespace}/nodepools`, {
          apiVersion,
          kind,
          metadata: { name },
          spec,
        });
        return { what: `someone adds the pool ${name}`, pools: [name] };
      }
      const { name } = metadata;
      if (spec.autoScaling) {
        await operator.autoscale(name, random.between(spec.autoScaling.min, spec.autoScaling.max));
        return { what: `the autoscaler resizes ${name}`, pools: [name] };
      }
      await patch(`nodepools/${name}`, { spec: { replicas: random.other([1, 2, 3], spec.replicas) } });
      return { what: `someone resizes ${name}`, pools: [name], drift: true };
    },
  };
};
