import { scenario } from "./management-cluster";
import { AWS, AWS_POOL, release } from "./programs";
import { waitUntil } from "../rig/processes";
import { failure, type Stack } from "../support/stack";
import { always } from "../support/wiretap";

const said = (stack: Stack, status: RegExp) =>
  waitUntil(`the status is ${status}`, async () => stack.last.statuses.some((line) => status.test(line)));

describe("creating", () => {
  const agents = { type: "Agent", agent: { agentLabelSelector: { matchLabels: { "example.com/rack": "r1" } } } };
  for (const [cluster, workers, upgradeType, ready] of [
    [AWS, AWS_POOL, "Replace", 2],
    [{ type: "Agent", agent: { agentNamespace: "hosts" } }, agents, "InPlace", 2],
    [{ type: "KubeVirt" }, { type: "KubeVirt", kubevirt: { compute: { memory: "16Gi" } } }, "Replace", 2],
    [{ type: "None" }, { type: "None" }, "InPlace", undefined],
  ] as const) {
    scenario(`${cluster.type} needs no services or management, and does not drift`, async (space) => {
      const { stack, tap } = space;
      const program = space.program(
        { platform: cluster, fips: false, updateService: "https://updates.example.com" },
        { platform: workers },
      );
      await stack.up(program);
      expect((await space.cluster()).spec).toMatchObject({
        platform: cluster,
        updateService: "https://updates.example.com",
      });
      const { spec, status } = await space.pool();
      expect([spec.management.upgradeType, status.replicas]).toEqual([upgradeType, ready]);
      expect(new Set(tap.writes().map(({ query }) => query.fieldValidation))).toEqual(new Set(["Strict"]));
      expect((await stack.refresh()).steps).toEqual({ dev: "same", workers: "same" });
      expect((await stack.preview(program)).steps).toEqual({ dev: "same", workers: "same" });
    });
  }

  scenario("a missing namespace is a warning in preview, and an error in up", async ({ stack, program }) => {
    const elsewhere = program({ namespace: "absent" }, null);
    expect((await stack.preview(elsewhere)).warnings).toEqual([expect.stringMatching(/"absent" does not exist/)]);
    expect(await failure(stack.up(elsewhere))).toMatch(/the namespace "absent" does not exist/);
  });
});

