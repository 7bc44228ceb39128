// Finds a value in a text, in the forms that servers give it.

export const MASK = "[secret]";
/** A shorter form is masked only as a whole word, or "a" would wipe out the message. */
const DISTINCTIVE_LENGTH = 8;
/** A text this long may have been cut to fit a column, with no mark of that. */
const CUT_LENGTH = 200;

/** One character, with its escape at any depth of quoting. */
const CHARACTER = /\\+(u[\da-fA-F]{4}|U000[\da-fA-F]{5}|x[\da-fA-F]{2}|[^\\]?)|[^\\]/g;
/** What is left of each character's escape without its backslashes. */
const LETTERS: Record<string, string> = {
  "\\": "",
  "\x07": "a",
  "\b": "b",
  "\f": "f",
  "\n": "n",
  "\r": "r",
  "\t": "t",
  "\v": "v",
};

/** A text, and where each of its positions is in the text that it was made from. */
interface Reading {
  text: string;
  origin: (position: number) => number;
}

const asItIs = (text: string): Reading => ({ text, origin: (position) => position });

/** Encoders differ in what they escape, and how often. Without backslashes, and with codes decoded, all read the same. */
function unescaped(original: string): Reading {
  let text = "";
  const origins: number[] = [];
  for (const { 0: whole, 1: escape = whole, index } of original.matchAll(CHARACTER)) {
    const character = escape.length > 1 ? String.fromCodePoint(parseInt(escape.slice(1), 16)) : escape;
    text += LETTERS[character] ?? character;
    while (origins.length < text.length) origins.push(index);
  }
  return { text, origin: (position) => origins[position] ?? original.length };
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
  const texts = [secret, secret.trim(), secret.trim().replace(/\s+/g, " "), ...partsOf(secret)];
  const written = [...new Set(texts)].filter((text) => text.trim()).flatMap((text) => [text, unescaped(text).text]);
  return [...new Set([...written, ...encoded])].filter((form) => form.trim() !== "");
}

type Span = [start: number, end: number];

/** An escape such as `\n` before a word is no part of it. */
const isWholeWord = (text: string, [start, end]: Span): boolean =>
  /(^|\W|\\[nrt])$/.test(text.slice(Math.max(0, start - 2), start)) && !/\w/.test(text[end] ?? "");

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
    if (end - start === form.length || isCutAt(original, origin(end))) spans.push([origin(start), origin(end)]);
  }
  return form.length < DISTINCTIVE_LENGTH ? spans.filter((span) => isWholeWord(original, span)) : spans;
}

/** Keeps every position: the lower case of "İ" is two characters, and that of "Σ" depends on its neighbours. */
const lowerCase = (text: string): string => text.replaceAll("İ", "i").toLowerCase().replaceAll("ς", "σ");

/** All forms are sought in the text as it came, so that masking one secret cannot hide another that overlaps it. */
export function maskForms(text: string, forms: string[], { ignoreCase = false } = {}): string {
  if (forms.length === 0) return text;
  const readings = [asItIs(text), ...(text.includes("\\") ? [unescaped(text)] : [])];
  const fold = ignoreCase ? lowerCase : (each: string): string => each;
  const spans = readings
    .map((reading) => ({ ...reading, text: fold(reading.text) }))
    .flatMap((reading) => forms.flatMap((form) => spansOf(text, reading, fold(form))));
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
