import { connect, eventually, pools as POOLS } from "../contract/api";
import { onRelease } from "../support/platform";
import { dev, isPatch, onControllers, type Scenario, scenario } from "../support/scenario";
import { nextSecond } from "../support/next-second";
import { failure, type Program } from "../support/stack";
import { first } from "../support/wiretap";

const one = { replicas: 1 };
const HINTS = "capacity.cluster-autoscaler.kubernetes.io";
const taint = (key: string, value?: string) => ({ key, value, effect: "NoSchedule" });
const stored = (key: string, value?: string) => ({ ...taint(key, value), propagation: "Always" });
const notReady = { type: "Ready", status: "Unknown" };

interface Row {
  input: object;
  /** Below the pool in v1beta2. */
  path: string;
  value: unknown;
  /** What another writer puts there. */
  other: unknown;
  /** Below the MachineDeployment's `spec`, if it gets there. */
  reaches?: string;
}

const timeoutRow = (name: string): Row => ({
  input: { [name]: "90m" },
  path: `deletion/${name}Seconds`,
  value: 5400,
  other: 60,
  reaches: `template/spec/deletion/${name}Seconds`,
});
const mapRow = (input: object, path: string, value: string): Row => ({
  input,
  path: `metadata/${path}`,
  value,
  other: "7",
  reaches: `template/metadata/${path}`,
});

const ROWS: Record<string, Row> = {
  nodeLabels: mapRow(
    { nodeLabels: { "node.cluster.x-k8s.io/team": "ml" } },
    "labels/node.cluster.x-k8s.io~1team",
    "ml",
  ),
  labels: mapRow({ labels: { owner: "ml" } }, "labels/owner", "ml"),
  nodeDrainTimeout: timeoutRow("nodeDrainTimeout"),
  nodeVolumeDetachTimeout: timeoutRow("nodeVolumeDetachTimeout"),
  nodeDeletionTimeout: timeoutRow("nodeDeletionTimeout"),
  minReadySeconds: {
    input: { minReadySeconds: 1 },
    path: "minReadySeconds",
    value: 1,
    other: 2,
    reaches: "template/spec/minReadySeconds",
  },
  deletePolicy: {
    input: { deletePolicy: "Oldest" },
    path: "deletion/order",
    value: "Oldest",
    other: "Newest",
    reaches: "deletion/order",
  },
  "healthCheck.nodeStartupTimeout": {
    input: { healthCheck: { nodeStartupTimeout: "15m" } },
    path: "healthCheck/checks/nodeStartupTimeoutSeconds",
    value: 900,
    other: 1200,
  },
  "healthCheck.maxUnhealthy": {
    input: { healthCheck: { maxUnhealthy: "40%" } },
    path: "healthCheck/remediation/triggerIf/unhealthyLessThanOrEqualTo",
    value: "40%",
    other: 3,
  },
  "healthCheck.unhealthyConditions": {
    input: { healthCheck: { unhealthyConditions: [{ ...notReady, timeout: "5m" }] } },
    path: "healthCheck/checks/unhealthyNodeConditions",
    value: [{ ...notReady, timeoutSeconds: 300 }],
    other: [{ ...notReady, timeoutSeconds: 600 }],
  },
  "autoscale.capacity": mapRow({ autoscale: { capacity: { cpu: 8 } } }, `annotations/${HINTS}~1cpu`, "8"),
  taints: {
    input: { taints: [taint("gpu", "true")] },
    path: "taints",
    value: [stored("gpu", "true")],
    other: [stored("gpu", "false")],
    reaches: "template/spec/taints",
  },
  rolloutAfter: {
    input: { rolloutAfter: "2020-01-10T03:00:00+01:00" },
    path: "rollout/after",
    value: "2020-01-10T02:00:00Z",
    other: "2020-02-01T00:00:00Z",
    reaches: "rollout/after",
  },
};

const durationRow = (path: string): Partial<Row> => ({
  path,
  value: expect.stringMatching(/^(90m|1h30m(0s)?)$/),
  other: "1m0s",
  reaches: `template/spec/${path}`,
});

/** What differs in v1beta1. */
const IN_V1BETA1: Record<string, Partial<Row>> = {
  nodeDrainTimeout: durationRow("nodeDrainTimeout"),
  nodeVolumeDetachTimeout: durationRow("nodeVolumeDetachTimeout"),
  nodeDeletionTimeout: durationRow("nodeDeletionTimeout"),
  minReadySeconds: { reaches: "minReadySeconds" },
  deletePolicy: { path: "strategy/rollingUpdate/deletePolicy", reaches: "strategy/rollingUpdate/deletePolicy" },
  "healthCheck.nodeStartupTimeout": {
    path: "machineHealthCheck/nodeStartupTimeout",
    value: expect.stringMatching(/^15m(0s)?$/),
    other: "20m0s",
  },
  "healthCheck.maxUnhealthy": { path: "machineHealthCheck/maxUnhealthy" },
  "healthCheck.unhealthyConditions": {
    path: "machineHealthCheck/unhealthyConditions",
    value: [{ ...notReady, timeout: expect.stringMatching(/^5m(0s)?$/) }],
    other: [{ ...notReady, timeout: "10m0s" }],
  },
  rolloutAfter: { reaches: "rolloutAfter" },
};

