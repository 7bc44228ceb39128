import { Session } from "../../src/core/session";
import { listClusters, listReleases } from "../../src/nvke/server/lookups";
import { onNvke } from "../nvke/case";
import { condition } from "../nvke/plane";
import { controlPlane, dev, eventually, pool, uuid } from "../nvke/scenario";
import { failure, type Program } from "../support/stack";
import { timeOutAt } from "../support/time-out";

const at = (controlPlaneKubernetesVersion: string, more: object = {}) =>
  dev({ controlPlaneKubernetesVersion, ...more });
const RECYCLING = { enableCPNodeRecycling: true };

onNvke("a create waits for nodes, and patches in what a create does not take", async (nvke, stack) => {
  const program = dev({ ...RECYCLING, nodePools: { a: pool(2, { maxSurge: 1, kubernetesVersion: "1.33.4" }) } });
  expect((await stack.preview(program)).lines).toEqual(["dev: created with version 1.33.4: adds 5 machines"]);
  expect(await nvke.writesOf(() => stack.up(program))).toEqual([
    ["POST clusters", expect.anything()],
    ["PATCH clusters", RECYCLING],
    ["PATCH nodePools", { maxSurge: 1 }],
  ]);
  expect([nvke.ready().length, nvke.ready("a").length]).toEqual([3, 2]);
  expect((await stack.refresh()).steps).toEqual({ dev: "same" });
});

onNvke("the early `provisioned` is enough only when asked for", async ({ plane }, stack) => {
  plane.held = true;
  await stack.up(dev({ waitFor: "provisioned" }));
  expect(stack.state.dev!.outputs.controlPlaneStatus.ready).toBe(0);
  const message = await failure(stack.up(dev({ timeouts: { update: "1s" } })));
  expect(message).toMatch(/control plane is not ready after 1s: 0 of 3 nodes ready; node-\d+: no capacity/);
  const resumed = stack.up(dev());
  await eventually(() => stack.last.statuses.length > 0);
  plane.held = false;
  expect((await resumed).statuses[0]).toMatch(/^control plane 0\/3; /);
});

onNvke("a failed create gives its cause, stays in the stack and can be destroyed", async ({ plane }, stack) => {
  plane.failing.create = "release r1 not found";
  expect(await failure(stack.up(dev()))).toMatch(/creation failed: release r1 not found[^]*kept in the stack/);
  plane.failing.delete = "instances remain";
  expect(await failure(stack.destroy())).toMatch(/deletion failed: Workflow failed: instances remain/);
  await stack.destroy();
  expect(plane.clusters).toEqual([]);
});

onNvke("a new version and release roll the control plane once, before any pool follows", async (nvke, stack) => {
  await stack.up(dev({ nodePools: { a: pool(1) } }));
  const [old, workers] = [nvke.ready(), nvke.ready("a")];
  const next = at("1.34.2", {
    ...RECYCLING,
    ...controlPlane(3, { nico: { release: "r2" } }),
    nodePools: { a: pool(1, { kubernetesVersion: "1.34.2" }) },
  });
  expect((await stack.preview(next)).lines).toEqual([
    "dev: controlPlaneConfig.nico.release r1 -> r2, controlPlaneKubernetesVersion 1.33.4 -> 1.34.2, " +
      "enableCPNodeRecycling false -> true: replaces 3 machines, 1 at a time",
    'dev: pool "a" kubernetesVersion 1.33.4 -> 1.34.2, which leaves the running node as it is: in place',
  ]);
  let survivors: string[] | undefined;
  nvke.tap.rules.push(({ method, path }) => {
    if (method === "PATCH" && path.includes("nodePools")) survivors = nvke.ready().filter((id) => old.includes(id));
  });
  expect((await nvke.writesOf(() => stack.up(next))).map(([write]) => write)).toEqual([
    "PATCH clusters",
    "PATCH nodePools",
  ]);
  expect([survivors, nvke.ready().length, nvke.ready("a")]).toEqual([[], 3, workers]);
  expect(stack.state.dev!.outputs.liveVersion).toBe("1.34.2");
});

