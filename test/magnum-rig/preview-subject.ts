import { setTimeout as sleep } from "node:timers/promises";
import type { Random, Weighted } from "../preview-check/random";
import type { Draft, OpenSubject } from "../preview-check/subject";
import { type Driver, useMagnum } from "./suite";
import { dev } from "./tenant";

const SIZES = [0, 1, 2, 3, 4];

type Edit = (inputs: any, random: Random, name: string) => unknown;

/** The default workers' inputs are the cluster's own. */
const anyGroup = (inputs: any, random: Random) => random.pick([inputs, ...Object.values(inputs.nodeGroups)]);

const FIXED_SIZE: Edit = (group, random) => {
  group.nodeCount = random.other(SIZES, group.nodeCount);
  group.minNodeCount = random.pick([undefined, undefined, random.between(0, group.nodeCount)]);
  group.maxNodeCount = random.pick([undefined, undefined, random.between(Math.max(1, group.nodeCount), 5)]);
};
const AUTOSCALED_SIZE: Edit = (group, random) => {
  group.minNodeCount = random.between(1, 3);
  group.maxNodeCount = random.between(group.minNodeCount, 5);
};

function editsFor(driver: Driver, size: Edit): Weighted<[what: string, Edit]> {
  const add: Edit = ({ nodeGroups }, random, name) => size((nodeGroups[name] = {}), random, name);
  const remove: Edit = ({ nodeGroups }, random) => delete nodeGroups[random.pick(Object.keys(nodeGroups))];
  const upgrade: Edit = (inputs) =>
    (inputs.clusterTemplate = inputs.clusterTemplate.replace(/\d+$/, (minor: string) => +minor + 1));
  const masters: Edit = (inputs, random) => (inputs.masterCount = random.other([1, 3, 5], inputs.masterCount));
  return [
    [8, ["a group is resized", (inputs, random, name) => size(anyGroup(inputs, random), random, name)]],
    [4, ["a group is added", add]],
    [3, ["a group is removed", remove]],
    [2, ["a group is renamed", (...args) => [remove(...args), add(...args)]]],
    [3, ["the template", upgrade]],
    [1, ["the batch size", (inputs, random) => (inputs.maxBatchSize = random.other([1, 2], inputs.maxBatchSize))]],
    // Debian's Magnum cannot resize a control plane.
    [driver === "real helm" ? 2 : 0, ["the control plane's size", masters]],
  ];
}

/** The control plane is the pool "default-master", as in Magnum. */
export const magnumSubject =
  (driver: Driver, { autoscaled = false } = {}): OpenSubject =>
  async (first, report) => {
    const tenant = await useMagnum(driver).open();
    const { stack, tap, api, sizes, clusters } = tenant;
    const size = autoscaled ? AUTOSCALED_SIZE : FIXED_SIZE;
    const versions: any[] = [];
    const templates = new Set(["k8s-1.33", "k8s-1.34"]);
    let [reported, serial, held, booting, closed] = [1, 0, false, false, false];
    let mayBeRefused = false;
    let [adding, following]: Promise<unknown>[] = [Promise.resolve(), Promise.resolve()];

    async function reportNews() {
      for (const machines of await tenant.history(reported)) {
        reported++;
        booting = machines.some(({ ready }) => !ready);
        report(machines);
      }
    }
    const follow = () => (following = following!.then(reportNews));
    const follower = (async () => {
      while (!closed) await Promise.all([follow(), sleep(100)]);
    })();

    function draft(edits: string[]): Draft {
      const inputs = versions.at(-1);
      const pools = { dev: ["default-worker", ...Object.keys(inputs.nodeGroups)] };
      const mayNeedTwoSteps = Object.values<any>(inputs.nodeGroups).some(({ nodeCount }) => nodeCount === 0);
      return { program: dev(inputs), pools, edits, mayNeedTwoSteps };
    }
    /** Stays ahead of the program, which goes up by at most two templates in a step. */
    function addTemplates(minor: number) {
      for (const version of [1, 2].map((more) => `1.${minor + more}`)) {
        if (!templates.has(`k8s-${version}`)) adding = adding!.then(() => tenant.addTemplate(version));
        templates.add(`k8s-${version}`);
      }
      return adding;
    }

    return {
      stack,
      offlineEnv: {},
      tap,
      growsFirst: true,
      next(random, past) {
        if (versions.length === 0) {
          const labels = autoscaled ? { auto_scaling_enabled: true, min_node_count: 1 } : undefined;
          const inputs = { clusterTemplate: "k8s-1.33", masterLbEnabled: true, labels, mergeLabels: true };
          const a = {};
          size(a, first, "a");
          versions.push({ ...inputs, nodeCount: autoscaled ? undefined : first.between(1, 3), nodeGroups: { a } });
          return draft(["a new cluster"]);
        }
        const inputs = JSON.parse(JSON.stringify(versions.at(-1)));
        const edits = Array.from({ length: random.between(1, 2) }, () => random.weighted(editsFor(driver, size)));
        for (const [, edit] of new Map(edits)) edit(inputs, random, `g${++serial}`);
        versions.push(inputs);
        const names = edits.map(([what]) => what);
        // That driver takes no bounds that exclude a group's size. They stay in the program if a fault came first.
        const rebounded = autoscaled && driver === "vexxhost" && names.includes("a group is resized");
        mayBeRefused = rebounded || (past.unfinished && mayBeRefused);
        return { ...draft(names), mayBeRefused };
      },
      revert: () => (versions.pop(), draft([])),
      livePools: async () => Object.keys(await sizes()),
      async settle() {
        await addTemplates(Number(versions.at(-1).clusterTemplate.split(".")[1]));
        await tenant.until(async () => {
          if (!(await tenant.isConductorIdle())) return false;
          await follow();
          if ((await clusters()).some(({ status }) => status.endsWith("IN_PROGRESS"))) return held && booting;
          // The check makes time jump, after which the provider takes any health for current.
          return tenant.isHealthCurrent();
        });
        await follow();
      },
      holdMachines: (on) => tenant.holdMachines((held = on)),
      async interfere(random) {
        if (random.chance(0.3)) {
          const name = `theirs-${++serial}`;
          await api("POST", "/clusters/dev/nodegroups", { name, min_node_count: 1, max_node_count: 2 });
          await tenant.until(async () => name in (await sizes()));
          return { what: `someone adds the group ${name}`, pools: [name] };
        }
        const name = random.pick(Object.keys(await sizes()).filter((pool) => pool !== "default-master"));
        const group = await api("GET", `/clusters/dev/nodegroups/${name}`);
        const count = random.between(group.min_node_count, group.max_node_count ?? 4);
        if (count === group.node_count || (autoscaled && !group.max_node_count)) return undefined;
        if (autoscaled) {
          await tenant.autoscale(name, count);
          return { what: `the autoscaler resizes ${name}`, pools: [name] };
        }
        await api("POST", "/clusters/dev/actions/resize", { nodegroup: name, node_count: count });
        await tenant.until(async () => (await api("GET", `/clusters/dev/nodegroups/${name}`)).node_count === count);
        return { what: `someone resizes ${name}`, pools: [name], drift: true };
      },
      async close() {
        closed = true;
        await follower;
        await tenant.close();
      },
    };
  };
