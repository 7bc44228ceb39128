import { messageOf } from "../../core/errors";
import type { Session } from "../../core/session";
import { listed } from "../../core/text";
import type { Cloud } from "../cloud";
import { type ClusterChange, createsMachines, type Finding, notChecked, type Report } from "./demand";
import { checkInfrastructure, checkServerGroups } from "./infrastructure";
import { lookupIn, readInventory } from "./inventory";
import { Ledger } from "./ledger";
import { checkNames } from "./names";
import { type Balance, checkQuota, shortAlone } from "./quota";
import { Cache, type Freshness, Reader, unlessAborted, withDeadline } from "./reader";
import { estimate, limitedResources, totalsOf } from "./resources";
import { doubtfulZeroWarnings } from "./zero-limits";

/** Logs in, or gives `undefined` if there is no login to the project. */
export type Login = () => Promise<Cloud | undefined>;

/**
 * In a "preview" nothing changes, so one reading serves the whole run. In an "update" the changes that pass are
 * under way. "alone" is a change that is only thought of, and adds to no total.
 */
export type CheckMode = "preview" | "update" | "alone";

interface Project {
  cache: Cache;
  ledgers: Map<string, Ledger>;
}

/** Two connections may lead to one project, and one project has a quota in each region. */
const projectOf = (session: Session, cloud: Cloud): Project =>
  session.shared(["openstack preflight", cloud.project.id, cloud.service("compute")?.endpoint.baseUrl], () => ({
    cache: new Cache(),
    ledgers: new Map<string, Ledger>(),
  }));

const failing = (findings: Finding[]): boolean => findings.some(({ level }) => level === "error");

export const EVERYTHING = "flavors, images, networks and quota";

async function checkOnce(
  session: Session,
  cloud: Cloud,
  change: ClusterChange,
  mode: CheckMode,
  freshness: Freshness,
  signal: AbortSignal,
): Promise<Report & { oldest: number }> {
  const project = projectOf(session, cloud);
  const reader = new Reader(cloud, session, project.cache, freshness, signal);
  const inventory = await readInventory(reader, cloud, change);

  // Nothing is awaited from here on, so that each of two changes at once sees the other or is seen by it.
  const ledgers = mode === "alone" ? new Map<string, Ledger>() : project.ledgers;
  const ledgerOf = (name: string): Ledger => ledgers.get(name) ?? ledgers.set(name, new Ledger()).get(name)!;
  const balances = limitedResources(inventory).map((resource): Balance => {
    const room = ledgerOf(resource.name).roomFor(change, inventory.quotas[resource.name]!);
    return { resource, room, need: estimate(resource, change.stages) };
  });
  const mistakes = checkNames(inventory, change);
  const infrastructure = checkInfrastructure(inventory, change, ledgerOf);
  const findings = [
    ...mistakes,
    ...(change.checkPlatform?.(lookupIn(inventory)) ?? []),
    ...checkQuota(balances, change.stages),
    ...(change.stages.flat().some(createsMachines) ? doubtfulZeroWarnings(inventory.doubtfulZeros) : []),
    ...infrastructure.findings,
    ...checkServerGroups(inventory, change),
    ...[...reader.unread].map(([reason, lists]) => notChecked(listed([...lists].sort(), Infinity), reason)),
  ];
  // A preview also counts a change that fails only for the others' sake, so that the last line has the run's total.
  const counts = mode === "preview" ? !balances.some(shortAlone) : !(change.stops && failing(findings));
  if (counts) {
    for (const { resource, need } of balances) ledgerOf(resource.name).record(change, need);
    infrastructure.record();
  }
  return { findings, totals: totalsOf(inventory, change.stages), oldest: reader.oldest };
}

/** Asks OpenStack whether a change can finish. Gives `undefined` without a login, and never throws for a service. */
export async function checkChange(
  session: Session,
  login: Login,
  change: ClusterChange,
  mode: CheckMode,
): Promise<Report | undefined> {
  const maxAge = mode === "update" ? session.timing.sharedList : Infinity;
  return withDeadline(session, async (signal) => {
    let cloud: Cloud | undefined;
    try {
      cloud = await unlessAborted(signal, login());
    } catch (error) {
      return { findings: [notChecked(EVERYTHING, `Keystone: ${messageOf(error)}`)], totals: {} };
    }
    if (!cloud) return undefined;
    const since = projectOf(session, cloud).cache.serial;
    const { oldest, ...report } = await checkOnce(session, cloud, change, mode, { maxAge }, signal);
    if (mode !== "update" || !failing(report.findings) || oldest >= since) return report;
    // The same `up` may have created what was missing since another cluster read the list.
    const { findings, totals } = await withDeadline(session, (again) =>
      checkOnce(session, cloud, change, mode, { maxAge, since }, again),
    );
    return { findings, totals };
  });
}

/** Stalled machines are asked about in bursts, and one list that is this many polls old serves a burst. */
const FAULTS_KEPT = 10;

/** Why Nova could not start the server of this name. `undefined` if there is no such fault, or no way to ask. */
export const novaFault = (session: Session, login: Login, server: string): Promise<string | undefined> =>
  withDeadline(session, async (signal) => {
    const cloud = await unlessAborted(signal, login());
    if (!cloud) return undefined;
    const freshness = { maxAge: FAULTS_KEPT * session.timing.poll };
    const reader = new Reader(cloud, session, projectOf(session, cloud).cache, freshness, signal);
    return (await reader.read("Nova", "faults", (api) => api.faults()))?.get(server);
  }).catch(() => undefined);
