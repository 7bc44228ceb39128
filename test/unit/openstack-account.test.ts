import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { NoCredentials } from "../../src/core/errors";
import { trustFrom } from "../../src/core/http/transport";
import { Session } from "../../src/core/session";
import { Settings } from "../../src/core/settings";
import { readAccount } from "../../src/openstack/account";
import { openCloud } from "../../src/openstack/cloud";
import { type FakeKeystone, startKeystone } from "../support/keystone";
import { scratchFolder } from "../support/project";
import { failure } from "../support/stack";

// What openstacksdk does too is in test/openstack/openstacksdk.test.ts.

let prod: FakeKeystone, lab: FakeKeystone, folder: string;
const sessions: Session[] = [];
beforeEach(async () => {
  [prod, lab, folder] = [await startKeystone(), await startKeystone(), scratchFolder()];
});
afterEach(async () => {
  await Promise.all([prod.close(), lab.close(), ...sessions.splice(0).map((session) => session.close())]);
  rmSync(folder, { recursive: true });
});

function file(name: string, text: string) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), text);
}
const entry = (auth = {}, more = {}) =>
  stringify({
    clouds: { prod: { auth: { auth_url: prod.url, username: "ops", project_name: "shop", ...auth }, ...more } },
  });
const labOpenrc = () => ({ OS_AUTH_URL: lab.url, OS_USERNAME: "ops", OS_PASSWORD: "lab-password" });

function settingsWith(env: Record<string, string>, config: Record<string, string> = {}, within = "") {
  const session = new Session({
    env: { HOME: join(folder, "home"), ...env },
    config: (key) => config[key.replace("magnum:", "")],
    workingFolder: join(folder, within),
  });
  sessions.push(session);
  return new Settings(session, "magnum");
}
const open = async (...args: Parameters<typeof settingsWith>) => {
  const settings = settingsWith(...args);
  return openCloud(settings, await readAccount(settings));
};
const passwordsAt = (keystone: FakeKeystone) =>
  keystone.logins().map(({ body }) => body.auth.identity.password.user.password);

describe("two logins never mix", () => {
  test("a cloud's secret does not go to the Keystone of an openrc file", async () => {
    file("clouds.yaml", entry({ password: "prod-password" }));
    await open({ OS_CLOUD: "prod", OS_AUTH_URL: lab.url });
    file("clouds.yaml", entry({ password: "prod-password", auth_url: undefined }));
    expect(await failure(open({ OS_CLOUD: "prod", OS_AUTH_URL: lab.url }))).toContain('"prod" has no auth_url');
    expect([passwordsAt(prod), lab.requests]).toEqual([["prod-password"], []]);
  });

  test.each([
    ["Keystone", labOpenrc, "OS_AUTH_URL"],
    ["user", () => ({ OS_USERNAME: "other", OS_PASSWORD: "other-password" }), "OS_USERNAME"],
  ])("a cloud without a password does not borrow that of another %s", async (_what, env, key) => {
    file("clouds.yaml", entry());
    const opening = open({ OS_CLOUD: "prod", ...env() });
    await expect(opening).rejects.toThrow(NoCredentials);
    await expect(opening).rejects.toThrow(`its ${key} is not that of the cloud "prod"`);
    expect([prod.requests, lab.requests]).toEqual([[], []]);
  });

  test("the secret in stack config does not go to the Keystone of an openrc file", async () => {
    const config = { authUrl: prod.url, username: "ops", password: "prod-password" };
    expect(await failure(open({ ...labOpenrc(), OS_PASSWORD: "" }, config))).toContain("stack config is not used");
    await open(labOpenrc(), { applicationCredentialId: "ac", applicationCredentialSecret: "prod-secret" });
    expect([prod.requests, passwordsAt(lab)]).toEqual([[], ["lab-password"]]);
  });

  test("one login may be spread over clouds.yaml, the environment and stack config", async () => {
    file(
      "clouds.yaml",
      entry({ project_id: "p9" }, { regions: ["one", { name: "two", values: { interface: "internal" } }] }),
    );
    const env = { OS_PASSWORD: "typed", OS_PROJECT_NAME: "chosen", OS_REGION_NAME: "two" };
    const cloud = await open(env, { cloud: "prod", userDomainName: "acme" });
    const domain = { name: "acme" };
    expect(prod.logins()[0]!.body.auth).toEqual({
      identity: { methods: ["password"], password: { user: { name: "ops", domain, password: "typed" } } },
      scope: { project: { name: "chosen", domain } },
    });
    expect(cloud.url("compute")).toBe(`${prod.url}/compute/two/internal`);
    await open({ OS_CLOUD: "prod", ...labOpenrc(), OS_AUTH_URL: `${prod.url}/v3/` });
    expect(passwordsAt(prod)).toEqual(["typed", "lab-password"]);
  });
});

test.each(["v3oidcpassword", "v3totp", "v3multifactor", "v2password", "http_basic", "admin_token", "none"])(
  "the secret of the auth_type %s is sent nowhere",
  async (OS_AUTH_TYPE) => {
    expect(await failure(open({ ...labOpenrc(), OS_TOKEN: "t", OS_AUTH_TYPE }))).toContain(
      `"${OS_AUTH_TYPE}" is not supported`,
    );
    expect(lab.requests).toEqual([]);
  },
);

