import { randomUUID } from "node:crypto";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import type { Dispatcher } from "undici";
import type { z } from "zod";
import { formatBytes, LIMITS } from "../limits";
import type { Session } from "../session";
import { backoff, WAKE_UP } from "../time";
import { parseJson } from "../values";
import { hasStatus, HttpError, networkError, statusError } from "./error";
import { isLoopback, proxyFor } from "./proxy";
import { type InputsIn, maskAnswer, maskFailure } from "./server-text";
import { Throttle } from "./throttle";
import type { Grant, Token } from "./token";
import { openDispatcher, type Trust } from "./transport";

export interface Endpoint {
  /** From `parseEndpoint`. */
  baseUrl: string;
  trust?: Trust;
  token?: Token;
  /** No request carries a credential, in a header or a body, so plain HTTP will do. */
  anonymous?: boolean;
}

export interface Request {
  method?: "GET" | "POST" | "PATCH" | "DELETE";
  /** Below the base URL. Build it with `urlPath`. */
  path: string;
  query?: Record<string, string | undefined>;
  headers?: Record<string, string>;
  /** Sent as JSON, unless it is a form. */
  body?: unknown;
  /** Doing it twice is the same as once, so it may be repeated after a lost answer. Default: only GET. */
  repeatable?: boolean;
  /** How often it may be tried, in all. Default: 6. */
  attempts?: number;
  /** Ends the request and its retries. */
  signal?: AbortSignal;
  /** For an answer with objects that a program may have written. What it picks is masked in messages. */
  inputsIn?: InputsIn;
  /** The caller drops every message of a successful answer, which then need not be copied to mask them. */
  dropsMessages?: boolean;
}

export interface Reply {
  status: number;
  headers: Dispatcher.ResponseData["headers"];
  /** As it came, so it is never shown. */
  text: string;
  /** With the server's messages masked. */
  json: unknown;
}

const ATTEMPTS = 6;

/** A template tag that keeps each value one path segment. */
export function urlPath(parts: TemplateStringsArray, ...segments: string[]): string {
  const unsafe = segments.find((segment) => /^\.{0,2}$/.test(segment));
  if (unsafe !== undefined) throw new Error(`"${unsafe}" cannot be a name in a URL`);
  return String.raw(parts, ...segments.map(encodeURIComponent));
}

export function parseReply<T>(schema: z.ZodType<T>, json: unknown): T {
  const result = schema.safeParse(json);
  if (result.success) return result.data;
  const { path, message } = result.error.issues[0]!;
  const fault = json === undefined ? "it is not JSON" : `${path.join(".")}: ${message}`;
  throw new HttpError(`the server's answer is not what its API documents (${fault})`, {
    transient: false,
    ambiguous: true,
    notJson: json === undefined,
  });
}

/** The one HTTP client: deadlines, retries, a cap on concurrency and on reply size, and no redirects. */
export class Http {
  private readonly id = randomUUID();
  private readonly url: URL;
  private readonly throttle: Throttle;
  /** How far the server's clock is ahead of ours, at least. */
  private clockOffset = 0;

  constructor(
    readonly endpoint: Endpoint,
    readonly session: Session,
  ) {
    this.url = new URL(endpoint.baseUrl);
    if (this.url.protocol === "http:" && !endpoint.anonymous && !isLoopback(this.url)) {
      throw new Error(`credentials are never sent over plain HTTP: use https for ${this.url.origin}`);
    }
    this.throttle = new Throttle(LIMITS.concurrentRequests, session.clock);
  }

  /** Makes a thing once for this connection. */
  shared<T>(key: unknown[], make: () => T): T {
    return this.session.shared([this.id, ...key], make);
  }

  /** The server's time, by the `Date` header of its last answer. It may be up to a second behind. */
  now(): number {
    return this.session.clock.now() + this.clockOffset;
  }

  /** Throws an `HttpError` for any answer but 2xx. */
  async request(request: Request): Promise<Reply> {
    const { clock, timing, secrets } = this.session;
    const { signal, attempts = ATTEMPTS } = request;
    const repeatable = request.repeatable ?? (request.method ?? "GET") === "GET";
    for (let attempt = 0; ; attempt++) {
      try {
        const { headers, json, ...reply } = await this.authorized(request, (response) => this.read(response));
        const warning = [headers.warning ?? []].flat().map((text) => secrets.maskServerText(text));
        const masked = request.dropsMessages ? json : maskAnswer(json, secrets, request.inputsIn);
        return { ...reply, headers: { ...headers, warning }, json: masked };
      } catch (error) {
        const safe = error instanceof HttpError && error.transient && (repeatable || !error.ambiguous);
        if (!safe || attempt + 1 >= attempts) throw error;
        const pause = Math.max(backoff(timing, attempt), Math.min(error.retryAfter ?? 0, timing.longestRetry));
        await clock.sleep(pause, signal);
        if (signal?.aborted) throw error;
      }
    }
  }

