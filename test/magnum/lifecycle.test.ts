import { Run } from "../../src/core/lifecycle/run";
import { Session } from "../../src/core/session";
import { provider as kubeconfigProvider } from "../../src/magnum/kubeconfig-provider";
import { clusterInfo, clusterInfos, templateInfo } from "../../src/magnum/server/cluster-info";
import { logIn } from "../magnum-rig/client";
import { useMagnum } from "../magnum-rig/suite";
import { dev, isCreate } from "../magnum-rig/tenant";
import { failure, Stack } from "../support/stack";
import { always, first, type Tapped } from "../support/wiretap";

const { open, scenario } = useMagnum();

const isClusterRead = ({ method, path }: Tapped) => method === "GET" && /^\/v1\/clusters\/[\da-f-]{36}$/.test(path);
const magnumError = (status: number, detail: string) => ({ status, body: { errors: [{ status, detail }] } });

describe("identity", () => {
  scenario(
    "a killed create is adopted, and a forced replacement is announced",
    async ({ stack, hold, until, sizes, clusters }) => {
      const inputs = { nodeGroups: { gpu: {} } };
      await hold(true);
      const killed = failure(stack.up(dev(inputs)));
      await until(async () => (await sizes())["default-worker"]);
      stack.kill();
      expect([await killed, stack.state]).toEqual(["killed", {}]);
      await hold(false);
      expect((await stack.preview(dev(inputs))).changes).toContainEqual(expect.objectContaining({ action: "adopt" }));
      await stack.up(dev(inputs));
      expect((await clusters()).map(({ uuid }) => uuid)).toEqual([stack.state.dev!.id]);
      expect(await sizes()).toEqual({ "default-master": 1, "default-worker": 1, gpu: 1 });

      // For `up --replace` the engine checks the inputs as if there were no state.
      stack.state = {};
      const { warnings } = await stack.preview(dev(inputs, { deleteBeforeReplace: true }));
      expect(warnings).toEqual([expect.stringMatching(/may replace the cluster[^]*created with .*: adds 3 machines/)]);
    },
  );

  scenario("adopting another organization's cluster leaves its groups alone", async ({ env, sizes, api }) => {
    const [acme, beta] = [new Stack({ env }, "prod", "acme"), new Stack({ env }, "prod", "beta")];
    await acme.up(dev({ nodeGroups: { a: {} } }));
    const adopt = acme.state.dev!.id;
    await beta.up(dev({ adopt }));
    await beta.refresh();
    await beta.up(dev({ adopt }));
    expect(await sizes()).toMatchObject({ a: 1 });
    expect((await api("GET", "/clusters/dev/nodegroups/a")).labels.pulumi_pcdk_group).toBe("acme/infra/prod/dev");
  });

  scenario("a group that we failed to add, and that someone else then made, is not ours", async (tenant) => {
    const { stack, tap, sizes } = tenant;
    const adopt = await tenant.createOutside();
    const [without, added] = [dev({ adopt }), dev({ adopt, nodeGroups: { gpu: {} } })];
    await stack.up(without);
    tap.rules.push(
      first(({ method, path }) => method === "POST" && path.endsWith("/nodegroups"), magnumError(400, "no quota")),
    );
    expect(await failure(stack.up(added))).toContain("no quota");
    await tenant.addGroupOutside("gpu");

    expect(await failure(stack.preview(added))).toContain("is someone else's");
    await stack.up(without);
    expect(await sizes()).toMatchObject({ gpu: 1 });
  });

  scenario("a create that never arrived is not sent twice in one run", async ({ stack, tap, clusters }) => {
    tap.rules.push(first(isCreate, "reset"));
    expect(await failure(stack.up(dev()))).toMatch(/may have been created/);
    expect([tap.requests.filter(isCreate).length, await clusters()]).toEqual([1, []]);
  });

  scenario("among clusters of one name, only a UUID chooses", async ({ stack, env, createOutside, clusters }, rig) => {
    const [one, other] = await Promise.all([createOutside(), createOutside({ node_count: 2 })]);
    await Promise.all(["a", "b"].map((name) => createOutside({ name })));
    expect(await failure(stack.preview(dev({ adopt: true })))).toMatch(new RegExp(`several.*${other}`));

    const session = new Session({ env });
    expect((await clusterInfos(session, undefined)).map(({ name }) => name)).toEqual(["a", "b", "dev", "dev"]);
    expect(await failure(clusterInfo(session, undefined, "dev"))).toMatch(/several have this name/);
    expect(await failure(clusterInfo(session, undefined, "c"))).toMatch(/has none/);
    expect(await clusterInfo(session, undefined, one.toUpperCase())).toMatchObject({
      id: one,
      liveVersion: "1.33.0",
    });
    await session.close();

    const admin = { OS_AUTH_URL: rig.keystone, OS_USERNAME: "admin", OS_PASSWORD: "admin", OS_PROJECT_NAME: "admin" };
    const administrator = new Session({ env: admin });
    expect(await clusterInfos(administrator, undefined).finally(() => administrator.close())).toEqual([]);

    await stack.up(dev({ adopt: other, nodeCount: 2 }));
    await stack.destroy();
    expect((await clusters()).filter(({ name }) => name === "dev").map(({ uuid }) => uuid)).toEqual([one]);
  });

  scenario("only Magnum's own 404, in the same project, means gone", async ({ stack, tap, api, until, clusters }) => {
    tap.rules.push(
      first(isClusterRead, ({ path }) => magnumError(404, `Cluster ${path.slice(-36)} could not be found.`), 2),
      first(isClusterRead, magnumError(400, "Invalid input for field/attribute master_count. Value: '0'."), 2),
    );
    await stack.up(dev({ waitFor: "none" }));
    for (const answer of [
      { status: 404, body: "<h1>Not Found</h1>" },
      magnumError(404, "The resource could not be found."),
      magnumError(403, "no"),
    ]) {
      tap.rules = [always(isClusterRead, answer)];
      expect(await failure(stack.refresh())).toContain(`answered ${answer.status}`);
    }
    tap.rules = [];
    const elsewhere = await open();
    elsewhere.stack.state = stack.state;
    expect(await failure(elsewhere.stack.refresh().finally(elsewhere.close))).toMatch(/last seen at/);

    await until(async () => (await clusters())[0].status === "CREATE_COMPLETE");
    await api("DELETE", "/clusters/dev");
    await until(async () => (await clusters()).length === 0);
    expect(await failure(stack.up(dev({ nodeCount: 2 })))).toMatch(/deleted outside Pulumi/);
    expect((await stack.refresh()).steps).toEqual({ dev: "delete" });
  });
});