test("an application credential or a token needs no auth_type, and a token in scope is used as it is", async () => {
  await open({ OS_AUTH_URL: prod.url, OS_APPLICATION_CREDENTIAL_ID: "ac", OS_APPLICATION_CREDENTIAL_SECRET: "s" });
  expect(prod.logins()[0]!.body.auth.identity.methods).toEqual(["application_credential"]);
  const cloud = await open({ OS_AUTH_URL: lab.url, OS_TOKEN: "mine", OS_PROJECT_ID: "p0", OS_REGION_NAME: "one" });
  await cloud.service("compute")!.request({ path: "/flavors" });
  expect(lab.requests.map(({ method, path, headers }) => [method, path, headers["x-auth-token"]])).toEqual([
    ["GET", "/v3/auth/tokens", "mine"],
    ["GET", "/compute/one/public/flavors", "mine"],
  ]);
});

test("a region is never guessed, and a service has one client", async () => {
  const env = labOpenrc();
  const anywhere = await open(env);
  expect([anywhere.service("compute"), anywhere.regions("compute")]).toEqual([undefined, ["one", "two"]]);
  const cloud = await open({ ...env, OS_REGION_NAME: "two" });
  expect(cloud).toMatchObject({ project: { id: "p0", name: "some-project", domain: "Default" }, roles: ["member"] });
  expect(cloud.service("compute")).toBe(cloud.service("compute"));
  expect(cloud.service("image")).toBeUndefined();
});

test("files are found from the project's folder, though `main` runs the program in another", async () => {
  file("Pulumi.yaml", "main: src/");
  file("clouds.yaml", entry({ password: "project" }, { cacert: "ca.pem" }));
  file("home/.config/openstack/clouds.yaml", entry({ auth_url: lab.url, password: "user" }));
  file("ca.pem", "-----BEGIN project");
  file("src/beside.pem", "-----BEGIN beside");
  const caWith = async (env = {}) => {
    const settings = settingsWith({ OS_CLOUD: "prod", ...env }, {}, "src");
    return trustFrom(settings, await readAccount(settings)).ca;
  };
  expect([await caWith(), await caWith({ OS_CACERT: "beside.pem" })]).toEqual([
    "-----BEGIN project",
    "-----BEGIN beside",
  ]);
});

test("a last line of ---, a null and a numeric password are read, and broken YAML is not quoted", async () => {
  const text = `---\nclouds:\n  prod:\n    cacert: null\n    auth: { auth_url: "${prod.url}", username: ops, password: 0123 }\n---\n`;
  file("clouds.yaml", text.replace("cacert: ", "cacert:\u00a0"));
  expect(await failure(open({ OS_CLOUD: "prod" }))).toContain("line 4: a no-break space");
  file("clouds.yaml", text.replaceAll("\n", "\r"));
  await open({ OS_CLOUD: "prod" });
  expect(passwordsAt(prod)).toEqual(["0123"]);
  for (const password of ["*marker", "@marker", '"marker']) {
    file("clouds.yaml", text.replace("0123", password));
    const message = await failure(open({ OS_CLOUD: "prod" }));
    expect([message.includes("is not valid YAML"), message.includes("marker")]).toEqual([true, false]);
  }
});

test("a login in the environment wins over the cloud that stack config selects", async () => {
  file("clouds.yaml", entry({ password: "prod-password" }));
  await open({ ...labOpenrc(), OS_USERNAME: "ci" }, { cloud: "prod" });
  expect([prod.requests, passwordsAt(lab)]).toEqual([[], ["lab-password"]]);
});

test("a password in the environment replaces a cloud's, unless it is for another Keystone", async () => {
  file("clouds.yaml", entry({ password: "old" }));
  await open({ OS_CLOUD: "prod", OS_PASSWORD: "rotated" });
  await open({ OS_CLOUD: "prod", ...labOpenrc() });
  expect(passwordsAt(prod)).toEqual(["rotated", "old"]);
});

const credential = { application_credential_id: "ac", application_credential_secret: "ac-secret" };

test.each([
  ["applicationCredential", credential, "v3applicationcredential", { OS_USERNAME: "ops", OS_PASSWORD: "typed" }],
  ["password", { password: "filed" }, "password", { OS_TOKEN: "left-over" }],
  ["token", { password: "filed" }, "v3oidcpassword", { OS_TOKEN: "issued" }],
  [
    "applicationCredential",
    { password: "filed" },
    "password",
    { OS_APPLICATION_CREDENTIAL_ID: "ac", OS_APPLICATION_CREDENTIAL_SECRET: "ac-secret" },
  ],
])("the environment and stack config's cloud for one account log in by %s (%#)", async (method, auth, type, env) => {
  file("clouds.yaml", entry(auth, { auth_type: type }));
  const account = await readAccount(settingsWith({ OS_AUTH_URL: prod.url, ...env }, { cloud: "prod" }));
  expect([account.method, account.problem]).toEqual([method, undefined]);
});
