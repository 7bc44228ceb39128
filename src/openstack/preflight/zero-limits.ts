import { listed } from "../../core/text";
import { type Finding, warning } from "./demand";
import type { Quotas, RegisteredLimit } from "./wire";

// With unified limits, Nova shows 0 both for a limit of 0 and for one that Keystone has not registered.

/** Keystone's names for the limits that Nova shows. */
const RESOURCE_NAMES: Record<string, string> = {
  instances: "servers",
  cores: "class:VCPU",
  ram: "class:MEMORY_MB",
  server_groups: "server_groups",
  server_group_members: "server_group_members",
  key_pairs: "server_key_pairs",
  metadata_items: "server_metadata_items",
};

export type ZeroMeaning = "enforced" | "no limit" | "doubtful";

/** `registered` is absent if Keystone could not be asked. `region` is Nova's. */
export function meaningOfZero(
  name: string,
  shown: Quotas,
  registered: RegisteredLimit[] | undefined,
  region: string | undefined,
): ZeroMeaning {
  if (!registered) return "doubtful";
  const candidates = (each: string): RegisteredLimit[] =>
    registered.filter(
      ({ resource_name, region_id }) =>
        resource_name === RESOURCE_NAMES[each] && (!region || !region_id || region_id === region),
    );
  // Only classic quota has a figure for something that is not registered.
  const classic = Object.entries(shown).some(([each, { limit }]) => limit !== 0 && candidates(each).length === 0);
  if (classic || candidates(name).some(({ region_id }) => region_id === region)) return "enforced";
  // Whether Nova reads a limit without a region depends on its configuration.
  if (candidates(name).length > 0) return "doubtful";
  // By default only `servers` must be registered. A Nova that required this one would have let none be used.
  return name !== "instances" && shown[name]!.used > 0 ? "no limit" : "doubtful";
}

export function doubtfulZeroWarnings(names: string[]): Finding[] {
  if (names.length === 0) return [];
  const limits = listed(names.map((name) => (name === "ram" ? "RAM" : name)));
  const resources = listed(names.map((name) => RESOURCE_NAMES[name]!));
  return [
    warning(
      `Nova shows a limit of 0 for ${limits}, which it may not enforce: with unified limits it shows that for any ` +
        `limit that is not registered in Keystone. If it refuses the servers, ask for a limit on ${resources}.`,
    ),
  ];
}
