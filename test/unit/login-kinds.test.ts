import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Session } from "../../src/core/session";
import { type Address, connect } from "../../src/pcd/connect";
import { deploymentUnit } from "../contract/api";
import { HOST, type Installation, openInstallation, openrcFor, PASSWORD, secondFactor } from "../support/installation";
import { BASE } from "../support/scenario";
import { failure, Stack } from "../support/stack";

// Every host name here leads through the installation's loopback proxy.

let site: Installation;
let fresh: Pick<Installation, "keystone" | "dex">;
let warnings: string[];
const sessions: Session[] = [];
beforeAll(async () => {
  site = await openInstallation();
  fresh = structuredClone({ keystone: site.keystone, dex: site.dex });
});
beforeEach(() => {
  warnings = [];
  site.tap.requests.length = site.proxy.tunnels.length = 0;
  Object.assign(site.keystone, fresh.keystone);
  site.dex.connectors = fresh.dex.connectors;
});
afterAll(() => Promise.all([...sessions.map((session) => session.close()), site.close()]));

const NO_PASSWORD = { OS_USERNAME: "", OS_PASSWORD: "", OS_PROJECT_NAME: "", OS_USER_DOMAIN_NAME: "" };
const CREDENTIAL = { ...NO_PASSWORD, OS_APPLICATION_CREDENTIAL_ID: "ac", OS_APPLICATION_CREDENTIAL_SECRET: PASSWORD };
const acme = { id: "d1", name: "acme" };
const unit = (more: object): Address => ({ deploymentUnit: { ...deploymentUnit, ...more } });

async function logIn(env: object = {}, address = unit({})) {
  sessions.push(new Session({ env: openrcFor(site, env), warn: (message) => warnings.push(message) }));
  const connection = await connect(sessions.at(-1)!, address);
  await connection.http.endpoint.token!.get();
  return connection;
}
const sentToDex = () =>
  site.sentTo("/dex/token").map(({ body }) => {
    const form = new URLSearchParams(body);
    return ["connector_id", "username", "password"].map((field) => form.get(field));
  });

describe("kinds of login", () => {
  test.each([
    ["an application credential", CREDENTIAL],
    ["a Keystone token", { ...NO_PASSWORD, OS_TOKEN: "keystone-token" }],
  ])("%s brings its project, and reaches Dex as a token", async (_kind, env) => {
    site.keystone.project = { id: "p2", name: "Web_Shop", domain: acme };
    expect(await logIn(env)).toMatchObject({
      place: `https://${HOST}/oidc-proxy/Web_Shop/r1 (namespace pcd-acme-web-shop)`,
      tenant: { keystoneTenant: "Web_Shop", keystoneDomain: "acme" },
    });
    expect(sentToDex()).toEqual([[null, "_TOKEN_", "keystone-token"]]);
    expect(site.sentTo("/auth/tokens")).toHaveLength(1);
  });

  test.each([
    ["a password", {}],
    ["an application credential", CREDENTIAL],
  ])("%s that needs a second factor is pointed to a token", async (_kind, env) => {
    site.tap.rules.unshift(secondFactor);
    await expect(logIn(env).finally(() => site.tap.rules.shift())).rejects.toThrow(
      /^Keystone asks this user for a second factor \(password and totp\)\. .* OS_TOKEN, and set OS_AUTH_TYPE to "token"\.$/,
    );
    expect(sentToDex()).toEqual([]);
  });

  test("with a password beside it, an application credential goes to Keystone and the password to Dex", async () => {
    await logIn({ OS_APPLICATION_CREDENTIAL_ID: "ac", OS_APPLICATION_CREDENTIAL_SECRET: PASSWORD });
    expect(site.sentTo("/auth/tokens")[0]!.body.auth.identity.methods).toEqual(["application_credential"]);
    expect(sentToDex()).toEqual([[null, expect.not.stringContaining("_TOKEN_"), PASSWORD]]);
  });

  test("the password of another domain's user never goes to the default connector", async () => {
    site.keystone.user = { name: "ops", domain: acme };
    const env = { OS_USERNAME: "ops", OS_USER_DOMAIN_NAME: "acme" };
    await logIn(env);
    site.dex.connectors = ["acme", "ldap"];
    await logIn(env);
    await logIn({ ...env, PCD_DEX_CONNECTOR: "ldap" });
    expect(sentToDex()).toEqual([
      ["acme", "ops", PASSWORD],
      [null, "_TOKEN_", "keystone-token"],
      ["acme", "ops", PASSWORD],
      ["ldap", "ops", PASSWORD],
    ]);
    site.dex.connectors = [];
    expect(await failure(logIn(env))).toMatch(/Keystone accepted the login, but Dex refused it.*PCD_DEX_CONNECTOR/);
  });

  test("the namespace has the project's domain, not the user's", async () => {
    const { namespace, tenant } = await logIn({ OS_USER_DOMAIN_NAME: "acme", OS_PROJECT_DOMAIN_ID: "default" });
    expect([namespace, tenant]).toEqual([
      "pcd-default-service",
      { keystoneTenant: "service", keystoneDomain: "default" },
    ]);
    expect((await logIn({ PCD_NAMESPACE: "given" })).tenant).toBeUndefined();
  });

  test("a stale password is tried once for all regions, and fails the preview", async () => {
    const program = Object.fromEntries(
      ["r1", "r2", "r3"].map((region) => [region, { inputs: { ...BASE, ...unit({ region }) } }]),
    );
    const stack = new Stack({ env: openrcFor(site, { OS_PASSWORD: "stale" }) });
    expect(await failure(stack.up(program))).toContain("the Keystone login was refused");
    expect(site.tap.requests).toHaveLength(1);
    expect(await failure(stack.preview(program))).toContain("the Keystone login was refused");
    expect(site.tap.requests).toHaveLength(2);
  });
});

