import { messageOf, NoCredentials, Refusal } from "../core/errors";
import { Token, tokenFromConfig, tokenFromEnv, type TokenSource } from "../core/http/token";
import { parseEndpoint } from "../core/http/transport";
import type { Settings } from "../core/settings";
import { type Account, loginAdvice } from "../openstack/account";
import { type Cloud, openCloud } from "../openstack/cloud";
import { type Keystone, keystoneAt } from "../openstack/keystone";
import { variableFor } from "../openstack/sources";
import { isHostOf } from "./installation";
import { keystoneOf, logIn } from "./login";
import type { DeploymentUnit } from "./spec";

/** The server that a connection leads to. */
export interface Target {
  origin: string;
  unit?: DeploymentUnit;
  /** The user typed the host in the `endpoint` setting. Otherwise it was put together from `unit`. */
  typed: boolean;
}

export interface Credential {
  token: Token;
  /** Present if the token comes from a login. */
  keystone?: Keystone;
}

/** A token that was given wins over a login, but a login in the environment wins over a token in stack config. */
function givenToken(settings: Settings, account: Account): TokenSource | undefined {
  const loginFirst = account.method && account.source !== "config";
  return tokenFromEnv(settings) ?? (loginFirst ? undefined : tokenFromConfig(settings));
}

export function assertCredentials(settings: Settings, account: Account): void {
  if (account.method ?? givenToken(settings, account)) return;
  throw new NoCredentials(`there are no credentials${loginAdvice(settings, account, settings.envName("token"))}`);
}

export const authUrlOf = ({ authUrl }: Account): string | undefined =>
  authUrl && parseEndpoint(authUrl, "the login's auth URL");

/** Whether a Keystone is that of the target's installation. */
function belongsTo({ origin, unit }: Target, authUrl: string): boolean {
  const [host, targetHost] = [new URL(authUrl).hostname, new URL(origin).hostname];
  return host === targetHost || (unit !== undefined && isHostOf(unit, host) && isHostOf(unit, targetHost));
}

/**
 * An openrc file of another cloud may still be sourced, or the unit may be mistyped, and the secret must not go there.
 * Returns a warning if the login is sent although its auth URL does not vouch for the target.
 */
function checkTarget(settings: Settings, account: Account, target: Target): string | undefined {
  const authUrl = authUrlOf(account);
  if (authUrl ? belongsTo(target, authUrl) : target.typed) return undefined;
  const [host, endpoint] = [new URL(target.origin).hostname, settings.names("endpoint")];
  if (!authUrl) {
    const fix = `Set ${variableFor(settings, "authUrl")} or ${endpoint}`;
    return `The login is sent to ${host}, which only deploymentUnit names. ${fix}, so that a typo cannot misdirect it.`;
  }
  const loginHost = new URL(authUrl).hostname;
  if (target.typed) return `The login is for ${loginHost}, but is sent to ${host}, since ${endpoint} names that host.`;
  throw new Error(
    `the login is for ${loginHost}, but the deployment unit is at ${host}. ` +
      `Source that installation's openrc file, or confirm the host in ${endpoint}.`,
  );
}

export function credentialFor(settings: Settings, account: Account, target: Target): Credential {
  const { session, connection } = settings;
  const given = givenToken(settings, account);
  if (given)
    return session.shared(["pcd token", connection, target.origin], () => ({ token: new Token(given, session) }));
  const warning = checkTarget(settings, account, target);
  return session.shared(["pcd token", connection, target.origin], () => {
    if (warning) session.warn(warning);
    const obtain = (): ReturnType<typeof logIn> => logIn(target.origin, settings, account);
    return {
      token: new Token({ obtain, advice: "The login worked, but its token was refused." }, session),
      keystone: keystoneOf(target.origin, settings, account),
    };
  });
}

/** The login's OpenStack project in the clusters' region, if the login is for the target's installation. */
export async function cloudAt(
  settings: Settings,
  account: Account,
  target: Target,
  region: string | undefined,
): Promise<Cloud | undefined> {
  if (!account.method) return undefined;
  const beside = givenToken(settings, account) !== undefined;
  const authUrl = beside ? authUrlOf(account) : `${target.origin}/keystone`;
  if (!authUrl || !belongsTo(target, authUrl)) return undefined;
  const { catalog = [] } = await keystoneAt(authUrl, settings, account)
    .login()
    .catch((error: unknown) => {
      // The clusters are reached with the given token, so this login's failure must not stop a change.
      throw beside && error instanceof Refusal ? new Error(messageOf(error)) : error;
    });
  const known = new Set(catalog.flatMap(({ endpoints }) => endpoints.map((at) => at.region_id ?? at.region ?? "")));
  const regionName =
    known.size === 1
      ? [...known][0]
      : ([...known].find((name) => name.toLowerCase() === region?.toLowerCase()) ?? region ?? account.regionName);
  // An endpoint override is for the login's own region.
  const options = (account.regionName ?? regionName) === regionName ? account.options : {};
  return openCloud(settings, { ...account, authUrl, regionName, options });
}
