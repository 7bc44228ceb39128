import type { Session } from "../core/session";
import { WAKE_UP } from "../core/time";

export class NoAnswer extends Error {}

const SHORTEST_SHARE = 1 / 16;
const MARGIN = 2;

/**
 * How long one kind of request may take. A preview plans one resource at a time, so silent clusters would add up. Each
 * one therefore halves the wait for the next, but never to less than twice the slowest answer of the run.
 */
export class Patience {
  private share = 1;
  private slowest = 0;

  static of(session: Session, kind: string): Patience {
    return session.shared(["patience", kind], () => new Patience(session));
  }

  private constructor(private readonly session: Session) {}

  /** Rejects with `NoAnswer`. The request then goes on, since a late answer lengthens the later waits. */
  async wait<T>(request: Promise<T>): Promise<T> {
    const { clock, timing } = this.session;
    const allowed = Math.min(timing.preflight, Math.max(timing.preflight * this.share, MARGIN * this.slowest));
    const [started, over] = [clock.now(), new AbortController()];
    const answered = request.then((value) => {
      const took = clock.now() - started;
      if (took < timing.preflight) this.slowest = Math.max(this.slowest, took);
      return { value };
    });
    const answer = await Promise.race([answered, clock.sleep(allowed, over.signal)]).finally(() => over.abort(WAKE_UP));
    if (answer) return answer.value;
    this.share = Math.max(SHORTEST_SHARE, this.share / 2);
    throw new NoAnswer();
  }
}
