import { messageOf } from "../../core/errors";
import { HttpError } from "../../core/http/error";
import type { Session } from "../../core/session";
import { statusOf } from "../../kube/object";

export interface Outcome {
  status: "pass" | "fail" | "unknown";
  /** With `fix`, this may be pasted in public: neither holds a host, a name or a server's words. */
  summary: string;
  fix?: string;
  /** The hosts, names and server's words, which only the text output shows. */
  detail?: string;
  /** The provider works without it, so its failure does not change the exit code. */
  optional?: boolean;
  /** False if a failure before it kept it from being tried. */
  reached?: false;
  /** What the server answered, such as "403 Forbidden". */
  answer?: string;
}

export type Check = Outcome & { name: string };

export const pass = (summary: string, detail?: string): Outcome => ({ status: "pass", summary, detail });

/** `cause` is an error, or a detail. */
function notPassed(status: Outcome["status"], summary: string, fix: string, cause?: unknown): Outcome {
  const code = cause instanceof HttpError ? cause.status : undefined;
  const reason = statusOf(cause)?.reason?.match(/^[A-Za-z]+$/)?.[0];
  const answer = code === undefined ? undefined : `${code} ${reason ?? ""}`.trim();
  return { status, summary, fix, detail: cause === undefined ? undefined : messageOf(cause), answer };
}

export const fail = (summary: string, fix: string, cause?: unknown): Outcome => notPassed("fail", summary, fix, cause);

export const failOptional = (summary: string, fix: string, cause?: unknown): Outcome => ({
  ...fail(summary, fix, cause),
  optional: true,
});

export const unknown = (summary: string, fix: string, cause?: unknown): Outcome =>
  notPassed("unknown", summary, fix, cause);

export const explainSettings = (error: unknown): Outcome =>
  fail(
    "they are incomplete or cannot be used",
    "Correct the setting that the text output names. See docs/reference/login.md.",
    error,
  );

export const isBlocking = ({ status, optional }: Outcome): boolean => status === "fail" && !optional;

/** Runs one backend's checks. */
export type Examine = (
  report: Report,
  session: Session,
  options: { connection?: string; namespace?: string },
) => Promise<void>;

/** The checks of one run, in order. */
export class Report {
  readonly checks: Check[] = [];
  private stopped = false;

  constructor(private readonly onCheck: (check: Check) => void) {}

  add(name: string, outcome: Outcome): void {
    this.checks.push({ name, ...outcome });
    this.onCheck(this.checks.at(-1)!);
  }

  /** A check that the later ones need. If `work` throws, `explain` gives the failure, and nothing more is asked. */
  async require(name: string, work: () => Promise<Outcome>, explain: (error: unknown) => Outcome): Promise<void> {
    await this.check(name, () => work().catch(explain));
    this.stopped ||= isBlocking(this.checks.at(-1)!);
  }

  /** A check of one thing, or of each of several. An error that it does not expect makes it unknown. */
  async check(name: string, work: () => Outcome | Outcome[] | Promise<Outcome | Outcome[]>): Promise<void> {
    if (this.stopped) return this.add(name, { ...unknown("not reached", "Fix the failure above."), reached: false });
    try {
      for (const outcome of [await work()].flat()) this.add(name, outcome);
    } catch (error) {
      this.add(name, unknown("the server gave no usable answer", "Try again later.", error));
    }
  }
}
