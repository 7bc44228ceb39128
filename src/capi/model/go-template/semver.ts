import { own } from "../../../core/values";
import type { GoFunctions } from "./signature";
import { byBytes, cannotTell, Integer, Special } from "./values";

// Sprig's two functions over Masterminds/semver, as far as its releases 3.3 and 3.4 agree.

const NUMBER = String.raw`(0|[1-9]\d{0,8})`;
const LABEL = String.raw`(?:0|[1-9]\d{0,8}|\d*[A-Za-z-][\dA-Za-z-]*)`;
const VERSION = new RegExp(
  String.raw`^v?${NUMBER}(?:\.${NUMBER}(?:\.${NUMBER})?)?(?:-(${LABEL}(?:\.${LABEL})*))?(?:\+([\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*))?$`,
);
const LONGEST = 200;

class Version extends Special {
  readonly numbers: number[];
  /** How many of the three numbers were written. */
  readonly written: number;
  readonly prerelease: string;
  private readonly metadata: string;

  constructor(private readonly original: string) {
    super();
    const [, major, minor, patch, prerelease = "", metadata = ""] =
      (original.length <= LONGEST && VERSION.exec(original)) || cannotTell();
    this.numbers = [major, minor, patch].map((number) => Number(number ?? 0));
    this.written = [major, minor, patch].filter(Boolean).length;
    this.prerelease = prerelease;
    this.metadata = metadata;
  }

  field(name: string): unknown {
    const { numbers, prerelease, metadata, original } = this;
    const [Major, Minor, Patch] = numbers.map((number) => new Integer(number, "uint64"));
    const String = numbers.join(".") + (prerelease && `-${prerelease}`) + (metadata && `+${metadata}`);
    const fields = { Major, Minor, Patch, String, Prerelease: prerelease, Metadata: metadata, Original: original };
    return own<unknown>(fields, name) ?? cannotTell();
  }
}

function compareLabels(a: string | undefined, b: string | undefined): number {
  if (a === undefined || b === undefined) return Number(a !== undefined) - Number(b !== undefined);
  const [x, y] = [a, b].map((label) => /^\d+$/.test(label));
  return x && y ? +a - +b : x || y ? Number(y) - Number(x) : byBytes(a, b);
}

function compare(a: Version, b: Version): number {
  const order = a.numbers.reduce((found, number, index) => found || number - b.numbers[index]!, 0);
  if (order || !a.prerelease || !b.prerelease) return order || Number(!a.prerelease) - Number(!b.prerelease);
  const [x, y] = [a.prerelease.split("."), b.prerelease.split(".")];
  return [...x, ...y].reduce((found, _label, index) => found || compareLabels(x[index], y[index]), 0);
}

/** A bound such as "1.30" stands for all of its patch versions. */
function satisfies(version: Version, operator: string, bound: Version): boolean {
  const order = compare(version, bound);
  const agree = (count: number): boolean => bound.numbers.slice(0, count).every((n, i) => n === version.numbers[i]);
  const within = bound.written < 3 ? agree(bound.written) : order === 0;
  if (operator === ">=") return order >= 0;
  if (operator === "<") return order < 0;
  if (operator === ">") return order > 0 && !within;
  if (operator === "<=") return order <= 0 || within;
  if (operator === "" || operator === "=") return order >= 0 && within;
  if (operator === "!=") return version.prerelease || bound.prerelease ? cannotTell() : !within;
  if (bound.numbers[0] === 0) cannotTell();
  return order >= 0 && agree(operator === "^" ? 1 : Math.min(2, bound.written));
}

function satisfiesAll(version: Version, constraint: string): boolean {
  const terms = constraint
    .replace(/([=<>~^]) +/g, "$1")
    .trim()
    .split(/ *, *| +/)
    .map((term): [string, Version] => {
      const [, operator = "", bound = ""] = /^(>=|<=|!=|[=<>~^])?(.*)$/s.exec(term)!;
      return [operator, new Version(bound.replace(/\.[xX*]$/, ""))];
    });
  const holds = terms.map(([operator, bound]) => satisfies(version, operator, bound)).every(Boolean);
  if (!version.prerelease || !holds) return holds;
  // A prerelease matches only a bound that names one. The two releases differ where only some bounds do.
  const naming = terms.filter(([, { prerelease }]) => prerelease).length;
  return naming === terms.length || (naming > 0 && cannotTell());
}

function semverCompare(constraint: string, text: string): boolean {
  if (constraint.length > LONGEST) cannotTell();
  const version = new Version(text);
  return constraint
    .split("||")
    .map((alternative) => satisfiesAll(version, alternative))
    .some(Boolean);
}

export const SEMVER_FUNCTIONS: GoFunctions = {
  semver: ["s", (text: string) => new Version(text)],
  semverCompare: ["ss", semverCompare],
};
