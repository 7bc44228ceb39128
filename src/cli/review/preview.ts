import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { messageOf } from "../../core/errors";
import { showPath } from "../../core/inputs";
import { decodeText } from "../../core/settings";

const fields = z.record(z.string(), z.unknown()).default({});

const stateSchema = z.object({
  id: z.string().optional(),
  custom: z.boolean().optional(),
  inputs: fields,
  outputs: fields,
  dependencies: z.array(z.string()).default([]),
  propertyDependencies: z.object({ cluster: z.array(z.string()).nullish() }).optional(),
  protect: z.boolean().optional(),
  retainOnDelete: z.boolean().optional(),
});

const stepSchema = z.object({
  op: z.string(),
  urn: z.string().startsWith("urn:pulumi:"),
  oldState: stateSchema.optional(),
  newState: stateSchema.optional(),
});

// Pulumi leaves out whatever is empty.
const previewSchema = z.object({
  config: fields,
  steps: z.array(stepSchema).default([]),
  diagnostics: z.array(z.object({ urn: z.string().optional(), message: z.string(), severity: z.string() })).default([]),
  changeSummary: z.record(z.string(), z.number()).optional(),
});

export type ResourceState = z.infer<typeof stateSchema>;
export type PreviewStep = z.infer<typeof stepSchema>;
export type Preview = z.infer<typeof previewSchema>;

/** Pulumi colours JSON for a terminal. JSON has no raw ESC, but a string may hold U+009B, which starts a sequence too. */
const withoutColour = (json: string): string => stripVTControlCharacters(json.replaceAll("\x9b", "\\u009b"));

const ERRORS_SHOWN = 20;
const EXPECTED = "the output of `pulumi preview --json`";

function parseDocument(text: string): unknown {
  if (text === "") throw new Error("the preview is empty. Did `pulumi preview --json` fail?");
  if (!text.startsWith("{"))
    throw new Error(`this is not ${EXPECTED}: it starts with "${text.slice(0, 40).split(/[\r\n]/)[0]}"`);
  if (/^\{\s*"sequence":/.test(text)) throw new Error(`this is a stream of engine events, not ${EXPECTED}`);
  try {
    return JSON.parse(text);
  } catch (error) {
    // Some of V8's messages quote the input, which holds the stack's config.
    const reason = messageOf(error).replace(/, (\.\.\.)?".*/s, "");
    throw new Error(`the preview is cut short, or has other text in it: ${reason}`);
  }
}

/** Reads what `pulumi preview --json` printed. Anything but one whole, successful preview is an error. */
export function readPreview(bytes: Uint8Array): Preview {
  const { data: preview, error } = previewSchema.safeParse(parseDocument(withoutColour(decodeText(bytes)).trim()));
  if (!preview) throw new Error(`this is not ${EXPECTED}: ${showPath(error.issues[0]!.path as string[])} is malformed`);
  const errors = preview.diagnostics.filter(({ severity }) => severity === "error");
  if (errors.length > 0) {
    const shown = errors.slice(0, ERRORS_SHOWN).map(({ message }) => message.trim().replace(/^error: /, ""));
    const rest = errors.length > ERRORS_SHOWN ? [`and ${errors.length - ERRORS_SHOWN} more`] : [];
    throw new Error(["the preview failed:", ...shown, ...rest].join("\n"));
  }
  if (!preview.changeSummary || preview.steps.length === 0) {
    throw new Error(`the preview did not finish, or this is not ${EXPECTED}: it lacks its steps or its summary`);
  }
  // A refresh shows what was deleted outside Pulumi as a delete. A destroy deletes the stack's own resource too.
  const isRefresh = ({ op, urn }: PreviewStep): boolean =>
    op === "refresh" || (op === "delete" && urn.split("::")[2] !== "pulumi:pulumi:Stack");
  if (preview.steps.every(isRefresh) && preview.steps.some(({ op }) => op === "refresh")) {
    throw new Error("this is the preview of a refresh, which has no plan. For drift, use `pulumi preview --refresh`.");
  }
  return preview;
}
