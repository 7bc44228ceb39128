import fc from "fast-check";
import { mapValues } from "../../src/core/values";
import { pools as POOLS, poolsOf, variablesOf } from "../contract/api";
import { realServers } from "../support/platform";
import { openScenario, type Scenario } from "../support/scenario";
import { clusterInputs, expectDeclared } from "../support/specs";
import type { Program } from "../support/stack";
import { seeds } from "../support/suite";
import type { Fault, Rule } from "../support/wiretap";

// FAULTS=10000 is the long run. SEED repeats a run's choices, though not its timing.
const FAULTS = Number(process.env.FAULTS ?? (realServers ? 40 : seeds(100, 2000)));
const SEED = Number(process.env.SEED ?? 1);
const LANES = 4;

const INJECTED: Fault[] = [
  "reset",
  { after: "reset" },
  { after: { status: 504 } },
  { status: 401, body: "Unauthorized" },
  { status: 409, body: { kind: "Status", reason: "Conflict" } },
  { status: 429, headers: { "retry-after": "0" } },
  { status: 500 },
  { status: 503 },
];

function randomFrom(seed: number) {
  const numbers = fc.sample(fc.noBias(fc.nat(2 ** 30)), { seed, numRuns: 50_000 });
  let next = 0;
  return (below: number) => numbers[next++ % numbers.length]! % below;
}

/** Adds pools, labels and flags of its own, and remembers them by the cluster's uid. */
function secondWriter({ api }: Scenario) {
  const written = new Map<string, { pools: string[]; labels: string[]; flags: string[] }>();
  let serial = 0;
  return {
    async write(cluster: string, kind: number) {
      const live = await api.get(`clusters/${cluster}`);
      if (!live.spec) return;
      const { uid, resourceVersion } = live.metadata;
      const theirs = written.get(uid) ?? written.set(uid, { pools: [], labels: [], flags: [] }).get(uid)!;
      const name = `theirs-${serial++}`;
      const flags = live.spec.topology.variables.findIndex((variable: any) => variable.name === "apiServerFlags");
      const pool = { name, class: "ost-md", replicas: 0 };
      const [list, operation] = (
        [
          [
            theirs.pools,
            poolsOf(live)
              ? { path: `${POOLS}/0`, value: pool }
              : { path: "/spec/topology/workers", value: { machineDeployments: [pool] } },
          ],
          [theirs.labels, { path: `/metadata/labels/${name}`, value: "x" }],
          [theirs.flags, { path: `/spec/topology/variables/${flags}/value/-`, value: `--${name}` }],
        ] as const
      )[kind]!;
      const patch = [
        { op: "test", path: "/metadata/resourceVersion", value: resourceVersion },
        { op: "add", ...operation },
      ];
      if ((await api.send("PATCH", `clusters/${cluster}`, patch, "application/json-patch+json")).status === 200)
        list.push(name);
    },
    expectUntouched(live: any) {
      const { pools = [], labels = [], flags = [] } = written.get(live.metadata.uid) ?? {};
      const isTheirs = (name: string) => name.includes("theirs");
      const theirPools = (poolsOf(live) ?? []).filter(({ name }: any) => isTheirs(name));
      expect(theirPools.map(({ name, replicas }: any) => `${name} ${replicas}`).sort()).toEqual(
        pools.map((name) => `${name} 0`).sort(),
      );
      expect(Object.keys(live.metadata.labels).filter(isTheirs).sort()).toEqual(labels.toSorted());
      const liveFlags: string[] = variablesOf(live).apiServerFlags;
      expect(liveFlags.filter(isTheirs).sort()).toEqual(flags.map((name) => `--${name}`).sort());
      expect(liveFlags.filter((flag) => flag.startsWith("--authentication-config"))).toHaveLength(1);
    },
  };
}

const withMachines = (program: Program): Program =>
  mapValues(program, ({ inputs }: any) => ({
    inputs: {
      ...inputs,
      pools: mapValues(inputs.pools ?? {}, (pool: any) => ({ ...pool, autoscale: null, replicas: 1 })),
    },
  }));

const tally = { faults: 0, rounds: 0, killed: 0, failed: 0, adopted: 0 };

