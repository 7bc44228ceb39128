import { execFile } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { stringify } from "yaml";
import { trustFrom } from "../../src/core/http/transport";
import { Session } from "../../src/core/session";
import { Settings } from "../../src/core/settings";
import { readAccount } from "../../src/openstack/account";
import { openCloud } from "../../src/openstack/cloud";
import { type FakeKeystone, startKeystone } from "../support/keystone";
import { scratchFolder } from "../support/project";
import { toolFolder } from "../support/tools";

// For the same files and environment, we send the real openstacksdk's login to its Keystone, and use its endpoints.
// docs/reference/login.md names the two differences, which keep released programs working. Unit tests hold those.

interface Case {
  env?: Record<string, string>;
  files?: Record<string, object | string>;
}

/** Each case gets a path of its own on one server in place of this. */
const URL = "KEYSTONE";
const user = { username: "ops", password: "pw", user_domain_name: "acme" };
const project = { project_name: "shop", project_domain_name: "retail" };
const password = { auth_url: `${URL}/v3`, ...user, ...project };
const credential = { auth_url: `${URL}/v3`, application_credential_id: "ac1", application_credential_secret: "s" };
const nameOnly = { auth_url: `${URL}/v3`, username: "ops", password: "pw", project_name: "shop" };

const openrc = (options: object) =>
  Object.fromEntries(
    Object.entries({ region_name: "one", ...options }).map(([key, value]) => [`OS_${key.toUpperCase()}`, value]),
  );
const clouds = (prod: object) => ({ clouds: { prod } });
const entry = (auth: object, more: object = { region_name: "one" }) => clouds({ auth, ...more });
const selected = (files: Case["files"], env = {}): Case => ({ env: { OS_CLOUD: "prod", ...env }, files });
const cloud = (auth: object, more?: object, env = {}) => selected({ "clouds.yaml": entry(auth, more) }, env);
const other = entry({ ...password, username: "other" });
const lab = openrc({ ...password, auth_url: `${URL}/lab/v3`, password: "lab", region_name: "two", insecure: "true" });

const LOGINS: Record<string, [auth: object, more?: object]> = {
  "a password": [password],
  v3password: [password, { auth_type: "v3password" }],
  "a URL without its version": [{ ...password, auth_url: `${URL}/` }],
  "ids beside names": [{ ...password, project_id: "p1", user_domain_id: "d1" }],
  "a project domain's id beside its name": [{ ...password, project_domain_id: "d2" }],
  "a user id": [{ auth_url: `${URL}/v3`, user_id: "u1", password: "pw", project_id: "p1" }],
  "a tenant": [{ auth_url: `${URL}/v3`, ...user, tenant_name: "shop", project_domain_id: "d2" }],
  "one domain for both": [{ ...nameOnly, domain_name: "acme" }],
  "one domain id for both": [{ ...nameOnly, domain_id: "d1" }],
  "a default domain": [{ ...nameOnly, default_domain_name: "acme" }],
  "a trust": [{ auth_url: `${URL}/v3`, ...user, trust_id: "t1" }],
  "an application credential": [credential, { auth_type: "v3applicationcredential" }],
  "an application credential by name": [
    {
      auth_url: `${URL}/v3`,
      username: "ops",
      user_domain_name: "acme",
      application_credential_name: "ci",
      application_credential_secret: "s",
    },
    { auth_type: "v3applicationcredential" },
  ],
  "a token": [{ auth_url: `${URL}/v3`, token: "t", ...project }, { auth_type: "token" }],
  v3token: [{ auth_url: `${URL}/v3`, token: "t", project_id: "p1" }, { auth_type: "v3token" }],
  "an interface": [password, { interface: "internal" }],
  "an endpoint type": [password, { endpoint_type: "internal" }],
  "one service's interface and region": [password, { compute_interface: "internal", block_storage_region_name: "two" }],
  "endpoint overrides": [
    password,
    { compute_endpoint_override: `${URL}/nova`, volumev3_endpoint_override: `${URL}/cinder` },
  ],
  insecure: [password, { insecure: "true" }],
};

