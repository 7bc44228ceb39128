import { Session } from "../../src/core/session";
import { Settings } from "../../src/core/settings";
import { readAccount } from "../../src/openstack/account";
import { openCloud } from "../../src/openstack/cloud";
import { checkChange, novaFault } from "../../src/openstack/preflight/check";
import type { ClusterChange, Finding } from "../../src/openstack/preflight/demand";
import type { Case } from "./cases";
import { Refused } from "./client";
import { Faulted, type Machines } from "./machines";
import type { Project } from "./seed";

// The two sides of a case: what the preflight says, and what OpenStack does.

export const HOUR = 3_600_000;

async function asMember<T>({ env }: Project, work: (session: Session, login: () => any) => Promise<T>): Promise<T> {
  // The deadline has its own test. Here a busy machine must not turn an answer into "not checked".
  const session = new Session({ env, timing: { preflight: HOUR, request: HOUR } });
  const settings = new Settings(session, "pcd");
  const cloud = openCloud(settings, await readAccount(settings));
  return work(session, () => cloud).finally(() => session.close());
}

export const preview = (project: Project, { clusters, inWaves }: Case, more: Partial<ClusterChange> = {}) =>
  asMember(project, async (session, login) => {
    const findings: Finding[] = [];
    for (const [index, stages] of clusters.entries()) {
      const properties = { flavor: "flavor", image: "image" };
      const change = {
        key: `${index}`,
        version: "1.33.2",
        stages,
        properties,
        wave: inWaves ? { fleet: "fleet", index } : undefined,
        ...more,
      };
      findings.push(...(await checkChange(session, login, change, "preview"))!.findings);
    }
    return findings;
  });

/** Makes the change for real. After a failure it deletes the case's machines, so that each pool is of one template. */
export async function attempt(project: Project, machines: Machines, { clusters, inWaves }: Case) {
  const before = new Set([...machines.pools.values()].flat());
  const stages = inWaves || clusters.length === 1 ? clusters.flat() : [clusters.flat(2)];
  try {
    for (const stage of stages) await machines.change(stage);
    return { outcome: "finished", answer: "" };
  } catch (error) {
    if (!(error instanceof Refused || error instanceof Faulted)) throw error;
    const fault =
      error instanceof Faulted &&
      (await asMember(project, (session, login) => novaFault(session, login, error.machine)));
    for (const [pool, all] of machines.pools) {
      for (const machine of all.filter((each) => !before.has(each))) await machines.remove(pool, machine);
    }
    return { outcome: error instanceof Faulted ? "no host" : "refused", answer: fault || error.message };
  }
}