describe("changing", () => {
  scenario(
    "the server's refusal shows in preview, short and in the program's terms",
    async ({ stack, program, tap }) => {
      const unknown = program({ tolerances: [] }, null);
      const refusal = `cluster "dev": the server refused it: tolerances is not a field of this server's HyperShift`;
      expect(await failure(stack.preview(unknown))).toBe(refusal);
      await stack.up(program({}, null));
      tap.requests.length = 0;
      expect(await failure(stack.preview(program({ tolerances: [{ key: "a" }] }, null)))).toBe(refusal);
      expect(await failure(stack.preview(program({ updateService: "nowhere" }, null)))).toMatch(
        /refused it: updateService: .{0,99}URL$/,
      );
      expect(tap.writes()).toEqual([]);
    },
  );

  scenario("fixed and autoscaled swap in one patch, and the autoscaler's count is not drift", async (space) => {
    const { stack, program, editsOf } = space;
    const autoscaled = (max: number) => program({}, { replicas: undefined, autoScaling: { min: 1, max } });
    await stack.up(program());
    expect(await editsOf(() => stack.up(autoscaled(5)))).toEqual([
      { op: "add", path: "/spec/autoScaling", value: { min: 1, max: 5 } },
      { op: "remove", path: "/spec/replicas" },
    ]);
    await space.operator.autoscale("workers", 5);
    expect((await stack.refresh()).steps.workers).toBe("same");
    expect(await editsOf(() => stack.up(autoscaled(6)))).toEqual([
      { op: "replace", path: "/spec/autoScaling/max", value: 6 },
    ]);
    const { lines } = await stack.up(program({}, { replicas: 0 }));
    expect(lines).toEqual(['workers: pool "workers" autoScaling 1..6 -> replicas 0: deletes 5 machines']);
    expect((await space.pool()).status.replicas).toBe(0);
  });

  scenario("only what was declared is written or removed, and metadata waits for nothing", async (space) => {
    const { stack, program, editsOf } = space;
    await stack.up(program({ metadata: { labels: { "example.com/team": "a" } }, sshKey: { name: "keys" } }, null));
    await space.patch("hostedclusters/dev", { metadata: { labels: { theirs: "1" } }, spec: { channel: "fast-4.19" } });
    expect(await editsOf(() => stack.up(program({}, null)))).toEqual([
      { op: "remove", path: "/metadata/annotations/pulumi-pcdk~1added" },
      { op: "remove", path: "/metadata/labels/example.com~1team" },
      { op: "remove", path: "/spec/sshKey" },
    ]);
    space.faults.asleep = true;
    await space.patch("hostedclusters/dev", { spec: { channel: "fast-4.20" } });
    await stack.up(program({ metadata: { labels: { empty: "" } } }, null));
    expect((await space.cluster()).metadata.labels).toEqual({ theirs: "1", empty: "" });
  });

  scenario("an immutable field is refused though the server would take it, unless it has that value", async (space) => {
    const { stack, program, editsOf } = space;
    await stack.up(program({}, null));
    const other = program({ networking: { networkType: "Other" } }, null);
    expect(await failure(stack.preview(other))).toMatch(/networking.networkType .* cannot be changed in place/);
    expect(await editsOf(() => failure(stack.up(other)))).toEqual([]);
    const spelledOut = program(
      { infraID: "dev-x7k2p", fips: false, networking: { networkType: "OVNKubernetes" } },
      null,
    );
    expect(await editsOf(() => stack.up(spelledOut))).toEqual([]);
    await space.patch("hostedclusters/dev", { spec: { networking: { networkType: "Other" } } });
  });

  scenario("a cluster replaced on request gets its pool again", async ({ stack, program, cluster, pool }) => {
    await stack.up(program());
    const before = (await cluster()).metadata.uid;
    const replacing = program({ fips: true });
    replacing.dev!.deleteBeforeReplace = true;
    const { warnings } = await stack.preview(replacing);
    expect(warnings).toContain(
      "dev: fips (none) -> true: replaces the cluster, and its workloads go with it (2 machines)",
    );
    expect((await stack.up(replacing)).steps).toEqual({ dev: "replace", workers: "replace" });
    expect((await cluster()).metadata.uid).not.toBe(before);
    expect((await pool()).status.replicas).toBe(2);
  });
});