  async json<T>(schema: z.ZodType<T>, request: Request): Promise<T> {
    return parseReply(schema, (await this.request(request)).json);
  }

  /** A body without a deadline, which lasts until `signal` aborts. */
  stream(request: Request, signal: AbortSignal): Promise<AsyncIterable<Buffer>> {
    return this.authorized(request, (response) => Promise.resolve(response.body), signal);
  }

  private async authorized<T>(
    request: Request,
    take: (response: Dispatcher.ResponseData) => Promise<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    const { token } = this.endpoint;
    for (let renewed = false; ; renewed = true) {
      const grant = await token?.get();
      try {
        const result = await this.throttle.run(() => this.exchange(request, grant, take, signal));
        token?.accepted();
        return result;
      } catch (error) {
        if (!token || !grant || !hasStatus(error, 401)) throw error;
        if (!renewed && (await token.renew(grant))) continue;
        (error as Error).message += `. ${token.source.advice}`;
        throw error;
      }
    }
  }

  private async exchange<T>(
    { method = "GET", path, query = {}, headers, body, signal: cancel }: Request,
    grant: Grant | undefined,
    take: (response: Dispatcher.ResponseData) => Promise<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    const { clock, timing } = this.session;
    const { origin, pathname } = this.url;
    const { token: bearer, certificate } = grant ?? {};
    // A connection keeps the certificate that it was opened with, so a renewed one needs connections of its own.
    const dispatcher = await this.shared(["dispatcher", certificate?.cert], () =>
      openDispatcher(this.url, { ...this.endpoint.trust, ...certificate }, this.session),
    );
    const search = new URLSearchParams(Object.entries(query).filter((pair): pair is [string, string] => !!pair[1]));
    const isForm = body instanceof URLSearchParams;
    const header = this.endpoint.token?.source.header;
    const [deadline, finished] = [new AbortController(), new AbortController()];
    const abort = (): void => deadline.abort(new Error(`timed out after ${timing.request / 1000}s`));
    void clock.sleep(timing.request, finished.signal).then(() => finished.signal.aborted || abort());
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort, { once: true });
    const stop = (): void => deadline.abort(new Error("gave up waiting"));
    if (cancel?.aborted) stop();
    cancel?.addEventListener("abort", stop, { signal: finished.signal });
    try {
      const response = await dispatcher.request({
        origin,
        method,
        path: (pathname.replace(/\/$/, "") + path || "/") + (search.size ? `?${search.toString()}` : ""),
        headers: {
          accept: "application/json",
          "user-agent": "pulumi-pcdk",
          ...(body !== undefined && { "content-type": `application/${isForm ? "x-www-form-urlencoded" : "json"}` }),
          ...(bearer && (header ? { [header]: bearer } : { authorization: `Bearer ${bearer}` })),
          ...headers,
        },
        body: isForm ? body.toString() : JSON.stringify(body),
        signal: deadline.signal,
      });
      const date = Date.parse(String(response.headers.date));
      if (!Number.isNaN(date)) this.clockOffset = date - clock.now();
      if (response.statusCode < 300) return await take(response);
      const reply = await this.read(response);
      const masked = maskFailure(reply.text, reply.json, this.session.secrets);
      const error = statusError({ ...reply, ...masked }, origin, clock.now());
      if (error.status === 429)
        this.throttle.pause(Math.min(error.retryAfter ?? timing.firstRetry, timing.longestRetry));
      throw error;
    } catch (error) {
      if (error instanceof HttpError) throw error;
      throw networkError(error, origin, this.endpoint.trust?.advice ?? "", proxyFor(this.url, this.session.env));
    } finally {
      finished.abort(WAKE_UP);
    }
  }

  private async read({ statusCode: status, headers, body }: Dispatcher.ResponseData): Promise<Reply> {
    const chunks: Buffer[] = [];
    let size = 0;
    const decoded = headers["content-encoding"] === "gzip" ? pipeline(body, createGunzip(), () => undefined) : body;
    for await (const chunk of decoded as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > LIMITS.replyBytes) {
        const message = `${this.url.origin} sent an answer larger than ${formatBytes(LIMITS.replyBytes)}`;
        throw new HttpError(message, { transient: false, ambiguous: true });
      }
      chunks.push(chunk);
    }
    const text = Buffer.concat(chunks).toString();
    return { status, headers, text, json: parseJson(text) };
  }
}