onNvke("a new release is not taken for done while the status is the old one", async ({ ready }, stack) => {
  const lone = (release: string) => dev({ ...RECYCLING, ...controlPlane(1, { maxSurge: 1, nico: { release } }) });
  await stack.up(lone("r1"));
  const [old] = ready();
  await stack.up(lone("r2"));
  expect(ready()).toEqual([expect.not.stringContaining(old!)]);
});

onNvke("without recycling an upgrade leaves the nodes, until recycling is turned on", async ({ ready }, stack) => {
  await stack.up(dev());
  const old = ready();
  expect((await stack.up(at("1.34.2"))).lines).toEqual([
    "dev: controlPlaneKubernetesVersion 1.33.4 -> 1.34.2, " +
      "which leaves the 3 running nodes as they are while enableCPNodeRecycling is off: in place",
  ]);
  expect(ready()).toEqual(old);
  expect((await stack.preview(at("1.34.2"))).warnings).toEqual([
    expect.stringMatching(/3 control-plane nodes .*1\.33\.4/),
  ]);
  expect(await failure(stack.preview(at("1.35.0")))).toMatch(/still run 1\.33\.4/);
  expect((await stack.up(at("1.34.2", RECYCLING))).lines).toEqual([
    "dev: enableCPNodeRecycling false -> true: replaces 3 machines, 1 at a time",
  ]);
  expect(ready().filter((id) => old.includes(id))).toEqual([]);
});

onNvke("the preview knows of recycling that was turned on elsewhere", async ({ plane }, stack) => {
  await stack.up(dev());
  plane.patchCluster(plane.clusters[0], RECYCLING);
  expect((await stack.preview(at("1.34.2"))).lines).toEqual([expect.stringMatching(/: replaces 3 machines/)]);
});

onNvke("an upgrade made elsewhere is caught up with, without a write", async ({ plane, writesOf }, stack) => {
  await stack.up(dev());
  plane.patchCluster(plane.clusters[0], { controlPlaneKubernetesVersion: "1.34.2" });
  expect(await writesOf(() => stack.up(at("1.34.2")))).toEqual([]);
});

onNvke("upgrades that NVKE cannot make are refused in preview", async ({ plane, poolNamed, tap }, stack) => {
  const lone = { ...controlPlane(1), nodePools: { a: pool(0) } };
  await stack.up(dev(lone));
  const refusal = (version: string, more = {}) => failure(stack.preview(at(version, { ...lone, ...more })));
  expect(await refusal("1.35.0")).toMatch(/one minor version at a time/);
  expect(await refusal("2.0.0")).toMatch(/one minor version at a time/);
  expect(await refusal("1.33.3")).toMatch(/does not downgrade/);
  expect(await refusal("1.34.0", RECYCLING)).toMatch(/maxSurge 1/);
  poolNamed("a").kubernetesVersion = "1.30.1";
  expect(await refusal("1.34.0")).toMatch(/pool "a" would be over 3 minor versions behind/);
  delete plane.clusters[0].controlPlaneVIP;
  expect(await refusal("1.33.5")).toMatch(/needs a controlPlaneVIP/);
  expect(tap.writes()).toHaveLength(1);
});

onNvke("encryption has a request of its own, whose lock the upgrade waits out, and is one-way", async (nvke, stack) => {
  await stack.up(dev());
  const writes = await nvke.writesOf(() => stack.up(at("1.34.2", { etcdEncrypted: true })));
  expect(stack.last.lines).toContain("dev: etcdEncrypted false -> true: reconfigures the control plane");
  expect([writes[0], writes.at(-1)]).toEqual([
    ["PATCH clusters", { enableEtcdEncryption: true }],
    ["PATCH clusters", { controlPlaneKubernetesVersion: "1.34.2" }],
  ]);
  expect(nvke.plane.clusters[0].etcdEncrypted).toBe(true);
  expect(await failure(stack.preview(at("1.34.2")))).toMatch(/encryption cannot be turned off/);
});

