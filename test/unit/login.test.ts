import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { systemClock } from "../../src/core/time";
import { deploymentUnit, eventually, variablesOf } from "../contract/api";
import { HOST, type Installation, openInstallation, openrcFor, PASSWORD } from "../support/installation";
import { BASE, dev, inFlight } from "../support/scenario";
import { failure, Stack } from "../support/stack";
import { always, first, startWiretap } from "../support/wiretap";

let site: Installation;
beforeEach(async () => void (site = await openInstallation()));
afterEach(() => site.close());

const openrc = (more = {}) => openrcFor(site, more);
const direct = (more = {}) => {
  site.dex.valid.add("token-a");
  const { tap, platform, caFile } = site;
  return {
    PCD_ENDPOINT: tap.url,
    PCD_NAMESPACE: platform.namespace,
    PCD_CA_FILE: caFile,
    PCD_TOKEN: "token-a",
    ...more,
  };
};
const up = (env: Record<string, string>, inputs = {}, config: Record<string, unknown> = {}) =>
  new Stack({ env, config: (key) => config[key] }).up(dev({ waitFor: "none", ...inputs }));
const CREATED = "/oidc-proxy/service/r1/apis/cluster.x-k8s.io/v1beta1/namespaces/pcd-default-service/clusters";
const createdAt = () => site.sentTo("/clusters").find(({ status }) => status === 201)?.path;

test("an openrc file is all it takes, and ten clusters log in once", async () => {
  const program = Object.fromEntries([...Array(10).keys()].map((n) => [`c${n}`, { inputs: BASE }]));
  await new Stack({ env: openrc() }).up(program);
  expect(createdAt()).toBe(CREATED);
  expect(new Set(site.proxy.tunnels)).toEqual(new Set([`${HOST}:443`]));
  const user = { name: "ops@example.com", domain: { name: "Default" }, password: PASSWORD };
  expect(site.sentTo("/auth/tokens").map(({ body }) => body.auth.identity.password.user)).toEqual([user]);
  expect(site.sentTo("/dex/token").map(({ body }) => Object.fromEntries(new URLSearchParams(body)))).toEqual([
    {
      grant_type: "password",
      client_id: "kubernetes",
      client_secret: "s3",
      username: "ops@example.com",
      password: PASSWORD,
      scope: "openid groups email profile",
    },
  ]);
});

test("a new cluster's deployment unit names the tenant that chose its namespace, and spelling it out replaces nothing", async () => {
  Object.assign(site.keystone.project, { name: "shop" });
  const stack = new Stack({ env: openrc({ OS_PROJECT_NAME: "shop" }) });
  await stack.up(dev());
  const { body } = site.sentTo("/pcd-default-shop/clusters").find(({ status }) => status === 201)!;
  expect(variablesOf(body).deploymentUnit).toEqual({
    ...deploymentUnit,
    keystoneTenant: "shop",
    keystoneDomain: "default",
  });
  expect(stack.state.dev!.outputs.endpoint).toContain("dev.default-shop.");
  expect((await stack.refresh()).steps).toEqual({ dev: "same" });
  const spelledOut = dev({ deploymentUnit: { ...deploymentUnit, keystoneTenant: "shop" } });
  expect((await stack.preview(spelledOut)).changes.filter(({ effect }) => effect !== "in place")).toEqual([]);
});

test("a project given by its id is named by the login", async () => {
  await up(openrc({ OS_PROJECT_NAME: "", OS_PROJECT_ID: "p1" }));
  expect(createdAt()).toBe(CREATED);
});

