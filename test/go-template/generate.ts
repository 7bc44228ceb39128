import type { Random } from "../preview-check/random";

// Mostly well-typed templates, with now and then a value of the wrong type or none.

type Type = "text" | "int" | "bool" | "list" | "map" | "version" | "any";

const TEXTS = [
  "",
  "a",
  "a.b.c",
  " pad ",
  "Up-1",
  "é✓",
  "x: y",
  'q"t',
  "it's",
  "<&>",
  "a\nb",
  "12",
  "yes",
  "#c",
  "aGk=",
];
const SCALARS = ["010", "0x1F", "1_000", "1e3", "1.50", ".5", "-0", "08", "~", "No", "1:30", "2027-01-01", "- a", "*a"];
const VERSIONS = ["v1.30.2", "1.29.0", "v1.30.0-rc.1", "v1.30.0-0", "v1.31.4+k3s1", "2.0", "1.30.0-rc.10", "v1.x"];
const NUMBERS = [0, 1, 2, 7, -3, 2.5, 1e6, 123456, 1e-5, 1e21];

export function dataOf(random: Random) {
  const text = () => random.pick(random.chance(0.8) ? TEXTS : SCALARS);
  const some = <T>(item: () => T) => Array.from({ length: random.between(0, 3) }, item);
  return {
    text: text(),
    other: text(),
    version: random.pick(VERSIONS),
    number: random.pick(NUMBERS),
    flag: random.chance(0.5),
    nothing: null,
    list: some(text),
    mixed: some(() => random.pick<unknown>([null, 1, "a", false, { name: text() }, [1]])),
    map: Object.fromEntries(
      some(() => [random.pick(["a", "b", "name", "Z"]), random.pick<unknown>([text(), 3, null])]),
    ),
    nested: { inner: { name: text() } },
  };
}

const LEAVES: Record<Exclude<Type, "any">, string[]> = {
  text: ["$.text", "$.other", "$.nested.inner.name", '"a"', '"."', '""', '"a\\n\\"b"', "`r\\w`", '"name"'],
  int: ["0", "1", "2", "-1", "5"],
  bool: ["$.flag", "true", "false"],
  list: ["$.list", "$.mixed"],
  map: ["$.map", "$.nested"],
  version: ["$.version"],
};
const ODD = [
  ".",
  ".name",
  ".text",
  "$.number",
  "$.number",
  "1.0",
  "$.nothing",
  "$.absent",
  "$.absent.x",
  "$.map.a",
  "$v",
];

const PATTERNS = ['"a."', '"(a)|(b)"', "`\\d+`", '"^.*$"', '"(?i)u[a-z]"', '"x*"'];
const FORMATS = ['"%s-%v"', '"%d.%d"', '"%q %t"', '"%02d%%%v"', '"%.1f%s"'];
const OPERATORS = [">=", ">= ", "<", ">", "<=", "=", "", "!=", "~", "^"];
const BOUNDS = ["1.30", "1.30.0", "v1.30.2", "1.30.0-0", "1.30.x", "1", "1.30.0-rc.2", "1.31-0"];

const each = (names: string, ...parameters: string[]) => names.split(" ").map((name) => [name, ...parameters]);

export const CALLS: Record<Type, string[][]> = {
  text: [
    ...each("upper lower trim nospace b64enc b64dec sha1sum sha256sum", "text"),
    ...each("quote squote cat print println", "any", "any"),
    ...each("quote toString toJson mustToJson toRawJson", "any"),
    ...each("trimAll trimPrefix trimSuffix", "text", "text"),
    ...each("repeat trunc indent nindent", "count", "text"),
    ...each("regexReplaceAll regexReplaceAllLiteral", "pattern", "text", "replacement"),
    ["regexFind", "pattern", "text"],
    ["replace", "text", "text", "text"],
    ["substr", "int", "int", "text"],
    ["join", "text", "list"],
    ["printf", "format", "any", "any"],
  ],
  int: [["len", "list"], ["len", "any"], ["int", "any"], ["atoi", "text"]], // prettier-ignore
  bool: [
    ...each("eq ne lt le gt ge", "text", "text"),
    ...each("eq ne lt le gt ge", "int", "int"),
    ...each("eq ne lt all any", "any", "any"),
    ...each("not empty", "any"),
    ...each("contains hasPrefix hasSuffix", "text", "text"),
    ...each("semverCompare semverCompare semverCompare semverCompare", "constraint", "version"),
    ["eq", "any", "any", "any"],
    ["regexMatch", "pattern", "text"],
    ["has", "any", "list"],
    ["hasKey", "map", "text"],
    ["kindIs", "kind", "any"],
  ],
  list: [
    ...each("append prepend without", "list", "any"),
    ...each("compact uniq sortAlpha", "list"),
    ["list", "any", "any"],
    ["concat", "list", "list"],
    ["splitList", "text", "text"],
    ["keys", "map"],
    ["until", "count"],
  ],
  map: [["dict", "text", "any", "text"], ["split", "text", "text"], ...each("pick omit", "map", "text")],
  version: [],
  any: [
    ...each("and or default coalesce", "any", "any"),
    ...each("add sub mul div mod max min", "any", "int"),
    ...each("add1 int64 float64", "any"),
    ...each("first last", "list"),
    ...each("index get", "map", "text"),
    ["index", "list", "int"],
    ["ternary", "any", "any", "bool"],
    ["dig", "text", "any", "map"],
    ["semver", "version"],
    ["fail", "text"],
  ],
};

