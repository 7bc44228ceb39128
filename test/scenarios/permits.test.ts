import { TIMING } from "../../src/core/time";
import { eventually, network } from "../contract/api";
import { scaleOutside } from "../support/outside";
import {
  BASE,
  dev,
  hideDeployments,
  inFlight,
  isPatch,
  onControllers,
  says,
  type Scenario,
  scenario,
} from "../support/scenario";
import { openSimulated } from "../support/simulated";
import { failure, type Program, type Resource, Stack } from "../support/stack";
import { timeOutAt } from "../support/time-out";
import { first } from "../support/wiretap";

// What is refused a permit, and the way forward that each refusal gives.

const poolsOf = (sizes: Record<string, number | object>) =>
  Object.fromEntries(
    Object.entries(sizes).map(([name, size]) => [name, typeof size === "number" ? { replicas: size } : size]),
  );
const sized = (sizes: Record<string, number | object>, more = {}) => dev({ pools: poolsOf(sizes), ...more });
const autoscale = (min: number, max: number) => ({ autoscale: { min, max, capacity: { cpu: 2, memory: "4Gi" } } });
const sizes = async ({ pools }: Scenario) =>
  Object.fromEntries(Object.entries(await pools()).map(([name, { replicas }]) => [name, replicas]));
const names = async ({ api }: Scenario) => (await api.get("clusters")).items.map(({ metadata }: any) => metadata.name);
const TWO_STEPS = "Add the new machines in one `pulumi up`, and remove the old ones in the next.";

/** With the hints that the resource classes send. */
function withNodePools(inline: Record<string, number>, separate: Record<string, number | object>, more = {}): Program {
  const poolSizes = Object.fromEntries(
    Object.entries(separate).map(([name, size]: any) => [name, size.autoscale?.min ?? size]),
  );
  const nodePool = (pool: object): Resource => ({
    kind: "pcd:NodePool",
    inputs: (ids) => ({ cluster: ids.dev, ...pool, ...more }),
    hints: { attached: true, released: true },
  });
  return {
    ...dev({ pools: poolsOf(inline) }, { hints: { nodePools: Object.keys(separate), poolSizes } }),
    ...Object.fromEntries(Object.entries(poolsOf(separate)).map(([name, pool]) => [name, nodePool(pool)])),
  };
}

describe("the program was carried out", () => {
  scenario("a cluster stays while its replacement is not ready, and goes when it is", async (s) => {
    await s.stack.up(sized({ a: 1 }));
    s.stack.continueOnError = true;
    await s.platform.holdMachines(true);
    const next = { prod: { inputs: { ...BASE, pools: poolsOf({ a: 1 }), timeouts: { create: "1s", update: "1s" } } } };
    // A create, then its resume.
    for (let run = 0; run < 2; run++) {
      expect(await failure(s.stack.up(next))).toContain('not deleted: the cluster "prod" failed');
      expect(await names(s)).toEqual(["dev", "prod"]);
    }
    await s.platform.holdMachines(false);
    await s.stack.up({ prod: { inputs: { ...next.prod.inputs, timeouts: undefined } } });
    expect(await names(s)).toEqual(["prod"]);
  });

  scenario("a NodePool stays when a resource of another kind was skipped", async (s) => {
    await s.stack.up(withNodePools({}, { old: 1 }));
    s.stack.continueOnError = true;
    const broken = { other: { inputs: { ...BASE, version: "latest" } } };
    expect(await failure(s.stack.up({ ...withNodePools({}, {}), ...broken }))).toContain('the cluster "other" failed');
    expect(await sizes(s)).toEqual({ old: 1 });
  });
});

