import type { Relapse } from "../backend";
import { messageOf, Refusal } from "../errors";
import type { Wave } from "../hints";
import { isTransient } from "../http/error";
import type { Session } from "../session";
import { parseDuration } from "../time";

export interface Health {
  /** Why the cluster is not usable now, if it is not. */
  notReady?: string;
  relapse?: Relapse;
  setRelapse?: (relapse: Relapse) => Promise<unknown>;
}

/** A cluster of a fleet that this run has met. */
export interface Member {
  name: string;
  wave: Wave;
  /** When its last change was complete. */
  readyAt?: number;
  /** It changes in this preview, so its health today says nothing. */
  changing?: boolean;
  inspect(): Promise<Health>;
}

/** When the member's soak ends, or what is wrong with it. */
type Status = { member: Member; soakedAt: number; problem?: string; transient?: boolean };

/** How long the server may be unreachable during a soak, in polls. */
const OUTAGE_POLLS = 300;

const explain = (problems: Status[]): string =>
  problems
    .map(({ member, problem }) => `cluster "${member.name}" of the earlier wave "${member.wave.name}" ${problem}`)
    .join("\n");

const holdBack = (problems: Status[]): Refusal =>
  new Refusal(
    `not changed: ${explain(problems)}\n` +
      "Repair it and run `pulumi up` again, or move it to the last wave to go on without it.",
  );

/**
 * Holds a wave back while an earlier one is unhealthy or soaking. `dependsOn` brings each earlier cluster through this
 * process first, but does not make the engine look at one that has no change.
 */
export class Waves {
  private readonly members = new Map<string, Member>();
  private readonly latest = new WeakMap<Member, { status: Promise<Status>; at: number }>();

  constructor(private readonly session: Session) {}

  register(urn: string, member: Member): void {
    this.members.set(urn, member);
  }

  /** For a preview: what would hold this wave back now. It writes nothing. */
  async obstacles(wave: Wave): Promise<string | undefined> {
    const unchanged = this.before(wave).filter(({ changing }) => !changing);
    const problems = (await this.statusOf(unchanged, true)).filter(({ problem }) => problem);
    return problems.length > 0 ? explain(problems) : undefined;
  }

  async assertHealthy(wave: Wave): Promise<void> {
    const problems = (await this.statusOf(this.before(wave))).filter(({ problem }) => problem);
    if (problems.length > 0) throw holdBack(problems);
  }

  /** Returns when every earlier wave has stayed healthy for its soak. */
  async awaitSoaks(wave: Wave, report: (status: string) => void): Promise<void> {
    const { clock, timing } = this.session;
    const members = this.before(wave);
    if (!members.some((member) => member.wave.soak)) return;
    const interval = timing.poll * Math.max(5, members.length);
    let answeredAt = clock.now();
    let reported = "";
    for (;;) {
      const statuses = await this.statusOf(members);
      const problems = statuses.filter(({ problem }) => problem);
      const patient = clock.now() - answeredAt < OUTAGE_POLLS * timing.poll;
      if (problems.some(({ transient }) => !transient || !patient)) throw holdBack(problems);
      if (problems.length > 0) {
        await clock.sleep(interval);
        continue;
      }
      answeredAt = clock.now();
      const last = statuses.reduce((a, b) => (b.soakedAt > a.soakedAt ? b : a));
      if (last.soakedAt <= answeredAt) return;
      const until = `${new Date(last.soakedAt).toISOString().slice(11, 19)} UTC`;
      const status = `wave "${last.member.wave.name}" soaks for ${last.member.wave.soak}, until ${until}`;
      if (status !== reported) report((reported = status));
      // Never less than a poll, so that the last look is a new one.
      await clock.sleep(Math.max(timing.poll, Math.min(interval, last.soakedAt - answeredAt)));
    }
  }

  private before({ fleet, index }: Wave): Member[] {
    return [...this.members.values()].filter(({ wave }) => wave.fleet === fleet && wave.index < index);
  }

  /** The clusters of a wave start together, and share one read of each member. A preview reads each one once. */
  private statusOf(members: Member[], preview = false): Promise<Status[]> {
    const { clock, timing } = this.session;
    return Promise.all(
      members.map((member) => {
        const known = this.latest.get(member);
        if (known && (preview || clock.now() - known.at < timing.poll)) return known.status;
        const read = { status: this.read(member, preview), at: Infinity };
        this.latest.set(member, read);
        return read.status.finally(() => (read.at = clock.now()));
      }),
    );
  }

  private async read(member: Member, preview: boolean): Promise<Status> {
    const { readyAt = 0, wave } = member;
    try {
      const { notReady, relapse: stored, setRelapse } = await member.inspect();
      const now = this.session.clock.now();
      const soak = preview ? undefined : parseDuration(wave.soak ?? "");
      // A change that was completed since has made up for an older relapse.
      let relapse = stored && stored.at >= readyAt ? stored : undefined;
      const open = relapse !== undefined && relapse.recoveredAt === undefined;
      if (notReady) {
        // The cluster's trouble is the error to report, also if this write fails.
        if (soak && !open) await setRelapse?.({ at: now }).catch(() => undefined);
        return { member, soakedAt: Infinity, problem: `is not healthy: ${notReady}` };
      }
      if (soak && open) await setRelapse?.((relapse = { at: relapse!.at, recoveredAt: now }));
      return { member, soakedAt: soak ? (relapse?.recoveredAt ?? readyAt) + soak : 0 };
    } catch (error) {
      const problem = `could not be checked: ${messageOf(error)}`;
      return { member, soakedAt: Infinity, problem, transient: isTransient(error) };
    }
  }
}
