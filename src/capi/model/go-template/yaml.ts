import type { Document } from "yaml";
import { isNestedDeeperThan } from "../../../core/yaml";
import { KUBERNETES_YAML } from "../../../kube/yaml";
import { yaml } from "./libraries";
import { cannotTell, fail, TEMPLATE_LIMITS } from "./values";

/** Go's parser follows YAML 1.1 and ours 1.2. They differ on these characters, on directives, document markers and explicit keys. */
// eslint-disable-next-line no-control-regex
const DISPUTED_TEXT = /[\0-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|\\\/|^(%|---|\.\.\.)|^[ -]*[?:]( |$)/m;
/** Inside brackets they also differ on a plain scalar with one of these. */
const DISPUTED_IN_FLOW = /\?|^[:-]$|^:|:$/;

function readAsGo(document: Document, text: string): void {
  const { isScalar, visit } = yaml();
  visit(document, {
    Alias: cannotTell,
    Pair(_key, { key }) {
      // Go writes a float as a key in a way of its own.
      if (!isScalar(key) || key.source === "<<" || key.value === null) cannotTell();
      if (typeof key.value === "number" && !/^(0|[1-9]\d*)$/.test(key.source!)) cannotTell();
    },
    Value(key, node, path) {
      if (node.tag || node.anchor) cannotTell();
      if (!isScalar(node)) return;
      if (node.type?.startsWith("BLOCK")) {
        const endsText = node.range![1] >= text.length && !text.endsWith("\n");
        if (path.length === 1 || (endsText && /\n *$/.test(text))) cannotTell();
        // Go's parser adds no line break that the text lacks.
        if (endsText) node.value = (node.value as string).replace(/\n$/, "");
      }
      // Ours takes an escaped quote at the very end for the closing one.
      if (
        node.type?.startsWith("QUOTE") &&
        node.range![1] >= text.length &&
        node.value !== "" &&
        /(\\"|'')$/.test(text)
      )
        cannotTell();
      const inFlow = path.some((parent) => "flow" in parent && parent.flow);
      const isEmptyValue = key === "value" && node.source === "";
      if (inFlow && node.type === "PLAIN" && (DISPUTED_IN_FLOW.test(node.source!) || isEmptyValue)) cannotTell();
      if (typeof node.value === "number" && !(Math.abs(node.value) <= Number.MAX_SAFE_INTEGER)) cannotTell();
    },
  });
}

/** Go's parser is the more lenient about indentation, tags, and whatever follows the first value. */
function failsInGo({ errors: [error], contents }: Document, text: string): boolean {
  const isBlock = yaml().isCollection(contents) && !contents.flow && /(^|\n)$/.test(text.slice(0, contents.range![0]));
  const codes = [
    "BAD_SCALAR_START",
    "BLOCK_AS_IMPLICIT_KEY",
    "BAD_DQ_ESCAPE",
    ...(isBlock ? ["UNEXPECTED_TOKEN"] : []),
  ];
  return codes.includes(error!.code) && !/(^|[\s[{,])[!&]|^ *[|>[{]/m.test(text) && !/^\s*["']/.test(text);
}

/** What Cluster API makes of a template's text. */
export function valueOfYaml(text: string): unknown {
  if (DISPUTED_TEXT.test(text) || text.length > TEMPLATE_LIMITS.source) cannotTell();
  if (isNestedDeeperThan(yaml(), text, TEMPLATE_LIMITS.depth)) cannotTell();
  const [document, ...others] = yaml().parseAllDocuments(text, KUBERNETES_YAML);
  if (!document) return null;
  const [error] = document.errors;
  if (error && failsInGo(document, text)) fail("its text is not YAML; a value in it may need quotes");
  if (error || others.length > 0) cannotTell();
  readAsGo(document, text);
  return document.toJS();
}
