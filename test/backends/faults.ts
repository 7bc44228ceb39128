import { failure } from "../support/stack";
import { always, first, isWrite, type Tapped } from "../support/wiretap";
import { type Clause, expectUnchanged } from "./subject";

const WEB_PAGE = { body: "<html><title>Sign in</title></html>", headers: { "content-type": "text/html" } };
const isRead = ({ method }: Tapped) => method === "GET";

export function faults(clause: Clause) {
  clause("finds its own cluster after a lost create reply", async (subject, stack) => {
    subject.tap.rules.push(first(subject.isCreate, { after: { status: 504 } }));
    await stack.up(subject.program(1));
    expect(subject.tap.requests.filter(subject.isCreate).map(({ status }) => status)).toEqual([504]);
    expect(await subject.clusters()).toEqual([stack.state.dev!.outputs.__state.uid]);
  });

  clause("outlasts failed reads and a lost answer during an update", async (subject, stack) => {
    await stack.up(subject.program(1));
    const isChange = (request: Tapped) => isWrite(request) && !request.path.includes("/auth/");
    subject.tap.rules.push(first(isRead, { status: 503 }, 2), first(isChange, { after: "reset" }));
    await stack.up(subject.program(2));
    expect(await subject.machines()).toBe(2);
    expectUnchanged(await stack.refresh());
  });

  clause("takes neither a 403 nor a proxy's 404 for gone", async (subject, stack) => {
    await stack.up(subject.program(1));
    const before = Object.keys(stack.state);
    for (const answer of [
      { status: 403, body: "Forbidden" },
      { status: 404, ...WEB_PAGE },
    ]) {
      subject.tap.rules = [always(isRead, answer)];
      expect(await failure(stack.refresh())).toContain(String(answer.status));
      expect(await failure(stack.destroy())).toContain(String(answer.status));
    }
    expect(Object.keys(stack.state)).toEqual(before);
    expect(await subject.clusters()).toHaveLength(1);
  });

  clause("needs only the cluster itself to refresh and to destroy", async (subject, stack) => {
    await stack.up(subject.program(1));
    // A pool that is a resource of its own cannot do without its own kind.
    stack.state = { dev: stack.state.dev! };
    subject.tap.rules.push(always((request) => isRead(request) && subject.isRelatedRead(request), { status: 500 }));
    const refreshed = await stack.refresh();
    expectUnchanged(refreshed);
    expect(refreshed.warnings).toContainEqual(expect.stringContaining("500"));
    if (subject.poolsAreObjects) {
      expect(await failure(stack.destroy())).toMatch(/its pools cannot be listed.*Allow that/);
      subject.tap.rules.length = 0;
    }
    await stack.destroy();
    expect(await subject.clusters()).toEqual([]);
  });

  clause("sends a DELETE again that a proxy answered with a web page", async (subject, stack) => {
    await stack.up(subject.program(1, { timeouts: { delete: "1m" } }));
    subject.tap.rules.push(first(({ method }) => method === "DELETE", { status: 200, ...WEB_PAGE }));
    await stack.destroy();
    expect(await subject.clusters()).toEqual([]);
  });
}
