import { waitUntil } from "../rig/processes";
import { failure } from "../support/stack";
import { type Clause, expectUnchanged } from "./subject";

export function lifecycle(clause: Clause) {
  clause("creates a usable cluster, has no diff after a refresh, and destroys it", async (subject, stack) => {
    await stack.preview(subject.program(2));
    expect(await subject.clusters()).toEqual([]);
    await stack.up(subject.program(2));
    expect(await subject.machines()).toBe(2);
    expectUnchanged(await stack.refresh());
    subject.tap.requests.length = 0;
    expectUnchanged(await stack.preview(subject.program(2)));
    expect(subject.tap.requests).toEqual([]);
    await stack.destroy();
    expect([await subject.clusters(), stack.state]).toEqual([[], {}]);
  });

  clause("scales as the preview said", async (subject, stack) => {
    await stack.up(subject.program(1));
    const { lines } = await stack.preview(subject.program(3));
    expect(lines).toEqual([expect.stringMatching(/ 1 -> 3: adds 2 machines$/)]);
    expect(await subject.machines()).toBe(1);
    await stack.up(subject.program(3));
    expect(await subject.machines()).toBe(3);
  });

  clause("sees drift only after a refresh, and then undoes it", async (subject, stack) => {
    await stack.up(subject.program(2));
    await subject.scaleOutside(1);
    expectUnchanged(await stack.preview(subject.program(2)));
    expect((await stack.refresh()).lines).toEqual([]);
    expect((await stack.up(subject.program(2))).lines).toEqual([
      expect.stringMatching(/ 1 -> 2: (adds|may add) 1 machine/),
    ]);
    expect(await subject.machines()).toBe(2);
  });

  clause("resumes a failed wait, also after a refresh", async (subject, stack) => {
    await stack.up(subject.program(1));
    await subject.hold(true);
    const impatient = subject.program(2, { timeouts: { update: "2s" } });
    expect(await failure(stack.up(impatient))).toMatch(/after 2s[^]*kept in the stack/);
    await stack.refresh();
    expect(await failure(stack.up(impatient))).toMatch(/after 2s/);
    await subject.hold(false);
    await stack.up(subject.program(2));
    expect(await subject.machines()).toBe(2);
    expectUnchanged(await stack.preview(subject.program(2)));
  });

  clause("finishes a create that was killed, without a second cluster", async (subject, stack) => {
    await subject.hold(true);
    const killed = failure(stack.up(subject.program(1)));
    await waitUntil("the cluster exists", async () => (await subject.clusters()).length > 0);
    stack.kill();
    await killed;
    await subject.tap.drained();
    const uids = await subject.clusters();
    await subject.hold(false);
    await stack.up(subject.program(1));
    expect([await subject.clusters(), await subject.machines()]).toEqual([uids, 1]);
  });

  clause("creates a cluster that was deleted outside again, but only after a refresh", async (subject, stack) => {
    await stack.up(subject.program(1));
    await subject.deleteOutside();
    expect(await failure(stack.up(subject.program(2)))).toMatch(/deleted outside Pulumi.*refresh/);
    await stack.refresh();
    expect(stack.state).toEqual({});
    await stack.up(subject.program(2));
    expect(await subject.machines()).toBe(2);
  });
}
