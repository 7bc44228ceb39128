import type { Subject } from "../preview-check/subject";
import { RunningUp } from "../preview-check/up";
import { waitUntil } from "../rig/processes";
import type { Program, Stack } from "./stack";

/** The error of an `up` whose time runs out once its status line matches, however long that took. */
export async function timeOutAt(stack: Stack, program: Program, status: RegExp): Promise<string> {
  const up = new RunningUp({ stack } as Subject, program, Date.now);
  const hasSaid = async () => up.ended || up.result.statuses.some((line) => status.test(line));
  // If it never does, the assertion below shows what it said.
  await waitUntil(`up says ${status}`, hasSaid).catch(() => undefined);
  await up.timeOut();
  const message = await up.done;
  expect(up.result.statuses).toContainEqual(expect.stringMatching(status));
  expect(message).toMatch(/ after \d+m/);
  return message!;
}
