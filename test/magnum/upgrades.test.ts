import { logIn } from "../magnum-rig/client";
import { type Driver, HELM, useMagnum } from "../magnum-rig/suite";
import { dev } from "../magnum-rig/tenant";
import { failure } from "../support/stack";
import { timeOutAt } from "../support/time-out";
import { always, first, type Tapped } from "../support/wiretap";

const NEXT = { clusterTemplate: "k8s-1.34" };
const CHANGE = "clusterTemplate k8s-1.33 -> k8s-1.34";
const isUpgrade = ({ path }: Tapped) => path.endsWith("/upgrade");
const versionsOf = (machines: { version: string }[]) => [...new Set(machines.map(({ version }) => version))];
const NO_CHANGE = { dev: "same" };

describe.each<Driver>(["vexxhost", ...HELM])("on the driver %s", (driver) => {
  const { scenario } = useMagnum(driver);

  scenario("an upgrade rolls every group, and the tags that it leaves stale are no drift", async (tenant) => {
    const { stack, api, writesOf, machines, addGroupOutside } = tenant;
    const at = (version: string, pin = "v1.33.0") =>
      dev(
        {
          clusterTemplate: `k8s-${version}`,
          labels: { kube_tag: `v${version}.0` },
          nodeCount: 2,
          maxBatchSize: 2,
          nodeGroups: { a: {}, pinned: { labels: { kube_tag: pin } } },
        },
        { deleteBeforeReplace: true },
      );
    await stack.up(at("1.33"));
    await addGroupOutside("theirs");
    const { id } = stack.state.dev!;

    expect(await writesOf(() => stack.up(at("1.34")))).toEqual([["POST actions/upgrade", expect.anything()]]);
    expect(stack.last.lines.toSorted()).toEqual([
      "dev: labels.kube_tag v1.33.0 -> v1.34.0: in place",
      `dev: pool "a" ${CHANGE}: replaces 1 machine`,
      `dev: pool "default-master" ${CHANGE}: replaces 1 machine`,
      `dev: pool "default-worker" ${CHANGE}: replaces 2 machines`,
      `dev: pool "pinned" ${CHANGE}: replaces 1 machine`,
      `dev: pool "theirs" ${CHANGE}: replaces 1 machine`,
    ]);
    expect(stack.last.warnings).toContainEqual(expect.stringMatching(/"pinned" is upgraded with the cluster/));
    expect(versionsOf(await machines())).toEqual(["1.34.0"]);
    expect((await api("GET", "/clusters/dev")).labels.kube_tag).toBe("v1.33.0");

    expect((await stack.refresh()).steps).toEqual(NO_CHANGE);
    expect((await stack.up(at("1.34"))).steps).toEqual(NO_CHANGE);
    expect(await writesOf(() => stack.up(at("1.34", "v1.34.0")))).toEqual([]);
    expect((await stack.refresh()).steps).toEqual(NO_CHANGE);
    expect(stack.state.dev).toMatchObject({ id, outputs: { liveVersion: "1.34.0", stackId: expect.any(String) } });
  });

  scenario("an upgrade that throws is sent again, also after a refresh", async (tenant) => {
    const { stack, api, refuse, machines, templates, writesOf } = tenant;
    await stack.up(dev());
    await refuse(true);
    expect(await failure(stack.up(dev(NEXT)))).toMatch(/UPDATE_FAILED[^]*refused the write/);
    expect(stack.state.dev!.outputs.statusReason).toMatch(/refused the write/);
    expect((await api("GET", "/clusters/dev")).cluster_template_id).toBe(templates.next.uuid);
    await refuse(false);
    await stack.refresh();
    await stack.refresh();

    const writes = await writesOf(() => stack.up(dev(NEXT)));
    expect(writes.map(([write]) => write)).toEqual(["POST actions/resize", "POST actions/upgrade"]);
    expect(stack.last.changes.map(({ effect, unchecked }) => [effect, unchecked[0]])).toEqual([
      ["rolls", "underWay"],
      ["rolls", "underWay"],
    ]);
    expect(versionsOf(await machines())).toEqual(["1.34.0"]);
    expect((await stack.refresh()).steps).toEqual(NO_CHANGE);
  });

  scenario("a template older than the running version is refused", async ({ stack, tap, addTemplate }) => {
    await Promise.all([addTemplate("1.31"), addTemplate("1.32"), addTemplate("1.35", { labels: {} })]);
    await stack.up(dev({ clusterTemplate: "k8s-1.31" }));
    expect((await stack.up(dev())).warnings).toContainEqual(expect.stringMatching(/skips a minor version/));
    expect(await failure(stack.preview(dev({ clusterTemplate: "k8s-1.32" })))).toMatch(
      /has Kubernetes v1.32.0, but the cluster runs v1.33.0/,
    );
    const untagged = () => stack.preview(dev({ clusterTemplate: "k8s-1.35" }));
    if (driver === "vexxhost") {
      expect(await failure(untagged())).toMatch(/needs the template to have the label kube_tag/);
      return;
    }
    expect((await untagged()).warnings).toEqual([expect.stringMatching(/skips a minor version/)]);
    stack.environment.env.OS_IMAGE_ENDPOINT_OVERRIDE = `${tap.url}/glance`;
    tap.rules.push(always(({ path }) => path.startsWith("/glance"), { status: 403 }));
    expect((await untagged()).warnings).toEqual([expect.stringMatching(/versions were not compared, since Glance/)]);
  });
});

