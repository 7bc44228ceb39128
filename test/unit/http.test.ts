import { Readable } from "node:stream";
import { Http, urlPath } from "../../src/core/http/client";
import { Throttle } from "../../src/core/http/throttle";
import { LIMITS } from "../../src/core/limits";
import { Session } from "../../src/core/session";
import { systemClock, TIMING } from "../../src/core/time";
import { watchEvents } from "../../src/kube/watch-stream";
import { eventually } from "../contract/api";
import { failure } from "../support/stack";
import { type Fault, startWiretap, type Wiretap } from "../support/wiretap";

const OK = { status: 200, body: {} };
let tap: Wiretap;
let session: Session;
beforeEach(async () => void (tap = await startWiretap("http://127.0.0.1")));
afterEach(() => Promise.all([session?.close(), tap.close()]));

/** A client whose pauses are recorded instead of slept, for a server that gives these answers and then `OK`. */
function clientFor(...answers: Fault[]) {
  const pauses: number[] = [];
  const clock = {
    now: () => pauses.reduce((now, pause) => now + pause, 0),
    sleep: async (ms: number, signal?: AbortSignal) => (signal ? systemClock.sleep(ms, signal) : void pauses.push(ms)),
  };
  tap.rules.push(() => answers.shift() ?? OK);
  session = new Session({ env: {}, clock, timing: answers.includes("hang") ? { request: 1000 } : {} });
  return { http: new Http({ baseUrl: tap.url }, session), pauses };
}

test("a read is retried with jittered, growing pauses, and then gives up", async () => {
  const { http, pauses } = clientFor("reset", ...Array<Fault>(9).fill({ status: 503, body: "busy" }));
  expect(await failure(http.request({ path: "/a" }))).toContain("answered 503: busy");
  const shares = pauses.map((pause, attempt) => pause / (TIMING.firstRetry * 2 ** attempt));
  expect(new Set(shares.filter((share) => share >= 0.5 && share <= 1)).size).toBe(5);
});

test.each([
  ["7", 7000],
  [new Date(9000).toUTCString(), 9000],
  ["86400", TIMING.longestRetry],
])("Retry-After: %s is heeded, also for a write", async (header, pause) => {
  const { http, pauses } = clientFor({ status: 429, headers: { "retry-after": header } });
  await http.request({ method: "POST", path: "/a" });
  expect(pauses).toEqual([pause]);
});

test.each<Fault>(["reset", { status: 500 }, { status: 504 }])("a write is not repeated after %j", async (fault) => {
  await failure(clientFor(fault).http.request({ method: "PATCH", path: "/a" }));
  expect(tap.requests).toHaveLength(1);
});

test("a request has a deadline", async () => {
  expect(await failure(clientFor("hang").http.request({ method: "POST", path: "/a" }))).toContain("timed out after 1s");
});

test("a reply past the limit is refused, and not asked for again", async () => {
  const { http } = clientFor({ status: 200, body: "x".repeat(LIMITS.replyBytes + 1) });
  expect(await failure(http.request({ path: "/a" }))).toContain("larger than 32 MiB");
  expect(tap.requests).toHaveLength(1);
});

test("a watch line without an end is refused at the limit", async () => {
  let megabytes = 0;
  const endless = async function* () {
    for (; ; megabytes++) yield Buffer.alloc(2 ** 20, "x");
  };
  expect(await failure(watchEvents(endless(), () => undefined).next())).toContain("larger than 4 MiB");
  expect(megabytes).toBe(4);
});

test("watch events may be cut anywhere, even inside a character", async () => {
  const events = ["ü", "🙂"].map((name) => ({ type: "ADDED", object: { name } }));
  const bytes = [...Buffer.from(events.map((event) => `${JSON.stringify(event)}\r\n`).join(""))];
  const stream = watchEvents(Readable.from(bytes.map((byte) => Buffer.of(byte))), () => undefined);
  expect(await Readable.from(stream).toArray()).toEqual(events);
});

test("concurrent requests are capped", async () => {
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  const load = { now: 0, peak: 0 };
  tap.rules.push(async () => {
    load.peak = Math.max(load.peak, ++load.now);
    await released;
    load.now--;
  });
  const { http } = clientFor();
  const all = Promise.all([...Array(50).keys()].map(() => http.request({ path: "/a" })));
  await eventually(
    async () => load.now,
    (now) => expect(now).toBeGreaterThanOrEqual(LIMITS.concurrentRequests),
  );
  release();
  await all;
  expect(load.peak).toBe(LIMITS.concurrentRequests);
});

test("one request's 429 holds the others back", async () => {
  const pause = jest.spyOn(Throttle.prototype, "pause");
  await clientFor({ status: 429, headers: { "retry-after": "3" } }).http.request({ path: "/a" });
  expect(pause).toHaveBeenCalledWith(3000);

  let now = 0;
  const throttle = new Throttle(2, { now: () => now, sleep: async (ms) => void (now += ms) });
  throttle.pause(3000);
  expect(await Promise.all([1, 2, 3].map(() => throttle.run(async () => now)))).toEqual([3000, 3000, 3000]);
});

test("a name stays one path segment", () => {
  expect(urlPath`/clusters/${"a/../b?c#d"}`).toBe("/clusters/a%2F..%2Fb%3Fc%23d");
  for (const name of ["", ".", ".."]) expect(() => urlPath`/clusters/${name}`).toThrow("cannot be a name in a URL");
});
