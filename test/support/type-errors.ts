import { rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import ts from "typescript";
import { installPacked, scratchFolder } from "./project";

export interface TypeProblem {
  /** The offset in its file. */
  start: number | undefined;
  /** With all its lines, as `tsc` prints it. */
  message: string;
}

/**
 * Compiles the files as one program against the packed package, and returns each one's errors. Like Pulumi's ts-node it
 * asks only about these files.
 */
export function typeErrors(files: Record<string, string>, compiler = ts): Record<string, TypeProblem[]> {
  const folder = scratchFolder();
  try {
    installPacked(folder);
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    const json = { strict: true, target: "es2020", module: "esnext", moduleResolution: "node", types: [] };
    const { options } = compiler.convertCompilerOptionsFromJson(json, folder);
    const paths = Object.keys(files).map((name) => join(folder, name));
    const program = compiler.createProgram(paths, options);
    const errorsIn = (file: ts.SourceFile) =>
      [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map((error) => ({
        start: error.start,
        message: compiler.flattenDiagnosticMessageText(error.messageText, "\n"),
      }));
    return Object.fromEntries(paths.map((path) => [basename(path), errorsIn(program.getSourceFile(path)!)]));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The compiler that Pulumi uses in a project that has none. */
export const pulumisCompiler = (): typeof ts =>
  jest.requireActual("@pulumi/pulumi/vendor/typescript@3.8.3/typescript.js");
