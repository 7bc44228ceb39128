import type { Random, Weighted } from "../preview-check/random";
import type { Draft, OpenSubject } from "../preview-check/subject";
import { Stack } from "../support/stack";
import { holds } from "./plane";
import { BASE, controlPlane, openNvke, pool, uuid } from "./scenario";

/** More ticks than a node needs to boot, and than a controller needs to notice a write. */
const QUIET_TICKS = 12;

type Edit = (inputs: any, random: Random, name: string) => unknown;

const somePool = (edit: (pool: any, random: Random) => unknown): Edit => {
  return ({ nodePools }, random) => edit(random.pick(Object.values(nodePools)), random);
};

const EDITS: Weighted<[what: string, Edit]> = [
  [
    8,
    [
      "a pool is resized",
      somePool((it, random) => (it.desiredNodeCount = random.other([0, 1, 2, 3, 4], it.desiredNodeCount))),
    ],
  ],
  [5, ["a pool is added", ({ nodePools }, random, name) => (nodePools[name] = pool(random.between(0, 3)))]],
  [
    4,
    [
      "a pool is renamed",
      (inputs, random, name) => {
        const old = random.pick(Object.keys(inputs.nodePools));
        inputs.nodePools[name] = pool(inputs.nodePools[old].desiredNodeCount);
        delete inputs.nodePools[old];
      },
    ],
  ],
  [
    4,
    [
      "a pool is removed",
      ({ nodePools }, random) =>
        Object.keys(nodePools).length > 1 && delete nodePools[random.pick(Object.keys(nodePools))],
    ],
  ],
  [3, ["a pool's release", somePool(({ nico }, random) => (nico.release = random.other(["r1", "r2"], nico.release)))]],
  [
    2,
    [
      "a pool's description",
      somePool((it, random) => (it.description = random.other([undefined, "a", "b"], it.description))),
    ],
  ],
  [2, ["a pool's provisioning", somePool((it) => (it.autoProvisionDisabled = !it.autoProvisionDisabled))]],
  [
    3,
    [
      "the control plane's size",
      ({ controlPlaneConfig: config }, random) => (config.desiredCount = random.other([1, 3, 5], config.desiredCount)),
    ],
  ],
  [
    3,
    [
      "the version",
      (inputs) =>
        (inputs.controlPlaneKubernetesVersion = inputs.controlPlaneKubernetesVersion.replace(
          /\d+$/,
          (patch: string) => +patch + 1,
        )),
    ],
  ],
  [
    2,
    [
      "the control plane's release",
      ({ controlPlaneConfig: { nico } }, random) => (nico.release = random.other(["r1", "r2"], nico.release)),
    ],
  ],
  [1, ["recycling", (inputs) => (inputs.enableCPNodeRecycling = !inputs.enableCPNodeRecycling)]],
  [1, ["encryption", (inputs) => (inputs.etcdEncrypted = true)]],
  // NVKE does not promise to act on this, so its line can only say "may".
  [0.4, ["the first instance type", ({ controlPlaneConfig: { nico } }) => nico.instanceTypePreference.reverse()]],
];

/** The control plane's nodes are reported as a pool, so that the cluster's own lines are checked too. */
export const openNvkeSubject: OpenSubject = async (first, report) => {
  const { plane, tap, env, close } = await openNvke();
  let [reported, serial] = ["[]", 0];
  plane.onTick = () => {
    const machines = plane.nodes.map((node) => ({
      name: node.name,
      pool: node.controlPlane ? "(control plane)" : plane.pools.find(({ id }) => id === node.nodePoolID).name,
      ready: holds(node, "kubernetesReady"),
    }));
    if (JSON.stringify(machines) !== reported) report(machines);
    reported = JSON.stringify(machines);
  };
  const versions: any[] = [];
  const draft = (edits: string[]): Draft => ({
    program: { dev: { kind: "nvke:Cluster", inputs: versions.at(-1) } },
    pools: { dev: Object.keys(versions.at(-1).nodePools) },
    edits,
  });
  return {
    stack: new Stack({ env }),
    offlineEnv: {},
    tap,
    growsFirst: true,
    close,
    next(random) {
      if (versions.length === 0) {
        const config = controlPlane(first.pick([1, 3]), {
          maxSurge: 1,
          nico: { instanceTypePreference: [uuid(5), uuid(6)] },
        });
        versions.push({ ...BASE, ...config, enableCPNodeRecycling: first.chance(0.7), nodePools: { a: pool(2) } });
        return draft(["a new cluster"]);
      }
      const inputs = JSON.parse(JSON.stringify(versions.at(-1)));
      const edits = Array.from({ length: random.between(1, 2) }, () => random.weighted(EDITS));
      for (const [, edit] of edits) edit(inputs, random, `p${++serial}`);
      versions.push(inputs);
      return draft(edits.map(([what]) => what));
    },
    revert: () => (versions.pop(), draft([])),
    livePools: async () => plane.pools.map(({ name }) => name),
    async settle() {
      for (let quiet = 0; quiet < QUIET_TICKS; quiet++) {
        const before = reported;
        plane.tick();
        if (reported !== before) quiet = 0;
      }
    },
    holdMachines: async (held) => void (plane.held = held),
    async interfere(random) {
      if (random.chance(0.3)) {
        const name = `theirs-${++serial}`;
        plane.createPool({ clusterID: plane.clusters[0].id, name, ...pool(1) });
        return { what: `someone adds the pool ${name}`, pools: [name] };
      }
      const chosen = random.pick(plane.pools);
      plane.patchPool(chosen, { desiredNodeCount: chosen.desiredNodeCount + 1 });
      return { what: `someone grows the pool ${chosen.name}`, pools: [chosen.name], drift: true };
    },
  };
};
