import { type Fields, hasUnknown, isUnknown, own } from "../../../core/values";
import { call } from "./call";
import { format } from "./format";
import type { Control, Node, Operand, Pipeline } from "./parse";
import { assertFits, cannotTell, fail, Integer, isMap, isNil, isTrue, sortedEntries, Special } from "./values";
import { TEMPLATE_LIMITS } from "./values";

type Jump = "break" | "continue" | undefined;

function fieldOf(receiver: unknown, name: string): unknown {
  if (receiver === undefined) return undefined;
  if (receiver instanceof Special) return receiver.field(name);
  if (!isMap(receiver)) fail(`it reads .${name} of what is not an object`);
  const value = own(receiver, name);
  return isUnknown(value) ? cannotTell() : value;
}

function itemsOf(value: unknown): [key: unknown, item: unknown][] {
  if (Array.isArray(value)) return value.map((item, index) => [new Integer(index), item]);
  if (isMap(value)) return sortedEntries(value);
  if (isNil(value)) return [];
  // Which releases can range over an integer depends on the Go that built them.
  return typeof value === "object" ? cannotTell() : fail("it ranges over what is neither a list nor an object");
}

/** The values inside `value`, and the length of its texts. One that a list holds twice counts twice. */
function sizeOf(value: unknown, depth = 0): number {
  if (depth > TEMPLATE_LIMITS.depth) cannotTell();
  if (typeof value !== "object" || value === null) return typeof value === "string" ? 1 + value.length / 100 : 1;
  return Object.values(value).reduce((size: number, item) => size + sizeOf(item, depth + 1), 1);
}

class Execution {
  output = "";
  private steps = 0;
  private readonly variables: [name: string, value: unknown][];

  constructor(data: Fields) {
    this.variables = [["$", data]];
  }

  walk(nodes: Node[], dot: unknown): Jump {
    this.spend(1);
    for (const node of nodes) {
      if (typeof node === "string") this.write(node);
      else if (node.type === "action") this.act(node.pipeline, dot);
      else {
        const jump = "body" in node ? this.control(node, dot) : node.type;
        if (jump) return jump;
      }
    }
    return undefined;
  }

  private spend(steps: number): void {
    this.steps += steps;
    if (this.steps > TEMPLATE_LIMITS.steps) cannotTell();
  }

  /** For a value that is about to be read whole. */
  private whole(value: unknown): unknown {
    this.spend(sizeOf(value));
    return hasUnknown(value) ? cannotTell() : value;
  }

  private write(text: string): void {
    assertFits(this.output.length + text.length);
    this.output += text;
  }

  private act(pipeline: Pipeline, dot: unknown): void {
    const value = this.evaluate(pipeline, dot);
    if (pipeline.variables.length > 0) this.bind(pipeline, [value]);
    else this.write(isNil(value) ? "<no value>" : format(this.whole(value)));
  }

  private variable(name: string): [string, unknown] {
    return this.variables.findLast(([declared]) => declared === name) ?? cannotTell();
  }

  private bind({ variables, assigns }: Pipeline, values: unknown[]): void {
    for (const [index, name] of variables.entries()) {
      if (assigns) this.variable(name)[1] = values[index];
      else this.variables.push([name, values[index]]);
    }
  }

  private control(node: Control, dot: unknown): Jump {
    const { type, pipeline, body, otherwise } = node;
    const declared = this.variables.length;
    const value = this.evaluate(pipeline, dot);
    this.bind(pipeline, [value, value]);
    let jump: Jump;
    if (type === "range") this.range(node, itemsOf(value), dot);
    else jump = isTrue(value) ? this.walk(body, type === "with" ? value : dot) : this.walk(otherwise, dot);
    this.variables.length = declared;
    return jump;
  }

  private range({ pipeline, body, otherwise }: Control, items: [unknown, unknown][], dot: unknown): void {
    if (items.length === 0 && this.walk(otherwise, dot)) cannotTell();
    const declared = this.variables.length;
    for (const [key, item] of items) {
      if (isUnknown(item)) cannotTell();
      this.bind(pipeline, pipeline.variables.length > 1 ? [key, item] : [item]);
      const jump = this.walk(body, item);
      this.variables.length = declared;
      if (jump === "break") break;
    }
  }

  private evaluate({ commands }: Pipeline, dot: unknown): unknown {
    let piped: unknown[] = [];
    for (const [head, ...operands] of commands) {
      if (head.type !== "function" && operands.length + piped.length > 0) cannotTell();
      const value = head.type === "function" ? this.call(head.name, operands, piped, dot) : this.operand(head, dot);
      piped = [value ?? undefined];
    }
    return piped[0];
  }

  private call(name: string, operands: Operand[], piped: unknown[], dot: unknown): unknown {
    this.spend(name.startsWith("regex") ? 500 : 1);
    if (name !== "and" && name !== "or") {
      const values = [...operands.map((operand) => this.operand(operand, dot)), ...piped];
      values.forEach((value) => this.whole(value));
      return call(name, values);
    }
    // These two stop at the first argument that decides.
    let last: unknown[] = [];
    for (const operand of operands) {
      last = [this.operand(operand, dot)];
      if (isTrue(last[0]) === (name === "or")) return last[0];
    }
    return operands.length + piped.length > 0 ? [...piped, ...last][0] : cannotTell();
  }

  private operand(operand: Operand, dot: unknown): unknown {
    this.spend(1);
    return operand.fields.reduce(fieldOf, this.receiver(operand, dot));
  }

  private receiver(operand: Operand, dot: unknown): unknown {
    if (operand.type === "dot") return dot;
    if (operand.type === "constant") return operand.value;
    if (operand.type === "pipeline") return this.evaluate(operand.pipeline, dot);
    return operand.type === "variable" ? this.variable(operand.name)[1] : this.call(operand.name, [], [], dot);
  }
}

/** Throws `CannotTell` or a `TemplateError`. */
export function execute(nodes: Node[], data: Fields): string {
  const execution = new Execution(data);
  return execution.walk(nodes, data) ? cannotTell() : execution.output;
}
