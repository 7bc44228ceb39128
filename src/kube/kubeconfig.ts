import { resolve } from "node:path";
import { NoCredentials } from "../core/errors";
import { Http } from "../core/http/client";
import { type Grant, Token, tokenFileReader, type TokenSource } from "../core/http/token";
import { parseEndpoint } from "../core/http/transport";
import type { Session } from "../core/session";
import { readSettingFile, type Settings } from "../core/settings";
import { pluginSource } from "./kubeconfig-exec";
import { type KubeContext, readContext } from "./kubeconfig-file";
import { findContext } from "./kubeconfig-source";

/** Ignoring one of these would connect as someone else, or not at all. */
const UNSUPPORTED_LOGINS = ["auth-provider", "username", "as", "as-uid", "as-groups"];

/** From `FIELD-data`, or else from the file that `FIELD` names. */
function pemOf(entry: { folder: string }, field: string): string | undefined {
  const { [field]: file, [`${field}-data`]: data } = entry as Record<string, string | undefined>;
  if (!data && !file) return undefined;
  const setting = `the kubeconfig's ${field}`;
  const pem = data ? Buffer.from(data, "base64").toString() : readSettingFile(resolve(entry.folder, file!), setting);
  if (!pem.includes("-----BEGIN")) throw new Error(`${setting} holds no PEM text`);
  return pem;
}

function certificateOf({ user, title }: KubeContext): Grant["certificate"] {
  const [cert, key] = [pemOf(user, "client-certificate"), pemOf(user, "client-key")];
  if (!cert !== !key) throw new Error(`${title} needs both a client certificate and its key`);
  return cert && key ? { cert, key } : undefined;
}

async function loginOf(
  context: KubeContext,
  ca: string | undefined,
  session: Session,
): Promise<TokenSource | undefined> {
  const { user, title } = context;
  const unsupported = UNSUPPORTED_LOGINS.find((field) => user[field]);
  if (unsupported) {
    throw new Error(`${title} uses \`${unsupported}\`. Use a token, a client certificate or an exec plugin.`);
  }
  const { token, tokenFile, exec } = user;
  const hasCertificate = certificateOf(context) !== undefined;
  if (!token && !tokenFile && !hasCertificate) return exec ? await pluginSource(exec, context, ca, session) : undefined;
  const readToken = tokenFile
    ? tokenFileReader(resolve(user.folder, tokenFile), "the kubeconfig's tokenFile")
    : (): Grant => ({ token: token || undefined });
  return {
    // Another program may keep the files current, so they are read again after a 401.
    obtain: () => ({ ...readToken(), certificate: certificateOf(context) }),
    advice: `Log in again, or check that ${title} has current credentials.`,
  };
}

async function open(context: KubeContext, session: Session): Promise<Http> {
  const { cluster, title } = context;
  if (cluster["proxy-url"]) throw new Error(`${title} uses \`proxy-url\`. Set HTTPS_PROXY instead.`);
  const baseUrl = parseEndpoint(cluster.server ?? "", `the server of ${title}`);
  const ca = pemOf(cluster, "certificate-authority");
  const source = await loginOf(context, ca, session);
  const trust = {
    ca,
    servername: cluster["tls-server-name"] ?? undefined,
    insecure: cluster["insecure-skip-tls-verify"] === true,
    advice: `Check the certificates of ${title}.`,
  };
  return new Http({ baseUrl, trust, token: source && new Token(source, session) }, session);
}

/** The one client for the Kubernetes API that the settings `kubeconfig` and `context`, KUBECONFIG or the pod lead to. */
export const connectByKubeconfig = (settings: Settings, serviceAccountFolder?: string): Promise<Http> =>
  settings.session.shared(["kubeconfig", settings.product, settings.connection], async () =>
    open(await findContext(settings, serviceAccountFolder), settings.session),
  );

/** For a kubeconfig that came from a server. Whoever wrote it must not get to run a command or read a file here. */
export async function connectByForeignKubeconfig(text: string, session: Session): Promise<Http> {
  const { title, cluster, user } = await readContext([{ text, folder: "", origin: "the Secret" }], undefined, "one");
  const { "certificate-authority": caFile, ...inlineCluster } = cluster;
  const {
    exec: _exec,
    tokenFile: _token,
    "client-certificate": _certificate,
    "client-key": _key,
    ...inlineUser
  } = user;
  const hasLogin = user.token || (user["client-certificate-data"] && user["client-key-data"]);
  if (!hasLogin || (caFile && !cluster["certificate-authority-data"])) throw new NoCredentials();
  return open({ title, cluster: inlineCluster, user: inlineUser }, session);
}
