import { failure, type Program, type Stack } from "./stack";
import { always, type Tapped, type Wiretap } from "./wiretap";

/** An `up` that is killed once the server has accepted such a write. A controller's write can fail a guard before. */
export async function killedUp(
  { stack, tap }: { stack: Stack; tap: Wiretap },
  program: Program,
  isWrite: (request: Tapped) => boolean,
) {
  tap.rules.push(always(isWrite, { relay: (from, to) => (from.statusCode! < 300 ? stack.kill() : from.pipe(to)) }));
  expect(await failure(stack.up(program))).toBe("killed");
  tap.rules.pop();
}
