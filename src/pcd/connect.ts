import { Http, parseReply, urlPath } from "../core/http/client";
import { parseEndpoint, trustFrom } from "../core/http/transport";
import type { Session } from "../core/session";
import { Settings, SIMULATING } from "../core/settings";
import { type Account, readAccount } from "../openstack/account";
import type { Cloud } from "../openstack/cloud";
import type { Keystone } from "../openstack/keystone";
import { variableFor } from "../openstack/sources";
import { assertCredentials, authUrlOf, cloudAt, credentialFor, type Target } from "./credential";
import { isInfraRegion, originOf, readBaseUrl, slug, unitAt } from "./installation";
import { deploymentUnitSchema } from "./schema";
import type { DeploymentUnit } from "./spec";

/** One tenant of one region. */
export interface PcdConnection {
  settings: Settings;
  http: Http;
  namespace: string;
  place: string;
  /** The names that the namespace was made from. Absent if a setting or an id gave the namespace. */
  tenant?: { keystoneTenant?: string; keystoneDomain?: string };
  /** The clusters' own OpenStack project, if there is a login to it. Rejects if that login fails. */
  cloud(): Promise<Cloud | undefined>;
}

export interface Address {
  connection?: string;
  deploymentUnit?: DeploymentUnit;
  /** From a cluster's id, which knows better than the settings. */
  namespace?: string;
}

/** Where the settings lead, and as whom. Finding this out sends nothing. */
export async function locate(
  session: Session,
  address: Address,
): Promise<{ settings: Settings; account: Account; target: Target; endpoint?: string }> {
  const settings = new Settings(session, "pcd", session.env[SIMULATING] ? undefined : address.connection);
  const account = await session.shared(["pcd account", settings.connection], () => readAccount(settings));
  assertCredentials(settings, account);
  const typed = settings.get("endpoint");
  const endpoint = typed && parseEndpoint(typed, settings.names("endpoint"));
  const region = readBaseUrl(endpoint).region ?? account.regionName;
  const unit = address.deploymentUnit
    ? parseReply(deploymentUnitSchema, address.deploymentUnit)
    : unitAt(endpoint ?? authUrlOf(account), region);
  if (endpoint) return { settings, account, endpoint, target: { origin: new URL(endpoint).origin, unit, typed: true } };
  if (unit) return { settings, account, target: { origin: originOf(unit), unit, typed: false } };
  const [regionSetting, endpointSetting] = [variableFor(settings, "regionName"), settings.names("endpoint")];
  throw new Error(
    isInfraRegion(region)
      ? `the region "${region}" holds only Keystone. Set ${regionSetting} to the clusters' region, or set ${endpointSetting}.`
      : `the installation is not known. Set ${endpointSetting}${account.authUrl && !region ? `, or ${regionSetting}` : ""}.`,
  );
}

/** The name of the login's project. Keystone is asked only if the settings cannot say. */
async function projectName(account: Account, keystone: Keystone | undefined): Promise<string | undefined> {
  const { method, projectName, projectId, trustId } = account;
  const ask = method === "applicationCredential" || (!projectName && (projectId ?? trustId ?? method === "token"));
  return (ask ? (await keystone?.login())?.project?.name : undefined) ?? projectName;
}

/** The name of that project's domain. */
async function domainName(account: Account, keystone: Keystone | undefined): Promise<string | undefined> {
  const { method, projectId, projectDomainId, projectDomainName, userDomainId = "default", userDomainName } = account;
  const stated = projectDomainName ?? (projectDomainId === "default" ? projectDomainId : undefined);
  // A project that is given by its name alone is in the user's domain.
  const implied = projectDomainId
    ? undefined
    : (userDomainName ?? (userDomainId === "default" ? "default" : undefined));
  const ask = method === "applicationCredential" || (!stated && (!implied || projectId || method === "token"));
  return (ask ? (await keystone?.login())?.project?.domain.name : undefined) ?? stated ?? implied;
}

/** Whether the clusters at a base URL and in a namespace belong to an OpenStack project. */
function isProjectOf(baseUrl: string, namespace: string, { name, domain }: Cloud["project"]): boolean {
  const { tenant } = readBaseUrl(baseUrl);
  const isNamed = namespace.endsWith(slug("", domain, name));
  if (!tenant) return isNamed;
  // Projects of two domains may share a name. A namespace of the usual form tells them apart.
  return slug(tenant) === slug(name) && (isNamed || !namespace.endsWith(slug("", name)));
}

export async function connect(session: Session, address: Address): Promise<PcdConnection> {
  const { settings, account, target, endpoint } = await locate(session, address);
  const { origin, unit } = target;
  const { token, keystone } = credentialFor(settings, account, target);
  const tenantName = async (setting: string): Promise<string> => {
    const name = unit?.keystoneTenant ?? readBaseUrl(endpoint).tenant ?? (await projectName(account, keystone));
    if (name) return name;
    throw new Error(
      `the tenant is not known. Set deploymentUnit.keystoneTenant, the login's project, or ${settings.names(setting)}.`,
    );
  };

  let baseUrl = endpoint ?? origin + urlPath`/oidc-proxy/${await tenantName("endpoint")}/${unit!.region}`;
  let namespace = address.namespace ?? settings.get("namespace");
  let tenant: PcdConnection["tenant"];
  if (!namespace) {
    const namespaceSetting = settings.names("namespace");
    if (!unit) throw new Error(`the namespace is not known. Set ${namespaceSetting}.`);
    const domain = unit.keystoneDomain ?? (await domainName(account, keystone));
    if (!domain) {
      throw new Error(`the Keystone domain is not known. Set deploymentUnit.keystoneDomain or ${namespaceSetting}.`);
    }
    const keystoneTenant = await tenantName("namespace");
    // Keystone's "Default" is "default" in Platform9's API.
    tenant = { keystoneTenant, keystoneDomain: slug(domain) === "default" ? "default" : domain };
    namespace = slug(unit.name, domain, keystoneTenant);
  }
  if (session.env[SIMULATING]) {
    // One simulator plays every region and connection.
    if (unit) baseUrl = baseUrl.replace(/[^/]+$/, unit.region);
    if (address.connection && !address.namespace) namespace = slug(namespace, address.connection);
  }
  const http = session.shared(
    ["pcd http", settings.connection, baseUrl],
    () => new Http({ baseUrl, trust: trustFrom(settings, account), token }, session),
  );
  const cloud = async (): Promise<Cloud | undefined> => {
    const opened = await cloudAt(settings, account, target, readBaseUrl(baseUrl).region ?? unit?.region);
    return opened && isProjectOf(baseUrl, namespace, opened.project) ? opened : undefined;
  };
  return { http, namespace, place: `${baseUrl} (namespace ${namespace})`, tenant, cloud, settings };
}