describe("where a login is sent", () => {
  test.each([
    ["another installation in the domain", { name: "pdc" }],
    ["a name that only starts alike", { name: "pc" }],
    ["the end of the domain", { domain: "com" }],
  ])("not to %s", async (_what, mistyped) => {
    expect(await failure(logIn({}, unit(mistyped)))).toContain(`the login is for ${HOST}`);
    expect(site.proxy.tunnels).toEqual([]);
  });

  test("not anywhere, if its Keystone is in a profile that we cannot read", async () => {
    const file = join(site.folder, "public.yaml");
    writeFileSync(file, "clouds: { ovh: { profile: ovh, auth: { username: u, password: p, project_name: service } } }");
    const env = { ...NO_PASSWORD, OS_AUTH_URL: "", OS_CLOUD: "ovh", OS_CLIENT_CONFIG_FILE: file };
    expect(await failure(logIn(env))).toContain('no clouds-public.yaml gives one for its profile "ovh"');
    expect(site.proxy.tunnels).toEqual([]);
  });

  test("to a host that no auth URL vouches for, only with a warning", async () => {
    await logIn();
    await logIn({}, unit({ region: "r2" }));
    await logIn({ OS_AUTH_URL: "", PCD_ENDPOINT: site.tap.url });
    expect(warnings).toEqual([]);
    await logIn({ OS_AUTH_URL: "" });
    await logIn({ PCD_ENDPOINT: site.tap.url });
    expect(warnings).toEqual([
      expect.stringMatching(/sent to pcd-r1.example.com.*OS_AUTH_URL or PCD_ENDPOINT/),
      expect.stringContaining(`is for ${HOST}, but is sent to 127.0.0.1`),
    ]);
  });

  test("an openrc file names the installation, with or without the region in its host", async () => {
    const place = `https://${HOST}/oidc-proxy/service/r1 (namespace pcd-default-service)`;
    const OS_AUTH_URL = "https://pcd.example.com/keystone/v3";
    expect((await logIn({ OS_REGION_NAME: "r1" }, {})).place).toBe(place);
    expect((await logIn({ OS_REGION_NAME: "r1", OS_AUTH_URL }, {})).place).toBe(place);
    expect(await failure(logIn({ OS_REGION_NAME: "Infra", OS_AUTH_URL }, {}))).toContain("to the clusters' region");
    const otherCloud = { OS_REGION_NAME: "r1", OS_AUTH_URL: "https://identity.example.com/v3" };
    expect(await failure(logIn(otherCloud, {}))).toContain("the installation is not known");
  });
});

describe("the clusters' OpenStack project", () => {
  beforeEach(() => {
    const endpoints = ["r1", "r2"].map((region) => ({
      interface: "public",
      region,
      url: `https://pcd-${region}.example.com/nova`,
    }));
    site.keystone.catalog = [{ type: "compute", endpoints }];
  });
  const cloudOf = async (...args: Parameters<typeof logIn>) => (await logIn(...args)).cloud();

  test("is in the clusters' region, and costs no second login", async () => {
    const cloud = await cloudOf({ OS_REGION_NAME: "Infra" }, unit({ region: "r2" }));
    expect(cloud!.url("compute")).toBe("https://pcd-r2.example.com/nova");
    expect(site.sentTo("/auth/tokens")).toHaveLength(1);
  });

  test("is not another project, one of the same name in another domain, or one of another cloud", async () => {
    expect(await cloudOf({}, unit({ keystoneTenant: "shop" }))).toBeUndefined();
    expect(await cloudOf({}, unit({ keystoneDomain: "acme" }))).toBeUndefined();
    site.proxy.tunnels.length = 0;
    expect(await cloudOf({ PCD_TOKEN: "t", OS_AUTH_URL: "https://other.example.com/v3" })).toBeUndefined();
    expect(await cloudOf({ PCD_TOKEN: "t", OS_AUTH_URL: "" })).toBeUndefined();
    expect(site.proxy.tunnels).toEqual([]);
    expect((await cloudOf({ PCD_TOKEN: "t" }))!.project.id).toBe("p1");
  });
});
