import { isWrite, type Rule } from "../support/wiretap";
import type { Random, Weighted } from "./random";
import type { Event, Subject } from "./subject";
import type { RunningUp } from "./up";

/** What a fault can do to one `up`. */
export interface Stage {
  subject: Subject;
  random: Random;
  start(): RunningUp;
  hold(held: boolean): Promise<void>;
  /** The pools that have a machine that is not ready. */
  booting(): string[];
  /** Records that the fault has struck. It may not: an `up` need not write, nor wait for a machine. */
  struck(name: string, event?: Event): void;
}

export type Fault = (stage: Stage) => Promise<unknown>;

function atWrite({ subject, start }: Stage, nth: number, rule: Rule) {
  subject.tap!.rules.push((request) => (isWrite(request) && --nth === 0 ? rule(request) : undefined));
  return start().done;
}

async function whenBlocked({ subject, start, hold, booting }: Stage, act: (up: RunningUp) => unknown) {
  const isHeldUp = async () => booting().length > 0 || Boolean(await subject.isUpgrading?.());
  await hold(true);
  const up = start();
  if (await up.blocked(isHeldUp)) await act(up);
  // It was waiting for something else after all, or has passed without a machine.
  if (!(await isHeldUp())) await hold(false);
  return up.done;
}

const refusedWrite: Fault = (stage) =>
  atWrite(stage, stage.random.between(1, 2), () => {
    stage.struck("a write is refused");
    return { status: 400, body: "refused on purpose" };
  });

const killedAtWrite: Fault = (stage) => {
  const nth = stage.random.between(1, 2);
  // A later write may be the one that ends a create. A kill just after it is the documented case for `adopt`.
  const arrives = nth === 1 && stage.random.chance(0.8);
  return atWrite(stage, nth, () => {
    stage.struck("killed at a write");
    stage.subject.stack.kill();
    return arrives ? undefined : "reset";
  });
};

const writerComesFirst: Fault = (stage) =>
  atWrite(stage, 1, async () => {
    const event = await stage.subject.interrupt!(stage.random, []);
    if (event) stage.struck("another writer before a write", event);
  });

const timedOut: Fault = (stage) =>
  whenBlocked(stage, (up) => {
    stage.struck("machines never boot, and the wait times out");
    return up.timeOut();
  });

const killedWaiting: Fault = (stage) =>
  whenBlocked(stage, () => {
    stage.struck("killed while machines boot");
    stage.subject.stack.kill();
  });

const writerDuringWait: Fault = (stage) =>
  whenBlocked(stage, async () => {
    const event = await stage.subject.interrupt!(stage.random, stage.booting());
    if (event) stage.struck("another writer during a wait", event);
    await stage.subject.settle();
    await stage.hold(false);
  });

/** Machines that an earlier step left stuck begin to boot once this `up` has written and waits for them. */
export const recovery: Fault = (stage) => whenBlocked(stage, () => stage.hold(false));

export const noFault: Fault = ({ start }) => start().done;

/** The faults that the subject has the levers for. */
export const faultsFor = ({ tap, holdMachines, interrupt }: Subject): Weighted<Fault> => [
  [70, noFault],
  [tap ? 4 : 0, refusedWrite],
  [tap ? 5 : 0, killedAtWrite],
  [tap && interrupt ? 4 : 0, writerComesFirst],
  [holdMachines ? 9 : 0, timedOut],
  [holdMachines ? 4 : 0, killedWaiting],
  [holdMachines && interrupt ? 4 : 0, writerDuringWait],
];
