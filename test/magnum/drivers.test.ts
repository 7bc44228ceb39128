import { type Driver, HELM, useMagnum } from "../magnum-rig/suite";
import { dev, type Tenant } from "../magnum-rig/tenant";
import { failure } from "../support/stack";

const AUTOSCALED = { labels: { auto_scaling_enabled: true, min_node_count: 1 }, mergeLabels: true };
const namesIn = async ({ machines }: Tenant, pool: string) =>
  (await machines()).filter((machine) => machine.pool === pool).map(({ name }) => name);

describe.each<Driver>(["vexxhost", ...HELM])("on the driver %s", (driver) => {
  const { scenario } = useMagnum(driver);

  scenario("the bounds size an autoscaled group, and its count does not", async (tenant) => {
    const { stack, autoscale, requests } = tenant;
    const size = async () => (await namesIn(tenant, "burst")).length;
    const burst = (group: object, workers = {}) => dev({ ...AUTOSCALED, ...workers, nodeGroups: { burst: group } });
    await stack.up(burst({ minNodeCount: 1, maxNodeCount: 5, nodeCount: 2 }));
    expect(stack.last.lines).toEqual([expect.stringMatching(/adds at least 2 machines \(the autoscaler decides\)$/)]);
    expect(await tenant.machines()).toHaveLength(3);
    await autoscale("burst", 4);
    expect((await stack.refresh()).steps).toEqual({ dev: "same" });

    const { changes, warnings } = await stack.up(burst({ minNodeCount: 1, maxNodeCount: 5, nodeCount: 3 }));
    expect([changes, await size()]).toMatchObject([[{ effect: "in place" }], 4]);
    expect(warnings).toContainEqual(expect.stringMatching(/nodeCount changes no machine. Use minNodeCount/));
    expect((await stack.refresh()).steps).toEqual({ dev: "same" });

    // Only the Vexxhost driver tells Magnum that the group has 4, with its next health poll.
    if (driver === "vexxhost") {
      await tenant.settled("burst", 4);
      for (const bounds of [
        { minNodeCount: 1, maxNodeCount: 2 },
        { minNodeCount: 5, maxNodeCount: 5 },
      ])
        expect(await failure(stack.preview(burst(bounds)))).toMatch(
          /must include the size that the autoscaler gave it, 4/,
        );
      await stack.up(burst({ minNodeCount: 4, maxNodeCount: 4 }));
      expect((await requests()).at(-1)!.nodeGroups[1]).toMatchObject({ machineCountMin: 4, machineCountMax: 4 });
      return;
    }
    await stack.up(burst({ minNodeCount: 1, maxNodeCount: 2 }, { maxNodeCount: 6 }));
    expect(stack.last.changes).toMatchObject([
      {
        pool: "burst",
        effect: "deletes",
        machines: { count: 3 },
        unchecked: expect.arrayContaining(["autoscaler"]),
      },
      { pool: "default-worker", effect: "in place" },
    ]);
    expect([await size(), (await requests()).at(-1)!.nodeGroups]).toMatchObject([
      2,
      [
        { name: "default-worker", machineCountMin: 1, machineCountMax: 6 },
        { name: "burst", machineCountMin: 1, machineCountMax: 2 },
      ],
    ]);
  });

  scenario("nodesToRemove is promised only where the driver reads it", async (tenant) => {
    const { stack } = tenant;
    await stack.up(dev({ nodeCount: 3 }));
    const last = (await namesIn(tenant, "default-worker")).at(-1)!;
    const shrink = () => stack.up(dev({ nodeCount: 2, nodesToRemove: [last] }));
    if (driver === "vexxhost") expect((await shrink()).lines.join()).toContain(last);
    else expect(await failure(shrink())).toContain("ignores nodesToRemove");
    const left = await namesIn(tenant, "default-worker");
    expect([left.length, left.includes(last)]).toEqual(driver === "vexxhost" ? [2, false] : [3, true]);

    const adding = (nodeGroups: object) => stack.preview(dev({ nodeCount: 2, nodeGroups }));
    if (driver === "vexxhost") expect(await failure(adding({ GPU: {} }))).toMatch(/fails the group "GPU"/);
    else expect(await failure(adding({ a_b: {}, "a-b": {} }))).toMatch(/"a-b" and "a_b" the same machines/);
  });
});

describe.each(HELM)("on the driver %s", (driver) => {
  useMagnum(driver).scenario("an autoscaled group needs a minimum, as the preview says", async ({ stack }) => {
    const program = dev({ labels: { auto_scaling_enabled: true }, mergeLabels: true });
    expect((await stack.preview(program)).warnings).toContainEqual(
      expect.stringMatching(/needs the label min_node_count/),
    );
    expect(await failure(stack.up(program))).toMatch(/CREATE_FAILED: Min node count must be greater/);
    await stack.destroy();

    await stack.up(dev(AUTOSCALED));
    expect(await failure(stack.preview(dev({ ...AUTOSCALED, nodeGroups: { a: { maxNodeCount: 3 } } })))).toMatch(
      /needs minNodeCount to be 1 or more for "a"/,
    );
  });
});

