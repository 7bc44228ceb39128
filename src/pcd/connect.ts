import { NoCredentials } from "../core/errors";
import { Http, parseReply, urlPath } from "../core/http/client";
import { Token, tokenFromConfig, tokenFromEnv, type TokenSource } from "../core/http/token";
import { parseEndpoint, type Trust, trustFrom } from "../core/http/transport";
import type { Session } from "../core/session";
import { Settings, SIMULATING } from "../core/settings";
import { type Account, loginNames, readAccount } from "../openstack/account";
import { deploymentUnitSchema } from "./model/schema";
import type { DeploymentUnit } from "./spec";
import { logIn } from "./login";

/** One tenant of one region. */
export interface PcdConnection {
  http: Http;
  namespace: string;
  place: string;
}

export interface Address {
  connection?: string;
  deploymentUnit?: DeploymentUnit;
  /** From a cluster's id, which knows better than the settings. */
  namespace?: string;
}

interface Credential {
  token: Token;
  /** Logs in, if that is how the token comes, to learn a project that was given by its id. */
  project(): Promise<{ name: string; domain: { name: string } } | undefined>;
}

function credentialFor(settings: Settings, account: Account, origin: string, trust: Trust): Credential {
  let project: Awaited<ReturnType<Credential["project"]>>;
  const obtain = async (): ReturnType<typeof logIn> => {
    const grant = await logIn(new Http({ baseUrl: origin, trust }, settings.session), account);
    project = grant.project;
    return grant;
  };
  const login: TokenSource | undefined =
    account.username && account.password
      ? { obtain, advice: "The login worked, but its token was refused." }
      : undefined;
  const source = tokenFromEnv(settings) ?? (account.stored ? undefined : login) ?? tokenFromConfig(settings) ?? login;
  const token = new Token(source!, settings.session);
  return { token, project: () => token.get().then(() => project) };
}

const hasCredentials = (settings: Settings, { username, password }: Account): boolean =>
  Boolean(tokenFromEnv(settings) ?? tokenFromConfig(settings) ?? (username && password));

/** Reads `{name}-{region}.{domain}` backwards, for commands that are given no deployment unit. */
function unitAt(url: string | undefined, region: string | undefined): DeploymentUnit | undefined {
  const [label = "", ...domain] = url ? new URL(url).hostname.split(".") : [];
  const suffix = `-${region?.toLowerCase()}`;
  return region && label.endsWith(suffix)
    ? { name: label.slice(0, -suffix.length), region, domain: domain.join(".") }
    : undefined;
}

/** An openrc file of another cloud may still be sourced, and its password must not come here. */
function assertLoginIsFor(unit: DeploymentUnit, authUrl: string | undefined, settings: Settings): void {
  const host = authUrl && new URL(authUrl).hostname;
  if (!host || `.${host}`.endsWith(`.${unit.domain.toLowerCase()}`) || tokenFromEnv(settings)) return;
  throw new Error(
    `the login is for ${host}, but the deployment unit is in ${unit.domain}. ` +
      `Source that installation's openrc file, or confirm the host in ${settings.names("endpoint")}.`,
  );
}

export async function connect(session: Session, address: Address): Promise<PcdConnection> {
  const simulating = session.env[SIMULATING];
  const settings = new Settings(session, "pcd", simulating ? undefined : address.connection);
  const account = await session.shared(["pcd account", settings.connection], () => readAccount(settings));
  if (!hasCredentials(settings, account)) {
    throw new NoCredentials(`there are no credentials. Set ${loginNames(settings)}, or ${settings.envName("token")}.`);
  }
  const typed = settings.get("endpoint");
  const endpoint = typed && parseEndpoint(typed, settings.names("endpoint"));
  const authUrl = account.authUrl && parseEndpoint(account.authUrl, "the login's auth URL");
  const [, pathTenant, pathRegion] =
    /\/oidc-proxy\/([^/]+)\/([^/]+)$/.exec(endpoint ?? "")?.map(decodeURIComponent) ?? [];
  const unit = address.deploymentUnit
    ? parseReply(deploymentUnitSchema, address.deploymentUnit)
    : unitAt(endpoint ?? authUrl, pathRegion ?? account.regionName);
  if (!endpoint && !unit) throw new Error(`the installation is not known. Set ${settings.names("endpoint")}.`);
  if (!endpoint) assertLoginIsFor(unit!, authUrl, settings);

  const { origin } = new URL(endpoint ?? `https://${unit!.name}-${unit!.region}.${unit!.domain}`);
  const trust = session.shared(["pcd trust", settings.connection], () => trustFrom(settings, account));
  const credential = session.shared(["pcd token", settings.connection, origin], () =>
    credentialFor(settings, account, origin, trust),
  );
  const loginProject = (): ReturnType<Credential["project"]> =>
    account.projectId ? credential.project() : Promise.resolve(undefined);
  const tenant = async (setting: string): Promise<string> => {
    const name = unit?.keystoneTenant ?? pathTenant ?? account.projectName ?? (await loginProject())?.name;
    if (name) return name;
    throw new Error(
      `the tenant is not known. Set deploymentUnit.keystoneTenant, the login's project, or ${settings.names(setting)}.`,
    );
  };
  const derivedNamespace = async (): Promise<string> => {
    if (!unit) throw new Error(`the namespace is not known. Set ${settings.names("namespace")}.`);
    const domainId = account.projectDomainId ?? account.userDomainId ?? "default";
    const named =
      unit.keystoneDomain ??
      account.projectDomainName ??
      (domainId === "default" ? (account.userDomainName ?? domainId) : undefined);
    const domain = named ?? (await credential.project())?.domain.name;
    if (!domain)
      throw new Error(
        `the Keystone domain is not known. Set deploymentUnit.keystoneDomain or ${settings.names("namespace")}.`,
      );
    return `${unit.name}-${domain}-${await tenant("namespace")}`.toLowerCase().replaceAll("_", "-");
  };

  let baseUrl = endpoint ?? origin + urlPath`/oidc-proxy/${await tenant("endpoint")}/${unit!.region}`;
  let namespace = address.namespace ?? settings.get("namespace") ?? (await derivedNamespace());
  if (simulating) {
    // One simulator plays every region and connection.
    if (unit) baseUrl = baseUrl.replace(/[^/]+$/, unit.region);
    if (address.connection && !address.namespace)
      namespace += `-${address.connection.toLowerCase().replaceAll("_", "-")}`;
  }
  const http = session.shared(
    ["pcd http", settings.connection, baseUrl],
    () => new Http({ baseUrl, trust, token: credential.token }, session),
  );
  return {
    http,
    namespace,
    place: `${baseUrl} (namespace ${namespace})`,
  };
}
