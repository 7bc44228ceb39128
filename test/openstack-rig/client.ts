import type { Service } from "./config";

/** Each service's URL, as the catalog has it. */
export type OpenStackRig = Record<Service, string>;

/** An answer of 400 to 499. */
export class Refused extends Error {}

/** The tests' own way to OpenStack, which shares no code with the provider. */
export type Client = (service: Service, method: string, path: string, body?: unknown) => Promise<any>;

async function send(url: string, method: string, body: unknown, token = "") {
  const binary = body instanceof Uint8Array;
  const headers = {
    accept: "application/json",
    "content-type": binary ? "application/octet-stream" : "application/json",
    "x-auth-token": token,
    "x-openstack-nova-api-version": "2.60",
  };
  const response = await fetch(url, { method, headers, body: binary ? (body as any) : JSON.stringify(body) });
  const text = await response.text();
  if (!response.ok) throw new (response.status < 500 ? Refused : Error)(`${response.status} ${text}`);
  return { token: response.headers.get("x-subject-token")!, json: text && JSON.parse(text) };
}

/** Every user has the name of its project, and that name as its password. */
export async function logIn(rig: OpenStackRig, name: string): Promise<Client> {
  const named = { name, domain: { id: "default" } };
  const identity = { methods: ["password"], password: { user: { ...named, password: name } } };
  const { token } = await send(`${rig.keystone}/auth/tokens`, "POST", {
    auth: { identity, scope: { project: named } },
  });
  return async (service, method, path, body) => (await send(rig[service] + path, method, body, token)).json;
}

/** Creates one object, of the kind that is the only key of `body`, and returns its id. */
export async function create(client: Client, service: Service, path: string, body: object): Promise<string> {
  return (await client(service, "POST", path, body))[Object.keys(body)[0]!].id;
}
