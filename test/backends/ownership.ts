import { failure, Stack } from "../support/stack";
import { type Clause, expectUnchanged } from "./subject";

export function ownership(clause: Clause) {
  clause("adopts only when asked, and only what matches", async (subject, stack) => {
    await new Stack(stack.environment, "other").up(subject.program(2));
    const uids = await subject.clusters();
    expect(await failure(stack.preview(subject.program(2)))).toMatch(/exists already.*adopt/);
    expect(await failure(stack.up(subject.program(2)))).toMatch(/exists already.*adopt/);
    expect(await failure(stack.up(subject.program(3, { adopt: true })))).toMatch(/differs[^]*2 -> 3/);
    await stack.up(subject.program(2, { adopt: true }));
    expectUnchanged(await stack.refresh());
    expect([await subject.clusters(), await subject.machines()]).toEqual([uids, 2]);
    await stack.destroy();
    expect(await subject.clusters()).toEqual([]);
  });

  clause("does not take the cluster of a stack of the same name in another organization", async (subject, stack) => {
    const [acme, beta] = ["acme", "beta"].map((organization) => new Stack(stack.environment, "prod", organization));
    await acme!.up(subject.program(1));
    expect(await failure(beta!.up(subject.program(1)))).toMatch(/exists already.*acme.*adopt/);
    await beta!.destroy();
    expect(await subject.clusters()).toHaveLength(1);
  });

  clause(
    "does not delete another stack's cluster that has taken the name",
    async (subject, stack) => {
      await stack.up(subject.program(1));
      await subject.deleteOutside();
      await new Stack(stack.environment, "other").up(subject.program(1));
      await stack.destroy();
      expect([(await subject.clusters()).length, await subject.machines()]).toEqual([1, 1]);
    },
    "full",
  );

  clause(
    "after an adoption, the former owner deletes the cluster only if no owner can be rewritten",
    async (subject, stack) => {
      await stack.up(subject.program(1));
      await new Stack(stack.environment, "other").up(subject.program(1, { adopt: true }));
      await stack.destroy();
      expect(await subject.clusters()).toHaveLength(subject.rewritesOwner ? 1 : 0);
    },
    "full",
  );
}
