/** A GitHub Actions runner obeys a log line that starts with "::", or that holds "##[". */
export const withoutRunnerCommands = (text: string): string =>
  text.replace(/^([^\S\n]*:)(?=:)/gm, "$1 ").replaceAll("##[", "## [");

/** JSON in which what a terminal or an editor would act on is escaped too. */
export const jsonOf = (value: unknown, indent?: number): string =>
  JSON.stringify(value, undefined, indent).replace(
    // Pulumi takes "<{%" for a colour.
    /[\x7f-\x9f\u2028\u2029\p{Bidi_Control}]|<(?=\{%)|#(?=#\[)/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** "a, b and c", or "a, b, c and 4 more". */
export function listed(items: string[], most = 3, conjunction = "and"): string {
  const shown = items.length > most ? [...items.slice(0, most), `${items.length - most} more`] : items;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} ${conjunction} ${shown.at(-1)}` : shown.join("");
}
