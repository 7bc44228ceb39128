import { jsonOf, withoutRunnerCommands } from "../core/text";

// eslint-disable-next-line no-control-regex
const ESCAPE_SEQUENCE = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|(?:\x1b[\]PX^_]|\x9d)[^\x07\x1b\x9c]*(?:\x07|\x1b\\|\x9c)/g;

export const withoutEscapes = (text: string): string => text.replace(ESCAPE_SEQUENCE, "");

/** Others' text as one line, with nothing that moves a terminal's cursor, reorders the line or commands a CI runner. */
export const plainLine = (text: string): string =>
  withoutRunnerCommands(
    withoutEscapes(text)
      .replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ")
      .trim(),
  );

/** Rows with their columns aligned. */
export function aligned(rows: string[][]): string[] {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

export const jsonText = (value: unknown): string => `${jsonOf(value, 2)}\n`;
