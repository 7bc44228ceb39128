export interface Failure {
  /** Absent when no answer came. */
  status?: number;
  /** The answer's JSON, if it was JSON. */
  body?: unknown;
  /** Asking again may work. */
  transient: boolean;
  /** The server may have acted on the request. */
  ambiguous: boolean;
  retryAfter?: number;
}

export class HttpError extends Error {
  readonly status?: number;
  readonly body?: unknown;
  readonly transient: boolean;
  readonly ambiguous: boolean;
  readonly retryAfter?: number;

  constructor(message: string, failure: Failure) {
    super(message);
    this.status = failure.status;
    this.body = failure.body;
    this.transient = failure.transient;
    this.ambiguous = failure.ambiguous;
    this.retryAfter = failure.retryAfter;
  }
}

export const isTransient = (error: unknown): boolean => error instanceof HttpError && error.transient;

export const isAmbiguous = (error: unknown): boolean => error instanceof HttpError && error.ambiguous;

export const hasStatus = (error: unknown, ...statuses: number[]): boolean =>
  error instanceof HttpError && statuses.some((status) => status === error.status);

const NEVER_SENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/;
const UNTRUSTED = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|ERR_SSL|ERR_TLS|ERR_OSSL/;

export function networkError(error: unknown, origin: string, trustHint: string): HttpError {
  const { code, message } = error as { code?: unknown; message?: string };
  const cause = String(code);
  if (UNTRUSTED.test(cause)) {
    return new HttpError(`no trusted connection to ${origin}: ${message}. ${trustHint}`, {
      transient: false,
      ambiguous: false,
    });
  }
  const failure = { transient: true, ambiguous: !NEVER_SENT.test(cause) };
  return new HttpError(`no answer from ${origin}: ${message || cause}`, failure);
}

/** Kubernetes and NVKE, Keystone, Magnum and Dex each put their reason somewhere else. */
function reasonIn(body: unknown): string | undefined {
  type Reasons = { message?: unknown; detail?: unknown; description?: unknown; error_description?: unknown };
  const { error, errors, ...top } = (body ?? {}) as Reasons & { error?: Reasons; errors?: Reasons[] };
  return [top, error, errors?.[0]]
    .flatMap((holder) => [holder?.message, holder?.detail, holder?.description, holder?.error_description])
    .find((reason): reason is string => typeof reason === "string" && reason !== "");
}

export function statusError(
  reply: { status: number; text: string; json: unknown; headers: Record<string, unknown> },
  origin: string,
  now: number,
): HttpError {
  const { status, text, json, headers } = reply;
  const reason =
    status >= 300 && status < 400
      ? "a redirect, which credentials never follow. Set the endpoint to the final address"
      : (reasonIn(json) ?? (/^\s*</.test(text) ? "a web page, not the API" : text.trim()));
  const after = headers["retry-after"];
  const retryAfter = typeof after !== "string" ? NaN : /^\d+$/.test(after) ? 1000 * +after : Date.parse(after) - now;
  return new HttpError(`${origin} answered ${status}${reason ? `: ${reason}` : ""}`, {
    status,
    body: json,
    transient: [408, 429, 500, 502, 503, 504].includes(status),
    ambiguous: status >= 500,
    retryAfter: Number.isNaN(retryAfter) ? undefined : retryAfter,
  });
}
