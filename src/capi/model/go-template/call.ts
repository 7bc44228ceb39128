import { own } from "../../../core/values";
import { GO_FUNCTIONS } from "./go-functions";
import { SEMVER_FUNCTIONS } from "./semver";
import { COLLECTION_FUNCTIONS } from "./sprig-collections";
import { NUMBER_FUNCTIONS } from "./sprig-numbers";
import { TEXT_FUNCTIONS } from "./sprig-text";
import { cannotTell, fail, Integer, isMap, STRING_MAPS } from "./values";

const FUNCTIONS = {
  ...GO_FUNCTIONS,
  ...TEXT_FUNCTIONS,
  ...NUMBER_FUNCTIONS,
  ...COLLECTION_FUNCTIONS,
  ...SEMVER_FUNCTIONS,
};

export const FUNCTION_NAMES = Object.keys(FUNCTIONS);

function argument(name: string, type: string, value: unknown): unknown {
  const wrong = (wanted: string): never =>
    fail(`${name} needs ${wanted}, and gets ${value === undefined ? "no value" : "another type"}`);
  if (type === "s") return typeof value === "string" ? value : wrong("a string");
  if (type === "b") return typeof value === "boolean" ? value : wrong("true or false");
  if (type === "i") {
    if (value instanceof Integer && value.type === "int") return value.value;
    // Go would take the constant 2.0, and not a variable of that value.
    return typeof value === "number" ? cannotTell() : wrong("an int");
  }
  if (type === "m")
    return value === undefined ? {} : isMap(value) && !STRING_MAPS.has(value) ? value : wrong("an object");
  return value ?? null;
}

export function call(name: string, values: unknown[]): unknown {
  const [parameters, run] = own(FUNCTIONS, name) ?? cannotTell();
  const types = parameters.replace("*", "");
  const fits = parameters.endsWith("*") ? values.length >= types.length - 1 : values.length === types.length;
  if (!fits) fail(`${name} gets the wrong number of arguments`);
  return run(...(values.map((value, index) => argument(name, types[index] ?? types.at(-1)!, value)) as never[]));
}
