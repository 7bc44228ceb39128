import { type Fields, isFields, own } from "../../../core/values";
import { execute } from "./execute";
import { type Node, parse } from "./parse";
import { pathsRead } from "./reads";
import { CannotTell, TemplateError } from "./values";
import { valueOfYaml } from "./yaml";

// Go templates with Sprig, as a ClusterClass's patches use them. The answer is Go's, or that we cannot tell.

export type Evaluation<T> =
  | { state: "known"; value: T }
  | { state: "failed"; cause: string }
  /** `inputs` are all that the result depends on. */
  | { state: "cannot tell"; inputs: unknown };

/** A run reads few classes, and renders each for many pools. */
const parsed = new Map<string, Node[]>();

/** The value at the path, or the one that ends it early, which may be unknown. */
const reached = (data: unknown, path: string[]): unknown =>
  path.reduce((value, key) => (isFields(value) ? own(value, key) : value), data);

function evaluate<T>(source: string, data: Fields, read: (text: string) => T): Evaluation<T> {
  try {
    if (!parsed.has(source)) parsed.set(source, parse(source));
    return { state: "known", value: read(execute(parsed.get(source)!, data)) };
  } catch (error) {
    if (error instanceof TemplateError) return { state: "failed", cause: error.message };
    if (!(error instanceof CannotTell)) throw error;
    const paths = parsed.has(source) ? pathsRead(parsed.get(source)!) : [[]];
    return { state: "cannot tell", inputs: [source, ...paths.map((path) => reached(data, path))] };
  }
}

export const renderText = (source: string, data: Fields): Evaluation<string> => evaluate(source, data, (text) => text);

/** Cluster API reads a template's text as YAML. */
export const renderValue = (source: string, data: Fields): Evaluation<unknown> => evaluate(source, data, valueOfYaml);
