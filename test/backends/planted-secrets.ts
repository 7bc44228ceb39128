import { createInterface } from "node:readline";
import { isFields, leavesOf, mapValues, type Path } from "../../src/core/values";
import { eventually } from "../contract/api";
import { Random } from "../preview-check/random";
import { exportOf, pcdk } from "../support/pcdk";
import type { Program, Stack } from "../support/stack";
import { isWrite, type Rule } from "../support/wiretap";
import { type Subject, targetFlags } from "./subject";

// Plants secrets, has the server quote them, kills and refreshes, and searches all that is printed and stored.

/** Every word of every secret starts with this, so that any part of one is found. */
const MARK = "zqx";
export const QUOTE = "it holds";

type Holds = "label" | "text" | "any";
/** `fixed` if no update can add it. */
type Place = [path: Path, holds: Holds, fixed?: true];

const CLUSTER_API: Place[] = [
  [["annotations", "note"], "text"],
  [["labels", "cost"], "label"],
  [["pools", "a", "annotations", "note"], "text"],
  [["pools", "a", "labels", "cost"], "label"],
];

/** Where "dev" takes a secret. */
const PLACES: Record<string, Place[]> = {
  pcd: [
    ...CLUSTER_API,
    [["variables", "extraSettings", "a"], "any"],
    [["variables", "extraSettings", "b", "deep"], "any"],
  ],
  capi: CLUSTER_API,
  hypershift: [
    [["metadata", "annotations", "note"], "text"],
    [["metadata", "annotations", "other"], "text"],
    [["metadata", "labels", "cost"], "label"],
  ],
  magnum: ["a", "b", "c"].map((key) => [["labels", key], "text", true]),
  nvke: [
    [["nodePools", "a", "description"], "text"],
    [["nodePools", "a", "nodeLabels", "cost"], "label", true],
  ],
};

function secretFor(holds: Holds, random: Random): unknown {
  const word = () => `${MARK}${random.between(100_000, 999_999)}`;
  const texts = [
    () => `user: ${word()}\n  * password: ${word()}`,
    () => `${word()}\n\n${word()}\n`,
    () => `"${word()}" <&> \\${word()}\t'é`,
    () => `${word()}; [secret] $& ${word()}`,
    () => Array.from({ length: 60 }, word).join(" "),
  ];
  if (holds === "label") return word();
  const text = random.pick(texts);
  return holds === "text" ? text() : random.pick([text, () => ({ password: text() }), () => [{ token: text() }]])();
}

const QUOTINGS: ((text: string) => string)[] = [
  (text) => text,
  (text) => JSON.stringify(text),
  (text) => JSON.stringify(JSON.stringify({ value: text })).replaceAll("<", "\\\\u003c"),
  (text) => text.trim().replace(/\s+/g, " "),
  (text) => `${text.slice(0, 30)}...`,
];

/** Adds to each condition and reason in every answer and watch event. */
function quoting(quote: () => string): Rule {
  const edit = (value: unknown, key = ""): unknown => {
    if (Array.isArray(value)) return value.map((item) => edit(item, key));
    if (!isFields(value) || key === "spec") return value;
    const edited = mapValues(value, edit);
    if ("status_reason" in value) return { ...edited, status_reason: quote() };
    return "lastTransitionTime" in value ? { ...edited, message: `${value.message ?? ""} ${quote()}` } : edited;
  };
  return (request) => {
    if (request.method !== "GET") return;
    delete request.headers["accept-encoding"];
    return {
      unsized: true,
      relay(from, to) {
        createInterface(from)
          .on("error", () => to.destroy())
          .on("line", (line) => to.write(`${/^\{.*\}$/.test(line) ? JSON.stringify(edit(JSON.parse(line))) : line}\n`))
          .on("close", () => to.end());
      },
    };
  };
}

const withValue = (holder: any, [key, ...rest]: Path, value: unknown): any =>
  key === undefined ? value : { ...holder, [key]: withValue(holder?.[key], rest, value) };

/** All that the commands printed, and all that the stack stored without encryption. */
export async function outputsWithSecrets(subject: Subject, stack: Stack, seed: number): Promise<string[]> {
  const random = new Random(`secrets ${seed}`);
  const backend = (subject.program(1).dev!.kind ?? "pcd").split(":")[0]!;
  const planted = PLACES[backend]!.map(([path, holds, fixed]) => ({ path, fixed, value: secretFor(holds, random) }));
  // The update that is killed adds the others.
  const early = planted.filter(({ fixed }) => fixed || random.chance(0.4));
  function program(secrets: typeof planted, machines: number, common?: object): Program {
    const resources = subject.program(machines, common);
    const inputs = secrets.reduce((all, { path, value }) => withValue(all, path, value), resources.dev!.inputs);
    return { ...resources, dev: { ...resources.dev!, inputs, secrets: secrets.map(({ path }) => path) } };
  }

  const said: string[] = [];
  async function run(command: Promise<unknown>) {
    const error = await command.then(() => "", String);
    said.push(error, JSON.stringify(stack.last), exportOf(stack, false));
  }
  async function runCommands() {
    const target = targetFlags(stack.state.dev!);
    const commands: [string[], string?][] = [
      [["drift", "--json"], exportOf(stack)],
      [["drift"], exportOf(stack, false)],
      [["status", "--machines", "--json", "--state", "-", ...target], exportOf(stack)],
      [["status", "--machines", ...target]],
      [["import", "dev", "--state", "-", ...target], exportOf(stack, false)],
      [["import", "dev", ...target]],
    ];
    const env = { ...subject.env, PATH: __dirname };
    for (const outcome of await Promise.all(commands.map(([args, input]) => pcdk(args, { env, input })))) {
      expect(outcome.stdout).not.toBe("");
      said.push(outcome.stdout, outcome.stderr);
    }
  }

  await stack.up(program(early, 1));
  // A server can quote only what it was sent.
  const firstWord = (text: string) => new RegExp(`${MARK}\\d+`).exec(text)![0];
  const texts = leavesOf(planted.map(({ value }) => value)).map(([, text]) => text as string);
  const quoted = new Map(texts.map((text) => [firstWord(text), random.pick(QUOTINGS)(text)]));
  const wasSent = (word: string) =>
    subject.tap.writes().some(({ body, status = 500 }) => status < 300 && JSON.stringify(body ?? "").includes(word));
  const quote = () => [...quoted].flatMap(([word, text]) => (wasSent(word) ? `${QUOTE} ${text}` : [])).join("\n");

  await subject.hold(true);
  const isLast = () => [...quoted.keys()].every(wasSent);
  const killer: Rule = (request) =>
    isWrite(request) ? { relay: (from, to) => (isLast() ? stack.kill() : void from.pipe(to)) } : undefined;
  subject.tap.rules.push(killer);
  await run(stack.up(program(planted, 2)));
  expect(said[0]).toBe("Error: killed");
  await subject.tap.drained();
  subject.tap.rules.splice(0, Infinity, quoting(quote));

  await runCommands();
  await run(stack.refresh());
  await run(stack.preview(program(early, 1)));
  await run(stack.up(program(planted, 3, { timeouts: { update: "1s" } })));
  await run(stack.refresh());
  // A real controller may not have reported on the held machines yet.
  await eventually(runCommands, () => expect(said.join()).toContain(QUOTE));
  return said;
}

/** Each place where a part of a secret shows. */
export const leaksIn = (outputs: string[]): string[] =>
  outputs.flatMap((text) => text.match(new RegExp(`.{0,80}${MARK}.{0,20}`)) ?? []);
