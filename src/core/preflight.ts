import { Refusal } from "./errors";
import type { Settings } from "./settings";

// What the preflights of the cloud and of the workloads have in common.

const MODES = ["on", "strict", "warn", "off"] as const;
export type PreflightMode = (typeof MODES)[number];

/** YAML reads a bare `on` or `off` as a boolean. */
const SYNONYMS = new Map([
  ["true", "on"],
  ["false", "off"],
]);

export function preflightMode(settings: Settings): PreflightMode {
  const typed = settings.get("preflight") ?? "on";
  const mode = MODES.find((known) => known === (SYNONYMS.get(typed.toLowerCase()) ?? typed.toLowerCase()));
  if (mode) return mode;
  throw new Refusal(`${settings.names("preflight")} must be on, strict, warn or off, not ${JSON.stringify(typed)}`);
}

/** For a problem that no owner can work around. A preview only warns, since its `up` may create what is missing. */
export const stopsChange = (mode: PreflightMode, { preview }: { preview: boolean }): boolean =>
  mode === "strict" || (mode === "on" && !preview);

export function cannotFinish(reasons: string[], settings: Settings): Refusal {
  const way = `To try it anyway, set ${settings.names("preflight")} to "warn".`;
  return new Refusal([...reasons, `The change cannot finish. ${way}`].join("\n"));
}
