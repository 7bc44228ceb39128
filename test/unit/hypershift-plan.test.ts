import fc from "fast-check";
import { planLine } from "../../src/core/plan/render";
import { copy, overlay, UNKNOWN } from "../../src/core/values";
import { backend as clusters } from "../../src/hypershift/hosted-cluster-backend";
import { poolDefaults } from "../../src/hypershift/model/defaults";
import { declaredFields, edited } from "../../src/hypershift/model/manifest";
import { backend as pools } from "../../src/hypershift/node-pool-backend";
import { AWS, AWS_POOL, CLUSTER, POOL, release } from "../hypershift/programs";

const context = (desired = 0, live?: any): any => ({
  outputs: { poolStatus: { a: { desired, ready: desired, upToDate: desired } }, liveVersion: "4.19.3" },
  live,
});
const cluster = (inputs: object): any => copy({ name: "dev", ...CLUSTER, platform: AWS, ...inputs });
const pool = (inputs: object): any => copy({ name: "a", ...POOL, platform: AWS_POOL, replicas: 8, ...inputs });
const aws = (base: any, fields: object) => ({ platform: { ...base, aws: { ...base.aws, ...fields } } });
const mirrored = (...mirrors: string[]) => ({ imageContentSources: [{ source: "quay.io", mirrors }] });

test.each([
  [{}, { release: release("4.20.0") }, "reconfigures"],
  [{}, { release: release("4.19.1") }, "reconfigures"],
  [{}, { release: release("4.18.9") }, "refused"],
  [{}, { channel: "fast-4.19" }, "in place"],
  [{}, { configuration: { oauth: { templates: { login: { name: "a" } } } } }, "reconfigures"],
  [{}, { configuration: { proxy: { httpProxy: "http://proxy" } } }, "rolls"],
  [{}, mirrored("a"), "rolls"],
  [mirrored("a"), mirrored("b"), "refused"],
  [{ secretEncryption: { type: "aescbc" } }, {}, "refused"],
  [{}, aws(AWS, { region: "us-east-1" }), "replaces"],
  [{}, aws(AWS, { rolesRef: { ...AWS.aws.rolesRef, storageARN: "other" } }), "replaces"],
  [{}, { networking: { machineNetwork: [{ cidr: "10.0.0.0/16" }] } }, "replaces"],
  [{}, { auditWebhook: { name: "audit" } }, "replaces"],
  [{ fips: true }, {}, "replaces"],
  [{ fips: false }, {}, "in place"],
  [{ controllerAvailabilityPolicy: "HighlyAvailable" }, {}, "in place"],
  [{}, { pausedUntil: "true" }, "in place"],
  [{ pausedUntil: "true" }, {}, "rolls"],
  [{ pausedUntil: "false" }, {}, "in place"],
  [{}, { namespace: "other" }, "replaces"],
  [{}, { namespace: "clusters" }, undefined],
])("a cluster from %j to %j: %s", (from, to, effect) => {
  expect(clusters.plan(cluster(from), cluster(to), context()).map((change) => change.effect)).toEqual(
    effect ? [effect] : [],
  );
});

test("an upgrade that has begun cannot be taken back to the older minor version", () => {
  const revert = (...history: object[]) => {
    const object = { metadata: {}, spec: { release: release("4.20.0") }, status: { version: { history } } };
    return clusters.plan(cluster({ release: release("4.20.0") }), cluster({}), context(0, { object }))[0]!.effect;
  };
  const completed = { version: "4.19.3", state: "Completed" };
  expect([revert(completed), revert({ version: "4.20.0", state: "Partial" }, completed)]).toEqual([
    "reconfigures",
    "refused",
  ]);
});

const onDelete = { management: { replace: { strategy: "OnDelete" } } };
const inPlace = { management: { upgradeType: "InPlace", inPlace: { maxUnavailable: "25%" } } };
const next = { release: release("4.19.4") };

test.each([
  [{}, { ...next, config: [{ name: "c" }] }, [/config .*, release.image .*: replaces 8 machines, 1 at a time$/]],
  [{}, { ...next, replicas: 3 }, [/replicas 8 -> 3: deletes 5 machines$/, /: replaces 3 machines, 1 at a time$/]],
  [
    {},
    { ...next, management: { replace: { rollingUpdate: { maxSurge: "30%" } } } },
    [/: in place$/, /8 machines, 3 at a time$/],
  ],
  [inPlace, { ...inPlace, ...next }, [/\(InPlace: by rebooting.*8 machines, 2 at a time, up to 2 unavailable$/]],
  [inPlace, { ...inPlace, ...aws(AWS_POOL, { ami: "ami-1" }) }, [/\(reaches only new machines\): in place$/]],
  [{}, aws(AWS_POOL, { resourceTags: [{ key: "a", value: "b" }] }), [/]: in place$/]],
  [{}, { nodeLabels: { role: "" } }, [/\(reaches only new machines\): in place$/]],
  [{}, { pausedUntil: "true" }, [/: in place$/]],
  [{ pausedUntil: "true" }, {}, [/: may replace 8 machines/]],
  [{ pausedUntil: "true" }, next, [/: replaces 8 machines/]],
  [{}, onDelete, [/: in place$/]],
  [onDelete, {}, [/: may replace 8 machines/]],
  [{}, { config: [] }, [/: in place$/]],
  [{}, { tuningConfig: [{ name: "t" }] }, [/: may replace 8 machines/]],
  [
    {},
    { replicas: undefined, autoScaling: { min: 1, max: 5 } },
    [/replicas 8 -> autoScaling 1..5: deletes 3 machines$/],
  ],
  [{}, inPlace, [/: in place$/, /upgradeType .*: replaces the pool/]],
  [{}, { cluster: "other" }, [/cluster dev -> other: replaces the pool/]],
  [{ clusterUid: "1" }, {}, [/: in place$/]],
  [{ clusterUid: "1" }, { clusterUid: UNKNOWN }, [/: may replace the pool/]],
  [{}, { replicas: UNKNOWN }, [/: may delete machines \(an input is not known yet\)$/]],
  [{}, { release: UNKNOWN }, [/: may replace 8 machines/]],
  [{}, { platform: UNKNOWN }, [/: may replace the pool/]],
  [{}, { management: UNKNOWN }, [/: may replace the pool/]],
  [{}, { ...next, management: { replace: UNKNOWN } }, [/: may change in place/, /: replaces 8 machines$/]],
])("a pool from %j to %j", (from, to, lines) => {
  const planned = pools.plan(pool(from), pool(to), context(8)).map((change) => planLine("a", change));
  expect(planned).toEqual(lines.map((line) => expect.stringMatching(line)));
});

