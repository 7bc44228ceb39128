// What `up` reports when the operator is blocked, fails, or rolls machines without saying so.
import { Session } from "../../src/core/session";
import { listHostedClusters, readKubeadminPassword } from "../../src/hypershift/server/lookups";
import { PREFIX } from "./hashes";
import { scenario } from "./management-cluster";
import { AWS, AWS_POOL, release } from "./programs";
import { waitUntil } from "../rig/processes";
import { failure, type Stack } from "../support/stack";
import { timeOutAt } from "../support/time-out";

const annotated = (name: string, value: string) => ({ metadata: { annotations: { [PREFIX + name]: value } } });
const said = (stack: Stack, status: RegExp) =>
  waitUntil(`the status is ${status}`, async () => stack.last.statuses.some((line) => status.test(line)));
const proxy = { configuration: { proxy: { httpsProxy: "http://proxy.example.com:3128" } } };

for (const digests of [true, false]) {
  scenario(`a blocked upgrade fails with its cause, with releases by ${digests ? "digest" : "tag"}`, async (space) => {
    const { stack, program, faults } = space;
    Object.assign(faults, { digests, notUpgradeable: "an admin must acknowledge removed APIs" });
    await stack.up(program());
    const next = { release: release("4.20.1") };
    expect((await stack.preview(program(next))).warnings).toEqual([expect.stringMatching(/will block.*acknowledge/)]);
    expect(await failure(stack.up(program(next)))).toMatch(/Progressing is False: .*acknowledge removed APIs/);
    await stack.refresh();
    expect(await failure(stack.up(program(next)))).toMatch(/acknowledge removed APIs/);
    // An annotation moves no generation, so the old condition counts as current until the operator has acted.
    stack.environment = { ...stack.environment, timing: { changeToShow: 600_000 } };
    await stack.up(program({ ...next, ...annotated("force-upgrade-to", next.release.image) }));
    expect(stack.state.dev!.outputs.liveVersion).toBe("4.20.1");
  });
}

for (const [cause, cluster, pool] of [
  ["a pool's config", {}, { config: [{ name: "kernel" }] }],
  ["a pool's release", {}, { release: release("4.19.2") }],
  ["a cluster's SSH key", { sshKey: { name: "keys" } }, {}],
] as const) {
  scenario(`an InPlace roll for ${cause} that degrades a node fails, also on a rerun`, async (space) => {
    const { stack, program, faults } = space;
    const inPlace = { management: { upgradeType: "InPlace" } };
    await stack.up(program({}, inPlace));
    faults.degradeNodes = "Node w-1 is degraded: unexpected on-disk state";
    const next = program(cluster, { ...inPlace, ...pool });
    expect(await failure(stack.up(next))).toMatch(/"workers".*Node w-1 is degraded/);
    expect(await failure(stack.up(next))).toMatch(/Node w-1 is degraded/);
    expect(stack.last.lines).toEqual([expect.stringMatching(/resumes .*may replace 2 machines/)]);
    delete faults.degradeNodes;
    expect(await space.replacedBy(() => space.operator.settle().then(() => stack.up(next)))).toBe(2);
  });
}

const onAws = (aws: object = {}) => ({ platform: { ...AWS, aws: { ...AWS.aws, ...aws } } });
const tls = { configuration: { apiServer: { tlsSecurityProfile: { type: "Old", old: {} } } } };
const at = (version: string) => ({ release: release(version) });
const awsPool = { platform: AWS_POOL };
const patch = annotated("kubevirt-vm-jsonpatch", "[]");