const RECENT = ["taints", "rolloutAfter"];

const at = (object: any, path: string) =>
  path.split("/").reduce((inner, key) => inner?.[key.replace("~1", "/")], object);
const merged = (a: any, b: any): any =>
  a && typeof b === "object" && !Array.isArray(b)
    ? { ...a, ...Object.fromEntries(Object.keys(b).map((key) => [key, merged(a[key], b[key])])) }
    : b;

const HOLDERS: Record<string, (pool: object) => Program> = {
  pools: (pool) => dev({ pools: { a: pool } }),
  "a NodePool": (pool) => ({ ...dev(), a: { kind: "pcd:NodePool", inputs: (ids) => ({ cluster: ids.dev, ...pool }) } }),
};

/** The newer release can also be reached in v1beta1, as through a proxy that knows no other. */
const SERVERS = [
  { release: "1.10", version: "v1beta1" },
  { release: "1.14", version: "v1beta1" },
  { release: "1.14", version: "v1beta2" },
] as const;

const machineNames = async ({ platform }: Scenario) => (await platform.machines("dev")).map(({ name }) => name);
const stepsOf = async (command: Promise<{ steps: object }>) => [...new Set(Object.values((await command).steps))];

for (const { release, version } of SERVERS) {
  const on = (name: string, run: (s: Scenario) => Promise<void>) =>
    onRelease(release, onControllers)(`${release}, ${version}: ${name}`, async (s) => {
      await s.platform.serve(release === "1.10" ? ["v1beta1"] : ["v1beta1", "v1beta2"]);
      const hidden = ({ path }: { path: string }) =>
        version === "v1beta1" && /cluster\.x-k8s\.io($|\/v1beta2)/.test(path);
      s.tap.rules.push((request) => (hidden(request) ? { status: 404, body: "404 page not found" } : undefined));
      await run({ ...s, api: connect(s.platform, version) });
    });
  const rows = Object.entries(ROWS)
    .filter(([name]) => release !== "1.10" || !RECENT.includes(name))
    .map(([name, row]) => ({ name, ...row, ...(version === "v1beta1" && IN_V1BETA1[name]) }));
  const bare = { autoscale: { min: 1, max: 2 } };
  const whole = rows.map(({ input }) => input).reduce(merged, bare);
  const poolIn = async ({ api }: Scenario) => (await api.get()).spec.topology.workers.machineDeployments[0];
  const valuesIn = (pool: object) => Object.fromEntries(rows.map(({ name, path }) => [name, at(pool, path)]));
  const column = (key: "value" | "other") => Object.fromEntries(rows.map((row) => [row.name, row[key]]));
  const overwrite = async ({ api }: Scenario, some = rows) =>
    expect(
      await api.patch(some.map(({ path, other }) => ({ op: "add", path: `${POOLS}/0/${path}`, value: other }))),
    ).toMatchObject({ status: 200 });

  for (const [holder, program] of Object.entries(HOLDERS)) {
    on(`each field in ${holder} is set in place, drifts, and is removed again`, async (s) => {
      await s.stack.up(program(bare));
      const [plain, machines] = [await poolIn(s), await machineNames(s)];
      const inPlace = async (pool: object) => {
        const { changes, warnings } = await s.stack.preview(program(pool));
        const named = changes.flatMap(({ fields }) => fields.map(({ path }) => path.join(".")));
        for (const { name } of rows) expect(named).toContainEqual(expect.stringContaining(name));
        // Where MachineSets cannot be read, a time in the past may be a roll.
        const harmful = changes.filter(
          ({ effect, unchecked }) => effect !== "in place" && !unchecked.includes("hidden"),
        );
        expect([harmful, warnings]).toEqual([[], []]);
        expect((await s.stack.up(program(pool))).warnings).toEqual([]);
        expect([await stepsOf(s.stack.refresh()), await machineNames(s)]).toEqual([["same"], machines]);
      };

      await inPlace(whole);
      expect(valuesIn(await poolIn(s))).toEqual(column("value"));
      await eventually(s.api.deployments, ([{ spec }]) => {
        for (const { name, reaches, value } of rows)
          if (reaches) expect([name, at(spec, reaches)]).toEqual([name, value]);
      });

      await overwrite(s);
      await connect(s.platform).settled(1);
      await s.stack.refresh();
      await inPlace(whole);
      expect(valuesIn(await poolIn(s))).toEqual(column("value"));

      await inPlace(bare);
      expect(await poolIn(s)).toEqual(plain);
    });
  }

  on("a field that the program does not declare keeps another writer's value", async (s) => {
    const program = HOLDERS.pools!;
    await s.stack.up(program(whole));
    expect(await stepsOf(s.stack.refresh())).toEqual(["same"]);
    await overwrite(s);
    // As after an adoption by a program that knows none of these fields.
    s.stack.state = {};
    await s.stack.up(dev({ adopt: true, pools: { a: bare } }));
    const ours = {
      labels: { ours: "x" },
      rollingUpdate: { maxSurge: 2 },
      ...(release !== "1.10" && { taints: [taint("ours")] }),
    };
    for (const pool of [{ replicas: 0, ...ours }, bare]) {
      await s.stack.up(program(pool));
      expect(await stepsOf(s.stack.refresh())).toEqual(["same"]);
    }
    expect(valuesIn(await poolIn(s))).toEqual(column("other"));
  });

  on("zero and empty values are no drift", async ({ stack }) => {
    const zeros = {
      nodeDrainTimeout: "0s",
      minReadySeconds: 0,
      healthCheck: { nodeStartupTimeout: "0s", maxUnhealthy: 0 },
    };
    const pools = {
      zeros: { replicas: 0, ...zeros, labels: { a: "" } },
      empty: { replicas: 0, labels: {}, nodeLabels: {}, taints: [], healthCheck: { unhealthyConditions: [] } },
      emptier: { healthCheck: {}, autoscale: { min: 0, max: 1, capacity: {} } },
      ...(release !== "1.10" && { tainted: { replicas: 0, taints: [taint("a", "")] } }),
    };
    await stack.up(dev({ pools }));
    expect(await stepsOf(stack.refresh())).toEqual(["same"]);
    expect(await stepsOf(stack.preview(dev({ pools })))).toEqual(["same"]);
  });

  if (release === "1.10") {
    on("a field that the server would drop is refused, naming the release that has it", async (s) => {
      const refuses = async (program: Program, name: string) => {
        const writes = await s.writesOf(async () => {
          for (const command of ["preview", "up"] as const)
            expect(await failure(s.stack[command](program))).toMatch(`drops ${name}, which needs Cluster API 1.13`);
        });
        expect(writes).toEqual([]);
      };
      const refusesEach = async (program: (pool: object) => Program) => {
        for (const name of RECENT) await refuses(program({ replicas: 0, ...ROWS[name]!.input }), name);
      };
      await refusesEach(HOLDERS.pools!);
      for (const program of Object.values(HOLDERS)) {
        await s.stack.up(dev());
        await refusesEach(program);
        await s.stack.up(program({ replicas: 0 }));
        await refusesEach(program);
      }
    });
    continue;
  }

  on("rolloutAfter replaces each older machine once", async (s) => {
    const program = (rolloutAfter?: string) => dev({ pools: { a: { ...one, rolloutAfter } } });
    await s.stack.up(program());
    const [old] = await machineNames(s);
    expect((await s.stack.up(program("2099-01-01T00:00:00Z"))).lines).toEqual([
      expect.stringMatching(/may replace 1 machine.*it starts at that time/),
    ]);
    const now = await nextSecond();
    expect(await s.stack.up(program(now))).toMatchObject({
      lines: [expect.stringMatching(/replaces? 1 machine/)],
      warnings: [],
    });
    const ready = (await s.platform.machines("dev")).filter(({ ready }) => ready).map(({ name }) => name);
    expect([ready.length, ready.includes(old!)]).toEqual([1, false]);
    expect([await stepsOf(s.stack.refresh()), await stepsOf(s.stack.preview(program(now)))]).toEqual([
      ["same"],
      ["same"],
    ]);
  });

  if (version === "v1beta1") continue;
  for (const [holder, program] of Object.entries(HOLDERS)) {
    on(`a taint in ${holder} that a failed update did not remove goes with the next`, async (s) => {
      const tainted = (key: string) => program({ replicas: 0, taints: [taint(key)] });
      await s.stack.up(tainted("a"));
      for (const key of ["b", "c"]) {
        s.tap.rules.push(first(isPatch, { status: 403, body: "Forbidden" }));
        await failure(s.stack.up(tainted(key)));
        if (key === "c") await s.stack.refresh();
        await s.stack.up(tainted(key));
        expect((await poolIn(s)).taints).toEqual([stored(key)]);
      }
    });
  }
}

scenario(
  "a node label that would stay on the Machine gets a warning with a key that reaches Nodes",
  async ({ stack }) => {
    stack.environment = { env: {} };
    const reaching = ["node-role.kubernetes.io/gpu", "a.node-restriction.kubernetes.io/b", "node.cluster.x-k8s.io/c"];
    const nodeLabels = Object.fromEntries([...reaching, "example.com/team"].map((key) => [key, "x"]));
    const { warnings } = await stack.preview(dev({ pools: { a: { ...one, nodeLabels, labels: { owner: "ml" } } } }));
    expect(warnings.filter((warning) => warning.includes("label"))).toEqual([
      expect.stringMatching(/node label "example.com\/team".* Use "node.cluster.x-k8s.io\/team"/),
    ]);
  },
);
