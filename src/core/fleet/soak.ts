import type { Wave } from "../hints";
import type { Run } from "../lifecycle/run";
import { type Hold, holdOf, isWaitedOut, soakOf } from "./hold";
import { isAwaited, mustGiveWay } from "./later";
import { sitOut } from "./sit-out";
import type { WaitOutputs } from "./wait-inputs";

/**
 * The soak of one wave in one run. It waits in one of Pulumi's slots, where the later clusters would each take one, and
 * it says when the gate runs again.
 */
export class Soak {
  constructor(
    private readonly run: Run,
    private readonly wave: Wave,
    private readonly stored: WaitOutputs | undefined,
  ) {}

  /** Whether it has anything to wait for or to record in this run. */
  async hasWork({ preview }: { preview: boolean }): Promise<boolean> {
    const { run, wave, stored } = this;
    const isDue = await this.isDue({ preview });
    const hold = isDue ? await this.hold({ preview }) : undefined;
    const givesWay = !preview && (await this.givesWay(isDue));
    const ends = isDue && (!hold || (!givesWay && isWaitedOut(hold, wave)));
    if (!wave.gate) return ends && !!hold;
    run.waves.noteGate(wave, { pending: givesWay || (isDue && !ends) });
    return ends || givesWay !== (stored?.gateLast ?? false);
  }

  async wait(report: (status: string) => unknown): Promise<WaitOutputs> {
    const { run, wave, stored } = this;
    const isDue = await this.isDue({ preview: false });
    const gateLast = await this.givesWay(isDue);
    const look = (): Promise<Hold | undefined> => this.hold({ preview: false });
    const isHeld = isDue && !!(await (gateLast ? look() : sitOut(look, wave, run.session, report)));
    if (!wave.gate) return { revision: 0 };
    run.waves.noteGate(wave, { pending: gateLast || isHeld });
    const { revision = 0, soaked = [] } = stored ?? {};
    if (isHeld || (stored && !isDue)) return { revision, soaked, gateLast };
    if (isDue) await recordGate(run, wave, { pending: true });
    return { revision: Math.max(revision + 1, ...this.readyTimes()), soaked: this.readyTimes(), gateLast };
  }

  private readyTimes(): number[] {
    return this.run.waves.of(this.wave).flatMap(({ readyAt }) => readyAt || []);
  }

  /** Whether there is a change whose soak a gate, or a later wave, is waiting for. */
  private async isDue({ preview }: { preview: boolean }): Promise<boolean> {
    const { run, wave, stored } = this;
    const changed = run.waves.of(wave).some((member) => member.changed);
    if (wave.gate && run.waves.of(wave).some(({ gainsGate }) => gainsGate)) return true;
    if (wave.gate && (changed || stored))
      return changed || this.readyTimes().some((at) => !stored!.soaked?.includes(at));
    // The runner's clock only spares a request here. If it is wrong, the later clusters wait by themselves.
    const isRecent = this.readyTimes().some((at) => at + soakOf(wave) > run.session.clock.now());
    return preview ? changed : (changed || isRecent) && isAwaited(run, wave);
  }

  private async hold({ preview }: { preview: boolean }): Promise<Hold | undefined> {
    const standings = await this.run.waves.standings(this.wave, "own", { preview });
    return holdOf({ standings, now: this.run.session.clock.now() });
  }

  private async givesWay(isDue: boolean): Promise<boolean> {
    const { run, wave } = this;
    if ((!isDue && !wave.gate) || !(await mustGiveWay(run, wave))) return false;
    if (isDue) return true;
    const looks = run.waves.of(wave).flatMap((member) => member.look?.().catch(() => undefined) ?? []);
    return (await Promise.all(looks)).some((health) => health?.soak?.awaitsGate);
  }
}

export async function recordGate(run: Run, wave: Wave, { pending }: { pending: boolean }): Promise<void> {
  await Promise.all(
    run.waves.of(wave).flatMap(({ ofCluster }) => ofCluster?.recordSoak({ awaitsGate: pending }) ?? []),
  );
}
