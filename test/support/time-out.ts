import { setTimeout as sleep } from "node:timers/promises";
import type { Subject } from "../preview-check/subject";
import { RunningUp } from "../preview-check/up";
import type { Program, Stack } from "./stack";

/** The error of an `up` whose time runs out once its status line matches, however long that took. */
export async function timeOutAt(stack: Stack, program: Program, status: RegExp): Promise<string> {
  const up = new RunningUp({ stack } as Subject, program, Date.now);
  let ended = false;
  void up.done.then(() => (ended = true));
  while (!ended && !up.result.statuses.some((line) => status.test(line))) await sleep(10);
  await up.timeOut();
  const message = await up.done;
  expect(message).toMatch(/ after \d+m/);
  expect(up.result.statuses).toContainEqual(expect.stringMatching(status));
  return message!;
}
