import { setTimeout as sleep } from "node:timers/promises";
import { backOff } from "../rig/processes";
import type { Program, Result } from "../support/stack";
import type { Subject } from "./subject";

const DAY = 86_400_000;
/** An `up` that sees no machine move for this long is stuck, and is made to time out so that it says why. */
const PATIENCE = 180_000;

/** An `up` that is under way. */
export class RunningUp {
  readonly result: Result;
  /** Resolves to the error's message, if it fails. */
  readonly done: Promise<string | undefined>;
  ended = false;

  constructor(
    private readonly subject: Subject,
    program: Program,
    lastMovement: () => number,
  ) {
    const { stack } = subject;
    const { skew } = stack;
    const started = Date.now();
    const isStuck = () => Date.now() - Math.max(started, lastMovement()) > PATIENCE;
    const watchdog = setInterval(() => isStuck() && stack.advance(DAY), 1000);
    this.done = stack
      .up(program)
      .then(
        () => undefined,
        (error: Error) => error.message,
      )
      .finally(() => {
        clearInterval(watchdog);
        stack.skew = skew;
        this.ended = true;
      });
    this.result = stack.last;
  }

  /** True once it waits for machines that are held, with nothing left to write. False if it ends first. */
  async blocked(isHeldUp: () => Promise<boolean>): Promise<boolean> {
    const writes = () => this.subject.tap?.writes().length;
    for (const pause = backOff(); !this.ended;) {
      await Promise.race([this.done, pause()]);
      if (this.ended || this.result.statuses.length === 0 || !(await isHeldUp())) continue;
      const before = writes();
      await this.subject.settle();
      await Promise.race([this.done, pause()]);
      if (writes() === before && (await isHeldUp())) break;
    }
    return !this.ended;
  }

  /** Makes time jump, so that the wait times out without a `timeouts` input in the program. */
  async timeOut(): Promise<void> {
    const { statuses } = this.result;
    for (let said = -1; !this.ended; await Promise.race([this.done, sleep(1000)])) {
      // A wait that begins after a jump needs another. Any other jump would cut short the reads that explain a timeout.
      if (statuses.length > said) this.subject.stack.advance(DAY);
      said = statuses.length;
    }
  }
}
