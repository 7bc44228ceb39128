import { z } from "zod";
import { messageOf } from "../core/errors";
import { type Http, parseReply } from "../core/http/client";
import { hasStatus } from "../core/http/error";
import type { Account } from "./account";

const endpointSchema = z.object({
  interface: z.string(),
  url: z.string(),
  region: z.string().nullish(),
  region_id: z.string().nullish(),
});

const replySchema = z.object({
  token: z.object({
    expires_at: z.string().optional(),
    project: z.object({ id: z.string(), name: z.string(), domain: z.object({ name: z.string() }) }).optional(),
    catalog: z.array(z.object({ type: z.string(), endpoints: z.array(endpointSchema) })).optional(),
  }),
});

export type KeystoneLogin = Omit<z.infer<typeof replySchema>["token"], "expires_at"> & {
  token: string;
  expiresAt?: number;
};

const domain = (name: string | undefined, id: string | undefined): object | undefined =>
  name ? { name } : id ? { id } : undefined;

function authOf(account: Account): object {
  const { applicationCredentialId: id, applicationCredentialSecret: secret, projectId, projectName } = account;
  // An application credential brings its own scope, and Keystone refuses another.
  if (id && secret)
    return { identity: { methods: ["application_credential"], application_credential: { id, secret } } };
  const userDomain = domain(account.userDomainName, account.userDomainId) ?? { id: "default" };
  const projectDomain = domain(account.projectDomainName, account.projectDomainId) ?? userDomain;
  const project = projectId
    ? { id: projectId }
    : projectName
      ? { name: projectName, domain: projectDomain }
      : undefined;
  const user = { name: account.username, domain: userDomain, password: account.password };
  return { identity: { methods: ["password"], password: { user } }, scope: project && { project } };
}

/** `http` has Keystone's v3 root as its base URL, or `root` leads there from it. */
export async function keystoneLogin(http: Http, account: Account, root = ""): Promise<KeystoneLogin> {
  const body = { auth: authOf(account) };
  const reply = await http
    .request({ method: "POST", path: `${root}/auth/tokens`, body, repeatable: true })
    .catch((error: unknown) => {
      throw hasStatus(error, 400, 401, 403)
        ? new Error(`the Keystone login was refused (${messageOf(error)}). ${account.advice}`)
        : error;
    });
  const token = parseReply(z.string("no X-Subject-Token header"), reply.headers["x-subject-token"] ?? null);
  http.session.credentials.add(token);
  const { expires_at, ...facts } = parseReply(replySchema, reply.json).token;
  return { ...facts, token, expiresAt: Date.parse(expires_at ?? "") || undefined };
}
