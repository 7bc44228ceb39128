import { messageOf } from "../core/errors";
import { type Environment, Session } from "../core/session";
import { parseArguments, unknownWord } from "./arguments";
import { type Command, type Terminal, UsageError } from "./command";
import { aligned, plainLine } from "./text";
import { version } from "./version";

const COMMANDS: Record<string, { summary: string; load(): Promise<{ command: Command }> }> = {
  doctor: { summary: "Check the connection, the login and its rights", load: () => import("./doctor/command.js") },
  review: { summary: "Say what a preview does to machines", load: () => import("./review/command.js") },
  import: { summary: "Print TypeScript that adopts existing clusters", load: () => import("./import/command.js") },
  status: { summary: "Show clusters, and what each is waiting for", load: () => import("./status/command.js") },
  drift: {
    summary: "Say what has happened to a stack's clusters outside Pulumi",
    load: () => import("./drift/command.js"),
  },
  machine: { summary: "Replace one machine, if it can be spared", load: () => import("./machine/command.js") },
  class: {
    summary: "Say what a change to a ClusterClass does to its clusters, or print its types",
    load: () => import("./class/command.js"),
  },
  simulate: { summary: "Run a command against a simulated PCD-K", load: () => import("./simulate/command.js") },
};

const indented = (rows: string[][]): string => aligned(rows).reduce((text, row) => `${text}  ${row}\n`, "");

const overview = (): string =>
  `Usage: pcdk COMMAND [OPTIONS]\n\nCommands:\n` +
  indented(Object.entries(COMMANDS).map(([name, { summary }]) => [name, summary])) +
  "\nRun `pcdk COMMAND --help` for its options, or `pcdk --version`.\n";

function helpOf(name: string, { usage, about, options }: Command): string {
  const rows = Object.entries(options).map(([flag, { value, help }]) => [`--${flag} ${value ?? ""}`.trim(), help]);
  return `Usage: pcdk ${name} ${usage}\n\n${about}\n\nOptions:\n${indented([...rows, ["--help", "Show this help"]])}`;
}

async function dispatch([name, ...args]: string[], terminal: Terminal, session: Session): Promise<number> {
  function show(text: string): number {
    terminal.stdout.write(text);
    return 0;
  }
  if (name === undefined) {
    terminal.stderr.write(overview());
    return 1;
  }
  if (name === "help" && args[0]) return dispatch([args[0], "--help"], terminal, session);
  if (["help", "--help", "-h"].includes(name)) return show(overview());
  if (["version", "--version", "-v"].includes(name)) return show(`${version()}\n`);
  if (name.startsWith("-")) throw unknownWord("option", name.split("=")[0]!, ["--help", "--version"]);
  if (!Object.hasOwn(COMMANDS, name)) throw unknownWord("command", name, Object.keys(COMMANDS));
  const { command } = await COMMANDS[name]!.load();
  const parsed = parseArguments(args, command);
  return parsed.switches.has("help") ? show(helpOf(name, command)) : command.run({ ...parsed, terminal, session });
}

/** Runs one command line, and resolves to its exit code. It never rejects. */
export async function run(args: string[], terminal: Terminal, environment?: Partial<Environment>): Promise<number> {
  const warn = (message: string): unknown => terminal.stderr.write(`warning: ${plainLine(message)}\n`);
  const session = new Session({ ...environment, env: terminal.env, warn });
  try {
    return await dispatch(args, terminal, session);
  } catch (error) {
    const program = Object.hasOwn(COMMANDS, args[0] ?? "") ? `pcdk ${args[0]}` : "pcdk";
    const message = session.secrets.mask(messageOf(error));
    const advice = error instanceof UsageError ? `\nSee \`${program} --help\`.` : "";
    terminal.stderr.write(`${program}: ${message.split("\n").map(plainLine).join("\n  ")}${advice}\n`);
    return 1;
  } finally {
    await session.close();
  }
}
