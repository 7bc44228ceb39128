import { readFileSync, writeFileSync } from "node:fs";
import { UNKNOWN } from "../../src/core/values";
import { eventually, network, workerNode } from "../contract/api";
import { approve, approveFile } from "../support/approval";
import { scaleOutside } from "../support/outside";
import { BASE, dev, onControllers, type Scenario, scenario } from "../support/scenario";
import { failure, type Program, Stack } from "../support/stack";
import { timeOutAt } from "../support/time-out";

// PCDK_APPROVED, with reviews of previews that ran in process.

const sized = (replicas: number, more = {}) => dev({ pools: { a: { replicas } }, ...more });
const image = (imageName: string) => ({ workerNode: { ...workerNode, imageName } });
const UNAPPROVED = /more than the review in PCDK_APPROVED lists\.\n *Approved:\n[^]+\n *Now:\n/;

async function expectRefused({ stack, writesOf }: Scenario, program: Program) {
  let message = "";
  expect(await writesOf(async () => (message = await failure(stack.up(program))))).toEqual([]);
  expect(message).toMatch(UNAPPROVED);
  return message;
}

const others: Record<string, Program> = {
  "more machines": sized(4, image("ub24")),
  "a scale-down": sized(0, image("ub24")),
  "another image": sized(3, image("ub26")),
  "a label besides": sized(3, { ...image("ub24"), labels: { a: "b" } }),
  "a setting besides": sized(3, { ...image("ub24"), forceDestroy: true }),
  "a flag besides": sized(3, { ...image("ub24"), schedulerFlags: ["--v=2"] }),
  "an empty pool besides": dev({ pools: { a: { replicas: 3 }, b: { replicas: 0 } }, ...image("ub24") }),
  "the pool's removal": dev(image("ub24")),
  "a replacement": sized(3, { ...image("ub24"), name: "next" }),
  "another cluster": { ...sized(1), next: { inputs: BASE } },
  "the cluster's delete": {},
};

for (const sizes of ["with", "without"])
  scenario(`a review ${sizes} sizes and labels approves, although the pool has grown since`, async (s) => {
    const labelled = (tier: string) => dev({ pools: { a: { autoscale: { min: 1, max: 9 }, labels: { tier } } } });
    await s.stack.up(labelled("old"));
    const file = await approve(s.stack, labelled("new"));
    const review = readFileSync(file, "utf8");
    expect(review).toContain('"poolSize":1,');
    const stripped = JSON.parse(review, (key, value) =>
      /^(poolSize|labels$|newLabels)/.test(key) ? undefined : value,
    );
    if (sizes === "without") writeFileSync(file, JSON.stringify(stripped));
    await s.platform.autoscale("dev", "a", 3);
    expect((await s.stack.up(labelled("new"))).steps).toEqual({ dev: "update" });
  });

scenario("`up` does what was approved, or less, and nothing else", async (s) => {
  await s.stack.up(sized(1));
  await approve(s.stack, sized(3, image("ub24")));
  for (const program of Object.values(others)) await expectRefused(s, program);
  expect(await expectRefused(s, others["more machines"]!)).toMatch(
    /Approved:[^]*replicas 1 -> 3: adds 2 machines[^]*Now:\n.*replicas 1 -> 4: adds 3 machines/,
  );
  await s.stack.up(sized(1, image("ub24")));
  await s.stack.up(sized(2, image("ub24")));
  await s.stack.up(sized(3, image("ub24")));
  expect(await s.platform.machines("dev")).toHaveLength(3);
});

const pools = (sizes: object, more = {}) => dev({ pools: sizes, ...more });
const one = { a: { replicas: 1 } };
const nodePool = (size: object): Program => ({
  ...pools(one),
  gpu: { kind: "pcd:NodePool", inputs: (ids) => ({ cluster: ids.dev, ...size }) },
});
const long = (letter: string) => pools(one, { annotations: { note: letter.repeat(2000) } });

