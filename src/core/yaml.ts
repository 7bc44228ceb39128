import type { SchemaOptions } from "yaml";
import { readSettingFile } from "./settings";

const DEEPEST = 100;

/** Keeps every scalar but null as it was typed, so that the password 0123 is not the number 123. */
export const AS_TYPED: SchemaOptions = { schema: "failsafe", customTags: ["null"] };

/** Ask this first: the library builds a document by recursion, and a stack that overflows there can abort the process. */
export function isNestedDeeperThan({ Lexer, Parser }: typeof import("yaml"), text: string, levels: number): boolean {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length > levels) return true;
  }
  return false;
}

export const readYamlFile = async (path: string, what: string, options?: SchemaOptions): Promise<unknown> =>
  parseYaml(readSettingFile(path, what), `${what} ${path}`, options);

/** Reads settings as kubectl does: the first document counts, and so does the last of two equal keys. */
export const parseYaml = async (source: string, what: string, options?: SchemaOptions): Promise<unknown> =>
  (await parseYamlDocuments(source, what, options, 1))[0];

export async function parseYamlDocuments(
  source: string,
  what: string,
  options: SchemaOptions = {},
  most = Infinity,
): Promise<unknown[]> {
  // Loaded late, since most runs read no YAML.
  const yaml = await import("yaml");
  // YAML counts a carriage return alone as a line break, and this parser does not.
  const text = source.replace(/\r\n?/g, "\n");
  if (isNestedDeeperThan(yaml, text, DEEPEST)) throw new Error(`${what} is nested more than ${DEEPEST} levels deep`);
  const documents = yaml
    .parseAllDocuments(text, { merge: true, uniqueKeys: false, logLevel: "error", ...options })
    .slice(0, most);
  // The parser's own messages quote the text, which may be a password.
  const invalid = (cause: string): Error => new Error(`${what} is not valid YAML (${cause})`);
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error) {
    const line = error.linePos?.[0].line ?? 1;
    // Text that was copied from a web page may have these, and they look like spaces.
    const invisible = text.split("\n").findIndex((row) => /^ *\u00a0|:\u00a0/.test(row));
    if (invisible >= 0) throw invalid(`line ${invisible + 1}: a no-break space, where a space belongs`);
    throw invalid(`line ${line}: ${error.code.toLowerCase().replaceAll("_", " ")}`);
  }
  try {
    return documents.map((document): unknown => document.toJS());
  } catch {
    throw invalid("an alias cannot be resolved; put quotes around a value that starts with *");
  }
}
