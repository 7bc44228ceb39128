import { parseJson } from "../../../core/values";
import { cannotTell, Integer } from "./values";

export type Token = { spaceBefore: boolean } & (
  | { type: "word" | "field" | "variable" | "symbol"; text: string }
  | { type: "constant"; text?: undefined; value: unknown }
);

const SPACES = " \t\r\n";
const TOKEN = new RegExp(
  [
    String.raw`(?<end>[ \t\r\n]+-\}\}|[ \t\r\n]*\}\})`,
    String.raw`(?<space>[ \t\r\n]+)`,
    String.raw`(?<string>"(?:[^"\\\n]|\\.)*")`,
    "(?<raw>`[^`]*`)",
    String.raw`(?<number>-?(?:0|[1-9]\d*)(?:\.\d+)?(?![\w.]))`,
    String.raw`(?<field>\.[A-Za-z_]\w*)`,
    String.raw`(?<variable>\$\w*)`,
    String.raw`(?<word>[A-Za-z_]\w*)`,
    String.raw`(?<symbol>:=|[=|(),]|\.(?!\d))`,
  ].join("|"),
  "y",
);
const COMMENT = /\/\*(?:(?!\*\/)[^])*\*\/(?<end>[ \t\r\n]-\}\}|\}\})/y;

function matchAt(pattern: RegExp, source: string, index: number): [kind: string, text: string, next: number] {
  pattern.lastIndex = index;
  const groups: Record<string, string | undefined> = pattern.exec(source)?.groups ?? cannotTell();
  const kind = Object.keys(groups).find((name) => groups[name] !== undefined)!;
  return [kind, groups[kind]!, pattern.lastIndex];
}

function tokenOf(kind: string, text: string, spaceBefore: boolean): Token {
  const constant = (value: unknown): Token => ({ type: "constant", value, spaceBefore });
  if (kind === "raw") return constant(text.slice(1, -1).replaceAll("\r", ""));
  if (kind === "number") {
    if (Object.is(+text, -0)) cannotTell();
    return constant(text.includes(".") ? +text : new Integer(+text));
  }
  // Go and JSON agree on these escapes.
  if (kind === "string")
    return constant((/^(?:[^\\]|\\["\\nrt])*$/.test(text) ? parseJson(text) : null) ?? cannotTell());
  if (text === "true" || text === "false") return constant(text === "true");
  return { type: kind as "word", text, spaceBefore };
}

/** The tokens from `start` to the end of their action, that end's delimiter, and the index after it. */
function readAction(source: string, start: number): [Token[], string, number] {
  if (source.startsWith("/*", start)) {
    const [, end, next] = matchAt(COMMENT, source, start);
    return [[], end, next];
  }
  const tokens: Token[] = [];
  for (let index = start, last = "space"; ;) {
    const [kind, text, next] = matchAt(TOKEN, source, index);
    if (kind === "end") return [tokens.length > 0 ? tokens : cannotTell(), text, next];
    if (kind !== "space") tokens.push(tokenOf(kind, text, last === "space"));
    last = kind;
    index = next;
  }
}

/** A template as texts and actions, with the space that `{{-` and `-}}` remove gone. A comment has no tokens. */
export function tokenize(source: string): (string | Token[])[] {
  const isSpace = (index: number): boolean => SPACES.includes(source[index] ?? "none");
  const parts: (string | Token[])[] = [];
  let index = 0;
  for (let open = source.indexOf("{{"); open >= 0; open = source.indexOf("{{", index)) {
    const trims = source[open + 2] === "-" && isSpace(open + 3);
    let textEnd = open;
    while (trims && textEnd > index && isSpace(textEnd - 1)) textEnd--;
    const [tokens, end, next] = readAction(source, open + (trims ? 4 : 2));
    parts.push(source.slice(index, textEnd), tokens);
    index = next;
    while (end.endsWith("-}}") && isSpace(index)) index++;
  }
  return [...parts, source.slice(index)];
}