/** Each starts from a cluster with one machine in pool "a". The last program is allowed. */
const reviews: Record<string, [reviewed: Program, refused: Program[], allowed?: Program]> = {
  "a new pool binds its bounds": [
    pools({ ...one, b: { autoscale: { min: 1, max: 2 } } }),
    [pools({ ...one, b: { autoscale: { min: 1, max: 300 } } })],
  ],
  "a new NodePool binds its size and name": [
    nodePool({ replicas: 1 }),
    [nodePool({ autoscale: { min: 8, max: 9 } }), nodePool({ replicas: 1, name: "other" })],
  ],
  "unknown flags allow no pool": [
    pools(one, { schedulerFlags: UNKNOWN }),
    [pools({ ...one, b: { replicas: 9 } })],
    pools(one, { schedulerFlags: ["--v=2"] }),
  ],
  "an unknown size allows any size, and no removal": [pools({ a: { replicas: UNKNOWN } }), [dev()], sized(3)],
  "an unknown pool allows all of that pool": [pools({ a: UNKNOWN }), [pools({ ...one, b: { replicas: 1 } })], dev()],
  "an unknown subnet allows no removal and no bare delete": [
    pools(one, { network: { ...network, subnetID: UNKNOWN } }),
    [dev(), {}],
    pools(one),
  ],
  "an unknown name allows the replacement": [pools(one, { name: UNKNOWN }), [{}], pools(one, { name: "next" })],
  "a replacement binds its terms": [
    pools(one, { name: "next" }),
    [
      {},
      pools(one, { name: "next", forceDestroy: true }),
      dev({ pools: one, name: "next" }, { deleteBeforeReplace: true }),
    ],
  ],
  "a long value is bound too": [long("a"), [long("b")]],
  "a plain value allows no other that is secret": [
    pools(one, { labels: { team: "shop" } }),
    [dev({ pools: one, labels: { team: "marker" } }, { secrets: [["labels", "team"]] })],
  ],
};

for (const [name, [reviewed, refused, allowed = reviewed]] of Object.entries(reviews)) {
  scenario(`in a review, ${name}`, async (s) => {
    await s.stack.up(pools(one));
    await approve(s.stack, reviewed);
    for (const program of refused) await expectRefused(s, program);
    await s.stack.up(allowed);
  });
}

scenario("half of an approved swap is refused", async (s) => {
  await s.stack.up(pools(one));
  const swaps: [Program, Program][] = [
    [pools({ b: { replicas: 1 } }), dev()],
    [{ next: { inputs: BASE } }, {}],
  ];
  for (const [swap, half] of swaps) {
    await approve(s.stack, swap);
    expect(
      await s.writesOf(async () => expect(await failure(s.stack.up(half))).toContain("no longer adds. Put that back")),
    ).toEqual([]);
    await s.stack.up(swap);
  }
});

scenario("the review of a create allows its size, and nothing once it is done", async (s) => {
  await new Stack({ env: s.env }, "other").up(dev({ name: "shop" }));
  await approve(s.stack, sized(2));
  await expectRefused(s, pools({ a: { replicas: 9 }, b: { autoscale: { min: 0, max: 50 } } }));
  await expectRefused(s, dev({ name: "shop", adopt: (await s.api.get("clusters/shop")).metadata.uid }));
  await s.stack.up(sized(2));
  for (const program of [sized(4), sized(2, { forceDestroy: true })]) await expectRefused(s, program);
});

const large = { workerNode: { flavor: "xl" } };
const team = (name: string) => ({ labels: { team: name } });
const second = (more: object, options = {}): Program => ({
  ...pools(one),
  next: { inputs: { ...BASE, ...more }, ...options },
});
const withB = (more: object) => pools({ ...one, b: { replicas: 1, ...more } });
const note = (letter: string) => ({ annotations: { note: letter.repeat(2000) } });
const SECRET_TEAM = { secrets: [["labels", "team"]] };

/** As `reviews`. Each refused program comes with the input that its error names. */
const creates: Record<string, [reviewed: Program, refused: [Program, string][], allowed?: Program]> = {
  cluster: [
    second({ ...team("shop"), pools: one }),
    [
      [second({ ...team("shop"), pools: one, ...image("ub26") }), "workerNode.imageName"],
      [second({ ...team("shop"), pools: { a: { autoscale: { min: 1, max: 300 } } } }), "pools.a.autoscale.max"],
      [second({ pools: one }), "labels.team"],
      [second({ ...team("marker"), pools: one }, SECRET_TEAM), "labels.team"],
    ],
  ],
  pool: [withB({}), [[withB(large), "pools.b.workerNode.flavor"]]],
  NodePool: [nodePool({ replicas: 1 }), [[nodePool({ replicas: 1, ...large }), "workerNode.flavor"]]],
  "cluster with a long input": [second(note("a")), [[second(note("b")), "annotations.note"]]],
  "cluster with an unknown input": [
    second({ labels: UNKNOWN }),
    [[second({ ...team("shop"), enableSSH: true }), "enableSSH"]],
    second(team("shop")),
  ],
  "cluster with a secret input": [second(team("marker"), SECRET_TEAM), [], second(team("marker-2"), SECRET_TEAM)],
};

