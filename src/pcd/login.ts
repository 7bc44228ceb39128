import { z } from "zod";
import { messageOf } from "../core/errors";
import type { Http } from "../core/http/client";
import { hasStatus } from "../core/http/error";
import type { Grant } from "../core/http/token";
import type { Account } from "../openstack/account";
import { type KeystoneLogin, keystoneLogin } from "../openstack/keystone";

/** Through Keystone to a Dex token. `http` has the installation's origin as its base URL. */
export async function logIn(http: Http, account: Account): Promise<Grant & Pick<KeystoneLogin, "project">> {
  const { token, project } = await keystoneLogin(http, account, "/keystone/v3");
  const headers = { "x-auth-token": token };
  const clients = await http.json(z.object({ kubernetes: z.string() }), { path: "/resmgr/v2/dexclients", headers });
  http.session.credentials.add(clients.kubernetes);
  // Not `offline_access`, which would cancel the user's previous refresh token.
  const body = new URLSearchParams({
    grant_type: "password",
    client_id: "kubernetes",
    client_secret: clients.kubernetes,
    username: account.username ?? "",
    password: account.password ?? "",
    scope: "openid groups email profile",
  });
  const grantSchema = z.object({ id_token: z.string(), expires_in: z.number().optional() });
  const grant = await http
    .json(grantSchema, { method: "POST", path: "/dex/token", body, repeatable: true })
    .catch((error: unknown) => {
      throw hasStatus(error, 400, 401)
        ? new Error(`the Dex login was refused (${messageOf(error)}). ${account.advice}`)
        : error;
    });
  return {
    token: grant.id_token,
    expiresAt: grant.expires_in && http.session.clock.now() + 1000 * grant.expires_in,
    project,
  };
}