onNvke("a failed update is told, and does not fail the next one", async ({ plane }, stack) => {
  await stack.up(dev());
  plane.failing.update = "kms is down";
  expect(await failure(stack.up(dev({ etcdEncrypted: true })))).toMatch(/the update failed: kms is down/);
  await stack.up(dev({ etcdEncrypted: true }));
  expect(plane.clusters[0]).toMatchObject({ etcdEncrypted: true, conditions: { updateFailed: { status: "True" } } });
});

onNvke("a held lock is waited out, named at the deadline, and no bar to a pool", async ({ plane, tap }, stack) => {
  await stack.up(dev());
  const { conditions } = plane.clusters[0];
  conditions.updateInProgress = { type: "certificate_renewal" };
  const nodePools = { a: pool(1) };
  await stack.up(dev({ nodePools }));
  expect(await failure(stack.up(at("1.34.2", { nodePools, timeouts: { update: "1s" } })))).toMatch(
    /not accepted after 1s: .*409.*certificate_renewal in progress/,
  );
  tap.requests.length = 0;
  const patient = stack.up(at("1.34.2", { nodePools }));
  await eventually(() => tap.requests.some(({ status }) => status === 409));
  delete conditions.updateInProgress;
  await patient;
  expect(plane.clusters[0].controlPlaneKubernetesVersion).toBe("1.34.2");
});

onNvke("the control plane scales as the preview says, and not below three", async ({ ready }, stack) => {
  const outcome = async (count: number, more?: object) => [
    (await stack.up(dev(controlPlane(count, more)))).lines[0],
    ready().length,
  ];
  await stack.up(dev());
  expect(await outcome(5)).toEqual(["dev: controlPlaneConfig.desiredCount 3 -> 5: adds 2 machines", 5]);
  expect(await outcome(4, { autoScaleDownDisabled: true })).toEqual([
    expect.stringMatching(/keeps 5 nodes .*: in place$/),
    5,
  ]);
  expect(await outcome(4)).toEqual([expect.stringMatching(/true -> false: deletes 1 machine$/), 4]);
  expect(await outcome(1)).toEqual([expect.stringMatching(/4 -> 1, which keeps 3 nodes .*: deletes 1 machine$/), 3]);
});

onNvke("a fixed field replaces the cluster only with deleteBeforeReplace", async ({ plane }, stack) => {
  await stack.up(dev());
  const [{ id }, network] = [plane.clusters[0], { podCIDR: "172.16.0.0/16" }];
  expect((await stack.up(dev({ network: { podCIDR: "192.168.0.0/16" } }))).steps).toEqual({ dev: "update" });
  expect(await failure(stack.preview(dev({ network })))).toMatch(/network.podCIDR .* cannot be changed in place/);
  expect(await failure(stack.preview(dev({ name: "next" })))).toMatch(
    /same controlPlaneVIP cannot be changed in place/,
  );
  const stale = { network, nodePools: { a: pool(1, { kubernetesVersion: "1.32.0" }) } };
  expect(await failure(stack.up(dev(stale, { deleteBeforeReplace: true })))).toMatch(/1\.32\.0, but a new pool takes/);
  expect(plane.clusters).toMatchObject([{ id }]);
  await stack.up(dev({ network }, { deleteBeforeReplace: true }));
  expect(stack.last.warnings).toEqual([expect.stringMatching(/replaces the cluster.*\(3 machines\)$/)]);
  await stack.up(dev({ network, name: "next", controlPlaneVIP: "10.0.0.11" }));
  expect(plane.clusters).toMatchObject([{ name: "next", network }]);
});

onNvke("a deletion from outside ends a wait", async ({ plane }, stack) => {
  plane.held = true;
  const message = failure(stack.up(dev()));
  await eventually(() => plane.nodes.length > 0);
  plane.clusters[0].conditions.deleting = condition(true);
  expect(await message).toMatch(/deleted outside Pulumi/);
});

onNvke("recycling that could not replace a lone outdated node is refused", async (_nvke, stack) => {
  await stack.up(dev(controlPlane(1)));
  await stack.up(at("1.34.2", controlPlane(1)));
  expect(await failure(stack.preview(at("1.34.2", { ...controlPlane(1), ...RECYCLING })))).toMatch(/maxSurge 1/);
});

