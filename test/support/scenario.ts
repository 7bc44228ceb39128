import { connect, deploymentUnit, eventually, network, workerNode } from "../contract/api";
import { openPlatform, type Platform, realServers } from "./platform";
import { type Program, type Resource, Stack } from "./stack";
import { onlyIf } from "./suite";
import { always, startWiretap, type Tapped } from "./wiretap";

export const BASE = { version: "1.33.2", deploymentUnit, network, workerNode };

/** A program with the one cluster "dev". */
export const dev = (inputs: object = {}, more: Partial<Resource> = {}): Program => ({
  dev: { inputs: { ...BASE, ...inputs }, ...more },
});

export const isPatch = ({ method, query }: Tapped) => method === "PATCH" && !query.dryRun;
export const isPost = ({ method, query }: Tapped) => method === "POST" && !query.dryRun;
export const isWatch = ({ query }: Tapped) => Boolean(query.watch);
export const hideDeployments = always(({ path }) => path.includes("/machinedeployments"), {
  status: 403,
  body: "Forbidden",
});

/** A JSON Patch without its guards. */
export const editsIn = ({ body }: Tapped) => body.filter(({ op }: any) => op !== "test");

/** A tenant behind a wiretap, a stack that goes through the tap, and `api`, which goes around it. */
export async function openScenario(open: () => Promise<Platform> = openPlatform) {
  const platform = await open();
  const tap = await startWiretap(platform.endpoint);
  const env = { PCD_ENDPOINT: tap.url, PCD_NAMESPACE: platform.namespace, PCD_TOKEN: platform.token };
  const api = connect(platform);
  return {
    platform,
    tap,
    env,
    api,
    stack: new Stack({ env }),
    /** The live pools of "dev", by name. */
    async pools(): Promise<Record<string, any>> {
      const pools = (await api.get()).spec.topology.workers?.machineDeployments ?? [];
      return Object.fromEntries(pools.map((pool: any) => [pool.name, pool]));
    },
    /** The writes that `action` sends. */
    async writesOf(action: () => Promise<unknown>) {
      const before = tap.writes().length;
      await action();
      return tap.writes().slice(before);
    },
    async close() {
      await tap.close();
      await platform.close();
    },
  };
}

export type Scenario = Awaited<ReturnType<typeof openScenario>>;

function withTenant(name: string, run: (scenario: Scenario) => Promise<void>, open?: () => Promise<Platform>) {
  test.concurrent(name, async () => {
    const opened = await openScenario(open);
    try {
      await run(opened);
    } finally {
      await opened.close();
    }
  });
}

/** A test with a simulated tenant of its own. */
export const scenario = onlyIf(!realServers, "it runs on the simulator, as no real controller bears on it", withTenant);

/** For an assertion that depends on a controller or a webhook: it runs on the simulator, and on the real ones. */
export const onControllers: (name: string, run: (scenario: Scenario) => Promise<void>) => void = withTenant;

/** Resolves once `up` has reported this in its status line. */
export const says = (stack: Stack, status: string | RegExp) =>
  eventually(
    async () => stack.last.statuses.join("\n"),
    (said) => expect(said).toMatch(status),
  );

/** Follows a command that is meant to block. */
export function inFlight<T>(command: Promise<T>) {
  const flight = { ended: false, done: command.finally(() => (flight.ended = true)) as Promise<T> };
  flight.done.catch(() => undefined);
  return flight;
}
