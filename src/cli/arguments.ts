import { parseArgs } from "node:util";
import { nearest } from "../core/inputs";
import { type Command, type Invocation, UsageError } from "./command";

/** An error for a word that is none of `known`, with the nearest if one is near. */
export function unknownWord(kind: string, typed: string, known: string[]): UsageError {
  const meant = nearest(typed, known);
  return new UsageError(`there is no ${kind} "${typed}".${meant ? ` Did you mean "${meant}"?` : ""}`);
}

/** The words of an option that takes a list, which may be split by commas or given several times. */
export function wordsIn(values: string[], kind: string, known: readonly string[]): string[] {
  const words = values.flatMap((value) => value.toLowerCase().match(/[^\s,]+/g) ?? [value]);
  const stray = words.find((word) => !known.includes(word));
  if (stray !== undefined) throw unknownWord(kind, stray, [...known]);
  return [...new Set(words)];
}

export function parseArguments(args: string[], command: Command): Pick<Invocation, "switches" | "values" | "operands"> {
  const known: Command["options"] = { ...command.options, help: { help: "" } };
  const options = Object.fromEntries(
    Object.entries(known).map(([name, { value }]) => [name, { type: value ? "string" : "boolean" } as const]),
  );
  const parsed = { switches: new Set<string>(), values: {} as Invocation["values"], operands: [] as string[] };
  // Not strict, because its errors offer nothing.
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    if (token.kind === "option-terminator") continue;
    if (token.kind === "positional") {
      if (command.wraps) return { ...parsed, operands: args.slice(token.index) };
      parsed.operands.push(token.value);
      continue;
    }
    const name = token.rawName === "-h" ? "help" : token.name;
    if (!Object.hasOwn(known, name)) {
      const flags = Object.keys(known).map((flag) => `--${flag}`);
      throw unknownWord("option", args[token.index]!.split("=")[0]!, flags);
    }
    if (!known[name]!.value) {
      if (token.value !== undefined) throw new UsageError(`--${name} takes no value.`);
      parsed.switches.add(name);
    } else if (!token.value || /^-./.test(token.value)) throw new UsageError(`--${name} needs a value.`);
    else (parsed.values[name] ??= []).push(token.value);
  }
  return parsed;
}
