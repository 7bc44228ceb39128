import { Denial } from "./authorize";
import type { Permit } from "./permit";

// The delete of one machine by hand. It has no program and no state, which the rules of `authorize` are about.

/** What the backend's own rules make of the delete. */
export type MachineVerdict = { refusal: string } | { costsAvailability: boolean; left: number };

/** `agreed` is what a person was shown. `now` is from a read after their answer. */
export function authorizeMachineDelete(agreed: MachineVerdict, now: MachineVerdict): Permit | Denial {
  if ("refusal" in agreed) return new Denial({ reason: agreed.refusal });
  if ("refusal" in now) return new Denial({ reason: now.refusal });
  if (now.costsAvailability && (!agreed.costsAvailability || now.left < agreed.left))
    return new Denial({ reason: "its loss now costs more than was shown above. Run the command again." });
  return {} as Permit;
}
