import { counted } from "../../core/plan/render";
import { type ClusterChange, type Finding, type Infrastructure, warning } from "./demand";
import type { Inventory } from "./inventory";
import type { Ledger } from "./ledger";
import { whatIsFree } from "./quota";
import { poolsNamed } from "./wording";

// What a cluster takes beside its machines. That is up to a class or a driver that we cannot read, so nothing is certain.

/**
 * The OpenStack provider's groups, for the control plane and the workers. The rules are the fewest that it makes: four
 * for egress, four between the groups, two for node ports and one for the API.
 */
export const MANAGED_SECURITY_GROUPS: Infrastructure = { security_groups: 2, security_group_rules: 11 };

const NOUNS: Record<keyof Infrastructure, string> = {
  security_groups: "security group",
  security_group_rules: "security group rule",
  networks: "network",
  subnets: "subnet",
  routers: "router",
  server_groups: "server group",
};

export interface InfrastructureCheck {
  findings: Finding[];
  /** Counts the change against those that are checked after it. */
  record(): void;
}

export function checkInfrastructure(
  { quotas }: Inventory,
  change: ClusterChange,
  ledgerOf: (name: string) => Ledger,
): InfrastructureCheck {
  const wanted = Object.entries(change.infrastructure ?? {}) as [keyof Infrastructure, number][];
  const limited = wanted.filter(([name, amount]) => amount > 0 && (quotas[name]?.limit ?? -1) >= 0);
  const findings = limited.flatMap(([name, amount]): Finding[] => {
    const room = ledgerOf(name).roomFor(change, quotas[name]!);
    if (amount + room.taken.most <= room.free) return [];
    const facts = `it may need ${counted(amount, NOUNS[name])}, and ${whatIsFree(room, room.taken.most)}.`;
    return [warning(`${facts} Delete unused ones, or raise the quota.`)];
  });
  function record(): void {
    for (const [name, amount] of limited) {
      const need = { start: amount, least: amount, most: amount, end: amount };
      ledgerOf(name).record(change, { low: need, high: need });
    }
  }
  return { findings, record };
}

export function checkServerGroups({ quotas }: Inventory, { stages }: ClusterChange): Finding[] {
  const limit = quotas.server_group_members?.limit ?? -1;
  if (limit < 0) return [];
  return stages.flat().flatMap(({ pool, serverGroupSize = 0 }) => {
    if (serverGroupSize <= limit) return [];
    const facts = `may put ${counted(serverGroupSize, "server")} in one server group, and Nova allows ${limit}`;
    return [warning(`${poolsNamed([pool])} ${facts}. Split the pool, or raise the quota server_group_members.`)];
  });
}
