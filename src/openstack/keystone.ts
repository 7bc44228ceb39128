import { z } from "zod";
import { messageOf, Refusal } from "../core/errors";
import { Http, parseReply, type Request } from "../core/http/client";
import { hasStatus, type HttpError } from "../core/http/error";
import { Token } from "../core/http/token";
import { trustFrom } from "../core/http/transport";
import type { Settings } from "../core/settings";
import type { Account } from "./account";
import { variableFor } from "./sources";

const endpointSchema = z.object({
  interface: z.string(),
  url: z.string(),
  region: z.string().nullish(),
  region_id: z.string().nullish(),
});

const domainSchema = z.object({ id: z.string().optional(), name: z.string() });

const replySchema = z.object({
  token: z.object({
    expires_at: z.string().optional(),
    user: z.object({ name: z.string(), domain: domainSchema }).optional().catch(undefined),
    project: z.object({ id: z.string(), name: z.string(), domain: domainSchema }).optional(),
    roles: z.array(z.object({ name: z.string() })).optional(),
    catalog: z.array(z.object({ type: z.string(), endpoints: z.array(endpointSchema) })).optional(),
  }),
});

export type KeystoneLogin = Omit<z.infer<typeof replySchema>["token"], "expires_at"> & {
  token: string;
  expiresAt?: number;
};

/** An account's session with one Keystone. */
export interface Keystone {
  token: Token;
  /** What Keystone said of the current token. Logs in if there is none. */
  login(): Promise<KeystoneLogin>;
}

const reference = (id: string | undefined, name: string | undefined): object | undefined =>
  id ? { id } : name ? { name } : undefined;

/** The body of a login. As in openstacksdk, an id wins over a name. */
export function authOf(account: Account): object {
  const { method, userId, projectId, projectName, trustId } = account;
  const userDomain = reference(account.userDomainId, account.userDomainName) ?? { id: "default" };
  const user = userId ? { id: userId } : { name: account.username, domain: userDomain };
  if (method === "applicationCredential") {
    const {
      applicationCredentialId: id,
      applicationCredentialName: name,
      applicationCredentialSecret: secret,
    } = account;
    const credential = id ? { id, secret } : { name, user, secret };
    // An application credential brings its own scope, and Keystone refuses another.
    return { identity: { methods: ["application_credential"], application_credential: credential } };
  }
  const domain = reference(account.projectDomainId, account.projectDomainName) ?? userDomain;
  const project = projectId ? { id: projectId } : projectName ? { name: projectName, domain } : undefined;
  const scope = trustId ? { "OS-TRUST:trust": { id: trustId } } : project && { project };
  return method === "token"
    ? { identity: { methods: ["token"], token: { id: account.keystoneToken } }, scope }
    : { identity: { methods: ["password"], password: { user: { ...user, password: account.password } } }, scope };
}

function isInScope({ project }: KeystoneLogin, account: Account): boolean {
  const fits = (wanted: string | undefined, actual: string | undefined): boolean => !wanted || wanted === actual;
  if (account.trustId) return false;
  if (account.projectId) return account.projectId === project?.id;
  return (
    fits(account.projectName, project?.name) &&
    fits(account.projectDomainId, project?.domain.id) &&
    fits(account.projectDomainName, project?.domain.name)
  );
}

/** Keystone accepted the secret, but the user's rules ask for more than one method. */
export class SecondFactorRequired extends Refusal {}

const receiptSchema = z.object({
  receipt: z.object({}),
  required_auth_methods: z.array(z.array(z.string())).catch([]),
});

function refusalOf(error: unknown, settings: Settings, account: Account): Refusal | undefined {
  const receipt = hasStatus(error, 401) ? receiptSchema.safeParse((error as HttpError).body).data : undefined;
  if (receipt) {
    const rules = receipt.required_auth_methods.map((methods) => methods.join(" and ")).join(", or ");
    return new SecondFactorRequired(
      `Keystone asks this user for a second factor${rules && ` (${rules})`}. Get a token with ` +
        `\`openstack token issue\`, put it in ${variableFor(settings, "keystoneToken")}, ` +
        `and set ${variableFor(settings, "authType")} to "token".`,
    );
  }
  // Keystone answers 404 for a token or an application credential that it does not know.
  const refused = hasStatus(error, 400, 401, 403) || (account.method !== "password" && hasStatus(error, 404));
  return refused ? new Refusal(`the Keystone login was refused (${messageOf(error)}). ${account.advice}`) : undefined;
}

async function logIn(http: Http, settings: Settings, account: Account): Promise<KeystoneLogin> {
  const ask = async (request: Omit<Request, "path">, known?: string): Promise<KeystoneLogin> => {
    const reply = await http.request({ ...request, path: "/auth/tokens", repeatable: true }).catch((error: unknown) => {
      throw refusalOf(error, settings, account) ?? error;
    });
    const token = known ?? parseReply(z.string("no X-Subject-Token header"), reply.headers["x-subject-token"] ?? null);
    http.session.secrets.add(token);
    const { expires_at, ...facts } = parseReply(replySchema, reply.json).token;
    return { ...facts, token, expiresAt: Date.parse(expires_at ?? "") || undefined };
  };
  if (account.method === "token") {
    // A token that came from an application credential cannot be traded for another, so it is used as it is if it can be.
    const token = account.keystoneToken!;
    const asItIs = await ask({ headers: { "x-auth-token": token, "x-subject-token": token } }, token);
    if (isInScope(asItIs, account)) return asItIs;
  }
  return ask({ method: "POST", body: { auth: authOf(account) } });
}

/**
 * Presents the connection's secret to a kind of server: alone until it has been accepted, and never again once it was
 * refused. Regions share one Keystone, which locks a user out after a few failures.
 */
export async function attemptLogin<T>(settings: Settings, server: string, attempt: () => Promise<T>): Promise<T> {
  const state = settings.session.shared<{ first?: Promise<unknown>; accepted?: boolean; refusal?: Refusal }>(
    ["login attempts", settings.product, settings.connection, server],
    () => ({}),
  );
  while (state.first) await state.first;
  if (state.refusal) throw state.refusal;
  const result = attempt();
  const recorded = result.then(
    () => (state.accepted = true),
    (error: unknown) => error instanceof Refusal && (state.refusal = error),
  );
  if (!state.accepted) state.first = recorded.then(() => (state.first = undefined));
  return result;
}

/** `url` is Keystone's root, with or without its version. */
export const identityApi = (url: string): string => `${url.replace(/\/v(3|2\.0)$/, "")}/v3`;

/** Nothing is sent until a token is asked for. */
export function keystoneAt(url: string, settings: Settings, account: Account): Keystone {
  const { session, product, connection } = settings;
  const baseUrl = identityApi(url);
  return session.shared(["keystone", product, connection, baseUrl], () => {
    const http = new Http({ baseUrl, trust: trustFrom(settings, account) }, session);
    let latest: KeystoneLogin;
    const obtain = async (): Promise<KeystoneLogin> =>
      (latest = await attemptLogin(settings, "Keystone", () => logIn(http, settings, account)));
    const advice = "Check that this service belongs to the Keystone of the login.";
    const token = new Token({ obtain, advice, header: "x-auth-token" }, session);
    return { token, login: () => token.get().then(() => latest) };
  });
}
