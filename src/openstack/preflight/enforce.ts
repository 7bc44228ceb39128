import { Refusal } from "../../core/errors";
import type { Settings } from "../../core/settings";
import { checkChange, type Login } from "./check";
import { type ClusterChange, createsMachines, type Report } from "./demand";

const MODES = ["on", "strict", "warn", "off"] as const;
type Mode = (typeof MODES)[number];

/** YAML reads a bare `on` or `off` as a boolean. */
const SYNONYMS = new Map([
  ["true", "on"],
  ["false", "off"],
]);

function modeOf(settings: Settings): Mode {
  const typed = settings.get("preflight") ?? "on";
  const mode = MODES.find((known) => known === (SYNONYMS.get(typed.toLowerCase()) ?? typed.toLowerCase()));
  if (mode) return mode;
  throw new Refusal(`${settings.names("preflight")} must be on, strict, warn or off, not ${JSON.stringify(typed)}`);
}

export interface PreflightCall {
  /** Those that hold the setting `preflight`. */
  settings: Settings;
  login: Login;
  change: ClusterChange;
  preview: boolean;
  warn(message: string): Promise<void>;
  /** Hears the whole report, also of a change that is then refused. */
  report?(report: Report): void;
}

/** Checks a change as the setting `preflight` says: throws a `Refusal` to stop it, and warns of everything else. */
export async function enforcePreflight(call: PreflightCall): Promise<void> {
  const { settings, change, preview } = call;
  const mode = modeOf(settings);
  if (mode === "off") return;
  const stops = mode === "strict" || (mode === "on" && !preview);
  const report = await checkChange(settings.session, call.login, { ...change, stops }, preview ? "preview" : "update");
  if (!report) {
    if (mode === "strict") await call.warn("not checked: flavors, images, networks and quota (no OpenStack login)");
    return;
  }
  // A change that only deletes is asked about for what it frees, and cannot fail.
  const findings = change.stages.flat().some(createsMachines) ? report.findings : [];
  call.report?.({ ...report, findings });
  const errors = stops ? findings.filter(({ level }) => level === "error") : [];
  for (const finding of findings) if (!errors.includes(finding)) await call.warn(finding.message);
  if (errors.length === 0) return;
  const way = `To try it anyway, set ${settings.names("preflight")} to "warn".`;
  throw new Refusal([...errors.map(({ message }) => message), `The change cannot finish. ${way}`].join("\n"));
}
