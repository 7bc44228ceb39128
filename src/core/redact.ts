// Finds a value in a text, in the forms that servers give it.

export const MASK = "[secret]";
/** A shorter form is masked only as a whole word, or "a" would wipe out the message. */
const DISTINCTIVE_LENGTH = 8;
/** A text this long may have been cut to fit a column, with no mark of that. */
const CUT_LENGTH = 200;

/** One character, with its escape at any depth of quoting. */
const CHARACTER = /\\+(u[\da-fA-F]{4}|x[\da-fA-F]{2}|[^\\]?)|[^\\]/g;
const CONTROLS: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const ESCAPE_OR_SPACE = /\\|[^\S ]| {2}/;

/** A text, and where each of its positions is in the text that it was made from. */
interface Reading {
  text: string;
  origin: (position: number) => number;
}

const asItIs = (text: string): Reading => ({ text, origin: (position) => position });

/** Encoders differ in what they escape. So both a secret and a text are read without backslashes or runs of space. */
function unescaped(original: string): Reading {
  const characters: string[] = [];
  const origins: number[] = [];
  for (const { 0: whole, 1: escape = whole, index } of original.matchAll(CHARACTER)) {
    const coded = escape.length > 1 ? String.fromCharCode(parseInt(escape.slice(1), 16)) : escape;
    const character = ((escape !== whole && CONTROLS[escape]) || coded).replace(/\s/, " ");
    if (character === "" || character === "\\" || (character === " " && characters.at(-1) === " ")) continue;
    characters.push(character);
    origins.push(index);
  }
  return { text: characters.join(""), origin: (position) => origins[position] ?? original.length };
}

/** Each line of a secret, and the value in a line such as `--token=x` or `token: x`. A server may quote one alone. */
const partsOf = (secret: string): string[] =>
  secret
    .split("\n")
    .flatMap((line) => [line.trim(), line.replace(/^[\w\s.-]*(=|: )/, "").trim()])
    .filter((part) => part.length >= DISTINCTIVE_LENGTH);

/** Servers quote what they refuse, and may trim it, escape it, fold its white space or encode it. */
export function formsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const encoded =
    secret.length >= DISTINCTIVE_LENGTH ? [bytes.toString("base64"), encodeURIComponent(bytes.toString())] : [];
  // The first two are for a text in which a backslash before the secret would make an escape of its first letter.
  const written = [secret, secret.trim(), ...partsOf(secret)].flatMap((text) =>
    [text, JSON.stringify(text).slice(1, -1)].concat(ESCAPE_OR_SPACE.test(text) ? unescaped(text).text.trim() : []),
  );
  return [...new Set([...written, ...encoded])].filter((form) => form.trim() !== "");
}

type Span = [start: number, end: number];

const isWholeWord = (text: string, start: number, end: number): boolean =>
  !/\w/.test((text[start - 1] ?? "") + (text[end] ?? ""));

/** The cut may go through an escape. */
function isCutAt(text: string, end: number): boolean {
  const rest = text.slice(end).replace(/^\\+(u[\da-f]{0,3}|x[\da-f]?)?/i, "");
  return /^(\.\.\.|…)/.test(rest) || (rest === "" && text.length >= CUT_LENGTH);
}

/** Where in `original` the form stands: whole, or with its end cut off. */
function spansOf(original: string, { text, origin }: Reading, form: string): Span[] {
  const head = form.slice(0, DISTINCTIVE_LENGTH);
  const spans: Span[] = [];
  for (let start = text.indexOf(head); start >= 0; start = text.indexOf(head, start + 1)) {
    let end = start + head.length;
    while (end - start < form.length && text[end] === form[end - start]) end++;
    if (form.length < DISTINCTIVE_LENGTH && !isWholeWord(text, start, end)) continue;
    if (end - start === form.length || isCutAt(original, origin(end))) spans.push([origin(start), origin(end)]);
  }
  return spans;
}

/** All forms are sought in the text as it came, so that masking one secret cannot hide another that overlaps it. */
export function maskForms(text: string, forms: string[]): string {
  if (forms.length === 0) return text;
  const readings = [asItIs(text), ...(ESCAPE_OR_SPACE.test(text) ? [unescaped(text)] : [])];
  const spans = readings.flatMap((reading) => forms.flatMap((form) => spansOf(text, reading, form)));
  if (spans.length === 0) return text;
  const masks = spansOf(text, asItIs(text), MASK);
  let masked = "";
  let done = 0;
  for (const [start, end] of [...masks, ...spans].sort((a, b) => a[0] - b[0])) {
    if (start >= done) masked += text.slice(done, start) + MASK;
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}

export const redact = (text: string, secrets: Iterable<string>): string =>
  maskForms(text, [...secrets].flatMap(formsOf));