describe("it is ours alone", () => {
  scenario("`adopt: true` takes nothing from another stack, and a uid names the owner", async (s) => {
    await s.stack.up(dev());
    const scratch = new Stack({ env: s.env }, "scratch");
    for (const command of ["preview", "up"] as const)
      expect(await failure(scratch[command](dev({ adopt: true })))).toMatch(/stack infra\/test.*adopt: "/);
    await scratch.destroy();
    expect(await names(s)).toEqual(["dev"]);
    const adopt = s.stack.state.dev!.outputs.uid;
    expect((await scratch.preview(dev({ adopt }))).warnings).toEqual([
      expect.stringContaining('taken from the resource "dev" of the stack infra/test'),
    ]);
  });

  scenario("an adoption warns of another tool that manages the cluster", async ({ stack, api }) => {
    await stack.up(dev());
    await api.patch([{ op: "add", path: "/metadata/labels/kustomize.toolkit.fluxcd.io~1name", value: "infra" }]);
    const { warnings } = await stack.preview({ other: { inputs: { ...BASE, name: "dev", adopt: true } } });
    expect(warnings).toEqual([expect.stringMatching(/Flux .* To release it/)]);
  });

  for (const way of ["removing the pool", "forceDestroy"]) {
    scenario(`a cluster with another stack's pool is deleted only after ${way}`, async (s) => {
      await s.stack.up(dev());
      const team = new Stack({ env: s.env }, "team");
      await team.up({ gpu: { kind: "pcd:NodePool", inputs: { cluster: s.stack.state.dev!.id, replicas: 1 } } });
      const refusal = /not deleted: pool "gpu" belongs to .* infra\/team.*Remove it there.*forceDestroy/;
      expect(await failure(s.stack.destroy())).toMatch(refusal);
      expect(await failure(s.stack.preview(dev({ name: "next" })))).toMatch(refusal);
      expect(await sizes(s)).toEqual({ gpu: 1 });
      if (way === "forceDestroy") await s.stack.up(dev({ forceDestroy: true }));
      else await team.destroy();
      await s.stack.destroy();
      expect(await names(s)).toEqual([]);
    });
  }

  scenario("a pool from before the stack was renamed is not another stack's", async (s) => {
    await s.stack.up(withNodePools({}, { gpu: 0 }));
    s.stack.name = "renamed";
    await s.stack.up(withNodePools({ a: 0 }, { gpu: 0 }));
    delete s.stack.state.gpu;
    await s.stack.destroy();
    expect(await names(s)).toEqual([]);
  });

  scenario("a replacement can bring `forceDestroy` along", async (s) => {
    await s.stack.up(dev());
    const gpu = { kind: "pcd:NodePool", inputs: { cluster: s.stack.state.dev!.id, replicas: 0 } };
    await new Stack({ env: s.env }, "team").up({ gpu });
    const { warnings } = await s.stack.up(dev({ name: "next", forceDestroy: true }));
    expect([await names(s), warnings.join()]).toEqual([["next"], expect.stringContaining("goes with the cluster")]);
  });
});

describe("its successor works", () => {
  onControllers("a successor that someone scales to 0 proves nothing", async (s) => {
    await s.stack.up(sized({ old: 3 }));
    await s.platform.holdMachines(true);
    const up = inFlight(s.stack.up(sized({ next: 3 })));
    await says(s.stack, 'pool "next" is not ready');
    await scaleOutside(s.api, "next", 0);
    expect(await failure(up.done)).toMatch(/pool "old" keeps its machines: pool "next" .* 0 of 3 machines ready/);
    expect(await sizes(s)).toEqual({ old: 3, next: 0 });
    await s.platform.holdMachines(false);
    await s.stack.refresh();
    await s.stack.up(sized({ next: 3 }));
    expect(await sizes(s)).toEqual({ next: 3 });
  });

  scenario("nor does it as a NodePool, also in a later run", async (s) => {
    await s.stack.up(withNodePools({}, { old: 1 }));
    await s.platform.holdMachines(true);
    const next = withNodePools({}, { next: 1 });
    const up = inFlight(s.stack.up(next));
    await says(s.stack, 'pool "next" is not ready');
    await scaleOutside(s.api, "next", 0);
    for (const attempt of [() => up.done, () => s.stack.up(next)])
      expect(await failure(attempt())).toMatch(/not deleted: pool "next" .* 0 of 1 machine ready.*pulumi refresh/);
    await s.platform.holdMachines(false);
    await s.stack.refresh();
    await s.stack.up(next);
    expect(await sizes(s)).toEqual({ next: 1 });
  });

  scenario(
    "where the server counts no machines, a swap takes two steps",
    async (s) => {
      await s.stack.up(sized({ old: 3 }));
      const refusal = await failure(s.stack.preview(sized({ next: 3 })));
      expect(refusal).toMatch(/pool "old" keeps its machines: the server does not show whether .* "next"/);
      expect(refusal).toContain(TWO_STEPS);
      expect(await s.writesOf(() => failure(s.stack.up(sized({ next: 3 }))))).toEqual([]);
      await s.stack.up(sized({ old: 3, next: 3 }));
      await s.stack.up(sized({ next: 3 }));
      expect(await sizes(s)).toEqual({ next: 3 });
    },
    () => openSimulated({ documentedOnly: true }),
  );

  scenario(
    "and a replaced cluster goes in a second `up`",
    async (s) => {
      await s.stack.up(sized({ a: 1 }));
      const next = { prod: { inputs: { ...BASE, pools: poolsOf({ a: 1 }) } } };
      expect(await failure(s.stack.up(next))).toMatch(/not deleted: the server does not show.*run `pulumi up` again/);
      await s.stack.up(next);
      expect(await names(s)).toEqual(["prod"]);
    },
    () => openSimulated({ documentedOnly: true }),
  );

  for (const [kind, pool] of Object.entries({ fixed: 1, autoscaled: autoscale(1, 3) })) {
    onControllers(`the cluster's totals are proof enough for ${kind} pools`, async (s) => {
      s.tap.rules.push(hideDeployments);
      s.stack.environment.timing = { changeToShow: TIMING.changeToShow };
      await s.stack.up(sized({ old: pool }));
      await s.stack.up(sized({ next: pool }));
      expect(await s.platform.machines("dev")).toMatchObject([{ pool: "next", ready: true }]);
    });
  }

  scenario("the last machines do not go for a pool that starts empty", async (s) => {
    await s.stack.up(sized({ old: 1 }));
    const next = autoscale(0, 5);
    expect(await failure(s.stack.preview(sized({ next })))).toContain(
      `none would be left in the cluster. ${TWO_STEPS}`,
    );
    await s.stack.up(sized({ old: 1, next }));
    await s.stack.up(sized({ next }));
    expect(Object.keys(await s.pools())).toEqual(["next"]);
  });

  scenario("where another pool serves, they do", async (s) => {
    await s.stack.up(sized({ old: 1, system: 1 }));
    await s.stack.up(sized({ next: autoscale(0, 5), system: 1 }));
    expect(Object.keys(await s.pools())).toEqual(["system", "next"]);
  });

  scenario("the last NodePool does not go for one that starts empty", async (s) => {
    await s.stack.up(withNodePools({}, { old: 1 }));
    expect(await failure(s.stack.up(withNodePools({}, { next: 0 })))).toMatch(/none would be left.*Give it a machine/);
    await s.stack.up(withNodePools({}, { next: 1 }));
    expect(await sizes(s)).toEqual({ next: 1 });
  });

  for (const [verb, before] of Object.entries({ "is added": {}, grows: { next: 1 } })) {
    scenario(`an entry of \`pools\` does not go before a NodePool ${verb}`, async (s) => {
      await s.stack.up(withNodePools({ old: 1 }, before));
      const swapped = withNodePools({}, { next: 2 });
      const writes = await s.writesOf(async () => {
        for (const command of ["preview", "up"] as const)
          expect(await failure(s.stack[command](swapped))).toContain(`only after its cluster. ${TWO_STEPS}`);
        // The cluster has not heard of a NodePool that is declared after an `await`.
        const late = { ...swapped, ...sized({}) };
        expect(await failure(s.stack.preview(late))).toContain("only after its cluster");
      });
      expect(writes).toEqual([]);
      await s.stack.up(withNodePools({ old: 1 }, { next: 2 }));
      await s.stack.up(swapped);
      expect(await sizes(s)).toEqual({ next: 2 });
    });
  }

  onControllers("one NodePool shrinks only when another has grown", async (s) => {
    await s.stack.up(withNodePools({}, { a: 2, b: 0 }));
    s.stack.environment.timing = { slotWait: TIMING.slotWait };
    await s.platform.holdMachines(true);
    const up = inFlight(s.stack.up(withNodePools({}, { a: 0, b: 2 })));
    await says(s.stack, 'the pool "b", which may take its place');
    await says(s.stack, 'pool "b" is not ready');
    expect(await sizes(s)).toEqual({ a: 2, b: 2 });
    await s.platform.holdMachines(false);
    await up.done;
    expect(await sizes(s)).toEqual({ a: 0, b: 2 });
  });

  scenario(
    "a NodePool does not shrink for a sibling that Pulumi reaches later, unless that does not grow",
    async (s) => {
      const inTurn = (sizes: Record<string, number | object>): Program => {
        const { dev, a, b } = withNodePools({}, sizes);
        return {
          dev: dev!,
          a: { ...a!, cluster: "dev", after: (ended) => ended("dev") },
          b: { ...b!, cluster: "dev", after: (ended) => ended("a") },
        };
      };
      s.stack.environment.timing = { slotWait: 200 };
      await s.stack.up(inTurn({ a: 2, b: 1 }));
      await s.stack.up(inTurn({ a: 1, b: { replicas: "1" } }));
      expect(await failure(s.stack.up(inTurn({ a: 0, b: 2 })))).toMatch(
        /pool "a" keeps its machines: the pool "b" .* has not reached it/,
      );
      expect(await sizes(s)).toEqual({ a: 1, b: 1 });
      await s.stack.up(inTurn({ a: 1, b: 2 }));
      await s.stack.up(inTurn({ a: 0, b: 2 }));
      expect(await sizes(s)).toEqual({ a: 0, b: 2 });
    },
  );

  for (const refreshes of [false, true]) {
    scenario(`also in the rerun of a killed \`up\`${refreshes ? ", after a refresh" : ""}`, async (s) => {
      await s.stack.up(withNodePools({}, { a: 2, b: 0 }));
      s.stack.environment.timing = { slotWait: TIMING.slotWait };
      await s.platform.holdMachines(true);
      const start = async () => {
        const up = inFlight(s.stack.up(withNodePools({}, { a: 0, b: 2 })));
        await says(s.stack, 'the pool "b", which may take its place');
        await says(s.stack, 'pool "b" is not ready');
        expect(await sizes(s)).toEqual({ a: 2, b: 2 });
        return up;
      };
      const killed = await start();
      s.stack.kill();
      await failure(killed.done);
      if (refreshes) await s.stack.refresh();
      const rerun = await start();
      await s.platform.holdMachines(false);
      await rerun.done;
      expect(await sizes(s)).toEqual({ a: 0, b: 2 });
    });
  }

  onControllers("the second of two steps is refused while the first has not worked", async (s) => {
    await s.stack.up(withNodePools({ old: 1 }, {}));
    await s.platform.holdMachines(true);
    await timeOutAt(s.stack, withNodePools({ old: 1 }, { next: 1 }), /pool "next" is not ready/);
    const second = withNodePools({}, { next: 1 });
    expect(await failure(s.stack.up(second))).toMatch(/pool "old" keeps its machines: pool "next" .* 0 of 1 machine/);
    await s.platform.holdMachines(false);
    await s.api.settled(2);
    await s.stack.refresh();
    await s.stack.up(second);
    expect(await sizes(s)).toEqual({ next: 1 });
  });

  onControllers(
    "a cluster goes only when the new one is ready, whatever `waitFor` says, also in a later run",
    async (s) => {
      await s.stack.up(sized({ a: 1 }, { timeouts: { delete: "1s" } }));
      await s.platform.holdMachines(true);
      const next = { prod: { inputs: { ...BASE, pools: poolsOf({ a: 1 }), waitFor: "none" } } };
      // A create, then no change.
      for (let run = 0; run < 2; run++)
        expect(await failure(s.stack.up(next))).toMatch(/not deleted: .*"prod" may be meant to take its place/);
      await s.platform.holdMachines(false);
      await eventually(
        () => s.stack.refresh(),
        () => expect(s.stack.state.prod!.outputs.__state.unproved).toBeUndefined(),
      );
      await s.stack.up({ ...next, ...sized({ a: 1 }) });
      await s.stack.up(next);
      expect(await names(s)).toEqual(["prod"]);
    },
  );

  scenario(
    "a new cluster without a status is not taken for a server that hides its counts",
    async (s) => {
      const inputs = { ...BASE, pools: poolsOf({ a: 1 }), waitFor: "none", timeouts: { delete: "1s" } };
      await s.stack.up({ dev: { inputs } });
      expect(await failure(s.stack.up({ prod: { inputs } }))).toMatch(/"prod" may be meant .* is not Provisioned/);
    },
    () => openSimulated({ stepMs: 3_600_000 }),
  );

  scenario("renaming an autoscaled pool warns that capacity falls, and is refused if by over half", async (s) => {
    await s.stack.up(sized({ old: autoscale(1, 5) }));
    await s.platform.autoscale("dev", "old", 3);
    await s.api.settled(3);
    const writes = await s.writesOf(async () => {
      for (const command of ["preview", "up"] as const)
        expect(await failure(s.stack[command](sized({ next: autoscale(1, 5) })))).toMatch(
          /pool "old" keeps its machines: the pods of 3 machines would be drained onto 1.*Raise that minimum/,
        );
    });
    expect(writes).toEqual([]);
    // The second has no room for more.
    for (const next of [autoscale(2, 5), autoscale(1, 2)])
      expect((await s.stack.preview(sized({ next }))).warnings).toEqual([
        expect.stringMatching(/capacity falls: 3 machines would go once .* ready.*Raise that minimum/),
      ]);
    expect((await s.stack.up(sized({ next: autoscale(3, 5) }))).warnings).toEqual([]);
    expect(Object.keys(await s.pools())).toEqual(["next"]);
  });

  scenario("such a NodePool goes only in a second `up`", async (s) => {
    await s.stack.up(withNodePools({}, { old: autoscale(1, 5) }));
    await s.platform.autoscale("dev", "old", 3);
    await s.api.settled(3);
    const renamed = withNodePools({}, { next: autoscale(1, 5) });
    expect(await failure(s.stack.up(renamed))).toMatch(/not deleted: the pods of 3 machines would be drained onto 1/);
    expect(Object.keys(await s.pools())).toEqual(["old", "next"]);
    await s.stack.up(renamed);
    expect(Object.keys(await s.pools())).toEqual(["next"]);
  });
});

describe("it means what it reads, and was announced", () => {
  const drifts: [string, number, number | object][] = [
    ["a scale-up", 2, 3],
    ["a scale-down", 2, 1],
    ["a change to autoscaling", 2, autoscale(1, 3)],
  ];
  for (const [kind, before, after] of drifts) {
    scenario(`${kind} does not undo someone's scale-up until a refresh`, async (s) => {
      await s.stack.up(sized({ a: before }));
      await scaleOutside(s.api, "a", 5);
      await s.api.settled(5);
      for (const command of ["preview", "up"] as const) {
        expect(await failure(s.stack[command](sized({ a: after })))).toMatch(
          /pools.a.replicas \(now 5\) changed outside Pulumi[^]*deletes \d machines[^]*pulumi refresh/,
        );
      }
      expect(await sizes(s)).toEqual({ a: 5 });
      await s.stack.refresh();
      expect((await s.stack.up(sized({ a: after }))).lines).toEqual([
        expect.stringMatching(/replicas 5 -> .*: deletes/),
      ]);
    });
  }

  scenario("nor does the rerun of a scale-up that failed", async (s) => {
    await s.stack.up(sized({ a: 1 }));
    await s.platform.holdMachines(true);
    await timeOutAt(s.stack, sized({ a: 2 }), /is not ready/);
    await s.platform.holdMachines(false);
    await scaleOutside(s.api, "a", 4);
    await s.api.settled(4);
    expect(await failure(s.stack.up(sized({ a: 2 })))).toMatch(/\(now 4\) changed outside Pulumi/);
    await s.stack.refresh();
    await s.stack.up(sized({ a: 2 }));
    expect(await sizes(s)).toEqual({ a: 2 });
  });

  scenario("drift that makes a change no more harmful does not stop it", async (s) => {
    await s.stack.up(sized({ a: 3 }));
    await scaleOutside(s.api, "a", 2);
    await s.api.settled(2);
    expect((await s.stack.up(sized({ a: 1 }))).lines).toEqual(['dev: pool "a" replicas 3 -> 1: deletes 1 machine']);
  });

  scenario("an update does no more than its diff announced", async (s) => {
    await s.stack.up(sized({ a: 0, old: 1 }));
    // `diff` reads the list, and `update` the cluster itself.
    const scaleUp = async () => void (await scaleOutside(s.api, "old", 3).then(() => s.api.settled(3)));
    s.tap.rules.push(first(({ path }) => path.endsWith("/clusters/dev"), scaleUp));
    expect(await failure(s.stack.up(sized({ a: 0 })))).toMatch(
      /Planned:\n.*deletes 1 machine\n *Now:\n.*delete.? 3 machines/,
    );
    expect(await sizes(s)).toEqual({ a: 0, old: 3 });
    await s.stack.refresh();
    await s.stack.up(sized({ a: 0 }));
    expect(await sizes(s)).toEqual({ a: 0 });
  });

  const races: [string, Record<string, number>][] = [
    ["a scale-up", { a: 2 }],
    ["a removal", {}],
  ];
  for (const [kind, after] of races) {
    scenario(`nor does ${kind}, if someone scales up just before the write`, async (s) => {
      await s.stack.up(sized({ a: 1 }));
      s.tap.rules.push(first(isPatch, async () => void (await scaleOutside(s.api, "a", 4))));
      expect(await failure(s.stack.up(sized(after)))).toMatch(/Now:\n.*deletes \d machines/);
      expect(await sizes(s)).toEqual({ a: 4 });
    });
  }

  scenario("nor does a NodePool's delete", async (s) => {
    await s.stack.up(withNodePools({}, { gpu: 1 }));
    s.tap.rules.push(first(isPatch, async () => void (await scaleOutside(s.api, "gpu", 4))));
    expect(await failure(s.stack.up(withNodePools({}, {})))).toMatch(/not deleted: someone has scaled it up.*refresh/);
    expect(await sizes(s)).toEqual({ gpu: 4 });
    await s.stack.refresh();
    await s.stack.up(withNodePools({}, {}));
    expect(await sizes(s)).toEqual({});
  });

  scenario("a finished replacement leaves nothing that a new endpoint could trip over", async (s) => {
    for (const name of ["dev", "green", "dev"]) await s.stack.up(dev({ name }));
    s.stack.environment = { env: { ...s.env, PCD_ENDPOINT: s.platform.endpoint } };
    expect(await s.stack.preview(dev({ name: "dev" }))).toMatchObject({ steps: { dev: "same" }, lines: [] });
    await s.stack.refresh();
    expect(s.stack.state.dev!.outputs.__state.replaced).toBeUndefined();
  });

  onControllers("a cluster that is being deleted is not resumed", async (s) => {
    await s.stack.up(sized({ a: 1 }));
    await s.api.patch([{ op: "add", path: "/metadata/finalizers/-", value: "example.com/hold" }]);
    await timeOutAt(s.stack, {}, /it is not gone/);
    await s.stack.refresh();
    expect(await failure(s.stack.up(sized({ a: 2 })))).toMatch(/it is being deleted.*pulumi refresh/);
    const { finalizers } = (await s.api.get()).metadata;
    await s.api.patch([{ op: "remove", path: `/metadata/finalizers/${finalizers.indexOf("example.com/hold")}` }]);
    await s.api.gone();
    await s.stack.refresh();
    expect((await s.stack.up(sized({ a: 2 }))).steps).toEqual({ dev: "create" });
  });

  scenario("a default name stays through a delete-first replacement", async (s) => {
    await s.stack.up(dev());
    s.stack.state = { shop: s.stack.state.dev! };
    expect((await s.stack.up({ shop: { inputs: BASE } })).steps).toEqual({ shop: "same" });
    const moved = { ...BASE, network: { ...network, subnetID: "22222222-2222-2222-2222-222222222222" } };
    expect((await s.stack.up({ shop: { inputs: moved, deleteBeforeReplace: true } })).steps).toEqual({
      shop: "replace",
    });
    expect(await names(s)).toEqual(["dev"]);
  });
});
