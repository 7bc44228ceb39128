import { type Endpoint, Http } from "../../core/http/client";
import { HttpError } from "../../core/http/error";
import { proxyFor } from "../../core/http/proxy";
import type { Session } from "../../core/session";
import { fail, failOptional, type Outcome, pass, type Report } from "./report";

/** Walks the way to a server with one request that carries no token. `endpoint` is called once the settings are known. */
export async function checkNetwork(report: Report, session: Session, endpoint: () => Endpoint): Promise<void> {
  const url = (): URL => new URL(endpoint().baseUrl);
  const proxy = (): URL | undefined => proxyFor(url(), session.env);
  let probe: Promise<unknown> | undefined;

  /** Throws if the request got no answer, and the given step is the one that failed. */
  async function passes(layer: HttpError["layer"]): Promise<void> {
    probe ??= new Http({ ...endpoint(), token: undefined }, session).request({ path: "/version", attempts: 2 });
    await probe.catch((error: unknown) => {
      if (!(error instanceof HttpError) || (error.status === undefined && error.layer === layer)) throw error;
    });
  }
  const step = (
    name: string,
    layer: HttpError["layer"],
    passed: () => Outcome,
    summary: string,
    fix: string,
  ): Promise<void> =>
    report.require(
      name,
      () => passes(layer).then(passed),
      (error) => fail(summary, fix, error),
    );

  await step(
    "proxy",
    "proxy",
    () => (proxy() ? pass("it opens a tunnel", proxy()!.host) : pass("none is used")),
    "no tunnel to the server",
    "Check HTTPS_PROXY and its password, or add the server to NO_PROXY.",
  );
  await step(
    "DNS",
    "dns",
    () => pass(proxy() ? "left to the proxy" : "the host has an address", url().hostname),
    "the host has no address",
    "Check the host's spelling and the region. A private host may need a VPN, or HTTPS_PROXY.",
  );
  await step(
    "connection",
    undefined,
    () => pass("the server can be reached", url().origin),
    "the server does not answer",
    "Check the port and the firewall. A private host may need a VPN, or HTTPS_PROXY.",
  );
  await step(
    "TLS",
    "tls",
    () => {
      if (url().protocol === "http:") return pass("not needed on loopback");
      if (!endpoint().trust?.insecure) return pass("the certificate is trusted");
      return failOptional("the certificate is not checked", "Set a CA file in place of `insecure`.");
    },
    "the certificate is not trusted",
    "Give the CA that signed it: in OS_CACERT, or in the kubeconfig. Check that it is for this host and has not expired.",
  );
}
