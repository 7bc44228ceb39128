import type { WarningKind } from "../../core/plan/record";
import { cannotFinish, preflightMode, stopsChange } from "../../core/preflight";
import type { Settings } from "../../core/settings";
import { checkChange, EVERYTHING, type Login } from "./check";
import { type ClusterChange, type Finding, notChecked, type Report, usesTemplate } from "./demand";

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
  const mode = preflightMode(settings);
  const pools = change.stages.flat();
  const creates = pools.some(usesTemplate) || Object.keys(change.infrastructure ?? {}).length > 0;
  // A change that only deletes cannot fail, and is asked about for what it frees.
  if (mode === "off" || !(creates || pools.some(({ existing, desired }) => desired < existing))) return undefined;
  const stops = stopsChange(mode, { preview });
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
  throw cannotFinish(
    errors.map(({ message }) => message),
    settings,
  );
}