test.each([
  ["plain", (text: string) => text],
  ["with CRLF and a BOM", (text: string) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["in UTF-16", (text: string) => Buffer.from(`\ufeff${text}`, "utf16le")],
])("a clouds.yaml, %s, with a numeric password", async (_form, save) => {
  const auth = `auth_url: https://${HOST}/keystone/v3\nusername: ops\npassword: 0123\nproject_name: service`;
  const text = `clouds:\n  pcd:\n    cacert: ${site.caFile}\n    auth:\n${auth.replace(/^/gm, "      ")}\n`;
  mkdirSync(join(site.folder, ".config/openstack"), { recursive: true });
  writeFileSync(join(site.folder, ".config/openstack/clouds.yaml"), save(text));
  await up({ ...site.reach, OS_CLOUD: "pcd" });
  expect(createdAt()).toBe(CREATED);
  expect(await failure(up({ ...site.reach, OS_CLOUD: "pdc" }))).toContain('has no cloud "pdc"; it has: pcd');
});

test("a wrong password is tried once, and not shown", async () => {
  const stack = new Stack({ env: openrc({ OS_PASSWORD: "marker-password" }) });
  const message = await failure(stack.up({ a: { inputs: BASE }, b: { inputs: BASE } }));
  expect(message).toMatch(/the Keystone login was refused.*Check the login's user, password/);
  expect(message).not.toContain("marker-password");
  expect(site.tap.requests).toHaveLength(1);
});

test("a login of another cloud is sent nowhere, and a tenant is never guessed", async () => {
  expect(await failure(up(openrc({ OS_AUTH_URL: "https://other.example/v3" })))).toContain("is for other.example");
  expect(await failure(up(openrc({ OS_PROJECT_NAME: "" })))).toContain("the tenant is not known");
  expect(site.proxy.tunnels).toEqual([]);
});

test("a token that is revoked during a wait is renewed once", async () => {
  await site.platform.holdMachines(true);
  const stack = new Stack({ env: openrc() });
  const flight = inFlight(stack.up(dev({ pools: { general: { replicas: 1 } } })));
  await eventually(
    async () => stack.last.statuses.at(-1),
    (status) => expect(status).toContain("0 of 1 machines ready"),
  );
  site.dex.valid.clear();
  await site.platform.holdMachines(false);
  await flight.done;
  expect(site.dex.issued).toBe(2);
});

test("a token is renewed before it expires", async () => {
  let skipped = 0;
  site.tap.rules.unshift(({ method, path }) => void (method === "POST" && path === CREATED && (skipped = 86_400_000)));
  const clock = { ...systemClock, now: () => Date.now() + skipped };
  await new Stack({ env: openrc(), clock }).up(dev({ waitFor: "none" }));
  expect([site.dex.issued, site.tap.requests.filter(({ status }) => status === 401)]).toEqual([2, []]);
});

test("token A creates and is revoked, and B destroys", async () => {
  const stack = new Stack({ env: direct() });
  await stack.up(dev());
  site.dex.valid = new Set(["token-b"]);
  expect(await failure(stack.destroy())).toContain("Put a current token in PCD_TOKEN");
  stack.environment.env.PCD_TOKEN = "token-b";
  await stack.destroy();
  expect(site.tap.writes().at(-1)).toMatchObject({ method: "DELETE", status: 200 });
});

test("a token file is read again after a 401", async () => {
  const file = join(site.folder, "token");
  writeFileSync(file, "expired\n");
  site.tap.rules.unshift(() => writeFileSync(file, "token-a\r\n"));
  await up(direct({ PCD_TOKEN: "", PCD_TOKEN_FILE: file }));
  expect(site.tap.requests.slice(0, 2).map(({ status }) => status)).toEqual([401, 200]);
});

test.each(["empty", "missing"])("a token file that is %s for a moment is read again", async (state) => {
  const file = join(site.folder, "token");
  writeFileSync(file, "expired");
  site.tap.rules.unshift(
    first(
      () => true,
      () => (state === "empty" ? writeFileSync(file, "") : rmSync(file)),
    ),
  );
  const sleep = async (ms: number, signal?: AbortSignal) => {
    if (site.tap.requests.length > 0) writeFileSync(file, "token-a");
    await systemClock.sleep(ms, signal);
  };
  await new Stack({ env: direct({ PCD_TOKEN: "", PCD_TOKEN_FILE: file }), clock: { ...systemClock, sleep } }).up(
    dev({ waitFor: "none" }),
  );
  expect(createdAt()).toBe(CREATED);
});

test("an endpoint and a token as people paste them", async () => {
  await up(direct({ PCD_ENDPOINT: ` ${site.tap.url.replace("https://", "")}/ `, PCD_TOKEN: "Bearer token-a\n" }));
  expect(createdAt()).toBe(CREATED);
});

test("the environment wins over stack config, whose stale token gets its own advice", async () => {
  await up(direct(), {}, { "pcd:token": "stale", "pcd:namespace": "other" });
  expect(createdAt()).toBe(CREATED);
  expect(await failure(up(direct({ PCD_TOKEN: "" }), {}, { "pcd:token": "stale" }))).toContain("--run-program");
});

test("a named connection has its own settings, and never the unprefixed ones", async () => {
  const inputs = { connection: "eu-west", deploymentUnit: { ...deploymentUnit, keystoneTenant: "service" } };
  const env = { ...openrc(), ...direct() };
  expect(await failure(up(env, inputs))).toContain("no credentials. Set PCD_EU_WEST_USERNAME");
  expect(site.tap.requests).toEqual([]);
  const connections = JSON.stringify({ "eu-west": { caFile: site.caFile, username: "eu-ops" } });
  await up({ ...env, PCD_EU_WEST_PASSWORD: PASSWORD }, inputs, { "pcd:connections": connections });
  expect([createdAt(), site.sentTo("/dex/token")[0]!.body]).toEqual([CREATED, expect.stringContaining("=eu-ops&")]);
});

test("a private CA must be trusted, or waived", async () => {
  expect(await failure(up(direct({ PCD_CA_FILE: "" })))).toMatch(/no trusted connection.*PCD_CA_FILE/);
  expect(site.tap.requests).toEqual([]);
  await up(direct({ PCD_CA_FILE: "" }), {}, { "pcd:insecure": "true" });
  expect(createdAt()).toBe(CREATED);
});

test("NO_PROXY goes around the proxy", async () => {
  await up(direct({ ...site.reach, NO_PROXY: "example.org, 127.0.0.1" }));
  expect([createdAt(), site.proxy.tunnels]).toEqual([CREATED, []]);
});

test("credentials follow no redirect", async () => {
  const elsewhere = await startWiretap(site.platform.endpoint);
  site.tap.rules.unshift(always(() => true, { status: 307, headers: { location: elsewhere.url } }));
  for (const env of [direct(), openrc()]) expect(await failure(up(env))).toContain("a redirect");
  await elsewhere.close();
  expect(elsewhere.requests).toEqual([]);
});

test("credentials go over plain HTTP only to loopback", async () => {
  // Refused when the client is made, so no name is looked up.
  const message = await failure(up(direct({ PCD_ENDPOINT: "http://pcd.invalid/oidc-proxy/service/r1" })));
  expect(message).toContain("credentials are never sent over plain HTTP");
});