const { scenario } = useMagnum();

scenario("the preview of a create warns of what one of the drivers gets wrong", async ({ stack }) => {
  const cases: [object, RegExp][] = [
    [{ labels: { a: "b" } }, /its kube_tag is lost.*mergeLabels/],
    [{ nodeGroups: { a: { minNodeCount: 1, maxNodeCount: 5 } } }, /no autoscaler runs without the label/],
    [{ ...AUTOSCALED, nodeGroups: { a: { maxNodeCount: 5 } } }, /needs minNodeCount to be 1 or more/],
    [{ ...AUTOSCALED, labels: { ...AUTOSCALED.labels, min_node_count: 2 } }, /at least the label min_node_count, 2/],
    [
      { ...AUTOSCALED, minNodeCount: 2, labels: { ...AUTOSCALED.labels, min_node_count: 2 } },
      /starts the default workers below/,
    ],
    [{ nodeGroups: { GPU: {} } }, /fails the group "GPU"/],
    [{ nodeGroups: { a: { imageId: "node-image" } } }, /the Helm driver ignores imageId/],
    [{ masterCount: 2, masterLbEnabled: true }, /masterCount is even/],
  ];
  for (const [inputs, warning] of cases) {
    expect((await stack.preview(dev(inputs))).warnings).toEqual([expect.stringMatching(warning)]);
  }
  const sound = dev({ ...AUTOSCALED, nodeGroups: { a: { minNodeCount: 1, maxNodeCount: 5 } } });
  expect((await stack.preview(sound)).warnings).toEqual([]);
});

const masters = (masterCount: number) => dev({ masterCount, masterLbEnabled: true }, { deleteBeforeReplace: true });

scenario(
  "a new masterCount replaces no cluster, and an older Magnum's refusal is reported",
  async ({ stack, clusters }) => {
    await stack.up(masters(1));
    const before = await clusters();
    expect(await failure(stack.preview(masters(2)))).toMatch(/masterCount 1 -> 2 is refused.*odd count/);
    expect(await failure(stack.up(masters(3)))).toMatch(
      /pool "default-master": .*400: Resizing a master nodegroup is not supported/,
    );
    expect(await clusters()).toEqual(before);
  },
);

useMagnum("real helm").scenario("the real Helm driver asks for what each preview said", async (tenant) => {
  const { stack, requests, api, settled, machines, clusters } = tenant;
  const asked = async () => {
    const { kubernetesVersion, controlPlane, nodeGroups } = (await requests()).at(-1)!;
    return [
      kubernetesVersion,
      controlPlane.machineCount,
      ...nodeGroups.map(({ name, machineCount }) => `${name} ${machineCount}`),
    ];
  };
  let inputs = {};
  const steps: [change: object, lines: string[], asked: unknown[]][] = [
    [
      { masterLbEnabled: true, masterCount: 1, nodeCount: 2, nodeGroups: { a: {} } },
      ["created with clusterTemplate k8s-1.33: adds 4 machines"],
      ["1.33.0", 1, "default-worker 2", "a 1"],
    ],
    [
      { masterCount: 3, nodeCount: 1 },
      [
        'pool "default-worker" nodeCount 2 -> 1: deletes 1 machine',
        'pool "default-master" masterCount 1 -> 3: adds 2 machines',
      ],
      ["1.33.0", 3, "default-worker 1", "a 1"],
    ],
    [
      { nodeGroups: { b: { nodeCount: 2 } } },
      ['pool "a" removed: deletes 1 machine', 'pool "b" added: adds 2 machines'],
      ["1.33.0", 3, "default-worker 1", "b 2"],
    ],
    [
      { clusterTemplate: "k8s-1.34" },
      [
        'pool "default-master" clusterTemplate k8s-1.33 -> k8s-1.34: replaces 3 machines',
        'pool "b" clusterTemplate k8s-1.33 -> k8s-1.34: replaces 2 machines',
        'pool "default-worker" clusterTemplate k8s-1.33 -> k8s-1.34: replaces 1 machine',
      ],
      ["1.34.0", 3, "default-worker 1", "b 2"],
    ],
  ];
  for (const [change, lines, values] of steps) {
    inputs = { ...inputs, ...change };
    expect((await stack.preview(dev(inputs))).lines).toEqual(lines.map((line) => `dev: ${line}`));
    await stack.up(dev(inputs));
    expect(await asked()).toEqual(values);
    expect((await stack.refresh()).steps).toEqual({ dev: "same" });
  }

  await api("POST", "/clusters/dev/actions/resize", { nodegroup: "default-master", node_count: 5 });
  await settled("default-master", 5);
  await stack.refresh();
  expect((await stack.up(dev(inputs))).lines).toEqual([
    'dev: pool "default-master" masterCount 5 -> 3: deletes 2 machines',
  ]);
  await stack.destroy();
  expect([await machines(), await clusters()]).toEqual([[], []]);
});