function stored(spec: any): any {
  const { metadata, ...fields } = overlay(poolDefaults(spec), declaredFields(spec)) as any;
  const labels = { ...metadata?.labels, theirs: "1" };
  return edited({ metadata: { name: "a", labels }, spec: { ...fields, clusterName: "dev", pausedUntil: "false" } }, []);
}

test("what the operator respells or leaves out is not drift, but a real change is", () => {
  const declared = pool({
    nodeDrainTimeout: "90m",
    taints: [{ key: "k", value: "", effect: "NoSchedule" }],
    config: [],
  });
  const live = (nodeDrainTimeout: string) => ({
    object: stored(pool({ nodeDrainTimeout, taints: [{ key: "k", effect: "NoSchedule" }] })),
  });
  expect(pools.observe(live("1h30m0s"), declared).spec).toEqual(declared);
  expect(pools.observe(live("1h0m0s"), declared).spec.nodeDrainTimeout).toBe("1h0m0s");
});

test("for any two pools, the edits give the object that a create would, and leave others' fields", () => {
  const labels = fc.dictionary(fc.constantFrom("a", "b.io/c", "constructor"), fc.constantFrom("", "x"), {
    minKeys: 1,
    noNullPrototype: true,
  });
  const options = fc.record(
    {
      release: fc.constantFrom(release("4.19.3"), release("4.20.0")),
      metadata: fc.record({ labels }),
      nodeLabels: labels,
      taints: fc.constantFrom([{ key: "k", effect: "NoSchedule" }], [{ key: "k", value: "v", effect: "NoSchedule" }]),
      management: fc.constantFrom(
        { replace: { strategy: "OnDelete" } },
        { replace: { rollingUpdate: { maxSurge: 3 } } },
      ),
      platform: fc.constantFrom(AWS_POOL, aws(AWS_POOL, { rootVolume: { size: 120, type: "gp3" } }).platform),
    },
    { requiredKeys: [] },
  );
  const size = fc.constantFrom<object>(
    { replicas: 0 },
    { replicas: 3 },
    { replicas: undefined, autoScaling: { min: 0, max: 4 } },
  );
  const specs = fc.tuple(options, size).map(([some, sized]) => pool({ ...some, ...sized }));
  // The server's own default stands in for a pace that was never written.
  const paced = (object: any) => edited(overlay({ spec: poolDefaults(pool({})) }, object) as any, []);
  fc.assert(
    fc.property(specs, specs, (from, to) => {
      const edits = pools.plan(from, to, context(3, { object: stored(from) })).flatMap((change) => change.edit ?? []);
      const object = edited(stored(from), edits);
      expect(paced(object)).toEqual(paced(stored(to)));
      expect(pools.plan(pools.observe({ object }, to).spec, to, context(3))).toEqual([]);
    }),
    { seed: 7, numRuns: 300 },
  );
});

test("a pace that lets more machines be missing is warned of, and a roll says how many", () => {
  const management = { replace: { rollingUpdate: { maxSurge: 0, maxUnavailable: "100%" } } };
  const [pace, roll] = pools.plan(pool({}), pool({ management, ...next }), context(8));
  expect(pace!.warnings).toEqual([expect.stringContaining("may now lose more of its machines at once")]);
  expect(planLine("a", roll!)).toMatch(/replaces 8 machines, all at once, up to 8 unavailable$/);
  expect(pools.plan(pool({ management }), pool({}), context(8))[0]!.warnings).toEqual([]);
});

test.each([
  ["True", /: in place$/],
  ["False", /: may delete 7 machines/],
])("an autoscaled pool has unseen machines unless AllMachinesReady is True: %s", (status, line) => {
  const scaled = pool({ replicas: undefined, autoScaling: { min: 1, max: 10 } });
  const object = { ...stored(scaled), status: { replicas: 3, conditions: [{ type: "AllMachinesReady", status }] } };
  expect(planLine("a", pools.plan(scaled, pool({ replicas: 3 }), context(3, { object }))[0]!)).toMatch(line);
});
