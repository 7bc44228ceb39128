import { stripVTControlCharacters } from "node:util";
import { jsonOf, withoutRunnerCommands } from "../core/text";

/** Others' text as one line, with nothing that moves a terminal's cursor, reorders the line or commands a CI runner. */
export const plainLine = (text: string): string =>
  withoutRunnerCommands(
    stripVTControlCharacters(text)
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
