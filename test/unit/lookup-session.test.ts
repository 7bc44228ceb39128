import * as pulumi from "@pulumi/pulumi";
import { withLocalStorage } from "@pulumi/pulumi/runtime/state";
import { lookUp } from "../../src/core/program/lookup";

/** Runs two lookups as the Automation API runs an inline program. */
const inlineRun = (password: string) =>
  withLocalStorage(async () => {
    await pulumi.runtime.setMocks({ newResource: () => ({ id: "", state: {} }), call: () => ({}) });
    pulumi.runtime.setAllConfig({ "pcd:password": password });
    const session = () => lookUp("test", async (session) => session);
    return [await session(), await session()] as const;
  });

test("each run in a process has a session of its own, with its own settings", async () => {
  const runs = await Promise.all([inlineRun("one"), inlineRun("two"), inlineRun("one")]);
  expect(runs.map(([session]) => session.config("pcd:password"))).toEqual(["one", "two", "one"]);
  expect(runs.map(([first, second]) => first === second)).toEqual([true, true, true]);
  expect(new Set(runs.flat()).size).toBe(3);
});
