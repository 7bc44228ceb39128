/** The tests' own way to OpenStack, which shares no code with the provider. */
export type Client = (method: string, path: string, body?: unknown) => Promise<any>;

async function send(url: string, method: string, body: unknown, headers: Record<string, string> = {}) {
  const init = { method, body: JSON.stringify(body), headers: { "content-type": "application/json", ...headers } };
  const response = await fetch(url, init);
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${url} answered ${response.status}: ${text}`);
  return { headers: response.headers, json: text && JSON.parse(text) };
}

/** Every user has the name of its project, and that name as its password. */
export async function logIn(keystone: string, name: string, service = keystone): Promise<Client> {
  const named = { name, domain: { id: "default" } };
  const identity = { methods: ["password"], password: { user: { ...named, password: name } } };
  const login = await send(`${keystone}/auth/tokens`, "POST", { auth: { identity, scope: { project: named } } });
  const headers = {
    "x-auth-token": login.headers.get("x-subject-token")!,
    "openstack-api-version": "container-infra 1.10",
  };
  return async (method, path, body) => (await send(service + path, method, body, headers)).json;
}
