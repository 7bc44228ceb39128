import fc from "fast-check";
import { LIMITS } from "../../src/core/limits";
import { deploymentUnit, network, variablesOf, workerNode } from "../contract/api";
import { BASE, dev, scenario } from "../support/scenario";
import { failure, Stack } from "../support/stack";

const offline = () => new Stack({ env: {} });
const problems = async (inputs: object) => (await failure(offline().preview(dev(inputs)))).split("\n");
const nested = (levels: number): unknown => (levels === 0 ? 1 : { a: nested(levels - 1) });

scenario("input as people type it is no diff from the clean form", async ({ stack }) => {
  const pools = {
    fixed: { replicas: 0, rollingUpdate: { maxSurge: "25%", maxUnavailable: 1 } },
    auto: { autoscale: { min: 0, max: 3 } },
  };
  await stack.up(dev({ pools, enableSSH: true, labels: { tier: "1" }, waitFor: "none" }));
  const typed = dev({
    version: " v1.33.2\n",
    deploymentUnit: { ...deploymentUnit, vip: null },
    network: { networkID: network.networkID.toUpperCase(), subnetID: ` ${network.subnetID} ` },
    workerNode: { ...workerNode, flavor: `${workerNode.flavor} ` },
    pools: {
      auto: { autoscale: { min: "0", max: " 3" }, replicas: null },
      fixed: { replicas: "0", rollingUpdate: { maxSurge: "25 %", maxUnavailable: "1" } },
      unset: null,
    },
    enableSSH: "True",
    labels: { tier: 1, unset: null },
    rootVolume: null,
    waitFor: "None",
  });
  expect((await stack.preview(typed)).steps).toEqual({ dev: "same" });
});

scenario("users' keys and values reach the server as text", async ({ stack, api }) => {
  const declare = (text: string) =>
    dev({
      annotations: { "example.com/a": text, constructor: text },
      variables: { extraSettings: { "a/b~c": text, "~1": text, "": text } },
    });
  for (const text of ["$& ${x} `y` \\n", '"}], "op": "remove" ü🙂\n']) {
    await stack.up(declare(text));
    const live = await api.get();
    expect(live.metadata.annotations).toMatchObject({ "example.com/a": text, constructor: text });
    expect(variablesOf(live).extraSettings).toEqual({ "a/b~c": text, "~1": text, "": text });
  }
});

test("every bad property is named at once, with the nearest right form", async () => {
  expect(
    await problems({
      name: "My_Cluster",
      version: "1.33",
      netwrok: {},
      pools: { GPU: { replicas: -1 }, both: { replicas: 1, autoscale: { min: 3, max: 2 } }, a: { replica: 2 } },
    }),
  ).toEqual([
    'name must be at most 63 lower-case letters, digits and inner hyphens; try "my-cluster"',
    'version needs a patch number, such as "1.33.0"',
    'pools.GPU must be at most 63 lower-case letters, digits and inner hyphens; try "gpu"',
    "pools.GPU.replicas must be a whole number, 0 or more",
    'pools.a.replica is not an input; did you mean "replicas"?',
    'netwrok is not an input; did you mean "network"?',
    "pools.both.replicas cannot be set together with autoscale",
    "pools.both.autoscale.min is above max",
    "pools.a.replicas or autoscale is required",
  ]);
});

const byoh = { infrastructure: { type: "byoh" }, network: null, workerNode: null };
test.each([
  [{ name: "all-clusters-in-pf9-tenant-namespace" }, "name is reserved"],
  [{ name: "" }, "name must not be empty"],
  [{ name: "../x" }, "name must be at most"],
  [{ deploymentUnit: { ...deploymentUnit, domain: "https://example.com" } }, "deploymentUnit.domain must be a domain"],
  [{ deploymentUnit: { ...deploymentUnit, region: "r1/../r2" } }, "deploymentUnit.region must be"],
  [{ deploymentUnit: { ...deploymentUnit, type: "on-prem" } }, 'did you mean "onprem"?'],
  [{ network: null }, "network is required"],
  [{ network: { ...network, subnetID: "private" } }, "network.subnetID must be a UUID"],
  [
    { workerNode: { ...workerNode, flavour: "x" }, pools: { a: { replicas: 1.5 } } },
    "pools.a.replicas must be a whole",
  ],
  [{ workerNode: { imagename: "x" } }, 'workerNode.imagename is not an input; did you mean "imageName"?'],
  [{ workerNode: { flavor: "x" }, pools: { a: { replicas: 1 } } }, "pools.a.workerNode.imageName is required"],
  [{ pools: [{ name: "a", replicas: 1 }] }, "pools must be an object"],
  [{ pools: { a: { replicas: 1, rollingUpdate: { maxSurge: 0 } } } }, "pools.a.rollingUpdate needs maxSurge or"],
  [{ ...byoh, enableSSH: true }, "enableSSH does not apply to BYOH"],
  [{ ...byoh, pools: { a: { replicas: 1, workerNode } } }, "pools.a.workerNode does not apply to BYOH"],
  [{ apiServerFlags: ["v=2"] }, 'apiServerFlags[0] must start with "--"'],
  [{ apiServerFlags: "--v=2" }, "apiServerFlags must be a list"],
  [{ apiServerFlags: ["--authentication-config=/x"] }, "apiServerFlags[0] is set by the platform"],
  [{ variables: { kubeadmConfigFiles: [] } }, "variables.kubeadmConfigFiles is filled in by the platform"],
  [{ variables: { enableSSH: true } }, "variables.enableSSH has an input of its own"],
  [{ allowedAddressPairs: ["10.0.0.1"] }, "allowedAddressPairs[0] must be a CIDR"],
  [{ annotations: { "pulumi-pcdk/owner": "x" } }, 'annotations["pulumi-pcdk/owner"]'],
  [{ labels: { team: "a b" } }, "labels.team must"],
  [{ timeouts: { create: 45 } }, 'timeouts.create must be a duration such as "45m"'],
  [{ adopt: "yes" }, "adopt must be true, or the uid"],
])("%j is refused", async (inputs, message) => {
  expect(await problems(inputs)).toContainEqual(expect.stringContaining(message));
});

test("the limits hold exactly", async () => {
  const pools = (count: number) => Object.fromEntries([...Array(count).keys()].map((n) => [`p${n}`, { replicas: 1 }]));
  const text = "x".repeat(LIMITS.valueBytes - 2);
  await offline().preview(dev({ pools: pools(LIMITS.pools), variables: { text, deep: nested(LIMITS.valueDepth) } }));
  expect(
    await problems({
      pools: pools(LIMITS.pools + 1),
      variables: { text: `${text}x`, deep: nested(LIMITS.valueDepth + 1) },
    }),
  ).toEqual([
    "variables.text is larger than 256 KiB",
    "variables.deep is nested more than 32 levels deep",
    "pools has 501 pools; the limit is 500",
  ]);
});

test("any value in any input is accepted, or refused by that input's name", async () => {
  const inputs = [...Object.keys(BASE), "name", "pools", "labels", "variables", "infrastructure", "timeouts", "adopt"];
  const anyPool = fc.dictionary(
    fc.constantFrom("replicas", "autoscale", "workerNode", "rollingUpdate"),
    fc.jsonValue(),
  );
  const value = fc.oneof(fc.jsonValue(), fc.record({ a: anyPool }));
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...inputs), value, async (input, given) => {
      await offline()
        .preview(dev({ [input]: given }))
        .catch(({ message }) => expect(message).toMatch(new RegExp(`^${input}\\b`)));
    }),
    { seed: 1, numRuns: 500 },
  );
});
