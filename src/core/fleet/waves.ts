import type { AnySpec, SoakRecord } from "../backend";
import type { Declared } from "../declarations";
import { messageOf } from "../errors";
import type { Wave } from "../hints";
import { isTransient } from "../http/error";
import type { Change } from "../plan/change";
import type { Session } from "../session";
import { addTo } from "../values";
import { type Hold, relapseSince, soaking, soakOf, type Standing } from "./hold";

export interface Health {
  /** The server's time. */
  now: number;
  /** What follows the resource's name in a sentence, if it is not usable or has lost its change. */
  trouble?: string;
  /** Waiting will not end the trouble. */
  lasting?: boolean;
  /** Like `trouble`, if it has more machines than it declares. */
  regrown?: string;
  soak?: SoakRecord;
}

/** A cluster of a fleet, one of its `NodePool`s, or the wait for its add-ons, as this run has met it. */
export interface Member {
  /** Such as `cluster "edge"`. */
  subject: string;
  /** The id of its cluster. */
  cluster: string;
  wave: Wave;
  /** When the last change to its machines was complete, by the server's clock. */
  readyAt?: number;
  /** This run changes its machines. In a preview its `readyAt` is then still to come. */
  changed?: boolean;
  /** Its wave had no gate in the last run. */
  gainsGate?: boolean;
  look?(): Promise<Health>;
  /** Only a cluster has these. */
  ofCluster?: {
    recordSoak(record: SoakRecord): Promise<unknown>;
    /** What another cluster of its fleet would change, judged by the server alone. */
    changesOf(declared: Declared, nodePools: Declared[]): Promise<Change[]>;
  };
}

/** A change that this run leaves for a later one. */
export interface Deferral {
  hold: Hold;
  cluster: string;
  /** The inputs that pass the hold. */
  part: AnySpec;
}

/** How long the server may be unreachable during a hold, in polls. */
const OUTAGE_POLLS = 300;

const keyOf = ({ fleet, index }: Wave): string => `${index} ${fleet}`;

/**
 * What a run knows of its fleets. `dependsOn` brings each earlier cluster through this process first, but does not make
 * the engine look at one that has no change.
 */
export class Waves {
  /** By URN. */
  readonly deferrals = new Map<string, Deferral>();
  /** The ids of the clusters and pools that have begun to replace machines. Whatever belongs to that is finished. */
  readonly begun = new Set<string>();
  private readonly members = new Map<string, Member>();
  private readonly gates = new Map<string, { wave: Wave; pending: boolean }>();
  private readonly latest = new Map<string, { standing: Promise<Standing>; at: number }>();
  private readonly troubledSince = new Map<string, number>();

  constructor(private readonly session: Session) {}

  register(urn: string, member: Member): void {
    this.members.set(urn, { gainsGate: this.members.get(urn)?.gainsGate, ...member });
    this.latest.delete(member.cluster);
  }

  of(wave: Wave): Member[] {
    return this.matching(wave, (index) => index === wave.index).map(([, member]) => member);
  }

  before(wave: Wave): Member[] {
    return this.matching(wave, (index) => index < wave.index).map(([, member]) => member);
  }

  /** The wave of this fleet and name as the program has it now, if this run has met it. */
  current({ fleet, name }: Wave): Wave | undefined {
    return [...this.members.values()].find(({ wave }) => wave.fleet === fleet && wave.name === name)?.wave;
  }

  deferralIn(cluster: string): Deferral | undefined {
    return [...this.deferrals.values()].find((deferral) => deferral.cluster === cluster);
  }

  noteGate(wave: Wave, { pending }: { pending: boolean }): void {
    this.gates.set(keyOf(wave), { wave, pending });
  }

  pendingGates({ fleet, index }: Wave): Wave[] {
    return [...this.gates.values()].flatMap(({ wave, pending }) =>
      pending && wave.fleet === fleet && wave.index < index ? [wave] : [],
    );
  }

  /** Whether the engine has left out a cluster or a gate of an earlier wave, as under `--target`. */
  missesEarlier(wave: Wave): boolean {
    const clusters = this.before(wave).filter(({ ofCluster }) => ofCluster);
    return (
      clusters.length < (wave.earlierClusters ?? 0) ||
      clusters.some((member) => member.wave.gate && !this.gates.has(keyOf(member.wave)))
    );
  }