describe("on the driver vexxhost", () => {
  const { scenario } = useMagnum("vexxhost");

  scenario("a group's own image is lost with a warning, and blocks no later run", async ({ stack, machines }) => {
    const nodeGroups = { gpu: { imageId: "node-image-gpu" } };
    await stack.up(dev({ nodeGroups }));
    const { warnings } = await stack.up(dev({ nodeGroups, ...NEXT }));
    expect(warnings).toEqual([expect.stringMatching(/"gpu" loses its imageId/)]);
    expect((await machines()).find(({ pool }) => pool === "gpu")!.image).toBe("node-image-1.34");
    expect((await stack.refresh()).steps).toEqual(NO_CHANGE);
    await stack.up(dev({ nodeGroups, ...NEXT, nodeCount: 2 }));
    await stack.up(dev({ nodeGroups: { gpu: {} }, ...NEXT, nodeCount: 2 }));
  });

  scenario("a rerun names the roll that a killed or timed-out run began, and sends nothing", async (tenant) => {
    const { stack, hold, tap, until, sizes } = tenant;
    const next = dev({ ...NEXT, nodeCount: 2 });
    const underWay = `dev: pool "default-worker" ${CHANGE}: may replace 2 machines (machines are changing already)`;
    await stack.up(dev({ nodeCount: 2 }));
    await hold(true);
    const killed = failure(stack.up(next));
    await until(async () => (await sizes())["default-master"] === "UPDATE_IN_PROGRESS");
    stack.kill();
    await killed;
    await timeOutAt(stack, next, /pools "default-master", "default-worker" are not ready/);
    expect(stack.last.lines).toContain(underWay);
    await stack.refresh();
    expect((await stack.preview(next)).lines).toContain(underWay);
    await hold(false);
    await stack.up(next);
    expect(tap.requests.filter(isUpgrade)).toHaveLength(1);
  });

  scenario("an upgrade that ends on another version is no success", async ({ stack, tap, addTemplate }) => {
    await stack.up(dev());
    // The provider is shown a tag that the driver does not find.
    const body = { ...(await addTemplate("1.35")), labels: { kube_tag: "v1.36.0" } };
    tap.rules.push(always(({ path }) => path.endsWith("k8s-1.35") || path.endsWith(body.uuid), { status: 200, body }));
    expect(await failure(stack.up(dev({ clusterTemplate: "k8s-1.35" })))).toMatch(
      /calls the upgrade complete, but it runs v1.35.0, and not its template's v1.36.0/,
    );
  });

  scenario("a cluster whose template cannot be read is refreshed, changed, upgraded and deleted", async (tenant) => {
    const { stack, tap, templates, clusters, machines } = tenant;
    await stack.up(dev());
    const hidden = ({ path }: Tapped) => [templates.old.uuid, "k8s-1.33"].includes(path.split("/").at(-1)!);
    const notFound = ({ path }: Tapped) => ({
      status: 404,
      body: { errors: [{ detail: `ClusterTemplate ${path.split("/").at(-1)} could not be found.` }] },
    });
    tap.rules.push(always(hidden, notFound));
    expect((await stack.refresh()).steps).toEqual(NO_CHANGE);
    await stack.up(dev({ nodeCount: 2 }));
    expect(await failure(stack.preview(dev({ clusterTemplate: "k8s-2" })))).toMatch(/"k8s-2" does not exist/);
    await stack.up(dev({ nodeCount: 2, ...NEXT }));
    expect(versionsOf(await machines())).toEqual(["1.34.0"]);
    await stack.destroy();
    expect(await clusters()).toEqual([]);
  });
});

