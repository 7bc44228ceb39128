import { setTimeout as sleep } from "node:timers/promises";
import type { Program, Result } from "../support/stack";
import type { Subject } from "./subject";

const DAY = 86_400_000;
/** An `up` that sees no machine move for this long is stuck, and is made to time out so that it says why. */
const PATIENCE = 180_000;

/** Real time that can be made to jump, so that a wait times out without a `timeouts` input in the program. */
class JumpingClock {
  stopped = false;
  private offset = 0;
  private jumped = new AbortController();

  now = () => Date.now() + this.offset;

  sleep = async (ms: number, signal?: AbortSignal) => {
    const signals = AbortSignal.any([this.jumped.signal, ...(signal ? [signal] : [])]);
    if (!this.stopped) await sleep(Math.min(ms, DAY), undefined, { signal: signals }).catch(() => undefined);
    // A killed run must not go on.
    if (this.stopped) await new Promise(() => undefined);
  };

  jump(): void {
    const { jumped } = this;
    this.offset += DAY;
    this.jumped = new AbortController();
    jumped.abort();
  }
}

/** An `up` that is under way. */
export class RunningUp {
  readonly result: Result;
  /** Resolves to the error's message, if it fails. */
  readonly done: Promise<string | undefined>;
  private ended = false;
  private readonly clock = new JumpingClock();

  constructor(
    private readonly subject: Subject,
    program: Program,
    lastMovement: () => number,
  ) {
    const { stack } = subject;
    const { environment } = stack;
    const started = Date.now();
    const isStuck = () => Date.now() - Math.max(started, lastMovement()) > PATIENCE;
    const watchdog = setInterval(() => isStuck() && this.clock.jump(), 1000);
    stack.environment = { ...environment, clock: this.clock };
    this.done = stack
      .up(program)
      .then(
        () => undefined,
        (error: Error) => error.message,
      )
      .finally(() => {
        clearInterval(watchdog);
        stack.environment = environment;
        this.ended = this.clock.stopped = true;
        this.clock.jump();
      });
    this.result = stack.last;
  }

  /** True once it waits for machines that are held, with nothing left to write. False if it ends first. */
  async blocked(isHeldUp: () => Promise<boolean>): Promise<boolean> {
    const writes = () => this.subject.tap?.writes().length;
    for (let pause = 20; !this.ended; pause = Math.min(pause * 1.5, 1500)) {
      await Promise.race([this.done, sleep(pause)]);
      if (this.ended || this.result.statuses.length === 0 || !(await isHeldUp())) continue;
      const before = writes();
      await this.subject.settle();
      await Promise.race([this.done, sleep(pause)]);
      if (writes() === before && (await isHeldUp())) break;
    }
    return !this.ended;
  }

  async timeOut(): Promise<void> {
    while (!this.ended) {
      this.clock.jump();
      await Promise.race([this.done, sleep(1000)]);
    }
  }
}