describe("login", () => {
  scenario("finds Magnum in the catalog, and says what is wrong", async ({ login }) => {
    const warningsWith = async (env: object) =>
      (await new Stack({ env: { ...login, MAGNUM_PREFLIGHT: "off", ...env } }).preview(dev())).warnings;
    expect(await warningsWith({ OS_AUTH_URL: login.OS_AUTH_URL.replace("v3", ""), OS_INTERFACE: "publicURL" })).toEqual(
      [],
    );
    const faults: [object, RegExp][] = [
      [{ OS_REGION_NAME: "Mars" }, /OS_REGION_NAME to a region that has Magnum: RegionOne/],
      [{ OS_INTERFACE: "internal" }, /no Magnum endpoint for the login's interface. Set MAGNUM_ENDPOINT/],
      [{ OS_PROJECT_NAME: "" }, /Set OS_PROJECT_NAME/],
      [{ OS_USERNAME: "" }, /no OpenStack login/],
    ];
    for (const [env, warning] of faults) expect(await warningsWith(env)).toEqual([expect.stringMatching(warning)]);
    expect(await failure(warningsWith({ OS_PASSWORD: "wrong-password" }))).toContain("Keystone login was refused");
  });

  scenario("an application credential on a named connection changes a cluster", async (tenant, rig) => {
    const keystone = await logIn(rig.keystone, tenant.name);
    const { application_credential: made } = await keystone("POST", `/users/${tenant.userId}/application_credentials`, {
      application_credential: { name: "ci" },
    });
    const stack = new Stack({
      env: {
        MAGNUM_CI_PREFLIGHT: "off",
        MAGNUM_CI_AUTH_URL: rig.keystone,
        MAGNUM_CI_APPLICATION_CREDENTIAL_ID: made.id,
        MAGNUM_CI_APPLICATION_CREDENTIAL_SECRET: made.secret,
      },
    });
    expect((await stack.preview(dev({ connection: "ci" }))).warnings).toEqual([
      expect.stringMatching(/use a password/),
    ]);
    const adopt = await tenant.createOutside();
    await stack.up(dev({ connection: "ci", adopt }));
    await stack.up(dev({ connection: "ci", adopt, nodeCount: 0 }));
    expect(await tenant.sizes()).toMatchObject({ "default-worker": 0 });
    const another = dev({ connection: "ci", name: "another" });
    expect(await failure(new Stack(stack.environment).up(another))).toMatch(/CREATE_FAILED.*trust/);
    expect(JSON.stringify(stack.state)).not.toContain(made.secret);
  });

  scenario("negotiates the microversion, and logs in again after a 401", async ({ stack, tap }) => {
    const versionsWith = async (max_version?: string) => {
      const body = { versions: [{ id: "v1", min_version: "1.1", max_version }] };
      tap.rules = max_version ? [first(({ path }) => path === "/", { status: 200, body })] : [];
      tap.requests.length = 0;
      await stack.preview(dev());
      return [...new Set(tap.requests.slice(1).map(({ headers }) => headers["openstack-api-version"]))];
    };
    expect(await versionsWith()).toEqual(["container-infra 1.10"]);
    expect(await versionsWith("1.14")).toEqual(["container-infra 1.10"]);
    expect(await versionsWith("1.9")).toEqual(["container-infra 1.9"]);
    expect(await versionsWith("1.8")).toEqual([]);
    expect(stack.last.warnings).toEqual([expect.stringMatching(/1.1 to 1.8, but 1.9 or 1.10 is needed/)]);

    const isList = ({ path }: Tapped) => path === "/v1/clusters/detail";
    tap.rules = [first(isList, { status: 401 })];
    tap.requests.length = 0;
    expect((await stack.preview(dev())).warnings).toEqual([]);
    expect(new Set(tap.requests.filter(isList).map(({ headers }) => headers["x-auth-token"])).size).toBe(2);
  });
});

scenario("a template is looked up by name or UUID", async ({ env, templates, addTemplate }) => {
  const session = new Session({ env });
  try {
    const found = await templateInfo(session, undefined, "k8s-1.34");
    expect(found).toMatchObject({
      id: templates.next.uuid,
      name: "k8s-1.34",
      version: "1.34.0",
      labels: { kube_tag: "v1.34.0", ingress_controller: "octavia" },
      imageId: "node-image-1.34",
      flavorId: "m1.small",
      masterLbEnabled: false,
    });
    expect(await templateInfo(session, undefined, found.id.toUpperCase())).toEqual(found);
    expect(await failure(templateInfo(session, undefined, "k8s-2"))).toMatch(/"k8s-2" does not exist/);
    expect(await failure(templateInfo(session, undefined, ""))).toMatch(/name must be a template's name or UUID/);
    await addTemplate("1.33");
    expect(await failure(templateInfo(session, undefined, "k8s-1.33"))).toMatch(/names several templates/);
  } finally {
    await session.close();
  }
});

scenario("a kubeconfig is issued again only on request, or when the authority changes", async (tenant) => {
  const { env, tap, createOutside, addTemplate } = tenant;
  await addTemplate("1.32", { tls_disabled: true });
  const [cluster, plain] = await Promise.all([createOutside(), createOutside({ cluster_template_id: "k8s-1.32" })]);
  const run = new Run({ env }, async () => undefined);
  const provider = kubeconfigProvider(run);
  try {
    const { id, outs } = await provider.create({ cluster });
    const changes = async (news: object) =>
      (await provider.diff(id, (await provider.read(id, outs)).props!, { cluster, ...news })).changes;
    expect([await changes({}), await changes({ generation: 2 })]).toEqual([false, true]);
    tap.rules.push(first(({ path }) => path.includes("certificates"), { status: 200, body: { pem: "rotated" } }));
    expect(await changes({})).toBe(true);

    const { kubeconfig } = (await provider.update(id, outs!, { cluster: plain })).outs!;
    expect(kubeconfig).toContain("server: https://kubernetes.example.com:6443");
    expect(kubeconfig).not.toContain("certificate");
    expect(await failure(provider.create({ cluster: tenant.templates.old.uuid }))).toMatch(/no such cluster/);
  } finally {
    await run.session.close();
  }
});