useMagnum("real helm").scenario("a template that the operator hides loses no cluster", async (tenant, rig) => {
  const { stack, name, clusters } = tenant;
  const admin = await logIn(rig.keystone, "admin", rig.magnum);
  const template = { name, coe: "kubernetes", image_id: "node-image-1.33", public: true, ...rig.template };
  const { uuid } = await admin("POST", "/clustertemplates", template);
  const hide = (value: boolean) =>
    admin("PATCH", `/clustertemplates/${uuid}`, [{ op: "replace", path: "/hidden", value }]);
  await stack.up(dev({ clusterTemplate: name }));
  await hide(true);
  for (const command of [() => stack.refresh(), () => stack.destroy()]) {
    expect(await failure(command())).toMatch(/cannot show a cluster whose template is hidden/);
  }
  await hide(false);
  await stack.destroy();
  expect(await clusters()).toEqual([]);
});

useMagnum("heat").scenario("the Heat driver gets a call for each group, also across a failure", async (tenant) => {
  const { stack, tap, templates, writesOf, machines } = tenant;
  const inputs = { maxBatchSize: 2, nodeGroups: { a: { nodeCount: 4 }, held: { labels: { kube_tag: "v1.33.0" } } } };
  await stack.up(dev(inputs));
  const byUuid = dev({ ...inputs, clusterTemplate: templates.old.uuid.toUpperCase() });
  expect((await stack.preview(byUuid)).lines).toEqual([
    `dev: clusterTemplate k8s-1.33 -> ${templates.old.uuid}: in place`,
  ]);

  tap.rules.push(first((request) => isUpgrade(request) && request.body.nodegroup, { status: 403 }));
  tap.rules.push(first(isUpgrade, { after: "reset" }));
  const upgrade = { cluster_template: templates.next.uuid, max_batch_size: 2 };
  const ofGroup = ["POST actions/upgrade", { ...upgrade, nodegroup: expect.any(String) }];
  expect(await writesOf(() => failure(stack.up(dev({ ...inputs, ...NEXT }))))).toEqual([
    ["POST actions/upgrade", upgrade],
    ofGroup,
  ]);
  expect(stack.last.lines).toEqual([
    `dev: pool "a" ${CHANGE}: replaces 4 machines`,
    `dev: pool "default-master" ${CHANGE}: replaces 1 machine`,
    `dev: pool "default-worker" ${CHANGE}: replaces 1 machine`,
    `dev: pool "held" ${CHANGE}: may replace 1 machine (the platform does not say)`,
  ]);

  await stack.refresh();
  expect(await writesOf(() => stack.up(dev({ ...inputs, ...NEXT })))).toEqual([ofGroup]);
  expect(stack.last.changes).toMatchObject([{ pool: "a", effect: "rolls", machines: { count: 4 } }]);
  expect((await machines()).filter(({ version }) => version !== "1.34.0")).toMatchObject([{ pool: "held" }]);
  expect((await stack.refresh()).steps).toEqual(NO_CHANGE);
});
