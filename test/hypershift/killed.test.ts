import { scenario } from "./management-cluster";
import { approve } from "../support/approval";
import { killedUp } from "../support/killed-up";
import { isWrite } from "../support/wiretap";

scenario("what a killed up added to a NodePool is named and removed, and another writer's stays", async (space) => {
  const { stack, program } = space;
  const before = program({}, { replicas: 0 });
  await stack.up(before);
  await space.patch("nodepools/workers", { spec: { nodeLabels: { theirs: "x" } } });
  const added = {
    nodeLabels: { tier: "1" },
    taints: [{ key: "evict", effect: "NoExecute" }],
    metadata: { annotations: { note: "n" } },
  };
  await killedUp(space, program({}, { replicas: 0, ...added }), isWrite);

  await stack.refresh();
  const lines = (await stack.up(before)).lines.join("\n");
  for (const name of ["nodeLabels.tier", '"key":"evict"', "metadata.annotations.note"]) expect(lines).toContain(name);
  const { spec, metadata } = await space.pool();
  expect([spec.nodeLabels, spec.taints, metadata.annotations.note]).toEqual([{ theirs: "x" }, undefined, undefined]);
  expect((await stack.refresh()).steps).toEqual({ dev: "same", workers: "same" });
});

scenario("a killed create is taken up with an edit, under the review of that edit", async (space) => {
  const { stack, program } = space;
  await killedUp(space, program(), isWrite);
  const edited = program({ sshKey: { name: "other" } });
  await approve(stack, edited);
  const { lines } = await stack.up(edited);
  expect(lines).toContainEqual(expect.stringMatching(/sshKey.name .* -> other: reconfigures the control plane$/));
});
