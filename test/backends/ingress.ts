import { eventually } from "../contract/api";
import { startPcdk } from "../support/pcdk";
import { type Answer, always, type Wiretap } from "../support/wiretap";
import { type Clause, targetFlags } from "./subject";

const WEB_PAGE = { body: "<html><title>Back soon</title></html>", headers: { "content-type": "text/html" } };

/** What an ingress says while it has no route to the API. */
const ANSWERS: Answer[] = [
  { status: 404, ...WEB_PAGE },
  { status: 404, body: { message: "no Route matched with those values" } },
  { status: 200, ...WEB_PAGE },
  { status: 302, headers: { location: "/maintenance" } },
];

/** Gives each answer to several requests in turn. It ends early if the client `hasEnded`. */
async function outage(tap: Wiretap, hasEnded: () => boolean) {
  const rules = tap.rules;
  for (const answer of ANSWERS) {
    let given = 0;
    tap.rules = [() => (given++, answer)];
    await eventually(
      async () => given >= 5 || hasEnded(),
      (over) => expect(over).toBe(true),
    );
  }
  tap.rules = rules;
}

export function ingress(clause: Clause) {
  clause(
    "status --watch outlasts an ingress's own answers, and ends when the login is refused",
    async (subject, stack) => {
      await stack.up(subject.program(1));
      const args = ["status", "dev", "--watch", "--interval", "40ms", ...targetFlags(stack.state.dev!)];
      const { outcome, done } = startPcdk(args, subject);
      let ended = false;
      void done.then(() => (ended = true));
      const showsReady = () =>
        eventually(
          async () => /^dev .* ready$/m.test(outcome.stdout) || ended,
          (shown) => expect(shown).toBe(true),
        );
      await showsReady();
      outcome.stdout = "";
      await outage(subject.tap, () => ended);
      await showsReady();
      expect({ ended, ...outcome }).toMatchObject({ ended: false, stderr: expect.stringContaining("out of date") });
      expect(outcome.stdout).not.toContain("is gone");
      subject.tap.rules.push(() => ({ status: 403, body: "Forbidden" }));
      expect((await done).code).toBe(1);
    },
  );

  clause("a wait outlasts an ingress's own answers", async (subject, stack) => {
    // An open watch would not meet the ingress.
    subject.tap.rules.push(always(({ query }) => query.watch, { status: 403 }));
    await stack.up(subject.program(1));
    await subject.hold(true);
    let ended = false;
    const up = stack.up(subject.program(2));
    const settled = up.catch(() => undefined).then(() => (ended = true));
    await eventually(
      async () => stack.last.statuses.join(),
      (statuses) => expect(statuses).toMatch(/1 of 2|is not ready: UPDATE_IN_PROGRESS/),
    );
    await outage(subject.tap, () => ended);
    await subject.hold(false);
    await settled;
    expect((await up).warnings).toEqual([]);
    expect(await subject.machines()).toBe(2);
  });
}
