import { createHash } from "node:crypto";
import type { RE2JS } from "re2js";
import { format, quoted, toJson } from "./format";
import { re2js } from "./libraries";
import type { GoFunction, GoFunctions } from "./signature";
import { ascii, assertFits, cannotTell, fail, isNil, joined, STRING_MAPS } from "./values";

const LONGEST_PATTERN = 500;
/** The size of a pattern, with its repeats written out, times the length of its text. */
const MOST_WORK = 500_000;

export const textsOf = (value: unknown): string[] =>
  (Array.isArray(value) ? value : [value]).filter((item) => !isNil(item)).map(format);

const parts = (separator: string, text: string): string[] => text.split(separator || cannotTell());

function repeat(count: number, text: string): string {
  assertFits(count * text.length);
  return count < 0 ? fail("it repeats a text a negative number of times") : text.repeat(count);
}

const indent = (spaces: number, text: string): string => {
  const padding = repeat(spaces, " ");
  return padding + joined(text.split("\n"), `\n${padding}`);
};

function trimAll(characters: string, text: string): string {
  const [all, isKept] = [[...text], (character: string): boolean => !characters.includes(character)];
  return all.some(isKept) ? all.slice(all.findIndex(isKept), all.findLastIndex(isKept) + 1).join("") : "";
}

function substring(start: number, end: number, text: string): string {
  const [from, to] = start < 0 ? [0, end] : [start, end < 0 || end > text.length ? text.length : end];
  return from <= to && to <= text.length ? text.slice(from, to) : fail("substr is past the end of a text");
}

function decodeBase64(text: string): string {
  const decoded = Buffer.from(text, "base64").toString();
  return Buffer.from(decoded).toString("base64") === text ? decoded : cannotTell();
}

/** Go's own dialect, which runs in linear time. */
function goPattern(pattern: string, subject: string): RE2JS {
  const repeats = [...pattern.matchAll(/(\d+),?\}/g)].map(([, count]) => Number(count));
  const size = pattern.length * Math.max(1, ...repeats);
  if (pattern.length > LONGEST_PATTERN || size * Math.max(50, subject.length) > MOST_WORK) cannotTell();
  try {
    return re2js().RE2JS.compile(pattern);
  } catch {
    return cannotTell();
  }
}

function replaceMatches(pattern: string, text: string, replacement: string, expands: boolean): string {
  const matcher = goPattern(pattern, text).matcher(text);
  const group = (_all: string, braced?: string, bare?: string): string => {
    const name = braced ?? bare;
    if (name === undefined) return "$";
    return /^(0|[1-9]\d?)$/.test(name) ? (+name <= matcher.groupCount() && matcher.group(+name)) || "" : cannotTell();
  };
  const pieces: string[] = [];
  let done = 0;
  while (matcher.find()) {
    // Go has rules of its own for an empty match beside another.
    if (matcher.start() === matcher.end()) cannotTell();
    if (expands) assertFits(pieces.length * replacement.length * 10 + replacement.length * matcher.group()!.length);
    const written = expands ? replacement.replace(/\$(?:\$|\{(\w+)\}|(\w+))/g, group) : replacement;
    pieces.push(text.slice(done, matcher.start()), written);
    done = matcher.end();
  }
  return joined([...pieces, text.slice(done)], "");
}

function firstMatch(pattern: string, text: string): string | undefined {
  const matcher = goPattern(pattern, text).matcher(text);
  return matcher.find() ? matcher.group()! : undefined;
}

/** `undefined` if we cannot tell. */
export function matchesPattern(pattern: string, text: string): boolean | undefined {
  try {
    return firstMatch(pattern, text) !== undefined;
  } catch {
    return undefined;
  }
}

function split(separator: string, text: string): object {
  const map = Object.fromEntries(parts(separator, text).map((part, index) => [`_${index}`, part]));
  STRING_MAPS.add(map);
  return map;
}

const eachText = (convert: (text: string) => string): GoFunction => [
  "a*",
  (...values: unknown[]) => joined(textsOf(values).map(convert), " "),
];

const digest = (algorithm: string): GoFunction => [
  "s",
  (text: string) => createHash(algorithm).update(text).digest("hex"),
];

export const TEXT_FUNCTIONS: GoFunctions = {
  quote: eachText(quoted),
  squote: eachText((text) => `'${text}'`),
  cat: eachText((text) => text),
  toString: ["a", format] as GoFunction,
  upper: ["s", (text: string) => ascii(text).toUpperCase()],
  lower: ["s", (text: string) => ascii(text).toLowerCase()],
  trim: ["s", (text: string) => ascii(text).trim()],
  nospace: ["s", (text: string) => ascii(text).replace(/\s/g, "")],
  trimAll: ["ss", trimAll],
  trimPrefix: ["ss", (start: string, text: string) => (text.startsWith(start) ? text.slice(start.length) : text)],
  trimSuffix: ["ss", (end: string, text: string) => (end && text.endsWith(end) ? text.slice(0, -end.length) : text)],
  contains: ["ss", (part: string, text: string) => text.includes(part)],
  hasPrefix: ["ss", (start: string, text: string) => text.startsWith(start)],
  hasSuffix: ["ss", (end: string, text: string) => text.endsWith(end)],
  replace: ["sss", (old: string, replacement: string, text: string) => joined(parts(old, text), replacement)],
  repeat: ["is", repeat],
  trunc: ["is", (count: number, text: string) => (count < 0 ? ascii(text).slice(count) : ascii(text).slice(0, count))],
  substr: ["iis", (start: number, end: number, text: string) => substring(start, end, ascii(text))],
  indent: ["is", indent],
  nindent: ["is", (spaces: number, text: string) => `\n${indent(spaces, text)}`],
  join: ["sa", (separator: string, list: unknown) => joined(textsOf(list), separator)],
  splitList: ["ss", parts],
  split: ["ss", split],
  b64enc: ["s", (text: string) => Buffer.from(text).toString("base64")],
  b64dec: ["s", decodeBase64],
  sha1sum: digest("sha1"),
  sha256sum: digest("sha256"),
  toJson: ["a", (value: unknown) => toJson(value, true)],
  mustToJson: ["a", (value: unknown) => toJson(value, true)],
  toRawJson: ["a", (value: unknown) => toJson(value, false)],
  regexMatch: ["ss", (pattern: string, text: string) => firstMatch(pattern, text) !== undefined],
  regexFind: ["ss", (pattern: string, text: string) => firstMatch(pattern, text) ?? ""],
  regexReplaceAll: ["sss", (...given: [string, string, string]) => replaceMatches(...given, true)],
  regexReplaceAllLiteral: ["sss", (...given: [string, string, string]) => replaceMatches(...given, false)],
  fail: ["s", () => fail("it calls fail")],
};
