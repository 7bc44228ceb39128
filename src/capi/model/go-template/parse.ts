import { type Token, tokenize } from "./tokens";
import { cannotTell, TEMPLATE_LIMITS } from "./values";

// The grammar of Go's text/template, without `define`, `template` and `block`. Cluster API's webhook admits only a class
// whose templates parse, so whatever does not parse here is "cannot tell", and never a failure.

export type Operand = { fields: string[] } & (
  | { type: "dot" }
  | { type: "constant"; value: unknown }
  | { type: "variable" | "function"; name: string }
  | { type: "pipeline"; pipeline: Pipeline }
);

export interface Pipeline {
  /** The variables that it declares or, with `assigns`, changes. */
  variables: string[];
  assigns: boolean;
  commands: [Operand, ...Operand[]][];
}

export interface Control {
  type: "if" | "with" | "range";
  pipeline: Pipeline;
  body: Node[];
  otherwise: Node[];
}

export type Node = string | Control | { type: "action"; pipeline: Pipeline } | { type: "break" | "continue" };

const KEYWORDS = ["if", "with", "range", "else", "end", "break", "continue", "define", "template", "block", "nil"];

/** `tokens` are reversed, so that the next one is the last. */
function parseOperand(tokens: Token[], depth: number): Operand {
  const token = tokens.pop()!;
  const fields = (): string[] => {
    const names: string[] = [];
    while (tokens.at(-1)?.type === "field" && !tokens.at(-1)!.spaceBefore) names.push(tokens.pop()!.text!.slice(1));
    return names;
  };
  if (token.type === "constant") return { type: "constant", value: token.value, fields: [] };
  if (token.type === "field") return { type: "dot", fields: [token.text.slice(1), ...fields()] };
  if (token.type === "variable") return { type: "variable", name: token.text, fields: fields() };
  if (token.type === "word" && !KEYWORDS.includes(token.text))
    return { type: "function", name: token.text, fields: [] };
  if (token.text === ".") return { type: "dot", fields: [] };
  if (token.text !== "(") cannotTell();
  const pipeline = { variables: [], assigns: false, commands: parseCommands(tokens, depth + 1) };
  return tokens.pop()?.text === ")" ? { type: "pipeline", pipeline, fields: fields() } : cannotTell();
}

function parseCommands(tokens: Token[], depth: number): Pipeline["commands"] {
  if (depth > TEMPLATE_LIMITS.depth) cannotTell();
  const isOver = (): boolean => tokens.length === 0 || ["|", ")"].includes(tokens.at(-1)!.text ?? "");
  const commands: Pipeline["commands"] = [];
  do {
    if (isOver()) cannotTell();
    const operands: Pipeline["commands"][number] = [parseOperand(tokens, depth)];
    while (!isOver()) operands.push(tokens.at(-1)!.spaceBefore ? parseOperand(tokens, depth) : cannotTell());
    commands.push(operands);
  } while (tokens.at(-1)?.text === "|" && tokens.pop());
  return commands;
}

function parsePipeline(tokens: Token[], mostVariables: number, depth: number): Pipeline {
  const operator = tokens.findIndex(({ text }) => text === ":=" || text === "=");
  const declared = tokens.slice(0, Math.max(0, operator)).map(({ text }) => text ?? "");
  const variables = declared.filter((text) => text !== ",");
  const isValid = /^\$\w*( , \$\w*)?$/.test(declared.join(" ")) && variables.length <= mostVariables;
  if (operator >= 0 && !isValid) cannotTell();
  const rest = tokens.slice(operator + 1).reverse();
  const commands = parseCommands(rest, depth);
  return rest.length > 0 ? cannotTell() : { variables, assigns: tokens[operator]?.text === "=", commands };
}

type Parts = (string | Token[])[];

function parseControl([keyword, ...tokens]: Token[], parts: Parts, depth: number): Control {
  const type = keyword!.text as Control["type"];
  const pipeline = parsePipeline(tokens, type === "range" ? 2 : 1, depth);
  const [body, [closer, ...chained] = []] = parseList(parts, depth + 1);
  if (closer?.text === "end" && chained.length === 0) return { type, pipeline, body, otherwise: [] };
  if (closer?.text !== "else") cannotTell();
  // `else if` opens a control that shares its `end` with this one.
  if (chained[0]?.text === type && type !== "range")
    return { type, pipeline, body, otherwise: [parseControl(chained, parts, depth + 1)] };
  const [otherwise, end = []] = parseList(parts, depth + 1);
  const isClosed = chained.length === 0 && end.length === 1 && end[0]!.text === "end";
  return isClosed ? { type, pipeline, body, otherwise } : cannotTell();
}

/** The nodes up to the next `else` or `end`, and that action. `parts` are reversed. */
function parseList(parts: Parts, depth: number): [Node[], Token[]?] {
  const nodes: Node[] = [];
  for (let part = parts.pop(); part !== undefined; part = parts.pop()) {
    if (typeof part === "string") {
      nodes.push(part);
      continue;
    }
    const keyword = part[0]?.text ?? "";
    if (keyword === "else" || keyword === "end") return [nodes, part];
    if (["if", "with", "range"].includes(keyword)) nodes.push(parseControl(part, parts, depth));
    else if ((keyword === "break" || keyword === "continue") && part.length === 1) nodes.push({ type: keyword });
    else if (part.length > 0) nodes.push({ type: "action", pipeline: parsePipeline(part, 1, depth) });
  }
  return [nodes];
}

/** Throws `CannotTell`. */
export function parse(source: string): Node[] {
  if (source.length > TEMPLATE_LIMITS.source) cannotTell();
  const [nodes, stray] = parseList(tokenize(source).reverse(), 0);
  return stray ? cannotTell() : nodes;
}