type Inputs = [cluster: object, pool?: object];
for (const [what, [cluster, pool], [clusterEdit, poolEdit], replaced] of [
  ["leaving a public endpoint", [onAws(), awsPool], [onAws({ endpointAccess: "Private" })], 2],
  [
    "another private endpoint",
    [onAws({ endpointAccess: "PublicAndPrivate" }), awsPool],
    [onAws({ endpointAccess: "Private" })],
    0,
  ],
  ["a TLS profile from 4.23", [at("4.23.0"), at("4.23.0")], [tls], 2],
  ["a TLS profile before 4.23", [{}], [tls], 0],
  ["a release behind a proxy", [proxy], [at("4.19.4")], 2],
  ["an operator image behind a proxy", [proxy], [annotated("control-plane-operator-image", "example.com/cpo")], 2],
  ["public addresses", [onAws(), awsPool], [annotated("aws-machine-public-ips", "true")], 2],
  ["a cluster's VM patch", [{}], [patch], 2],
  ["a cluster's VM patch, with an InPlace pool", [{}, { management: { upgradeType: "InPlace" } }], [patch], 0],
  ["a pool's VM patch", [{}], [{}, patch], 2],
  ["a pool's HAProxy image", [{}], [{}, annotated("haproxy-image", "example.com/haproxy")], 2],
  ["a pool's metadata tokens", [onAws(), awsPool], [{}, annotated("ec2-instance-metadata-http-tokens", "required")], 2],
] as [string, Inputs, Inputs, number][]) {
  scenario(`${what} replaces ${replaced} machines, as previewed and before \`up\` returns`, async (space) => {
    const { stack, program } = space;
    await stack.up(program(cluster, pool));
    const next = program({ ...cluster, ...clusterEdit }, { ...pool, ...poolEdit });
    expect(await space.replacedBy(() => stack.up(next))).toBe(replaced);
    expect(await space.replacedBy(space.operator.settle)).toBe(0);
    const rolls = stack.last.changes.filter(({ effect }) => effect === "rolls");
    expect(rolls).toMatchObject(replaced > 0 ? [{ machines: { count: replaced }, unchecked: [] }] : []);
    expect(stack.last.warnings.filter((warning) => !warning.includes("when it is deleted"))).toEqual([]);
  });
}

const registries = { configuration: { image: { registrySources: { blockedRegistries: ["example.com"] } } } };

scenario("a roll that shows in no condition is waited for, across a kill, a timeout and a refresh", async (space) => {
  const { stack, program, faults } = space;
  stack.environment = { ...stack.environment, timing: { rollToShow: 1 } };
  await stack.up(program());
  faults.holdMachines = true;
  const old = space.operator.machines().map(({ name }) => name);
  const killed = failure(stack.up(program(registries)));
  await said(stack, /the roll of "workers" is not complete/);
  stack.kill();
  await killed;
  await timeOutAt(stack, program(registries), /the roll of "workers" is not complete/);
  expect(stack.last.lines[0]).toMatch(/resumes .*\(in workers\): may replace 2 machines/);
  await stack.refresh();
  await timeOutAt(stack, program(registries), /the roll of "workers" is not complete/);
  const resumed = stack.up(program(registries));
  await said(stack, /is not complete/);
  faults.holdMachines = false;
  await resumed;
  expect(space.operator.machines().filter(({ name }) => !old.includes(name))).toMatchObject([
    { ready: true },
    { ready: true },
  ]);
});

scenario("taking back a roll that shows in no condition does not wait for its end", async (space) => {
  const { stack, program, faults } = space;
  await stack.up(program());
  faults.holdMachines = true;
  await timeOutAt(stack, program(registries), /is not complete/);
  expect(await space.replacedBy(() => stack.up(program()))).toBe(0);
});

scenario("a drain that never ends is named, and so are the machines still to go", async (space) => {
  const { stack, program, faults } = space;
  await stack.up(program({}, { replicas: 3 }));
  faults.blockDrain = true;
  const smaller = program({}, { replicas: 1 });
  await timeOutAt(stack, smaller, /2 machines to drain/);
  expect((await stack.preview(smaller)).lines).toEqual([expect.stringMatching(/: may delete 2 machines/)]);
  expect(await timeOutAt(stack, program({}, null), /drained first/)).toMatch(/PodDisruptionBudget.*nodeDrainTimeout/);
  expect(Object.keys(stack.state)).toEqual(["dev", "workers"]);
});

