import { pools as poolsPath } from "../contract/api";
import { killedUp } from "../support/killed-up";
import { dev, isPatch, isPost, onControllers, scenario } from "../support/scenario";
import type { Program } from "../support/stack";

const ZONE = "node.cluster.x-k8s.io/zone";
const PROGRAMS: Record<string, (pool: object) => Program> = {
  "an entry of `pools`": (pool) => dev({ pools: { a: { replicas: 0, ...pool } } }),
  "a NodePool": (pool) => ({
    ...dev(),
    a: { kind: "pcd:NodePool", inputs: (ids) => ({ cluster: ids.dev, replicas: 0, ...pool }) },
  }),
};

for (const [what, program] of Object.entries(PROGRAMS)) {
  onControllers(`what a killed up added to ${what} is named and removed, and another writer's stays`, async (world) => {
    const { stack, platform, api, pools } = world;
    const hasTaints = platform.versions.includes("v1beta2");
    if (hasTaints) await platform.serve(["v1beta2"]);
    const before = { labels: { kept: "yes" } };
    await stack.up(program(before));
    await api.patch([{ op: "add", path: `${poolsPath}/0/metadata/labels/theirs`, value: "x" }]);
    const taints = hasTaints ? [{ key: "evict", effect: "NoExecute" }] : undefined;
    const added = {
      labels: { kept: "yes", tier: "1" },
      nodeLabels: { [ZONE]: "b" },
      annotations: { note: "n" },
      taints,
    };
    await killedUp(world, program(added), isPatch);

    await stack.refresh();
    const lines = (await stack.preview(program(before))).lines.join("\n");
    for (const name of ["labels.tier", `nodeLabels.${ZONE}`, "annotations.note"]) expect(lines).toContain(name);
    if (hasTaints) expect(lines).toContain('taints [{"key":"evict","effect":"NoExecute"}] -> (none)');
    expect(lines).not.toContain("theirs");
    await stack.up(program(before));
    const { a } = await pools();
    expect([a.metadata.labels, a.metadata.annotations ?? {}, a.taints ?? []]).toEqual([
      { kept: "yes", theirs: "x" },
      {},
      [],
    ]);

    // Once removed, the key is free for another writer.
    await api.patch([{ op: "add", path: `${poolsPath}/0/metadata/labels/tier`, value: "theirs" }]);
    expect(new Set(Object.values((await stack.refresh()).steps))).toEqual(new Set(["same"]));
  });
}

for (const [what, program] of Object.entries(PROGRAMS)) {
  scenario(`so are a field and an override that it added to ${what}`, async (world) => {
    const { stack, api, pools } = world;
    await stack.up(program({}));
    await api.patch([{ op: "add", path: `${poolsPath}/0/minReadySeconds`, value: 5 }]);
    const before = (await pools()).a;
    const added = {
      nodeDrainTimeout: "1m",
      failureDomain: "az2",
      rollingUpdate: { maxUnavailable: 2 },
      rootVolume: { sizeGiB: 40 },
    };
    await killedUp(world, program(added), isPatch);
    await stack.refresh();
    const lines = (await stack.up(program({}))).lines.join("\n");
    for (const name of Object.keys(added)) expect(lines).toContain(name);
    expect((await pools()).a).toEqual(before);
  });
}

scenario("a label that a killed create gave a pool goes when the program drops it", async (world) => {
  const program = PROGRAMS["an entry of `pools`"]!;
  await killedUp(world, program({ labels: { tier: "1" } }), isPost);
  await world.stack.up(program({}));
  expect((await world.pools()).a.metadata?.labels ?? {}).toEqual({});
});
