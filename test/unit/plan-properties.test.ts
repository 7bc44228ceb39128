import fc from "fast-check";
import { applyPatch } from "fast-json-patch";
import { type Change, EFFECTS } from "../../src/core/plan/worded";
import { parseInputs } from "../../src/core/inputs";
import { parsePlanLine, planLine } from "../../src/core/plan/worded-line";
import { copy, isFields, leavesOf, UNKNOWN } from "../../src/core/values";
import { guardedPatch } from "../../src/kube/patch";
import { applyEdits, editsOf, newCluster } from "../../src/pcd/model/edits";
import { observeCluster } from "../../src/pcd/model/observe";
import { clusterCreation, planCluster } from "../../src/pcd/model/plan";
import { clusterRules, clusterSchema } from "../../src/pcd/model/schema";
import { KEYED_LISTS } from "../../src/pcd/model/wire";
import { actualPool, clusterInputs, expectDeclared } from "../support/specs";

const requester = { project: "infra", stack: "test", name: "dev" };
const spec = clusterInputs(3).map((inputs) => ({ name: "dev", ...inputs }));
const seeded = { seed: 1, numRuns: 300 };
const theirs = { name: "theirs", class: "ost-md", replicas: 7, minReadySeconds: 5 };

function served(seen: any, at: number): any {
  const cluster: any = newCluster(seen, { ...requester, claim: "c" });
  Object.assign(cluster.metadata, { uid: "u", resourceVersion: "1" });
  cluster.spec.topology.workers.machineDeployments.splice(at, 0, copy(theirs));
  return cluster;
}

function plan(seen: any, wanted: any, cluster: any, withLive = true) {
  const live = { cluster, deployments: [] };
  return planCluster(seen, wanted, {
    requester,
    hints: {},
    outputs: observeCluster(live, seen).outputs,
    live: withLive ? live : undefined,
  });
}

function patchFor(seen: any, wanted: any, cluster: any) {
  const draft = copy(cluster);
  applyEdits(draft, editsOf(plan(seen, wanted, cluster)), { by: "cluster" });
  return guardedPatch(cluster, copy(draft), { keyedLists: KEYED_LISTS });
}

const patched = (cluster: any, patch: any) => applyPatch(copy(cluster), copy(patch), true).newDocument;
const poolsOf = (cluster: any): any[] => cluster.spec.topology.workers.machineDeployments;
const forAnyTwo = (check: (seen: any, wanted: any, cluster: any) => void) =>
  fc.assert(
    fc.property(spec, spec, fc.nat(4), (seen, wanted, at) => check(seen, wanted, served(seen, at))),
    seeded,
  );

test("the patch gives the declared cluster, and leaves another writer's pool alone", () => {
  forAnyTwo((seen, wanted, cluster) => {
    const after = patched(cluster, patchFor(seen, wanted, cluster));
    expectDeclared(after, wanted);
    expect(poolsOf(after).filter(({ name }) => name === "theirs")).toEqual([theirs]);
  });
});

test("a second plan is empty, and so is the same patch made again", () => {
  forAnyTwo((seen, wanted, cluster) => {
    const after = patched(cluster, patchFor(seen, wanted, cluster));
    expect(plan(observeCluster({ cluster: after, deployments: [] }, wanted).spec, wanted, after)).toEqual([]);
    const again = copy(after);
    applyEdits(again, editsOf(plan(seen, wanted, cluster)), { by: "cluster" });
    expect(guardedPatch(after, copy(again), { keyedLists: KEYED_LISTS })).toEqual([]);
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
  forAnyTwo((seen, wanted, cluster) => {
    expect(plan(seen, reversed(seen), cluster)).toEqual([]);
    expect(patchFor(reversed(seen), reversed(wanted), cluster)).toEqual(patchFor(seen, wanted, cluster));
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
    fc.property(spec.map(withMachines), spec.map(withMachines), (seen, wanted) => {
      const cluster = served(seen, 0);
      const after = patched(cluster, patchFor(seen, wanted, cluster));
      const rolled = poolsOf(after).filter((pool) =>
        poolsOf(cluster).some((old) => old.name === pool.name && machine(cluster, old) !== machine(after, pool)),
      );
      const named = plan(seen, wanted, cluster).filter(({ effect, pool }) => effect === "rolls" && pool);
      expect(named.map(({ pool }) => pool).sort()).toEqual(rolled.map(({ name }) => name).sort());
    }),
    seeded,
  );
});

test("a patch that meets a shifted list of pools fails, or is still right", () => {
  forAnyTwo((seen, wanted, cluster) => {
    const patch = patchFor(seen, wanted, cluster);
    const shifted = copy(cluster);
    poolsOf(shifted).unshift({ ...theirs, name: "theirs-too" });
    let after;
    try {
      after = patched(shifted, patch);
    } catch (error: any) {
      return void expect(error.name).toBe("TEST_OPERATION_FAILED");
    }
    expectDeclared(after, wanted);
  });
});

test("an unknown at any depth passes the check, and plans no certain harm", () => {
  fc.assert(
    fc.property(spec, fc.nat(), fc.nat(), (seen, leaf, depth) => {
      const leaves = leavesOf(seen);
      const [whole] = leaves[leaf % leaves.length]!;
      const path = whole.slice(0, 1 + (depth % whole.length));
      const wanted = copy(seen);
      path.slice(0, -1).reduce((holder, key) => holder[key], wanted)[path.at(-1)!] = UNKNOWN;
      const parsed = parseInputs<any>(clusterSchema, wanted);
      expect([...parsed.problems, ...clusterRules(parsed.spec)]).toEqual([]);
      expect(clusterCreation(parsed.spec)).toHaveLength(1);
      for (const withLive of [true, false]) {
        const changes = plan(seen, parsed.spec, served(seen, 0), withLive);
        expect(changes).not.toEqual([]);
        expect(changes.filter(({ effect, uncertain }) => effect !== "in place" && !uncertain)).toEqual([]);
        expect(changes.map(({ what }) => what).join()).not.toContain(UNKNOWN);
      }
    }),
    { ...seeded, numRuns: 1000 },
  );
});

test("a plan line reads back as the change that it says, whatever the user's text", () => {
  const what = fc
    .array(fc.constantFrom("a", " ->", ": in place", ": deletes 9 machines", '"', "#"), { minLength: 1 })
    .map((parts) => `x${parts.join("")}`);
  const change = fc.record({
    effect: fc.constantFrom(...EFFECTS.slice(1, 4)),
    pool: fc.constantFrom("gpu", undefined),
    what,
    machines: fc.option(fc.nat(20), { nil: undefined }),
    uncertain: fc.boolean(),
  });
  fc.assert(
    fc.property(change, (said: Change) => void expect(parsePlanLine(planLine("dev", said))).toEqual({ ...said })),
    seeded,
  );
});