/** Which request meets a fault depends on timing, so a short run goes on until an `up` has failed and one was killed. */
const isEnough = () => tally.faults >= (Math.min(tally.killed, tally.failed) > 0 ? FAULTS : FAULTS + 400);

async function lane(seed: number) {
  const scenario = await openScenario();
  const { stack, tap, api } = scenario;
  if (!realServers)
    stack.environment.timing = { poll: 40, watchEcho: 100, changeToShow: 50, rollToShow: 50, longestRetry: 100 };
  const random = randomFrom(seed);
  const writer = secondWriter(scenario);
  const busy = new Set<Promise<void>>();

  const chaos: Rule = async ({ method, path }) => {
    if (random(100) >= (method === "GET" ? 25 : 55)) return;
    tally.faults++;
    const choice = random(INJECTED.length + 3);
    if (choice < INJECTED.length) return INJECTED[choice];
    if (choice === INJECTED.length) return stack.kill();
    const writing = writer.write(/clusters\/(\w+)/.exec(path)?.[1] ?? "one", random(3));
    busy.add(writing);
    await writing;
  };
  const anyProgram = (): Program => {
    const inputs = fc.sample(clusterInputs(random(4) === 0 ? 1 : 0), { seed: random(2 ** 30), numRuns: 2 });
    return Object.fromEntries(
      ["one", "two"].flatMap((name, index) => (random(6) > 0 ? [[name, { inputs: inputs[index] }]] : [])),
    );
  };
  const liveClusters = async (): Promise<any[]> => (await api.get("clusters")).items;

  try {
    for (; !isEnough(); tally.rounds++) {
      const uids = new Map((await liveClusters()).map(({ metadata }) => [metadata.name, metadata.uid]));
      let program = anyProgram();
      tap.rules = [chaos];
      const error = await stack.up(program).then(
        () => undefined,
        (error: Error) => error.message,
      );
      tap.rules = [];
      await Promise.all(busy);
      // A killed run's last write may still be in its socket, so the tap gets a round trip's time to read it.
      await liveClusters();
      await tap.drained();
      busy.clear();
      tap.requests.length = 0;
      if (error) tally[error === "killed" ? "killed" : "failed"]++;
      // After a failure that Pulumi recorded, the user may well want something else than they tried.
      if (error && error !== "killed" && random(2) === 0) {
        const other = anyProgram();
        program = Object.fromEntries(Object.keys(program).map((name) => [name, other[name] ?? program[name]!]));
      }

      // The one gap: killed after the create cleared its pending mark, and before the engine saved it.
      for (const { metadata } of error === "killed" ? await liveClusters() : []) {
        if (stack.state[metadata.name] || JSON.parse(metadata.annotations["pulumi-pcdk/owner"]).pending) continue;
        program[metadata.name]!.inputs = { ...program[metadata.name]!.inputs, adopt: true };
        tally.adopted++;
      }
      await stack.up(program).catch(async (refusal: Error) => {
        // An empty pool cannot take the place of the last machines, or of an autoscaled pool's, in one step.
        expect(refusal.message).toMatch(/starts (with no machine|at its autoscaler)/);
        await stack.up(withMachines(program));
        await stack.up(program);
      });

      const clusters = await liveClusters();
      expect(clusters.map(({ metadata }) => metadata.name).sort()).toEqual(Object.keys(program));
      for (const live of clusters) {
        const { name, uid } = live.metadata;
        expect([stack.state[name]!.outputs.uid, uids.get(name) ?? uid]).toEqual([uid, uid]);
        expectDeclared(live, program[name]!.inputs);
        writer.expectUntouched(live);
      }
      expect(Object.values((await stack.refresh()).steps)).toEqual(clusters.map(() => "same"));
    }
  } finally {
    await scenario.close();
  }
}

test(
  `after each of ${FAULTS} injected faults, one clean up converges and nothing is lost`,
  async () => {
    await Promise.all([...Array(LANES).keys()].map((index) => lane(SEED * LANES + index)));
    expect(Math.min(tally.killed, tally.failed)).toBeGreaterThan(0);
    if (process.env.FAULTS) console.log(tally);
  },
  Math.max(1_200_000, FAULTS * 6_000),
);
