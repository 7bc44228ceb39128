import { UNKNOWN } from "../../src/core/values";
import { deploymentUnit, network } from "../contract/api";
import { exportOf, pcdk } from "../support/pcdk";
import { dev, isPatch, onControllers, scenario } from "../support/scenario";
import { failure, Stack } from "../support/stack";
import { always, first } from "../support/wiretap";

const pools = { a: { replicas: 1 } };
const tooLong = { variables: { extraToken: "x".repeat(65) } };
const denial = (field: string, message: string) => ({
  status: 422,
  body: {
    kind: "Status",
    reason: "Invalid",
    message: `${field}: ${message}`,
    details: { causes: [{ field, message }] },
  },
});

onControllers(
  "a preview has the server judge a create and a change, and writes nothing",
  async ({ stack, tap, api, writesOf }) => {
    expect(await stack.preview(dev({ pools }))).toMatchObject({
      lines: ["dev: created with version 1.33.2: adds 1 machine"],
      warnings: [],
    });
    expect((await api.get()).reason).toBe("NotFound");
    await stack.up(dev({ pools }));
    const { spec } = await api.get();
    expect(await writesOf(() => stack.preview(dev({ pools: { b: { replicas: 2 } }, enableSSH: true })))).toEqual([]);
    expect(tap.requests.findLast(({ method }) => method !== "GET")).toMatchObject({
      method: "PATCH",
      query: { dryRun: "All" },
      status: 200,
    });
    expect((await api.get()).spec).toEqual(spec);
  },
);

scenario("a webhook's refusal shows before approval, in the user's terms", async ({ stack, tap }) => {
  await stack.up(dev({ pools: { ...pools, gpu: { replicas: 0 } } }));
  tap.rules.push(
    first(
      ({ method }) => method === "PATCH",
      denial("spec.topology.workers.machineDeployments[1].replicas", "over quota"),
    ),
  );
  expect(await failure(stack.preview(dev({ pools: { ...pools, gpu: { replicas: 9 } } })))).toBe(
    'cluster "dev": the server refused it: pools.gpu.replicas: over quota',
  );
  tap.rules.push(
    first(
      ({ method }) => method === "PATCH",
      denial("spec.topology.variables[extraToken].value", 'Invalid value: "\\"xxx\\"": too long'),
    ),
  );
  expect(await failure(stack.preview(dev(tooLong)))).toBe(
    'cluster "dev": the server refused it: variables.extraToken: too long',
  );
});

onControllers("a preview sends no dry run that might arrive as a write", async ({ stack, tap, api }) => {
  tap.rules.push(
    always(
      () => true,
      (request) => void delete request.query.dryRun,
    ),
  );
  const { warnings } = await stack.preview(dev({ pools }));
  expect(warnings).toEqual([expect.stringMatching(/not checked against the server: dry runs do not reach it/)]);
  expect([(await api.get("clusters")).items, tap.writes().map(({ body }) => body)]).toEqual([[], [[]]]);
});

scenario(
  "a preview shows the plan without credentials, with read-only ones, and with the server down",
  async ({ stack, env, tap }) => {
    await stack.up(dev({ pools }));
    const unchecked = "may add 2 machines (not checked against the server)";
    const cases = [
      [{}, [], /no credentials/, unchecked],
      [env, [always(({ method }) => method !== "GET", { status: 403, body: "Forbidden" })], /403/, "adds 2 machines"],
      [env, [always(() => true, "reset")], /no answer/, unchecked],
    ] as const;
    for (const [settings, rules, reason, outcome] of cases) {
      stack.environment = { env: settings };
      tap.rules = [...rules];
      const { lines, warnings } = await stack.preview(dev({ pools: { a: { replicas: 3 } } }));
      expect(lines).toEqual([`dev: pool "a" replicas 1 -> 3: ${outcome}`]);
      expect(warnings).toEqual([expect.stringMatching(reason)]);
    }
  },
);

scenario("what is not known yet is said as a possibility", async ({ stack, env }) => {
  await stack.up(dev({ pools }));
  const cases: [object, string][] = [
    [{ network: { ...network, networkID: UNKNOWN } }, "may replace the cluster"],
    [{ deploymentUnit: UNKNOWN }, "may replace the cluster"],
    [{ infrastructure: UNKNOWN }, "may replace the cluster"],
    [{ name: UNKNOWN }, "may replace the cluster"],
    [{ pools: { a: { replicas: UNKNOWN } } }, 'pool "a" replicas 1 -> (not known yet): may delete 1 machine'],
    [{ pools: { a: UNKNOWN } }, 'pool "a" (not known yet): may delete 1 machine'],
    [{ pools: UNKNOWN }, "pools (not known yet): may delete 1 machine"],
    [{ pools: { ...pools, b: UNKNOWN } }, "may add machines"],
    [{ workerNode: UNKNOWN }, "may replace 1 machine"],
    [{ variables: UNKNOWN }, "may replace 1 machine"],
    [{ apiServerFlags: [UNKNOWN] }, "may reconfigure the control plane"],
  ];
  for (const [inputs, line] of cases) {
    const { steps, lines, warnings } = await stack.preview(dev({ pools, ...inputs }));
    expect([steps, [...lines, ...warnings].join("\n")]).toEqual([{ dev: "update" }, expect.stringContaining(line)]);
    expect((await new Stack({ env }).preview(dev({ pools, name: "new", ...inputs }))).steps).toEqual({ dev: "create" });
  }
});

