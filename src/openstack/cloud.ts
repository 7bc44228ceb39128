import { NoCredentials } from "../core/errors";
import { Http } from "../core/http/client";
import { parseEndpoint, trustFrom } from "../core/http/transport";
import type { Settings } from "../core/settings";
import { type Account, loginAdvice } from "./account";
import { identityApi, type KeystoneLogin, keystoneAt } from "./keystone";
import { variableFor } from "./sources";

/** One OpenStack project in one region. `types` are a service's names in the catalog, the preferred one first. */
export interface Cloud {
  /** `domain` is the name of the project's domain. */
  project: { id: string; name: string; domain: string };
  /** The login's roles in the project. */
  roles: string[];
  /** A client for `url(...types)`. It is the same object each time, so that its callers can share what they fetch. */
  service(...types: string[]): Http | undefined;
  /** Undefined if the region has no such service, or if several regions have it and the login names none. */
  url(...types: string[]): string | undefined;
  /** The region of `url(...types)`, if the login or the catalog tells it. */
  region(...types: string[]): string | undefined;
  /** The regions that have the service at the login's interface. */
  regions(...types: string[]): string[];
  /** A client that sends the login's token to a URL from `url`, or to one that the user set. */
  client(url: string): Http;
  /** A client for the Keystone of the login, which the catalog need not list. */
  identity(): Http;
}

export type Catalog = NonNullable<KeystoneLogin["catalog"]>;

/** A setting for one service, such as `block_storage_interface`. */
const optionFor = ({ options }: Account, types: string[], ...keys: string[]): string | undefined =>
  keys.flatMap((key) => types.map((type) => options[`${type.replaceAll("-", "_")}_${key}`]?.trim())).find(Boolean);

function endpointsOf(catalog: Catalog, account: Account, types: string[]): { url: string; region: string }[] {
  const interfaces = optionFor(account, types, "endpoint_type", "interface") ?? account.interface ?? "public";
  const endpoints = types.flatMap((type) => catalog.flatMap((entry) => (entry.type === type ? entry.endpoints : [])));
  return interfaces
    .split(",")
    .flatMap((name) =>
      endpoints.filter((endpoint) => endpoint.interface === name.trim().toLowerCase().replace(/url$/, "")),
    )
    .map(({ url, region, region_id }) => ({ url, region: region_id ?? region ?? "" }));
}

function serviceRegion(catalog: Catalog, account: Account, types: string[]): string | undefined {
  const regions = new Set(endpointsOf(catalog, account, types).map(({ region }) => region));
  const only = regions.size === 1 ? [...regions][0] : undefined;
  return optionFor(account, types, "region_name") ?? account.regionName ?? only;
}

export function serviceUrl(catalog: Catalog, account: Account, types: string[]): string | undefined {
  const override = optionFor(account, types, "endpoint_override", "endpoint");
  if (override) return override;
  const wanted = serviceRegion(catalog, account, types);
  return endpointsOf(catalog, account, types).find(({ region }) => region === wanted)?.url;
}

/** Throws unless the account is a whole login. */
export function keystoneUrl(settings: Settings, account: Account): string {
  if (!account.method) throw new NoCredentials(`there is no OpenStack login${loginAdvice(settings, account)}`);
  const authSetting = variableFor(settings, "authUrl");
  if (!account.authUrl) throw new Error(`the login needs Keystone's URL. Set ${authSetting}.`);
  return parseEndpoint(account.authUrl, authSetting);
}

/** Logs in at the account's Keystone, once for the connection. */
export async function openCloud(settings: Settings, account: Account): Promise<Cloud> {
  const { session, product, connection } = settings;
  const authUrl = keystoneUrl(settings, account);
  const keystone = keystoneAt(authUrl, settings, account);
  const { project, roles = [], catalog = [] } = await keystone.login();
  if (!project) throw new Error(`the login names no project. Set ${variableFor(settings, "projectName")}.`);

  const url = (...types: string[]): string | undefined => {
    const found = serviceUrl(catalog, account, types);
    return found && parseEndpoint(found, `the ${types[0]} endpoint`);
  };
  const client = (baseUrl: string): Http =>
    session.shared(
      ["openstack service", product, connection, authUrl, baseUrl],
      () => new Http({ baseUrl, trust: trustFrom(settings, account), token: keystone.token }, session),
    );
  return {
    project: { id: project.id, name: project.name, domain: project.domain.name },
    roles: roles.map(({ name }) => name),
    service(...types) {
      const baseUrl = url(...types);
      return baseUrl ? client(baseUrl) : undefined;
    },
    url,
    region: (...types) => serviceRegion(catalog, account, types),
    regions: (...types) => [...new Set(endpointsOf(catalog, account, types).map(({ region }) => region))],
    client,
    identity: () => client(identityApi(authUrl)),
  };
}
