import { plainLine } from "./text";

/** GitHub takes 65,536 characters in a comment. This leaves a workflow room for words of its own. */
export const MOST_BYTES = 60_000;
const LONGEST_TEXT = 500;

/** Others' text goes in a code span, the only place where GitHub also leaves @names, #numbers and URLs alone. */
export function code(text: string): string {
  const characters = [...plainLine(text)];
  const line = characters.slice(0, LONGEST_TEXT).join("") + (characters.length > LONGEST_TEXT ? "…" : "");
  const fence = "`".repeat(1 + Math.max(0, ...(line.match(/`+/g) ?? []).map(({ length }) => length)));
  return fence.length > 1 || line === "" ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}
