import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { kubeconfigText, type Namespace, openNamespace, scenario } from "./management-cluster";
import { CLUSTER, POOL } from "./programs";
import { Project } from "../support/project";
import { failure, Stack } from "../support/stack";

scenario("logs in by token, client certificate and exec plugin, over TLS", async ({ server, namespace, program }) => {
  const { certFile, keyFile } = server.clientCertificate;
  const plugin = (status: object) => ({
    exec: {
      apiVersion: "client.authentication.k8s.io/v1",
      command: process.execPath,
      args: ["-p", "process.env.CREDENTIAL"],
      env: [{ name: "CREDENTIAL", value: JSON.stringify({ kind: "ExecCredential", status }) }],
    },
  });
  const KUBECONFIG = join(server.folder, `${namespace}-login.yaml`);
  const logIn = (user: object, trust: object = { "certificate-authority": server.caFile }) =>
    writeFileSync(KUBECONFIG, kubeconfigText({ server: server.url, ...trust }, user));
  const stack = new Stack({ env: { KUBECONFIG: server.kubeconfig } });
  await stack.up(program({}, null));
  expect(JSON.stringify(stack.state)).not.toContain(server.token);

  stack.environment = { env: { KUBECONFIG } };
  for (const user of [
    { "client-certificate": certFile, "client-key": keyFile },
    { "client-certificate-data": readFileSync(certFile, "base64"), "client-key-data": readFileSync(keyFile, "base64") },
    plugin({ token: server.token }),
    plugin({ clientCertificateData: readFileSync(certFile, "utf8"), clientKeyData: readFileSync(keyFile, "utf8") }),
  ]) {
    logIn(user);
    expect((await stack.refresh()).steps).toEqual({ dev: "same" });
  }
  logIn({ token: "an-expired-token" });
  expect(await failure(stack.refresh())).toMatch(/401.*Log in again/);
  logIn({ token: server.token }, {});
  expect(await failure(stack.refresh())).toMatch(/no trusted connection/);
  logIn({ token: server.token }, { "insecure-skip-tls-verify": true });
  await stack.destroy();
});

test("the real CLI takes the example, from the packed tarball, through its whole life", async () => {
  const { server, namespace, faults, list, pool, close } = await openNamespace();
  const project = await Project.open({ example: "hypershift", env: { KUBECONFIG: server.kubeconfig } });
  try {
    await project.pulumi("config", "set", "namespace", namespace);
    await project.up();
    expect(await project.outputs()).toEqual({
      endpoint: "https://api.dev.example.com:6443",
      kubeconfig: "# the kubeconfig of dev\n",
      consolePassword: "the-password-of-dev",
      poolStatus: { workers: { desired: 2, ready: 2, upToDate: 2 } },
    });
    await project.refresh("--expect-no-changes");

    const change = ["--config", "version=4.20.1", "--config", "replicas=3"];
    const { steps, diagnostics } = JSON.parse((await project.pulumi("preview", "--json", ...change)).stdout);
    const said = diagnostics.map(({ message }: any) => message).join("");
    expect(said).toMatch(/dev: release.image .*4.20.1-multi: reconfigures the control plane/);
    expect(said).toMatch(/pool "workers" release.image .*: replaces 2 machines, 1 at a time/);
    expect(said).toContain('pool "workers" replicas 2 -> 3: adds 1 machine');
    expect(said).not.toMatch(/not checked|may /);
    expect(steps.filter(({ op }: any) => op !== "same").map(({ op }: any) => op)).toEqual(["update", "update"]);
    await project.up(...change);
    expect((await pool()).status).toMatchObject({ replicas: 3, version: "4.20.1" });
    expect((await project.pulumi("stack", "export")).stdout).not.toContain("the kubeconfig of");

    faults.blockDrain = true;
    await project.destroy();
    expect([await list("hostedclusters"), await list("nodepools"), await project.resources()]).toEqual([[], [], []]);
  } finally {
    project.close();
    await close();
  }
});

test("under the real engine, a pool follows its cluster through a replacement, but not to one beside it", async () => {
  const { env, namespace, faults, cluster, pool, close } = await openNamespace();
  faults.blockDrain = true;
  const project = await Project.open({ env });
  const declare = (inputs: object, deleteBeforeReplace = true) =>
    project.program(`
      const { HostedCluster, NodePool } = require("pulumi-pcdk/hypershift");
      const cluster = new HostedCluster("dev", ${JSON.stringify({ ...CLUSTER, namespace, ...inputs })}, { deleteBeforeReplace: ${deleteBeforeReplace} });
      new NodePool("workers", { ...${JSON.stringify(POOL)}, cluster });`);
  const uids = async () => [(await cluster()).metadata.uid, (await pool()).metadata.uid];
  try {
    declare({});
    await project.up();
    const before = await uids();
    declare({ name: "other" });
    expect((await project.pulumi("preview")).output).toContain('pool "workers" goes with its cluster');
    declare({ name: "other" }, false);
    expect(await project.failure("preview")).toMatch(/pool "workers".*cluster dev -> other cannot be changed in place/);
    declare({ fips: true });
    await project.pulumi("up", "--yes");
    const after = await uids();
    expect(after.filter((uid) => before.includes(uid))).toEqual([]);
    expect((await project.resources()).map(({ outputs }) => outputs.uid)).toEqual(after);
  } finally {
    project.close();
    await close();
  }
});

/** A cluster and its pool under the real CLI. Each of `declare`'s arguments is added to the inputs or the options. */
async function withProject(run: (space: Namespace, project: Project, declare: Declare) => Promise<void>) {
  const space = await openNamespace();
  const project = await Project.open({ env: space.env });
  const declare: Declare = (cluster = {}, options = {}, pool = {}) =>
    project.program(`
      const { HostedCluster, NodePool } = require("pulumi-pcdk/hypershift");
      const cluster = new HostedCluster("dev", ${JSON.stringify({ ...CLUSTER, namespace: space.namespace, ...cluster })}, ${JSON.stringify(options)});
      new NodePool("workers", { ...${JSON.stringify({ ...POOL, ...pool })}, cluster });
      cluster.endpoint.apply((endpoint) => console.log("known: " + endpoint));`);
  try {
    await run(space, project, declare);
  } finally {
    project.close();
    await space.close();
  }
}
type Declare = (cluster?: object, options?: object, pool?: object) => void;

test("under the real engine, the endpoint stays known in an update's preview, and a destroy drains no node", () =>
  withProject(async ({ faults, list }, project, declare) => {
    declare();
    await project.up();
    declare({ channel: "fast-4.19" });
    expect((await project.pulumi("preview")).output).toContain("known: https://api.dev.example.com:6443");
    faults.blockDrain = true;
    await project.destroy();
    expect([await list("hostedclusters"), await list("nodepools")]).toEqual([[], []]);
  }));

test("a renamed cluster takes its old pool along, and a retained one does not keep its pool", () =>
  withProject(async ({ faults, list, tap }, project, declare) => {
    const names = async () =>
      [...(await list("hostedclusters")), ...(await list("nodepools"))].map(({ metadata }) => metadata.name);
    declare();
    await project.up();
    tap.requests.length = 0;
    expect((await project.pulumi("preview", "--expect-no-changes")).output).toContain("known: https://api.dev");
    expect(tap.requests).toEqual([]);
    faults.blockDrain = true;
    declare({ name: "next" }, { retainOnDelete: true }, { name: "next-workers" });
    await project.up();
    expect(await names()).toEqual(["next", "next-workers"]);
    faults.blockDrain = false;
    await project.destroy();
    expect(await names()).toEqual(["next"]);
  }));
