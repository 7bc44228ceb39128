import { setImmediate } from "node:timers/promises";
import { Session } from "../../src/core/session";
import { TIMING } from "../../src/core/time";
import { Informer } from "../../src/kube/informer";

/** The pause after each list but the last, on a clock that only the informer moves. The watch never opens. */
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

/** An informer whose watch sends `eventAt(now)` at each tick of its clock, while lists show `listed.version`. */
function watching(eventAt: (now: number) => object, { endsAfter = Infinity } = {}) {
  let now = 0;
  const waking = new Set<{ at: number; wake: () => void }>();
  const clock = {
    now: () => now,
    sleep: (ms: number) => new Promise<void>((wake) => waking.add({ at: now + ms, wake })),
  };
  const calls = { lists: 0, watches: 0 };
  const listed = { version: "5" };
  async function* events(signal: AbortSignal) {
    for (let sent = 0; sent < endsAfter && !signal.aborted; sent++) {
      if (sent > 0) await clock.sleep(500);
      yield Buffer.from(`${JSON.stringify(eventAt(now))}\n`);
    }
  }
  const { store } = new Informer(
    {
      async list() {
        calls.lists++;
        const metadata = { name: "dev", uid: "1", resourceVersion: listed.version };
        return { items: [{ metadata }], version: listed.version };
      },
      watch: async (_from, signal) => (calls.watches++, events(signal)),
      parse: (object: any) => object,
      groupOf: () => "dev",
      streams: { prompt: true },
    },
    new Session({ env: {}, clock }),
  );
  store.listen("dev", () => {});
  async function pass(ms: number) {
    for (const end = now + ms; now < end; now += 125) {
      for (const sleeper of [...waking]) if (sleeper.at <= now && waking.delete(sleeper)) sleeper.wake();
      await setImmediate();
    }
  }
  return { calls, listed, pass, stored: () => store.group("dev")[0].metadata.resourceVersion };
}

const bookmark = (resourceVersion?: string) => ({ type: "BOOKMARK", object: { metadata: { resourceVersion } } });

test.each([
  ["the same bookmark", bookmark("5")],
  ["an older bookmark", bookmark("4")],
  ["a bookmark without a version", bookmark()],
  ["an old event", { type: "MODIFIED", object: { metadata: { name: "dev", uid: "1", resourceVersion: "5" } } }],
])("a watch that only repeats %s does not put off the list that shows a change", async (_, event) => {
  const { listed, pass, stored } = watching(() => event);
  await pass(1000);
  listed.version = "6";
  await pass(TIMING.watchSilence);
  expect(stored()).toBe("6");
});

test("a watch whose bookmarks advance needs no further list", async () => {
  const { calls, pass } = watching((now) => bookmark(String(10 + now)));
  await pass(3 * TIMING.watchSilence);
  expect(calls).toEqual({ lists: 1, watches: 1 });
});

test("a watch that ends after a stale bookmark is opened less and less often", async () => {
  const { calls, pass } = watching(() => bookmark("5"), { endsAfter: 1 });
  await pass(60_000);
  expect(calls.watches).toBeLessThan(10);
});
