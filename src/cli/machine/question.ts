import type { Terminal } from "../command";

/** Asks on standard error. Anything but "y" or "yes" is a no, and so is the end of the input. */
export async function confirm(question: string, { stdin, stderr }: Terminal): Promise<boolean> {
  stderr.write(`${question} [y/N] `);
  let typed = "";
  for await (const chunk of stdin) {
    typed += Buffer.from(chunk).toString();
    if (/[\r\n]/.test(typed)) break;
  }
  return /^[ \t]*y(es)?[ \t]*[\r\n]/i.test(typed);
}