scenario("a pool that is deleted during its wait fails, and the one that it replaces stays", async (space) => {
  const { stack, program, faults } = space;
  await stack.up(program());
  faults.holdMachines = true;
  const message = failure(stack.up(program({}, { name: "next" })));
  await said(stack, /is not ready|not all up to date/);
  await space.remove("nodepools/next");
  expect(await message).toMatch(/pool "next".*deleted/);
  expect((await space.pool()).status.replicas).toBe(2);
});

scenario("the operator's own tag is no drift, and a write keeps it", async ({ stack, program, editsOf }) => {
  const tagged = (...keys: string[]) =>
    program(onAws({ resourceTags: keys.length > 0 ? keys.map((key) => ({ key, value: "x" })) : undefined }), null);
  const keysAfter = async (...keys: string[]) =>
    (await editsOf(() => stack.up(tagged(...keys))))[0].value.map(({ key }: any) => key);
  await stack.up(tagged("team"));
  expect((await stack.refresh()).steps).toEqual({ dev: "same" });
  expect(await keysAfter("team", "cost")).toEqual(["team", "cost", "kubernetes.io/cluster/dev-x7k2p"]);
  expect(await keysAfter()).toEqual(["kubernetes.io/cluster/dev-x7k2p"]);
});

scenario("what stays in the cloud is said before and at a deletion", async ({ stack, program }) => {
  const warning = [expect.stringMatching(/load balancers, volumes.* stay in the cloud/)];
  const cleanup = (value: string) => program({ ...onAws(), ...annotated("cleanup-cloud-resources", value) }, null);
  expect((await stack.up(program(onAws(), null))).warnings).toEqual(warning);
  expect((await stack.preview(program(onAws(), null))).warnings).toEqual(warning);
  expect((await stack.up(cleanup("false"))).warnings).toEqual([]);
  expect((await stack.destroy()).warnings).toEqual(warning);
  expect([(await stack.up(cleanup("true"))).warnings, (await stack.destroy()).warnings]).toEqual([[], []]);
});

scenario("outputs and lookups give what a program needs next", async ({ stack, program, env, namespace }) => {
  const inputs = { ...onAws(), channel: "stable-4.19" };
  await stack.up(program(inputs, awsPool));
  const { id, outputs } = stack.state.dev!;
  expect(outputs).toMatchObject({
    clusterID: expect.stringMatching(/^[\da-f-]{36}$/),
    ignitionEndpoint: "ignition.dev.example.com",
    oauthCallbackURLTemplate: expect.stringContaining("oauth2callback"),
    defaultWorkerSecurityGroupID: "sg-0a1b2c3d",
    availableUpdates: [{ version: "4.19.9" }],
  });
  const session = new Session({ env });
  expect(await listHostedClusters(session, undefined, namespace)).toMatchObject([
    { object: { metadata: { name: "dev" } }, pools: [{ metadata: { name: "workers" } }] },
  ]);
  expect(await readKubeadminPassword(session, id, undefined)).toBe("the-password-of-dev");
  await stack.up(program({ ...inputs, configuration: { oauth: { templates: { login: { name: "a" } } } } }, awsPool));
  expect(await failure(readKubeadminPassword(session, id, undefined))).toMatch(/configuration.oauth/);
  await session.close();
});

scenario("someone else's pause is refused in the preview, and one that has expired is no pause", async (space) => {
  const { stack, program, operator } = space;
  const next = program({ sshKey: { name: "keys" } });
  await stack.up(program());
  await space.patch("hostedclusters/dev", { spec: { pausedUntil: "true" } }).then(operator.settle);
  expect(await failure(stack.preview(next))).toMatch(/someone has paused it/);
  const expired = { spec: { pausedUntil: "2020-01-01T00:00:00Z" } };
  await Promise.all(["hostedclusters/dev", "nodepools/workers"].map((path) => space.patch(path, expired)));
  await operator.settle();
  expect((await stack.preview(next)).lines).toEqual([expect.stringMatching(/: replaces 2 machines$/)]);
});
