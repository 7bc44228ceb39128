import { z } from "zod";
import { NoCredentials } from "../../core/errors";
import { Http, type Request } from "../../core/http/client";
import { isTransient } from "../../core/http/error";
import { Token } from "../../core/http/token";
import { parseEndpoint, trustFrom } from "../../core/http/transport";
import type { Session } from "../../core/session";
import { Settings } from "../../core/settings";
import { type Account, loginNames, readAccount } from "../../openstack/account";
import { type KeystoneLogin, keystoneLogin } from "../../openstack/keystone";

/** One project's Magnum. */
export interface Connection {
  http: Http;
  place: string;
  projectId: string;
  /** The 10 of microversion 1.10. */
  microversion: number;
  byApplicationCredential: boolean;
}

const SERVICE_TYPES = ["container-infra", "container-infrastructure-management"];
/** Node groups came with 1.9, and empty ones with 1.10. Nothing later is used. */
const [OLDEST, NEWEST] = [9, 10];

/** Puts a request below /v1, at the site's microversion. */
export const versioned = ({ microversion }: Connection, request: Request): Request => ({
  ...request,
  path: `/v1${request.path}`,
  headers: { "openstack-api-version": `container-infra 1.${microversion}` },
});

function urlInCatalog({ catalog = [] }: KeystoneLogin, account: Account, settings: Settings): string {
  const kind = (account.interface ?? "public").replace(/URL$/, "");
  const offered = catalog
    .filter(({ type }) => SERVICE_TYPES.includes(type))
    .flatMap(({ endpoints }) => endpoints.filter((endpoint) => endpoint.interface === kind))
    .map(({ url, region, region_id }) => ({ url, region: region_id ?? region }));
  const chosen = offered.filter(({ region }) => region === (account.regionName ?? region));
  if (new Set(chosen.map(({ region }) => region)).size === 1) return chosen[0]!.url;
  if (offered.length === 0) {
    throw new Error(`the catalog has no ${kind} Magnum endpoint. Set ${settings.names("endpoint")}.`);
  }
  const setting = settings.connection ? settings.envName("regionName") : "OS_REGION_NAME";
  throw new Error(`set ${setting} to a region that has Magnum: ${offered.map(({ region }) => region).join(", ")}`);
}

const minor = z.string().transform((version) => Number(version.split(".")[1] ?? 0));
const rootSchema = z.object({
  versions: z.array(z.object({ id: z.string(), min_version: minor, max_version: minor })),
});

async function negotiate(http: Http): Promise<number> {
  const { versions } = await http.json(rootSchema, { path: "/" });
  const { min_version: min = 0, max_version: max = 0 } = versions.find(({ id }) => id.startsWith("v1")) ?? {};
  if (max >= OLDEST && min <= NEWEST) return Math.min(max, NEWEST);
  throw new Error(`this Magnum has the microversions 1.${min} to 1.${max}, but 1.${OLDEST} or 1.${NEWEST} is needed`);
}

async function logIn(settings: Settings): Promise<Connection> {
  const { session } = settings;
  const account = await readAccount(settings);
  const byApplicationCredential = Boolean(account.applicationCredentialId && account.applicationCredentialSecret);
  if (!byApplicationCredential && !(account.username && account.password)) {
    throw new NoCredentials(`there is no OpenStack login. Set ${loginNames(settings)}.`);
  }
  const authSetting = settings.connection ? settings.envName("authUrl") : "OS_AUTH_URL";
  if (!account.authUrl) throw new Error(`the login needs Keystone's URL. Set ${authSetting}.`);
  const trust = trustFrom(settings, account);
  const root = parseEndpoint(account.authUrl, authSetting).replace(/\/v3$/, "");
  const keystone = new Http({ baseUrl: `${root}/v3`, trust }, session);

  let login!: KeystoneLogin;
  const obtain = async (): Promise<KeystoneLogin> => (login = await keystoneLogin(keystone, account));
  const advice = "Check that this Magnum belongs to the Keystone of the login.";
  const token = new Token({ obtain, advice, header: "x-auth-token" }, session);
  await token.get();
  if (!login.project) {
    const setting = settings.connection ? settings.envName("projectName") : "OS_PROJECT_NAME";
    throw new Error(`the login names no project. Set ${setting}.`);
  }
  const url = settings.get("endpoint") ?? urlInCatalog(login, account, settings);
  const baseUrl = parseEndpoint(url, "Magnum's endpoint").replace(/\/v1$/, "");
  const http = new Http({ baseUrl, trust, token }, session);
  const projectId = login.project.id;
  const place = `${baseUrl} (project ${projectId})`;
  return { http, place, projectId, microversion: await negotiate(http), byApplicationCredential };
}

/** Runs `read` once for all who ask. Only a passing failure is tried again: a wrong password would lock the account. */
export function once<T>(holder: Pick<Session, "shared">, key: unknown[], read: () => Promise<T>): Promise<T> {
  const slot = holder.shared<{ result?: Promise<T> }>(key, () => ({}));
  return (slot.result ??= read().catch((error: unknown) => {
    if (isTransient(error)) slot.result = undefined;
    throw error;
  }));
}

export const openSite = (session: Session, connection: string | undefined): Promise<Connection> =>
  once(session, ["magnum", connection], () => logIn(new Settings(session, "magnum", connection)));