for (const [name, [reviewed, refused, allowed = reviewed]] of Object.entries(creates)) {
  scenario(`the review of a new ${name} binds the inputs that it can show`, async (s) => {
    await s.stack.up(pools(one));
    expect(readFileSync(await approve(s.stack, reviewed), "utf8")).not.toContain("marker");
    for (const [program, input] of refused) {
      let message = "";
      expect(await s.writesOf(async () => (message = await failure(s.stack.up(program))))).toEqual([]);
      expect(message).toContain("the review in PCDK_APPROVED creates it with other inputs");
      expect(message).toContain(input);
      expect(message).not.toContain("marker");
    }
    await s.stack.up(allowed);
  });
}

scenario("the review of a create holds in its rerun, and passes an input that is not known yet", async (s) => {
  await approve(s.stack, sized(1, team("shop")));
  await s.stack.preview(sized(1, { labels: UNKNOWN }));
  await s.platform.holdMachines(true);
  await timeOutAt(s.stack, sized(1, team("shop")), /is not ready/);
  await s.platform.holdMachines(false);
  expect(await failure(s.stack.up(sized(1, team("web"))))).toContain("with other inputs: labels.team");
  await s.stack.up(sized(1, team("shop")));
});

scenario("a new NodePool follows a cluster that the review only may replace", async (s) => {
  await s.stack.up(pools(one));
  await approve(s.stack, { ...nodePool({ replicas: 1 }), ...pools(one, { name: UNKNOWN }) });
  await s.stack.up({ ...nodePool({ replicas: 1 }), ...pools(one, { name: "next" }) });
  expect(await s.platform.machines("next")).toHaveLength(2);
});

scenario("a new image may reach a pool that the autoscaler has grown from 0", async (s) => {
  const program = (more = {}) => pools({ a: { autoscale: { min: 0, max: 3 } } }, more);
  await s.stack.up(program());
  await approve(s.stack, program(image("ub24")));
  await s.platform.autoscale("dev", "a", 2);
  await s.api.settled(2);
  expect((await s.stack.up(program(image("ub24")))).lines.join()).toContain("replaces 2 machines");
});

scenario("a refresh does not turn an approved scale-up into a scale-down", async (s) => {
  await s.stack.up(sized(2));
  await approve(s.stack, sized(3));
  await scaleOutside(s.api, "a", 5);
  await s.api.settled(5);
  await s.stack.refresh();
  expect(await expectRefused(s, sized(3))).toContain("replicas 5 -> 3: deletes 2 machines");
  await approve(s.stack, sized(3));
  await s.stack.up(sized(3));
  expect((await s.pools()).a.replicas).toBe(3);
});

onControllers(
  "a roll may reach the machines that the autoscaler added, but not those that someone else did",
  async (s) => {
    const program = (more = {}) =>
      dev({ pools: { a: { replicas: 1 }, b: { autoscale: { min: 1, max: 3 } } }, ...more });
    await s.stack.up(program());
    await approve(s.stack, program(image("ub24")));
    await s.platform.autoscale("dev", "b", 3);
    await scaleOutside(s.api, "a", 2);
    await s.api.settled(5);
    expect((await expectRefused(s, program(image("ub24")))).split("Now:")[1]).not.toContain('pool "b"');
    await scaleOutside(s.api, "a", 1);
    await s.api.settled(4);
    expect((await s.stack.up(program(image("ub24")))).lines.join()).toMatch(/"b" .* replaces 3 machines/);
  },
);