const CASES: Record<string, Case> = {
  ...Object.fromEntries(
    Object.entries(LOGINS).flatMap(([name, [auth, more]]) => [
      [`${name}, in the environment`, { env: openrc({ ...auth, ...more }) }],
      [`${name}, in clouds.yaml`, cloud(auth, { region_name: "one", ...more })],
    ]),
  ),
  "a cloud, with another's openrc file sourced": cloud(password, undefined, lab),
  "an application credential, with another's openrc file sourced": cloud(
    credential,
    { auth_type: "v3applicationcredential", region_name: "one" },
    lab,
  ),
  "a cloud, with another user's openrc file sourced": cloud(
    password,
    undefined,
    openrc({ ...password, username: "b" }),
  ),
  "a cloud, with another project's openrc file sourced": cloud(
    password,
    undefined,
    openrc({ ...password, project_name: "b" }),
  ),
  "the first of regions": cloud(password, { regions: ["two", "one"] }),
  "regions with commas": cloud(password, { region_name: "two,one" }),
  "a region's values": cloud(password, {
    regions: [{ name: "two", values: { interface: "internal", auth: { project_name: "second" } } }, "one"],
  }),
  "the region in a URL": cloud(
    { ...password, auth_url: `${URL}/{region_name}/v3` },
    { region_name: "two", compute_endpoint_override: `${URL}/{region_name}` },
  ),
  "a list of interfaces": cloud(password, { region_name: "one", interface: ["admin", "internal"] }),
  "verify: false": cloud(password, { region_name: "one", verify: false }),
  nulls: cloud(password, { region_name: "one", cacert: null, verify: true }),
  "keys outside auth": cloud(password, { region_name: "one", project_name: "outer", username: "outer" }),
  "keys with hyphens": cloud({ ...nameOnly, "user-domain-name": "acme", "project-domain-id": "d2" }),
  "secure.yaml": selected({
    "clouds.yaml": entry({ ...password, password: "old" }),
    ".config/openstack/secure.yaml": clouds({ auth: { password: "secure" } }),
  }),
  "secure.yaml alone": selected({ "secure.yaml": entry(password) }),
  "a profile": selected({
    "clouds.yaml": entry({ ...user, ...project }, { profile: "ours" }),
    "clouds-public.yaml": {
      "public-clouds": {
        ours: { auth: { auth_url: `${URL}/{region_name}/v3` }, regions: ["two", "one"], interface: "internal" },
      },
    },
  }),
  "a profile under its older key, with a region of our own": selected({
    "clouds.yaml": entry({ ...user, ...project }, { cloud: "ours", region_name: "one" }),
    "clouds-public.yml": { "public-clouds": { ours: { auth: { auth_url: `${URL}/v3` }, regions: ["two"] } } },
  }),
  "the working folder's file before the user's": selected({
    "clouds.yml": entry(password),
    ".config/openstack/clouds.yaml": other,
  }),
  "the user's file, with XDG_CONFIG_HOME elsewhere": selected(
    { ".config/openstack/clouds.yaml": entry(password) },
    { XDG_CONFIG_HOME: "/nonexistent" },
  ),
  OS_CLIENT_CONFIG_FILE: selected(
    { "mine.yaml": entry(password), "clouds.yaml": other },
    { OS_CLIENT_CONFIG_FILE: "mine.yaml" },
  ),
  "clouds.json": selected({ "clouds.json": JSON.stringify(entry(password), undefined, "\t") }),
  "anchors and a repeated key": selected({
    "clouds.yaml": `base: &base ${JSON.stringify(password)}\nclouds:\n  prod:\n    region_name: one\n    region_name: two\n    auth:\n      <<: *base\n      username: merged\n`,
  }),
};

const root = scratchFolder();
let keystone: FakeKeystone;
let prepared: { env: Record<string, string>; folder: string }[];
let theirs: object[];

/** The logins that were sent to one case's Keystone since the last call. */
function takeLogins(index: number) {
  const sent = keystone.logins().filter(({ path }) => path.startsWith(`/${index}/`));
  for (const login of sent) keystone.requests.splice(keystone.requests.indexOf(login), 1);
  return sent.map(({ path, body }) => ({ path, body }));
}

function prepare({ env, files = {} }: Case, index: number) {
  const folder = join(root, String(index));
  const fill = (text: string) => text.replaceAll(URL, `${keystone.url}/${index}`);
  mkdirSync(folder);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), fill(typeof content === "string" ? content : stringify(content)));
  }
  return { folder, env: { HOME: folder, ...JSON.parse(fill(JSON.stringify(env))) } };
}

async function ours({ env, folder }: (typeof prepared)[number]) {
  const settings = new Settings(new Session({ env, workingFolder: folder }), "magnum");
  try {
    const account = await readAccount(settings);
    const opened = await openCloud(settings, account);
    const { insecure } = trustFrom(settings, account);
    return { compute: opened.url("compute"), volume: opened.url("block-storage", "volumev3"), insecure };
  } finally {
    await settings.session.close();
  }
}

beforeAll(async () => {
  keystone = await startKeystone();
  prepared = Object.values(CASES).map(prepare);
  const python = promisify(execFile)(join(toolFolder("openstack"), "python"), [
    "-Wignore",
    join(__dirname, "openstacksdk.py"),
  ]);
  python.child.stdin!.end(JSON.stringify(prepared));
  const results: object[] = JSON.parse((await python).stdout);
  theirs = results.map((result, index) => ({ ...result, logins: takeLogins(index) }));
});
afterAll(async () => {
  await keystone.close();
  rmSync(root, { recursive: true });
});

test.each(Object.keys(CASES).map((name, index) => [name, index] as const))("%s", async (_name, index) => {
  expect(theirs[index]).toMatchObject({ logins: [expect.anything()] });
  expect({ ...(await ours(prepared[index]!)), logins: takeLogins(index) }).toEqual(theirs[index]);
});
