import { randomUUID } from "node:crypto";
import { Refusal } from "../../src/core/errors";
import { Session } from "../../src/core/session";
import { Settings } from "../../src/core/settings";
import { readAccount } from "../../src/openstack/account";
import { openCloud } from "../../src/openstack/cloud";
import { create, logIn } from "../openstack-rig/client";
import { sharedServer } from "../servers/client";
import { suite } from "../support/suite";

const name = `login-${randomUUID()}`;
const sessions: Session[] = [];
afterAll(() => Promise.all(sessions.map((session) => session.close())));

test("a real Keystone accepts each kind of login from a user of another domain, and refuses wrong ones", async () => {
  // The current Keystone comes with five other services, which take over a minute to start. Magnum's rig has Debian's.
  const rig = await sharedServer(suite === "openstack" ? "openstack" : "magnum");
  const admin = await logIn(rig, "admin");
  const domain_id = await create(admin, "keystone", "/domains", { domain: { name } });
  const project = await create(admin, "keystone", "/projects", { project: { name: "shop", domain_id } });
  const user = await create(admin, "keystone", "/users", { user: { name: "ops", password: "typed", domain_id } });
  const { roles } = await admin("keystone", "GET", "/roles?name=member");
  await admin("keystone", "PUT", `/projects/${project}/users/${user}/roles/${roles[0].id}`);

  async function open(env: Record<string, string>) {
    sessions.push(new Session({ env: { OS_AUTH_URL: rig.keystone, ...env }, timing: { request: 300_000 } }));
    const settings = new Settings(sessions.at(-1)!, "pcd");
    const cloud = await openCloud(settings, await readAccount(settings));
    expect(cloud.project).toEqual({ id: project, name: "shop", domain: name });
    return cloud.client(rig.keystone);
  }
  const named = { OS_USERNAME: "ops", OS_USER_DOMAIN_NAME: name };
  const keystone = await open({ ...named, OS_PASSWORD: "typed", OS_PROJECT_NAME: "shop" });
  const body = { application_credential: { name: "ci", secret: "made" } };
  const made: any = await keystone.request({ method: "POST", path: `/users/${user}/application_credentials`, body });
  const byId = { OS_APPLICATION_CREDENTIAL_ID: made.json.application_credential.id };
  const credential = await open({ ...byId, OS_APPLICATION_CREDENTIAL_SECRET: "made", OS_PROJECT_NAME: "shop" });
  await open({ ...named, OS_APPLICATION_CREDENTIAL_NAME: "ci", OS_APPLICATION_CREDENTIAL_SECRET: "made" });
  await open({ OS_TOKEN: (await credential.endpoint.token!.get()).token, OS_PROJECT_ID: project });

  const identity = { methods: ["password"], password: { user: { id: user, password: "typed" } } };
  const unscoped = await keystone.request({ method: "POST", path: "/auth/tokens", body: { auth: { identity } } });
  await open({
    OS_TOKEN: String(unscoped.headers["x-subject-token"]),
    OS_PROJECT_NAME: "shop",
    OS_PROJECT_DOMAIN_NAME: name,
  });

  for (const wrong of [
    { OS_TOKEN: "expired" },
    { ...byId, OS_APPLICATION_CREDENTIAL_SECRET: "wrong" },
    { OS_APPLICATION_CREDENTIAL_ID: "deleted", OS_APPLICATION_CREDENTIAL_SECRET: "made" },
  ] as Record<string, string>[])
    await expect(open(wrong)).rejects.toThrow(Refusal);

  // Any two methods show it, and these need no device.
  const options = { multi_factor_auth_enabled: true, multi_factor_auth_rules: [["password", "token"]] };
  await admin("keystone", "PATCH", `/users/${user}`, { user: { options } });
  const password = { ...named, OS_PASSWORD: "typed", OS_PROJECT_NAME: "shop" };
  await expect(open(password)).rejects.toThrow(/second factor \((password and token|token and password)\).*OS_TOKEN/);
  // Keystone names only the rules that include the method that was used.
  await expect(open({ ...byId, OS_APPLICATION_CREDENTIAL_SECRET: "made" })).rejects.toThrow(
    /second factor\. .*OS_TOKEN/,
  );
  await expect(open({ ...password, OS_PASSWORD: "wrong" })).rejects.toThrow("the Keystone login was refused");

  const both = { ...identity, methods: ["password", "token"], token: { id: unscoped.headers["x-subject-token"] } };
  const auth = { identity: both, scope: { project: { id: project } } };
  const issued = await keystone.request({ method: "POST", path: "/auth/tokens", body: { auth } });
  await open({ ...password, OS_TOKEN: String(issued.headers["x-subject-token"]), OS_AUTH_TYPE: "token" });
});
