import { Refusal } from "../../core/errors";
import type { WarningKind } from "../../core/plan/record";
import type { Settings } from "../../core/settings";
import { checkChange, EVERYTHING, type Login } from "./check";
import { type ClusterChange, type Finding, notChecked, type Report, usesTemplate } from "./demand";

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
  warn(message: string, kind?: WarningKind): Promise<void>;
  /** What the caller could not put into `change`. */
  unchecked?: Finding[];
}

/** Checks a change as the setting `preflight` says: throws a `Refusal` to stop it, and warns of everything else. */
export async function enforcePreflight(call: PreflightCall): Promise<Report | undefined> {
  const { settings, change, preview, unchecked = [] } = call;
  const mode = modeOf(settings);
  const pools = change.stages.flat();
  const creates = pools.some(usesTemplate);
  // A change that only deletes cannot fail, and is asked about for what it frees.
  if (mode === "off" || !(creates || pools.some(({ existing, desired }) => desired < existing))) return undefined;
  const stops = mode === "strict" || (mode === "on" && !preview);
  const noLogin = { findings: [notChecked(EVERYTHING, "there is no OpenStack login to this project")], totals: {} };
  const report =
    (await checkChange(settings.session, call.login, { ...change, stops }, preview ? "preview" : "update")) ??
    (mode === "strict" ? noLogin : undefined);
  if (!report) return undefined;
  const findings = creates ? [...report.findings, ...unchecked] : [];
  const errors = stops ? findings.filter(({ level }) => level === "error") : [];
  for (const { level, message } of findings.filter((finding) => !errors.includes(finding))) {
    await call.warn(message, level === "error" ? "cannotFinish" : undefined);
  }
  if (errors.length === 0) return { ...report, findings };
  const way = `To try it anyway, set ${settings.names("preflight")} to "warn".`;
  throw new Refusal([...errors.map(({ message }) => message), `The change cannot finish. ${way}`].join("\n"));
}
