import type { Node, Operand, Pipeline } from "./parse";

// Which variables a template can read. If those are equal so is its result, even where that cannot be worked out.

/** `atRoot`: the dot is all the variables. Inside `range` and `with` it is a part of what their own pipeline read. */
function inOperand(operand: Operand, atRoot: boolean): string[][] {
  if (operand.type === "pipeline") return inPipeline(operand.pipeline, atRoot);
  const isRoot = operand.type === "dot" ? atRoot : operand.type === "variable" && operand.name === "$";
  return isRoot ? [operand.fields] : [];
}

const inPipeline = ({ commands }: Pipeline, atRoot: boolean): string[][] =>
  commands.flat().flatMap((operand) => inOperand(operand, atRoot));

export const pathsRead = (nodes: Node[], atRoot = true): string[][] =>
  nodes.flatMap((node) => {
    if (typeof node === "string" || !("pipeline" in node)) return [];
    const inside =
      "body" in node
        ? [...pathsRead(node.body, atRoot && node.type === "if"), ...pathsRead(node.otherwise, atRoot)]
        : [];
    return [...inPipeline(node.pipeline, atRoot), ...inside];
  });
