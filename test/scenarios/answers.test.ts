import { connect } from "../contract/api";
import { dev, isPatch, scenario } from "../support/scenario";
import { failure } from "../support/stack";
import { always, first, type Tapped } from "../support/wiretap";

// Answers of a server, or of a proxy in front of it, that are easy to misread.

const sized = (replicas: number, more = {}) => dev({ pools: { a: { replicas } }, ...more });
const isDryRun = ({ query }: Tapped) => query.dryRun === "All";
const status = (code: number, reason: string, message: string, details?: object) => ({
  status: code,
  headers: { "content-type": "application/json" },
  body: { kind: "Status", apiVersion: "v1", status: "Failure", code, reason, message, details },
});

scenario("a 403 from a quota or a policy fails the preview, and one for missing rights does not", async (s) => {
  const forbid = (why: string) => {
    s.tap.rules = [always(isDryRun, status(403, "Forbidden", `clusters.cluster.x-k8s.io "dev" is forbidden: ${why}`))];
  };
  for (const exists of [false, true]) {
    for (const why of [
      "exceeded quota: clusters, requested: count/clusters.cluster.x-k8s.io=1",
      "ValidatingAdmissionPolicy 'sizes' with binding 'sizes' denied request: too large",
    ]) {
      forbid(why);
      expect(await failure(s.stack.preview(sized(1)))).toContain(why);
    }
    forbid('User "reader" cannot patch resource "clusters"');
    expect((await s.stack.preview(sized(1))).warnings).toEqual([expect.stringContaining("not checked")]);
    if (!exists) await s.stack.up(sized(0));
  }
});

scenario("a server's warning is shown once, masked, unless it is about the API version", async (s) => {
  const warning = [
    '299 - "cluster.x-k8s.io/v1beta1 Cluster is deprecated; use cluster.x-k8s.io/v1beta2 Cluster"',
    '299 - "unknown field \\"marker-token\\""',
  ].join(", ");
  s.tap.rules.push(async ({ method, path, query, headers, body }) => {
    if (method === "GET" || query.dryRun === "Probe") return;
    const request = `${path.split(`/${s.platform.namespace}/`)[1]}?${new URLSearchParams(query).toString()}`;
    const version = path.includes("/v1beta2/") ? "v1beta2" : "v1beta1";
    const reply = await connect(s.platform, version).send(method, request, body, headers["content-type"]);
    return { status: reply.status, body: reply.body, headers: { "content-type": "application/json", warning } };
  });
  const program = (replicas: number) =>
    dev(
      { pools: { a: { replicas } }, variables: { extraToken: "marker-token" } },
      { secrets: [["variables", "extraToken"]] },
    );
  for (const replicas of [0, 1]) {
    for (const command of ["preview", "up"] as const) {
      expect((await s.stack[command](program(replicas))).warnings).toEqual([
        'cluster "dev": the server warns: unknown field "[secret]"',
      ]);
    }
  }
});

scenario("a refusal that quotes a variable whole shows none of it", async ({ stack, tap }) => {
  const extraSettings = { mode: "typo", password: "a&b-marker", other: "live-marker" };
  const quoted = JSON.stringify(JSON.stringify(extraSettings).replace("&", "\\u0026"));
  const field = "spec.topology.variables[extraSettings].value.mode";
  const message = `Unsupported value: ${quoted}: supported values: "fast", "safe"`;
  tap.rules.push(always(isDryRun, status(422, "Invalid", `${field}: ${message}`, { causes: [{ field, message }] })));
  const program = dev({ variables: { extraSettings } }, { secrets: [["variables", "extraSettings", "password"]] });
  expect(await failure(stack.preview(program))).toBe(
    'cluster "dev": the server refused it: variables.extraSettings.mode: supported values: "fast", "safe"',
  );
});

scenario("a web page in answer to a delete is not taken for a deletion", async ({ stack, tap, api }) => {
  await stack.up(dev());
  const page = { status: 200, headers: { "content-type": "text/html" }, body: "<html>Please sign in</html>" };
  tap.rules.push(first(({ method }) => method === "DELETE", page));
  await stack.destroy();
  expect((await api.get()).reason).toBe("NotFound");
});

scenario("what the server could not store or convert is refused before it is sent", async ({ stack, tap }) => {
  const large = "x".repeat(200 * 1024);
  await stack.up(sized(0));
  const annotations = { a: large, b: large };
  expect(await failure(stack.preview(sized(0, { annotations })))).toMatch(/annotations are larger than/);
  // These would fit by themselves, but would leave no room for the owner's annotations.
  const tight = { a: "x".repeat(250 * 1024) };
  expect(await failure(stack.preview(sized(0, { annotations: tight })))).toMatch(/annotations are larger than/);
  const pools = { a: { replicas: 0, annotations } };
  expect(await failure(stack.preview(dev({ pools })))).toMatch(/pools.a.annotations are larger than/);
  expect(tap.requests.filter(isDryRun)).toEqual([]);
  expect(tap.requests.filter(isPatch).filter(({ body }) => JSON.stringify(body).includes(large))).toEqual([]);
});
