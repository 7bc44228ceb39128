import { startWiretap } from "./wiretap";

const INTERFACES = ["public", "internal"];
const REGIONS = ["one", "two"];

/** A loopback stand-in for Keystone that accepts and records every login, and answers `{}` to any other request. */
export async function startKeystone() {
  const tap = await startWiretap("http://127.0.0.1");
  const catalog = ["compute", "volumev3"].map((type) => ({
    type,
    endpoints: REGIONS.flatMap((region) =>
      INTERFACES.map((kind) => ({
        interface: kind,
        region,
        region_id: region,
        url: `${tap.url}/${type}/${region}/${kind}`,
      })),
    ),
  }));
  const domain = { id: "default", name: "Default" };
  const token = {
    expires_at: "2099-01-01T00:00:00Z",
    methods: ["password"],
    user: { id: "u0", name: "someone", domain },
    project: { id: "p0", name: "some-project", domain },
    roles: [{ id: "r0", name: "member" }],
    catalog,
  };
  tap.rules.push(({ path, method }) => {
    if (path.endsWith("/v3/auth/tokens"))
      return { status: method === "POST" ? 201 : 200, headers: { "x-subject-token": "issued" }, body: { token } };
    const root = `${tap.url}${path.replace(/(\/v3)?\/?$/, "")}/v3/`;
    const version = { id: "v3.14", status: "stable", links: [{ rel: "self", href: root }] };
    return { status: 200, body: { version, versions: { values: [version] } } };
  });
  const logins = () => tap.requests.filter(({ method }) => method === "POST");
  return { url: tap.url, requests: tap.requests, logins, close: tap.close };
}

export type FakeKeystone = Awaited<ReturnType<typeof startKeystone>>;
