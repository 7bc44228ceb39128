import { failure, type Program, type Stack } from "../support/stack";
import { seeds } from "../support/suite";
import { always, isWrite } from "../support/wiretap";
import { leaksIn, outputsWithSecrets, QUOTE } from "./planted-secrets";
import type { Clause, Subject } from "./subject";

function withSecret({ program, text: { path } }: Subject, secret: string): Program {
  const resources = program(1);
  const set = (holder: any, [key, ...rest]: string[]): any =>
    key === undefined ? secret : { ...holder, [key]: set(holder?.[key], rest) };
  return { ...resources, dev: { ...resources.dev!, inputs: set(resources.dev!.inputs, path), secrets: [path] } };
}

/** What a command printed, and the outputs that Pulumi stores without encryption. */
const inClear = ({ last, state }: Stack) =>
  JSON.stringify([last, Object.values(state).map(({ outputs: { __state, ...outputs } }) => outputs)]);

const SEEDS = Number(process.env.SECRET_SEEDS ?? seeds(4, 20));

export function secrets(clause: Clause) {
  for (let seed = 1; seed <= SEEDS; seed++) {
    clause(
      `no planted secret is printed or stored, through a kill and a refresh (seed ${seed})`,
      async (subject, stack) => {
        const outputs = await outputsWithSecrets(subject, stack, seed);
        expect(leaksIn(outputs)).toEqual([]);
        expect(outputs.join()).toMatch(new RegExp(`${QUOTE} .{0,40}\\[secret\\]`));
      },
    );
  }

  clause("shows neither side of a secret's change, and stores no credential", async (subject, stack) => {
    await stack.up(withSecret(subject, "first-hidden-value"));
    expect(inClear(stack)).not.toContain("hidden-value");
    expect(JSON.stringify([stack.last, stack.state])).not.toContain(subject.credential);
    const change = stack.up(withSecret(subject, "second-hidden-value"));
    const said = subject.text.fixed ? await failure(change) : (await change).lines.join();
    expect(said).toContain("[secret] -> [secret]");
    expect(said + inClear(stack)).not.toContain("hidden-value");
    await stack.refresh();
    expect(inClear(stack)).not.toContain("hidden-value");
  });

  clause("masks a secret with a line break that the server quotes in a refusal", async (subject, stack) => {
    const secret = "top-line\n  bottom-line";
    const refusal = { status: 400, body: subject.refusal(`the value ${secret} is not allowed`) };
    subject.tap.rules.push(always((request) => isWrite(request) && subject.isCreate(request), refusal));
    const message = await failure(stack.up(withSecret(subject, secret)));
    expect(message).toContain("the value [secret] is not allowed");
    expect(message + inClear(stack)).not.toMatch(/top-line|bottom-line/);
  });
}
