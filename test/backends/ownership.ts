import { failure, type Program, Stack } from "../support/stack";
import { type Clause, expectUnchanged } from "./subject";

/** The program, with each resource adopting the object that it has in `from`. */
const adopting = (program: Program, from: Stack): Program =>
  Object.fromEntries(
    Object.entries(program).map(([name, { inputs, ...resource }]) => {
      const adopt = from.state[name]!.outputs.__state.uid;
      const adopted = typeof inputs === "function" ? (ids: any) => ({ ...inputs(ids), adopt }) : { ...inputs, adopt };
      return [name, { ...resource, inputs: adopted }];
    }),
  );

export function ownership(clause: Clause) {
  clause("adopts only when asked, and only what matches", async (subject, stack) => {
    const other = new Stack(stack.environment, "other");
    await other.up(subject.program(2));
    const uids = await subject.clusters();
    expect(await failure(stack.preview(subject.program(2)))).toMatch(/exists already.*adopt/);
    expect(await failure(stack.up(subject.program(2)))).toMatch(/exists already.*adopt/);
    expect(await failure(stack.up(subject.program(2, { adopt: true })))).toMatch(/exists already.*other.*adopt: "/);
    expect(await failure(stack.up(adopting(subject.program(3), other)))).toMatch(/differs[^]*2 -> 3/);
    await stack.up(adopting(subject.program(2), other));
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

  clause("does not take a day-old cluster from a stack of the same name in another backend", async (subject, stack) => {
    await stack.up(subject.program(1));
    const twin = new Stack(stack.environment);
    twin.skew = 25 * 3600 * 1000;
    for (const command of ["preview", "up"] as const)
      expect(await failure(twin[command](subject.program(1)))).toMatch(/exists already.*adopt: "/);
    await twin.destroy();
    expect(await subject.clusters()).toHaveLength(1);
    await twin.up(adopting(subject.program(1), stack));
    expect(twin.state.dev!.id).toBe(stack.state.dev!.id);
  });

  clause("does not delete another stack's cluster that has taken the name", async (subject, stack) => {
    await stack.up(subject.program(1));
    await subject.deleteOutside();
    await new Stack(stack.environment, "other").up(subject.program(1));
    await stack.destroy();
    expect([(await subject.clusters()).length, await subject.machines()]).toEqual([1, 1]);
  });

  clause(
    "after an adoption, the former owner deletes the cluster only if no owner can be rewritten",
    async (subject, stack) => {
      await stack.up(subject.program(1));
      const { warnings } = await new Stack(stack.environment, "other").up(adopting(subject.program(1), stack));
      expect(warnings).toContainEqual(expect.stringContaining("of the stack infra/test"));
      await stack.destroy();
      expect(await subject.clusters()).toHaveLength(subject.rewritesOwner ? 1 : 0);
    },
  );
}
