import { TIMING } from "../../src/core/time";
import { eventually } from "../contract/api";
import { BASE, inFlight, isWatch, type Scenario, scenario } from "../support/scenario";
import { FAST } from "../support/stack";
import { always, type Tapped } from "../support/wiretap";

const CLUSTERS = 12;
const fleet = (replicas: (index: number) => number = () => 0) =>
  Object.fromEntries(
    [...Array(CLUSTERS).keys()].map((n) => [`c${n}`, { inputs: { ...BASE, pools: { a: { replicas: replicas(n) } } } }]),
  );

const kindOf = (request: Tapped) => {
  const { method, path, query } = request;
  if (!path.includes("/namespaces/")) return "discovery";
  const verb =
    method !== "GET"
      ? method
      : isWatch(request)
        ? "WATCH"
        : /\/(clusters|machinedeployments)$/.test(path)
          ? "LIST"
          : method;
  return `${verb} ${/namespaces\/[^/]+\/(\w+)/.exec(path)![1]}${query.dryRun ? " (dry)" : ""}`;
};

async function requestsOf({ tap }: Scenario, action: () => Promise<unknown>) {
  tap.requests.length = 0;
  await action();
  const counts: Record<string, number> = {};
  for (const kind of tap.requests.map(kindOf)) counts[kind] = (counts[kind] ?? 0) + 1;
  return counts;
}

/** Creates the fleet, with its machines held back for many polls' time. */
async function slowCreate({ stack, platform, api }: Scenario) {
  await platform.holdMachines(true);
  const flight = inFlight(stack.up(fleet(() => 1)));
  await eventually(
    async () => stack.last.statuses.filter((status) => status.includes("0 of 1 machines")).length,
    (waiting) => expect(waiting).toBeGreaterThanOrEqual(CLUSTERS),
  );
  for (let polls = 0; polls < 25; polls++) {
    stack.advance(FAST.poll);
    // A round trip lets the provider act on the time that has passed.
    await api.get("clusters/c0");
  }
  await platform.holdMachines(false);
  await flight.done;
}

scenario("a create costs at most 3 requests a cluster plus 10, however long it waits", async (run) => {
  run.stack.environment.timing = { watchEcho: TIMING.watchEcho * 5 };
  expect(await requestsOf(run, () => slowCreate(run))).toMatchObject({
    "POST clusters": CLUSTERS,
    "WATCH clusters": 1,
    "WATCH machinedeployments": 1,
  });
  expect(run.tap.requests.length).toBeLessThanOrEqual(3 * CLUSTERS + 10);
});

scenario("with watches refused, one shared list stands in, never a poll for each cluster", async (run) => {
  run.tap.rules.push(always(isWatch, { status: 403, body: "Forbidden" }));
  const counts = await requestsOf(run, () => slowCreate(run));
  expect(counts["LIST clusters"]).toBeGreaterThan(2);
  expect((counts["GET clusters"] ?? 0) + (counts["GET machinedeployments"] ?? 0)).toBeLessThanOrEqual(CLUSTERS);
});

scenario("a preview and a refresh share their reads", async (run) => {
  const { stack, tap, api } = run;
  const lists = { discovery: 1, "LIST clusters": 1, "LIST machinedeployments": 1 };
  // As for a tenant, who may not read the platform's classes.
  tap.rules.push(always(({ path }) => path.includes("/clusterclasses/"), { status: 403, body: "Forbidden" }));
  await stack.up(fleet());
  expect(await requestsOf(run, () => stack.preview(fleet()))).toEqual({});
  expect(await requestsOf(run, () => stack.up(fleet()))).toEqual({});
  expect(await requestsOf(run, () => stack.refresh())).toEqual(lists);
  expect(await requestsOf(run, () => stack.preview(fleet((n) => (n < 2 ? 1 : 0))))).toEqual({
    ...lists,
    "GET clusterclasses": 1,
    "POST clusters (dry)": 1,
    "PATCH clusters (dry)": 2,
  });

  await api.send("DELETE", "clusters/c3");
  await eventually(
    () => api.get("clusters/c3"),
    ({ reason }) => expect(reason).toBe("NotFound"),
  );
  tap.rules.push(({ query }) => void (query.limit &&= "5"));
  expect(await requestsOf(run, () => stack.refresh())).toMatchObject({ "LIST clusters": 3, "GET clusters": 1 });
  expect(Object.keys(stack.state)).toHaveLength(CLUSTERS - 1);
});
