import { setImmediate } from "node:timers/promises";
import { engineLog, latestStatusOnly } from "../../src/core/host/log";

test("a queued status gives way to a newer one, and a warning waits for none of them", async () => {
  const sent: string[] = [];
  let release = () => {};
  const engineIsBusy = new Promise<void>((resolve) => (release = resolve));
  const log = latestStatusOnly(async (_level, urn, message) => {
    sent.push(`${urn} ${message}`);
    await engineIsBusy;
  });
  void log("status", "a", "0 of 2");
  await setImmediate();
  void log("status", "b", "0 of 2");
  void log("status", "a", "1 of 2");
  void log("warning", "b", "slow");
  const last = log("status", "a", "done");
  release();
  await last;
  expect(sent).toEqual(["a 0 of 2", "b slow", "b 0 of 2", "a done"]);
});

test("without an engine, it says so once and still prints warnings", async () => {
  const warn = jest.spyOn(console, "warn").mockImplementation(() => {});
  await engineLog()("warning", "urn", "deletes 2 machines");
  const printed = warn.mock.calls.flat();
  warn.mockRestore();
  expect(printed).toEqual([expect.stringContaining("engine's address"), expect.stringContaining("deletes 2 machines")]);
});