const preferring = (types: number[], more: object = {}, count = 3) =>
  dev(controlPlane(count, { nico: { instanceTypePreference: types.map(uuid) }, ...more }));

onNvke("another first instance type may replace the control plane, unless that is disabled", async (nvke, stack) => {
  const { ready } = nvke;
  const outcome = async (program: Program) => (await stack.up(program)).changes.map(({ effect }) => effect);
  await stack.up(preferring([5]));
  const old = ready();
  expect(await outcome(preferring([5, 6]))).toEqual(["in place"]);
  expect(await outcome(preferring([6], { nodeRebalanceDisabled: true }))).toEqual(["in place"]);
  expect(ready()).toEqual(old);
  await stack.up(preferring([6], { nodeRebalanceDisabled: false }));
  expect(stack.last.lines).toEqual([expect.stringMatching(/true -> false.*: may replace 3 machines, 1 at a time/)]);
  await eventually(() => ready().length === 3 && !ready().some((id) => old.includes(id)));
  expect((await stack.preview(preferring([5]))).lines[0]).toMatch(/instanceTypePreference .*: may replace 3 machines/);
});

onNvke("a lone node is not rebalanced until the control plane grows", async (_nvke, stack) => {
  await stack.up(preferring([5], {}, 1));
  expect((await stack.up(preferring([6], {}, 1))).lines).toEqual([expect.stringMatching(/: in place$/)]);
  expect((await stack.preview(preferring([6]))).lines).toEqual([
    expect.stringMatching(/desiredCount 1 -> 3.*: may replace 1 machine,/),
    expect.stringMatching(/desiredCount 1 -> 3: adds 2 machines$/),
  ]);
});

onNvke("a release that the server does not list gets a warning, if it lists any", async ({ plane, env }, stack) => {
  plane.releases = ["r1", "ubuntu-24.04"];
  const program = (release: string) => dev({ nodePools: { a: pool(0, { nico: { release } }) } });
  const warning = [expect.stringMatching(/nodePools.a.nico.release is not a release.*Did you mean "ubuntu-24.04"/)];
  expect((await stack.preview(program("ubuntu-24.4"))).warnings).toEqual(warning);
  await stack.up(program("r1"));
  expect((await stack.preview(program("ubuntu-24.4"))).warnings).toEqual(warning);
  expect((await stack.preview(program("ubuntu-24.04"))).warnings).toEqual([]);
  expect(await listReleases(new Session({ env }), undefined)).toEqual(plane.releases);
  delete plane.releases;
  expect((await stack.preview(program("ubuntu-24.4"))).warnings).toEqual([]);
  expect(await failure(listReleases(new Session({ env }), undefined))).toMatch(/does not list its releases/);
});

onNvke("the endpoint is the virtual address, or else the first node's", async ({ plane, env }, stack) => {
  const lone = dev({ name: "lone", controlPlaneVIP: undefined, ...controlPlane(1) }).dev;
  await stack.up({ ...dev(), lone });
  const { ip } = plane.nodesOf({ id: stack.state.lone!.id })[0];
  expect(stack.state).toMatchObject({
    dev: { outputs: { endpoint: "https://10.0.0.10:6443" } },
    lone: { outputs: { endpoint: `https://${ip}:6443` } },
  });
  expect(stack.state.dev!.outputs.conditions).toContainEqual({ type: "provisioned", status: "True" });
  const listed = await listClusters(new Session({ env }), undefined);
  expect(Object.fromEntries(listed.map(({ cluster, nodes }) => [cluster.name, nodes.length]))).toEqual({
    dev: 3,
    lone: 1,
  });
});

onNvke("the rerun of a roll that timed out names the machines that are left", async ({ plane }, stack) => {
  await stack.up(dev(RECYCLING));
  plane.held = true;
  const next = at("1.34.2", RECYCLING);
  await timeOutAt(stack, next, /3 old nodes to replace/);
  await eventually(() => plane.nodes.length === 4);
  expect((await stack.preview(next)).lines).toEqual([expect.stringMatching(/resumes .*: may replace 3 machines/)]);
});
