import fc from "fast-check";
import { copy } from "../../src/core/values";
import { backend } from "../../src/nvke/backend";
import { CLUSTER_DEFAULTS, POOL_DEFAULTS } from "../../src/nvke/model/fields";
import { newCluster, patchFor } from "../../src/nvke/model/requests";
import { Plane } from "../nvke/plane";
import { BASE, controlPlane, pool, uuid } from "../nvke/scenario";

const requester = { project: "infra", stack: "test", name: "dev" };
const some = (fields: Record<string, unknown[]>) =>
  fc.record(
    Object.fromEntries(Object.entries(fields).map(([key, values]) => [key, fc.constantFrom(undefined, ...values)])),
  );
const [flag, memory] = [
  [true, false],
  ["16Gi", "2Gi", "32Gi"],
];
const nico = [
  { release: "r2" },
  { vpcPrefixIDs: [], subnetIDs: [uuid(6), uuid(6)] },
  { vpcPrefixIDs: [uuid(7), uuid(8)] },
];

const specs = fc
  .tuple(
    fc.constantFrom(1, 3, 5),
    some({ nico, autoScaleDownDisabled: flag, provisioningMonitorDisabled: flag, systemReservedMemory: memory }),
    fc.nat(3),
    some({ nico, description: ["", "x"], recycleBudget: [0, 1], kubeReservedMemory: memory, autoModeDisabled: flag }),
  )
  .map(([size, config, count, more]): any =>
    copy({ ...BASE, name: "dev", ...controlPlane(size, config), nodePools: { a: pool(count, more) } }),
  );

function planOn(plane: Plane, olds: any, news: any) {
  const live = { cluster: plane.clusters[0], pools: plane.pools, nodes: [], requester };
  const { spec, outputs } = backend.observe(live, olds);
  // No node ever boots here, so each update would also wait for them.
  return backend.plan(spec, news, { requester, hints: {}, outputs, live }).filter(({ action }) => action !== "resume");
}

test("for any two specs, the server takes the patches, and then nothing differs from the second", () => {
  const property = fc.property(specs, specs, (from, to) => {
    const plane = new Plane();
    const cluster = plane.createCluster(copy(newCluster(from, { ...requester, claim: "claim" })));
    expect(planOn(plane, from, from)).toEqual([]);
    const changes = planOn(plane, from, to);
    const editsOf = (name?: string) => changes.flatMap(({ pool, edit = [] }) => (pool === name ? edit : []));
    plane.patchCluster(cluster, patchFor(CLUSTER_DEFAULTS, cluster, editsOf()) ?? {});
    plane.patchPool(plane.pools[0], patchFor(POOL_DEFAULTS, plane.pools[0], editsOf("a")) ?? {});
    expect([planOn(plane, to, to), planOn(plane, from, to)]).toEqual([[], []]);
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});
