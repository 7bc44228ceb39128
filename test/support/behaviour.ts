import { failure, type Program, Stack } from "./stack";
import { always, first, type Tapped, type Wiretap } from "./wiretap";

/** One backend on a server of its own, as the shared suite drives it. The resource under test is "dev". */
export interface Subject {
  /** Settings that lead through `tap`. */
  env: Record<string, string>;
  tap: Wiretap;
  /** A cluster whose one pool has this many machines. `common` goes into each resource's inputs. */
  program(machines: number, common?: object): Program;
  isCreate(request: Tapped): boolean;
  /** The uid of each such cluster, asked of the server itself. */
  clusters(): Promise<string[]>;
  /** The pool's ready machines, asked of the server itself. */
  machines(): Promise<number>;
  /** Scales the pool outside Pulumi, and waits for that. */
  scaleOutside(machines: number): Promise<void>;
  /** While held, a scale-up does not finish. */
  hold(held: boolean): Promise<void>;
  close(): Promise<void>;
}

/** What every backend promises. */
export function behavesLikeABackend(open: () => Promise<Subject>) {
  function promise(name: string, run: (subject: Subject, stack: Stack) => Promise<void>) {
    test.concurrent(name, async () => {
      const subject = await open();
      try {
        await run(subject, new Stack({ env: subject.env }));
      } finally {
        await subject.close();
      }
    });
  }
  const unchanged = (steps: Record<string, string>) => expect(new Set(Object.values(steps))).toEqual(new Set(["same"]));

  promise("creates a usable cluster, has no diff after a refresh, and destroys it", async (subject, stack) => {
    await stack.preview(subject.program(2));
    expect(await subject.clusters()).toEqual([]);
    await stack.up(subject.program(2));
    expect(await subject.machines()).toBe(2);
    unchanged((await stack.refresh()).steps);
    subject.tap.requests.length = 0;
    unchanged((await stack.preview(subject.program(2))).steps);
    expect(subject.tap.requests).toEqual([]);
    await stack.destroy();
    expect([await subject.clusters(), stack.state]).toEqual([[], {}]);
  });

  promise("scales as the preview said", async (subject, stack) => {
    await stack.up(subject.program(1));
    const { lines } = await stack.preview(subject.program(3));
    expect(lines).toEqual([expect.stringMatching(/ 1 -> 3: adds 2 machines$/)]);
    expect(await subject.machines()).toBe(1);
    await stack.up(subject.program(3));
    expect(await subject.machines()).toBe(3);
  });

  promise("sees drift only after a refresh, and then undoes it", async (subject, stack) => {
    await stack.up(subject.program(2));
    await subject.scaleOutside(1);
    unchanged((await stack.preview(subject.program(2))).steps);
    expect((await stack.refresh()).lines).toEqual([]);
    expect((await stack.up(subject.program(2))).lines).toEqual([expect.stringMatching(/ 1 -> 2: adds 1 machine$/)]);
    expect(await subject.machines()).toBe(2);
  });

  promise("resumes a failed wait, also after a refresh", async (subject, stack) => {
    await stack.up(subject.program(1));
    await subject.hold(true);
    const impatient = subject.program(2, { timeouts: { update: "2s" } });
    expect(await failure(stack.up(impatient))).toMatch(/after 2s[^]*kept in the stack/);
    await stack.refresh();
    expect(await failure(stack.up(impatient))).toMatch(/after 2s/);
    await subject.hold(false);
    await stack.up(subject.program(2));
    expect(await subject.machines()).toBe(2);
    unchanged((await stack.preview(subject.program(2))).steps);
  });

  promise("finds its own cluster after a lost create reply", async (subject, stack) => {
    subject.tap.rules.push(first(subject.isCreate, { after: { status: 504 } }));
    await stack.up(subject.program(1));
    expect(subject.tap.requests.filter(subject.isCreate).map(({ status }) => status)).toEqual([504]);
    expect(await subject.clusters()).toEqual([stack.state.dev!.outputs.__state.uid]);
  });

  promise("does not take a 403 for gone", async (subject, stack) => {
    await stack.up(subject.program(1));
    const before = Object.keys(stack.state);
    subject.tap.rules.push(always(({ method }) => method === "GET", { status: 403, body: "Forbidden" }));
    expect(await failure(stack.refresh())).toMatch(/403/);
    expect(await failure(stack.destroy())).toMatch(/403/);
    expect(Object.keys(stack.state)).toEqual(before);
    expect(await subject.clusters()).toHaveLength(1);
  });

  promise("adopts only when asked, and only what matches", async (subject, stack) => {
    await new Stack({ env: subject.env }, "other").up(subject.program(2));
    const uids = await subject.clusters();
    expect(await failure(stack.preview(subject.program(2)))).toMatch(/exists already.*adopt/);
    expect(await failure(stack.up(subject.program(2)))).toMatch(/exists already.*adopt/);
    expect(await failure(stack.up(subject.program(3, { adopt: true })))).toMatch(/differs[^]*2 -> 3/);
    await stack.up(subject.program(2, { adopt: true }));
    unchanged((await stack.refresh()).steps);
    expect([await subject.clusters(), await subject.machines()]).toEqual([uids, 2]);
    await stack.destroy();
    expect(await subject.clusters()).toEqual([]);
  });
}