describe("waiting", () => {
  scenario("an upgrade ends with the workers' part, and a stale status ends nothing", async (space) => {
    const { stack, program, faults } = space;
    await stack.up(program());
    Object.assign(faults, { asleep: true, holdUpgrade: true });
    const next = { release: release("4.20.1") };
    const upgrade = stack.up(program(next, next));
    await said(stack, /operator has not acted/);
    faults.asleep = false;
    await waitUntil("the control plane is upgraded", async () => {
      const [latest] = (await space.cluster()).status.controlPlaneVersion.history;
      return latest.version === "4.20.1" && latest.state === "Completed";
    });
    await said(stack, /the upgrade to .*4.20.1-multi is not complete/);
    expect((await space.pool()).spec.release).toEqual(release("4.19.3"));
    faults.holdUpgrade = false;
    await upgrade;
    expect([stack.state.dev!.outputs.liveVersion, (await space.pool()).status.version]).toEqual(["4.20.1", "4.20.1"]);
    expect(await failure(stack.preview(program()))).toMatch(/runs 4.20.1, and cannot go back/);
  });

  scenario("an upgrade without workers ends with the control plane, and says so", async ({ stack, program }) => {
    await stack.up(program({}, null));
    const { warnings } = await stack.up(program({ release: release("4.20.1") }, null));
    expect(warnings).toEqual([expect.stringMatching(/control plane is upgraded; no worker was seen/)]);
  });

  scenario("a release that the operator rejects fails with its reason, and can be taken back", async (space) => {
    const { stack, program } = space;
    await stack.up(program());
    expect(await failure(stack.up(program({ release: release("4.99.0") })))).toMatch(
      /ValidReleaseImage is False: the latest version supported[^]*kept in the stack/,
    );
    expect(await failure(stack.up(program({}, { release: release("4.20.1") })))).toMatch(
      /pool "workers".*newer than the control plane/,
    );
    expect(await space.replacedBy(() => stack.up(program()))).toBe(0);
    expect((await space.cluster()).spec.release).toEqual(release("4.19.3"));
  });

  scenario("a change to the cluster that rolls its pools is counted, and seen to begin and end", async (space) => {
    const { stack, program, faults } = space;
    await stack.up(program());
    Object.assign(faults, { ignorePools: true, holdMachines: true });
    const replaced = space.replacedBy(() => stack.up(program({ pullSecret: { name: "next" } })));
    await said(stack, /the roll of "workers" has not begun/);
    faults.ignorePools = false;
    await said(stack, /the roll of "workers" is not complete/);
    faults.holdMachines = false;
    expect(await replaced).toBe(2);
    expect(stack.last.lines).toEqual(["dev: pullSecret.name pull -> next (in workers): replaces 2 machines"]);
  });

  scenario("the roll of a tuningConfig is seen to begin, though the operator has seen the spec", async (space) => {
    const { stack, program, faults, server, namespace } = space;
    const tuned = (...names: string[]) => program({}, { tuningConfig: names.map((name) => ({ name })) });
    for (const [name, tuning] of Object.entries({ realtime: "kind: PerformanceProfile", sysctl: "kind: Tuned" })) {
      const configMap = { metadata: { name }, data: { tuning } };
      await server.client.call("POST", `/api/v1/namespaces/${namespace}/configmaps`, configMap);
    }
    await stack.up(program());
    stack.environment.timing = { rollToShow: 600_000 };
    faults.holdTuning = true;
    const replaced = space.replacedBy(() => stack.up(tuned("realtime")));
    await Promise.race([said(stack, /the roll of "workers" has not begun/), replaced]);
    faults.holdTuning = false;
    expect(await replaced).toBe(2);
    expect(stack.last).toMatchObject({ lines: [expect.stringMatching(/may replace 2 machines/)], warnings: [] });

    // A profile of sysctls alone makes no machine configuration.
    stack.environment.timing = { rollToShow: 200 };
    expect(await space.replacedBy(() => stack.up(tuned("realtime", "sysctl")))).toBe(0);
    expect(stack.last.warnings).toEqual([expect.stringMatching(/could not confirm that the roll of "workers"/)]);
    expect(await failure(stack.up(tuned("missing")))).toMatch(/ValidTuningConfig is False: ConfigMap not found/);
  });

  scenario("a pool's roll is waited for, unless it waits for deletions", async ({ stack, program, replacedBy }) => {
    const sized = (cores: number, management?: object) =>
      program({}, { platform: { type: "KubeVirt", kubevirt: { compute: { cores } } }, management });
    await stack.up(program());
    expect(await replacedBy(() => stack.up(sized(4)))).toBe(2);
    expect(stack.last.lines).toEqual([expect.stringMatching(/replaces 2 machines, 1 at a time$/)]);
    expect(await replacedBy(() => stack.up(sized(8, { replace: { strategy: "OnDelete" } })))).toBe(0);
    expect(stack.last.warnings).toEqual([expect.stringMatching(/OnDelete/)]);
    expect(await replacedBy(() => stack.up(sized(8)))).toBe(2);
    expect(stack.last.lines).toEqual([expect.stringMatching(/may replace 2 machines/)]);
  });

  scenario("a declared pause is not waited for, and hidden pools are said to be", async ({ stack, program, tap }) => {
    await stack.up(program({}, null));
    expect((await stack.up(program({ pausedUntil: true }, null))).warnings).toEqual([expect.stringMatching(/paused/)]);
    tap.rules.push(always(({ path }) => path.endsWith("/nodepools"), { status: 403, body: "Forbidden" }));
    const { lines, warnings } = await stack.up(program({ sshKey: { name: "keys" } }, null));
    expect(lines[0]).toBe(
      "dev: pausedUntil true -> (none), sshKey.name (none) -> keys (in every pool): may replace machines (the server hides some machines; the platform does not say)",
    );
    expect(warnings).toEqual([expect.stringMatching(/NodePools cannot be listed/)]);
  });
});
