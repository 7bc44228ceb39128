import type { SchemaOptions } from "yaml";
import { readSettingFile } from "./settings";

/** Keeps every scalar but null as it was typed, so that the password 0123 is not the number 123. */
export const AS_TYPED: SchemaOptions = { schema: "failsafe", customTags: ["null"] };

/** Reads a settings file as kubectl does: the first document counts, and so does the last of two equal keys. */
export async function readYamlFile(path: string, what: string, options: SchemaOptions = {}): Promise<unknown> {
  // Loaded late, since most runs read no YAML.
  const { parseAllDocuments } = await import("yaml");
  const text = readSettingFile(path, what);
  const [document] = parseAllDocuments(text, { merge: true, uniqueKeys: false, logLevel: "error", ...options });
  // The parser's own messages quote the text, which may be a password.
  const invalid = (cause: string): Error => new Error(`${what} ${path} is not valid YAML (${cause})`);
  const error = document?.errors[0];
  if (error) throw invalid(`line ${error.linePos?.[0].line}: ${error.code.toLowerCase().replaceAll("_", " ")}`);
  try {
    return document?.toJS();
  } catch {
    throw invalid("an alias cannot be resolved; put quotes around a value that starts with *");
  }
}
