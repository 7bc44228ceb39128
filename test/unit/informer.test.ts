import { setImmediate } from "node:timers/promises";
import { Session } from "../../src/core/session";
import { Informer } from "../../src/kube/informer";

/** The pause after each list but the last, on a clock that only the feed moves. The watch never opens. */
async function pausesAfter(listTimes: number[]) {
  let now = 0;
  const clock = { now: () => now, sleep: (ms: number) => setImmediate().then(() => void (now += ms)) };
  const session = new Session({ env: {}, clock });
  const starts: number[] = [];
  const informer = new Informer(
    {
      list: async () => {
        now += listTimes[starts.push(now) - 1] ?? 0;
        return { items: [], version: "1" };
      },
      watch: () => new Promise(() => {}),
      parse: (object: any) => object,
      groupOf: () => "",
      streams: { prompt: false },
    },
    session,
  );
  informer.store.listen("", () => {});
  while (starts.length < listTimes.length) await setImmediate();
  await session.close();
  return listTimes.slice(0, -1).map((time, index) => starts[index + 1]! - starts[index]! - time);
}

test("one slow list does not delay the next", async () => {
  expect(await pausesAfter([125, 125, 2000, 125, 125])).toEqual([1000, 1250, 1250, 1250]);
});

test("a server that stays slow rests three times as long as it worked", async () => {
  expect(await pausesAfter([2000, 2000, 2000, 125, 125])).toEqual([1000, 6000, 6000, 1250]);
});
