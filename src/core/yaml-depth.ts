import { Lexer, Parser } from "yaml";

/** Ask this first: the library builds a document by recursion, and a stack that overflows there can abort the process. */
export function isNestedDeeperThan(text: string, levels: number): boolean {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length > levels) return true;
  }
  return false;
}
