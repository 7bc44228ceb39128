import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { kubeconfigText, useManagementCluster } from "../hypershift/management-cluster";
import { CLUSTER, POOL } from "../hypershift/programs";
import { waitUntil } from "../rig/processes";
import { behavesLikeABackend } from "../support/behaviour";
import { Project } from "../support/project";
import { failure, Stack } from "../support/stack";
import { isWrite } from "../support/wiretap";

const { openNamespace, scenario } = useManagementCluster();

behavesLikeABackend(async () => {
  const { env, tap, close, program, list, pool, patch, mood } = await openNamespace();
  const machines = async () => (await pool()).status.replicas;
  return {
    env,
    tap,
    close,
    machines,
    program: (replicas, common) => program(common, { replicas, ...common }),
    isCreate: (request) => isWrite(request) && request.method === "POST" && request.path.endsWith("/hostedclusters"),
    clusters: async () => (await list("hostedclusters")).map(({ metadata }) => metadata.uid),
    async scaleOutside(replicas) {
      await patch("nodepools/workers", { spec: { replicas } });
      await waitUntil("the pool is scaled", async () => (await machines()) === replicas);
    },
    hold: async (held) => void (mood.holdMachines = held),
  };
});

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
  const { server, list, pool, close } = await openNamespace("clusters");
  const project = await Project.open({ example: "hypershift", env: { KUBECONFIG: server.kubeconfig } });
  try {
    await project.up();
    expect(await project.outputs()).toEqual({
      endpoint: "https://api.dev.example.com:6443",
      kubeconfig: "# the kubeconfig of dev\n",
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

    await project.destroy();
    expect([await list("hostedclusters"), await list("nodepools"), await project.resources()]).toEqual([[], [], []]);
  } finally {
    project.close();
    await close();
  }
}, 400_000);

test("under the real engine, a pool follows its cluster through a replacement, but not to another name", async () => {
  const { env, namespace, cluster, pool, close } = await openNamespace();
  const project = await Project.open({ env });
  const declare = (inputs: object) =>
    project.program(`
      const { HostedCluster, NodePool } = require("pulumi-pcdk/hypershift");
      const cluster = new HostedCluster("dev", ${JSON.stringify({ ...CLUSTER, namespace, ...inputs })}, { deleteBeforeReplace: true });
      new NodePool("workers", { ...${JSON.stringify(POOL)}, cluster });`);
  const uids = async () => [(await cluster()).metadata.uid, (await pool()).metadata.uid];
  try {
    declare({});
    await project.up();
    const before = await uids();
    declare({ name: "other" });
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
}, 400_000);
