import type { Finding } from "../../openstack/preflight/demand";
import { fail, type Outcome, pass, unknown } from "./report";

// "Could each pool replace a machine tonight?"

export const REPLACEMENT = "replacement";

export const NO_POOLS = unknown("there is no pool", "Run this again when there is one.");

/** `cause` is the server's own, or ours with its way out. */
export const cannotReplace = (subject: string, cause: string): Outcome =>
  fail("a pool could not replace a machine", "Remove the cause now, before a machine fails.", `${subject}: ${cause}`);

/** `findings` are OpenStack's, and absent if it could not be asked. */
export function replacementOutcome(subject: string, findings: Finding[] | undefined): Outcome {
  const summary = "a pool was not checked";
  if (!findings) return unknown(summary, "Give an OpenStack login to the clusters' project.", subject);
  const having = (level: Finding["level"]): string =>
    findings.flatMap((finding) => (finding.level === level ? finding.message : [])).join(" ");
  if (having("error")) return cannotReplace(subject, having("error"));
  if (having("unchecked")) {
    return unknown(
      summary,
      "Let the login read what the text output names, or check that by hand.",
      `${subject}: ${having("unchecked")}`,
    );
  }
  // Only an administrator can see whether a host has room.
  return pass("a pool's flavor, image and quota allow it", [subject, having("warning")].filter(Boolean).join(": "));
}
