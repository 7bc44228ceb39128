import type { DocumentOptions, ParseOptions, SchemaOptions } from "yaml";

const WORDS: [RegExp, unknown][] = [
  [/^(|~|null|Null|NULL)$/, null],
  [/^(y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/, true],
  [/^(n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/, false],
  [/^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/, NaN],
];
const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+)$/i;
const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

function resolve(text: string): unknown {
  const word = WORDS.find(([pattern]) => pattern.test(text));
  if (word) return word[1];
  const digits = /^[-+\d]/.test(text) ? text.replaceAll("_", "") : text.replace(/(?<=\d)_(?=\d)/g, "");
  const [, sign, integer] = INTEGER.exec(digits) ?? [];
  if (integer) return Number(integer.replace(/^0(?=\d)/, "0o")) * (sign === "-" ? -1 : 1);
  return DECIMAL.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : text;
}

/** Plain scalars as kubectl and Cluster API read them: `no` is false, `0644` is octal, and a date or `1:30` is text. */
export const KUBERNETES_YAML: ParseOptions & DocumentOptions & SchemaOptions = {
  schema: "failsafe",
  customTags: [{ tag: "!plain", default: true, test: /^/, resolve }],
  uniqueKeys: false,
  logLevel: "error",
};