function operandOf(random: Random, type: string, depth: number): string {
  const term = () => random.pick(OPERATORS) + random.pick(BOUNDS);
  if (type === "constraint") return `"${term()}${random.chance(0.3) ? random.pick([", ", " ", " || "]) + term() : ""}"`;
  // Go would fill the memory for a large one.
  if (type === "count") return random.pick([...LEAVES.int, "(len $.list)", "(add 1 1)", "$.number"]);
  if (type === "pattern") return random.pick(PATTERNS);
  if (type === "replacement") return random.pick(['"-"', '"${1}x"', '"$2$$"', '"$0"']);
  if (type === "format") return random.pick(FORMATS);
  if (type === "kind") return random.pick(['"string"', '"map"', '"slice"', '"float64"', '"invalid"', '"int"']);
  if (random.chance(type === "any" ? 0.3 : 0.03)) return random.pick(ODD);
  if (type === "any" && random.chance(0.05))
    return `(semver $.version).${random.pick(["Major", "Minor", "Prerelease"])}`;
  const chosen = (type === "any" ? random.pick(Object.keys(CALLS)) : type) as Type;
  if (depth > 0 && CALLS[chosen].length > 0 && random.chance(0.5)) return `(${callOf(random, chosen, depth - 1)})`;
  return random.pick(chosen === "any" ? ODD : LEAVES[chosen]);
}

function callOf(random: Random, type: Type, depth: number): string {
  const [name, ...parameters] = random.pick(CALLS[type]);
  const operands = parameters.map((parameter) => operandOf(random, parameter, depth));
  return random.chance(0.3) ? `${operands.pop()} | ${[name, ...operands].join(" ")}` : [name, ...operands].join(" ");
}

const BETWEEN = [
  "",
  "",
  "\n",
  " ",
  "\nkey: ",
  "\n- ",
  "\n  in: ",
  "x",
  '\nq: "',
  '"\n',
  "\nb: |\n  ",
  "[",
  "]",
  ", ",
  "\ny: ",
];

function nodesOf(random: Random, depth: number, inRange: boolean): string {
  const action = (inside: string) =>
    random.pick(["{{ ", "{{ ", "{{", "{{- "]) + inside + random.pick([" }}", "}}", " -}}"]);
  const value = (type: Type = random.pick(["text", "text", "int", "bool", "list", "map", "any"])) =>
    random.chance(0.3) ? operandOf(random, type, 0) : callOf(random, type, 1);
  const body = (loops = inRange) => nodesOf(random, depth - 1, loops);
  const close = (chained?: string) =>
    (chained && random.chance(0.2) ? action(`else ${chained} ${value()}`) + body() : "") +
    (random.chance(0.3) ? action("else") + body() : "") +
    action("end");
  const nested = depth > 0 ? 1 : 0;
  const node = random.weighted<() => string>([
    [8, () => action(value())],
    [1, () => action(`$v ${random.pick([":=", "="])} ${value()}`) + action("$v")],
    [0.3, () => random.pick(["{{/* a }} b */}}", "{{- /* c */ -}}"])],
    [inRange ? 1 : 0, () => action(random.pick(["break", "continue"]))],
    [2 * nested, () => action(`if ${value("bool")}`) + body() + close("if")],
    [nested, () => action(`with ${random.pick(["", "$v := "])}${value()}`) + body() + close("with")],
    [
      2 * nested,
      () => {
        const over = value(random.pick(["list", "map"]));
        return action(`range ${random.pick(["", "$v := ", "$i, $v := ", "$v, $i := "])}${over}`) + body(true) + close();
      },
    ],
  ]);
  return random.pick(BETWEEN) + node() + (random.chance(0.25) ? body() : "");
}

export const templateOf = (random: Random) =>
  `{{ $v := "v" }}${nodesOf(random, 2, false)}${random.pick(["", "\n", random.pick(BETWEEN)])}`;

const PUNCTUATION = [..."\"'[]{}@`#%&!\\>? \n", ", ", ": ", "- ", "*x", " #", "|\n  ", "\n  ", "\n- "];
const WORDS = ["a", "b: ", "x y", "\nk: ", "\n  j: ", ...SCALARS];

/** A text without actions, in which YAML's own syntax is all that matters. */
export const yamlOf = (random: Random) =>
  random.pick(["k: ", "- ", "", "k:\n  j: "]) +
  Array.from({ length: random.between(1, 6) }, () => random.pick(random.chance(0.4) ? PUNCTUATION : WORDS)).join("");
