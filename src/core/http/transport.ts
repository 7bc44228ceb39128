import type { Dispatcher } from "undici";
import type { Session } from "../session";
import { isYes, readSettingFile, type Settings } from "../settings";

export interface Trust {
  /** PEM text, as are `cert` and `key`. Default: the system's authorities. */
  ca?: string;
  cert?: string;
  key?: string;
  servername?: string;
  insecure?: boolean;
  /** What to do when the server's certificate is not trusted. */
  advice: string;
}

/** The `caFile` and `insecure` settings. `others` are what a login's own settings say. */
export function trustFrom(settings: Settings, others: { caFile?: string; insecure?: string } = {}): Trust {
  const caFile = settings.fromEnv("caFile") ?? others.caFile ?? settings.fromConfig("caFile");
  const ca = caFile && readSettingFile(caFile, "the CA file");
  if (ca !== undefined && !ca.includes("-----BEGIN")) throw new Error(`the CA file ${caFile} holds no PEM certificate`);
  return {
    ca,
    insecure: isYes(settings.fromEnv("insecure") ?? others.insecure ?? settings.fromConfig("insecure")),
    advice: `If a private CA signed it, set ${settings.names("caFile")}.`,
  };
}

export const isLoopback = (url: URL): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);

/** An endpoint as typed: the scheme defaults to https, and a trailing slash is dropped. */
export function parseEndpoint(typed: string, setting: string): string {
  const text = /^[a-z][a-z\d+.-]*:\/\//i.test(typed.trim()) ? typed.trim() : `https://${typed.trim()}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new Error(`${setting} must be an https URL without a user name, query or fragment`);
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

/** undici is loaded here, at the first request, because a preview without changes makes none. */
export async function openDispatcher(url: URL, trust: Trust | undefined, session: Session): Promise<Dispatcher> {
  const { Agent, EnvHttpProxyAgent } = await import("undici");
  const { env } = session;
  const { ca, cert, key, servername, insecure } = trust ?? {};
  const tls = { ca, cert, key, ...(servername && { servername }), rejectUnauthorized: !insecure };
  const options = { connect: tls, keepAliveTimeout: 30_000, bodyTimeout: 0 };
  // Plain HTTP never goes through a proxy, which could read it.
  const proxy = url.protocol === "https:" && (env.https_proxy || env.HTTPS_PROXY);
  const dispatcher = proxy
    ? new EnvHttpProxyAgent({
        ...options,
        requestTls: tls,
        httpProxy: "",
        httpsProxy: proxy.includes("://") ? proxy : `http://${proxy}`,
        noProxy: env.no_proxy || env.NO_PROXY || "",
      })
    : new Agent(options);
  session.onClose(() => dispatcher.destroy());
  return dispatcher;
}