  /** One for each cluster of the chosen waves. A preview writes nothing, and reads each cluster once. */
  standings(wave: Wave, which: "earlier" | "own", { preview }: { preview: boolean }): Promise<Standing[]> {
    const { clock, timing } = this.session;
    const clusters = new Map<string, [string, Member][]>();
    for (const entry of this.matching(wave, (index) => (which === "own" ? index === wave.index : index < wave.index))) {
      addTo(clusters, entry[1].cluster, entry);
    }
    return Promise.all(
      [...clusters].map(([cluster, entries]) => {
        const members = entries.map(([, member]) => member);
        const deferral = entries.map(([urn]) => this.deferrals.get(urn)).find(Boolean);
        if (deferral || (preview && members.some(({ changed }) => changed)))
          return Promise.resolve(this.foreseen(members[0]!.wave, deferral));
        const known = this.latest.get(cluster);
        if (known && (preview || clock.now() - known.at < timing.poll / 2)) return known.standing;
        const read = { standing: this.read(members, preview), at: Infinity };
        this.latest.set(cluster, read);
        return read.standing.finally(() => (read.at = clock.now()));
      }),
    );
  }

  private matching({ fleet }: Wave, isChosen: (index: number) => boolean): [string, Member][] {
    return [...this.members].filter(([, { wave }]) => wave.fleet === fleet && isChosen(wave.index));
  }

  /** For a cluster whose change is still to come. */
  private foreseen(wave: Wave, deferral: Deferral | undefined): Standing {
    if (!deferral) return { wave, remaining: soakOf(wave) };
    const { until } = deferral.hold;
    const soakedAt = until === undefined ? undefined : until + soakOf(wave);
    const remaining = soakedAt === undefined ? soakOf(wave) : soakedAt - this.session.clock.now();
    return { wave, behind: true, remaining, soakedAt };
  }

  private async read(members: Member[], preview: boolean): Promise<Standing> {
    const { clock, timing } = this.session;
    const { subject, cluster, wave, ofCluster } = members.find((member) => member.ofCluster) ?? members[0]!;
    const sentence = (subject: string, trouble: string): string =>
      `${subject} of the earlier wave "${wave.name}" ${trouble}`;
    const troubled = (subject: string, trouble: string, patience: number): Standing => {
      const since = this.troubledSince.get(cluster) ?? clock.now();
      this.troubledSince.set(cluster, since);
      const lasting = preview || clock.now() - since >= patience;
      return { wave, remaining: 0, lasting, trouble: sentence(subject, trouble) };
    };
    const recordSoak = preview || !wave.soak ? undefined : ofCluster?.recordSoak.bind(ofCluster);
    try {
      const looks = members.flatMap((member) => member.look?.().then((health) => ({ ...member, ...health })) ?? []);
      const healths = await Promise.all(looks);
      const { now = clock.now(), soak } = healths.find((health) => health.ofCluster) ?? healths[0] ?? {};
      const readyAt = Math.max(...members.map((member) => member.readyAt ?? 0));
      const relapse = relapseSince(readyAt, soak);
      const isOpen = relapse !== undefined && relapse.recoveredAt === undefined;
      const sick = healths.find(({ trouble }) => trouble);
      if (sick) {
        const standing = troubled(sick.subject, sick.trouble!, sick.lasting ? 0 : timing.relapse);
        // The cluster's trouble is the error to report, also if this write fails.
        if (standing.lasting && !isOpen) await recordSoak?.({ relapse: { at: now } }).catch(() => undefined);
        return standing;
      }
      this.troubledSince.delete(cluster);
      if (isOpen) await recordSoak?.({ relapse: { ...relapse, recoveredAt: now } });
      const larger = healths.find(({ regrown }) => regrown);
      return { ...soaking(wave, readyAt, soak, now), regrown: larger && sentence(larger.subject, larger.regrown!) };
    } catch (error) {
      const patience = isTransient(error) ? OUTAGE_POLLS * timing.poll : 0;
      return troubled(subject, `could not be checked: ${messageOf(error)}`, patience);
    }
  }
}