scenario("secrets stay out of lines, errors and plain outputs", async ({ stack, tap, platform }) => {
  const secrets = [["apiServerFlags"], ["variables", "extraToken"], ["workerNode", "imageName"]];
  const program = (age: string) =>
    dev(
      {
        pools,
        apiServerFlags: [`--key=MARKER"${age}`],
        variables: { extraToken: `MARKER-${age}` },
        workerNode: { flavor: "m1", imageName: `MARKER.${age}` },
      },
      { secrets },
    );
  const said = [await stack.up(program("old")), await stack.preview(program("new"))];
  expect(said[1]!.lines[0]).toContain("imageName [secret] -> [secret]");
  tap.rules.push(
    always(isPatch, ({ body, headers }) => ({ status: 400, body: JSON.stringify([body, headers.authorization]) })),
  );
  const error = await failure(stack.up(program("new")));
  const { __state, ...plain } = stack.state.dev!.outputs;
  expect(JSON.stringify([said, error, plain])).not.toContain("MARKER");
  expect(JSON.stringify([error, stack.state])).not.toContain(platform.token);
});

scenario("a secret that a killed update added stays secret through a refresh", async ({ stack }) => {
  await stack.up(dev());
  const before = { ...stack.state };
  const added = { apiServerFlags: ["--key=MARKER"], variables: { extraToken: "MARKER-2" }, labels: { a: "MARKER-3" } };
  await stack.up(dev(added, { secrets: Object.keys(added).map((input) => [input]) }));
  stack.state = before;
  for (let refresh = 0; refresh < 2; refresh++) {
    await stack.refresh();
    expect(exportOf(stack, false)).not.toContain("MARKER");
  }
  const { lines } = await stack.up(dev());
  expect(lines).toHaveLength(3);
  expect(lines.join()).not.toContain("MARKER");
  expect((await stack.refresh()).steps).toEqual({ dev: "same" });
});

onControllers("a reserved BYOH host is free only for its own cluster", async ({ stack, env, tap, platform }) => {
  const byoh = (name: string, replicas: number) => ({
    inputs: {
      name,
      version: "1.33.2",
      deploymentUnit,
      infrastructure: { type: "byoh" },
      pools: { hosts: { replicas } },
    },
  });
  await platform.addHosts(2);
  await stack.up({ one: byoh("one", 1), two: byoh("two", 1) });
  const reservation = { "kaapi.pf9.io/cluster-name": "one" };
  const idle = [reservation];
  tap.rules.unshift(({ path }) => {
    if (!path.endsWith("/byohosts")) return undefined;
    const items = [{ ...reservation, "cluster.x-k8s.io/cluster-name": "one" }, ...idle].map((labels, index) => ({
      metadata: { name: `host-${index}`, uid: `${index}`, resourceVersion: "1", labels },
    }));
    return { status: 200, body: { metadata: { resourceVersion: "1" }, items } };
  });
  const warningsAt = async (one: number, two: number) =>
    (await stack.preview({ one: byoh("one", one), two: byoh("two", two) })).warnings;
  expect(await warningsAt(1, 2)).toEqual([expect.stringMatching(/"two".*needs 1 free host, but has only 0/)]);
  expect(await warningsAt(2, 1)).toEqual([]);
  expect(await warningsAt(3, 1)).toEqual([expect.stringMatching(/"one".*needs 2 free hosts, but has only 1/)]);
  expect((await pcdk(["doctor"], { env })).stdout.match(/^\w+ +replacement .*/gm)).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/two\/hosts: no host is free/),
      expect.stringMatching(/^pass.*one\/hosts/),
    ]),
  );

  idle.push({ "kaapi.pf9.io/cluster-name": "" });
  expect(await warningsAt(2, 2)).toEqual([]);
});

onControllers(
  "a BYOH preview warns when the free hosts run out, counting across clusters",
  async ({ stack, platform }) => {
    const byoh = (replicas: number) => ({
      inputs: { version: "1.33.2", deploymentUnit, infrastructure: { type: "byoh" }, pools: { hosts: { replicas } } },
    });
    await platform.addHosts(3);
    expect((await stack.preview({ one: byoh(2), two: byoh(2) })).warnings).toEqual([
      expect.stringMatching(/needs 2 free hosts, but has only 1/),
    ]);
    expect((await stack.up({ one: byoh(2) })).warnings).toEqual([]);
    expect((await stack.refresh()).steps).toEqual({ one: "same" });
    expect((await stack.preview({ one: byoh(3) })).warnings).toEqual([]);
    expect((await stack.preview({ one: byoh(4) })).warnings).toHaveLength(1);
  },
);
