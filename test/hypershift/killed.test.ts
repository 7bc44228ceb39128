import { scenario } from "./management-cluster";
import { failure } from "../support/stack";
import { first } from "../support/wiretap";

scenario("what a killed up added to a NodePool is named and removed, and another writer's stays", async (space) => {
  const { stack, program, tap } = space;
  const before = program({}, { replicas: 0 });
  await stack.up(before);
  await space.patch("nodepools/workers", { spec: { nodeLabels: { theirs: "x" } } });
  const added = {
    nodeLabels: { tier: "1" },
    taints: [{ key: "evict", effect: "NoExecute" }],
    metadata: { annotations: { note: "n" } },
  };
  const isIt = ({ body, query }: any) => !query.dryRun && JSON.stringify(body ?? "").includes("evict");
  tap.rules.push(first(isIt, { relay: () => stack.kill() }));
  expect(await failure(stack.up(program({}, { replicas: 0, ...added })))).toBe("killed");

  await stack.refresh();
  const lines = (await stack.up(before)).lines.join("\n");
  for (const name of ["nodeLabels.tier", '"key":"evict"', "metadata.annotations.note"]) expect(lines).toContain(name);
  const { spec, metadata } = await space.pool();
  expect([spec.nodeLabels, spec.taints, metadata.annotations.note]).toEqual([{ theirs: "x" }, undefined, undefined]);
  expect((await stack.refresh()).steps).toEqual({ dev: "same", workers: "same" });
});