scenario("one review serves the reruns of a create and of a swap", async (s) => {
  for (const pool of ["old", "next"]) {
    const program = dev({ pools: { [pool]: { replicas: 1 } } });
    await approve(s.stack, program);
    await s.platform.holdMachines(true);
    await timeOutAt(s.stack, program, /is not ready/);
    await s.stack.refresh();
    await s.platform.holdMachines(false);
    await s.stack.up(program);
    expect(Object.keys(await s.pools())).toEqual([pool]);
  }
});

scenario("a delete is held to its review, and a NodePool's to its count", async (s) => {
  const gpu = { kind: "pcd:NodePool", inputs: (ids: any) => ({ cluster: ids.dev, replicas: 1 }) };
  await s.stack.up({ ...dev(), gpu });
  await approve(s.stack, dev());
  await scaleOutside(s.api, "gpu", 3);
  await s.api.settled(3);
  expect(await expectRefused(s, dev())).toMatch(/deletes 1 machine\n *Now:\n.*deletes 3 machines/);
  await s.stack.refresh();
  await approve(s.stack, dev());
  await s.stack.up(dev());
  await expectRefused(s, {});
  await approve(s.stack, {});
  await s.stack.destroy();
  expect(s.stack.state).toEqual({});
});

scenario("a replacement runs under its review, and a secret value under one that does not hold it", async (s) => {
  const program = (inputs: object) => dev(inputs, { secrets: [["annotations", "token"]] });
  await s.stack.up(dev());
  for (const inputs of [
    { annotations: { token: "marker-one" } },
    { annotations: { token: "marker-two" }, name: "next" },
  ]) {
    expect(readFileSync(await approve(s.stack, program(inputs)), "utf8")).not.toContain("marker");
    await s.stack.up(program(inputs));
  }
  expect((await s.api.get("clusters")).items).toMatchObject([{ metadata: { name: "next" } }]);
});

scenario("a file that is missing, malformed or another stack's is an error, even without a change", async (s) => {
  await s.stack.up(dev());
  const file = await approve(s.stack, dev());
  const review = readFileSync(file, "utf8");
  const texts: [string, RegExp][] = [
    ["", /it is not JSON/],
    [review.slice(0, -5), /it is not JSON/],
    ["## Cluster changes", /it is not JSON/],
    ["null", /its content is missing or malformed/],
    ['{"steps": [], "changeSummary": {}}', /stack is missing or malformed.*pcdk review --json/],
  ];
  for (const [text, message] of texts) {
    writeFileSync(file, text);
    for (const program of [dev(), {}]) expect(await failure(s.stack.up(program))).toMatch(message);
  }
  for (const [setting, message] of [
    ["", /PCDK_APPROVED is empty/],
    [`${file}.gone`, /PCDK_APPROVED/],
  ] as const) {
    approveFile(s.stack, setting);
    expect(await failure(s.stack.up(dev()))).toMatch(message);
  }
  const other = new Stack({ env: s.env }, "staging");
  approveFile(s.stack, await approve(other, dev({ name: "other" })));
  expect(await failure(s.stack.up(dev()))).toContain(
    "a review of the stack infra/staging, not of the stack infra/test",
  );
  expect(await failure(s.stack.destroy())).toMatch(UNAPPROVED);

  // As PowerShell saves it.
  writeFileSync(file, Buffer.from(`\ufeff${review}\r\n`, "utf16le"));
  approveFile(s.stack, file);
  expect((await s.stack.up(dev())).steps).toEqual({ dev: "same" });
});

scenario(
  "a review that counts a roll's surge machine allows the scale-up that is left when the roll has ended",
  async (run) => {
    const { stack, platform } = run;
    const program = (replicas: number, imageName: string) =>
      dev({ pools: { a: { replicas, workerNode: { imageName } } } });
    await stack.up(program(1, "old"));
    await platform.holdMachines(true);
    await timeOutAt(stack, program(1, "new"), /not ready/);
    await approve(stack, program(2, "new"));
    expect(stack.last.lines).toContainEqual(expect.stringContaining("replicas 1 -> 2: in place"));
    await platform.holdMachines(false);
    await eventually(
      () => platform.machines("dev"),
      (all) => expect(all).toMatchObject([{ imageName: "new" }]),
    );
    expect((await stack.up(program(2, "new"))).lines).toContainEqual(expect.stringContaining("1 -> 2: adds 1 machine"));
  },
);
