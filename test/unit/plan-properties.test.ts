import fc from "fast-check";
import { applyPatch } from "fast-json-patch";
import { KEYED_LISTS, wireOf, writeCluster } from "../../src/capi/api/cluster";
import { v1beta1 } from "../../src/capi/api/v1beta1";
import { edited, editsOf } from "../../src/capi/model/edits";
import { parseInputs } from "../../src/core/inputs";
import { isUncertain } from "../../src/core/plan/change";
import { subjectOf } from "../../src/core/plan/render";
import { copy, isFields, leavesOf, UNKNOWN } from "../../src/core/values";
import { guardedPatch } from "../../src/kube/patch";
import { backend } from "../../src/pcd/cluster-backend";
import { pcdFlavor } from "../../src/pcd/flavor";
import { actualPool, clusterInputs, expectDeclared } from "../support/specs";
import { seeds } from "../support/suite";
import { created, owner, parsed } from "../support/wire";

const { rules } = pcdFlavor;
const spec = clusterInputs(3).map((inputs) => ({ name: "dev", ...inputs }));
const seeded = { seed: 1, numRuns: seeds(50, 500) };
const theirs = {
  name: "theirs",
  class: "ost-md",
  replicas: 7,
  minReadySeconds: 5,
  readinessGates: [{ conditionType: "X" }],
};

function served(olds: any, at: number): any {
  const cluster = created(v1beta1, olds);
  (cluster.spec.topology.workers ??= { machineDeployments: [] }).machineDeployments.splice(at, 0, copy(theirs));
  return cluster;
}

const liveOf = (cluster: any) => ({ cluster: parsed(v1beta1, cluster), deployments: [] });

function plan(olds: any, news: any, cluster: any, withLive = true) {
  const live = liveOf(cluster);
  const { outputs } = backend.observe(live, olds);
  return backend.plan(olds, news, { requester: owner, hints: {}, outputs, live: withLive ? live : undefined });
}

function patchOf(changes: any[], wire: any) {
  const { cluster } = liveOf(wire);
  const draft = edited(cluster, editsOf(changes, rules), { by: "cluster", rules });
  return guardedPatch(wireOf(cluster), writeCluster(v1beta1, cluster, draft), { keyedLists: KEYED_LISTS });
}

const patchFor = (olds: any, news: any, cluster: any) => patchOf(plan(olds, news, cluster), cluster);

const patched = (cluster: any, patch: any) => applyPatch(copy(cluster), copy(patch), true).newDocument;
const poolsOf = (cluster: any): any[] => cluster.spec.topology.workers.machineDeployments;
const forAnyTwo = (check: (olds: any, news: any, cluster: any) => void) =>
  fc.assert(
    fc.property(spec, spec, fc.nat(4), (olds, news, at) => check(olds, news, served(olds, at))),
    seeded,
  );

test("the patch gives the declared cluster, and leaves another writer's pool alone", () => {
  forAnyTwo((olds, news, cluster) => {
    const after = patched(cluster, patchFor(olds, news, cluster));
    expectDeclared(after, news);
    expect(poolsOf(after).filter(({ name }) => name === "theirs")).toEqual([theirs]);
  });
});

test("a second plan is empty, and so is the same patch made again", () => {
  forAnyTwo((olds, news, cluster) => {
    const after = patched(cluster, patchFor(olds, news, cluster));
    expect(plan(backend.observe(liveOf(after), news).spec, news, after)).toEqual([]);
    expect(patchOf(plan(olds, news, cluster), after)).toEqual([]);
  });
});

test("key order changes nothing", () => {
  const reversed = (value: any): any =>
    isFields(value)
      ? Object.fromEntries(
          Object.entries(value)
            .reverse()
            .map(([key, item]) => [key, reversed(item)]),
        )
      : value;
  forAnyTwo((olds, news, cluster) => {
    expect(plan(olds, reversed(olds), cluster)).toEqual([]);
    expect(patchFor(reversed(olds), reversed(news), cluster)).toEqual(patchFor(olds, news, cluster));
  });
});

test("the plan names a roll for exactly the pools whose machines change", () => {
  const machine = (cluster: any, pool: any) => {
    const { workerNode, rootVolume, network, failureDomain } = actualPool(cluster, pool);
    return JSON.stringify([
      workerNode.flavor,
      workerNode.imageName,
      rootVolume?.sizeGiB,
      rootVolume?.type,
      network,
      failureDomain,
    ]);
  };
  const withMachines = (inputs: any) => ({
    ...inputs,
    pools: Object.fromEntries(
      Object.entries<any>(inputs.pools).map(([name, { autoscale, ...pool }]) => [name, { ...pool, replicas: 2 }]),
    ),
  });
  fc.assert(
    fc.property(spec.map(withMachines), spec.map(withMachines), (olds, news) => {
      const cluster = served(olds, 0);
      const after = patched(cluster, patchFor(olds, news, cluster));
      const rolled = poolsOf(after).filter((pool) =>
        poolsOf(cluster).some((old) => old.name === pool.name && machine(cluster, old) !== machine(after, pool)),
      );
      const named = plan(olds, news, cluster).filter(
        (change) => change.effect === "rolls" && change.pool && !isUncertain(change),
      );
      expect(named.map(({ pool }) => pool).sort()).toEqual(rolled.map(({ name }) => name).sort());
    }),
    seeded,
  );
});

test("a patch that meets a shifted list of pools fails, or is still right", () => {
  forAnyTwo((olds, news, cluster) => {
    const patch = patchFor(olds, news, cluster);
    const shifted = copy(cluster);
    poolsOf(shifted).unshift({ ...theirs, name: "theirs-too" });
    let after;
    try {
      after = patched(shifted, patch);
    } catch (error: any) {
      return void expect(error.name).toBe("TEST_OPERATION_FAILED");
    }
    expectDeclared(after, news);
  });
});

test("an unknown at any depth passes the check, and plans no certain harm", () => {
  fc.assert(
    fc.property(spec, fc.nat(), fc.nat(), (olds, leaf, depth) => {
      const leaves = leavesOf(olds);
      const [whole] = leaves[leaf % leaves.length]!;
      const path = whole.slice(0, 1 + (depth % whole.length));
      const news = copy(olds);
      path.slice(0, -1).reduce((holder, key) => holder[key], news)[path.at(-1)!] = UNKNOWN;
      const checked = parseInputs<any>(backend.schema, news);
      expect([...checked.problems, ...backend.rules(checked.spec)]).toEqual([]);
      expect(backend.creation(checked.spec)).toHaveLength(1);
      for (const withLive of [true, false]) {
        const changes = plan(olds, checked.spec, served(olds, 0), withLive);
        expect(changes).not.toEqual([]);
        expect(changes.filter((change) => change.effect !== "in place" && !isUncertain(change))).toEqual([]);
        expect(changes.map(subjectOf).join()).not.toContain(UNKNOWN);
      }
    }),
    { ...seeded, numRuns: 3 * seeded.numRuns },
  );
});
