import { createPrivateKey, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { useMagnum } from "../magnum-rig/suite";
import { Project } from "../support/project";

const { open } = useMagnum();

const decoded = (base64: string) => Buffer.from(base64, "base64").toString();

test("the real CLI takes the example from the packed package through up, refresh, a change and destroy", async () => {
  const { env, api, tap, sizes, clusters, close } = await open();
  const project = await Project.open({ env, example: "magnum" });
  try {
    await project.up();
    const { kubeconfig, ...outputs } = await project.outputs();
    const pool = (machines: number) => ({ desired: machines, ready: machines });
    expect(outputs).toEqual({
      endpoint: "https://kubernetes.example.com:6443",
      status: "UPDATE_COMPLETE",
      liveVersion: "1.33.0",
      poolStatus: { "default-master": pool(1), "default-worker": pool(2), large: pool(1) },
    });

    const {
      clusters: [{ cluster }],
      users: [{ user }],
    } = parse(kubeconfig);
    const { pem } = await api("GET", "/certificates/dev");
    const certificate = new X509Certificate(decoded(user["client-certificate-data"]));
    expect([cluster.server, decoded(cluster["certificate-authority-data"])]).toEqual([outputs.endpoint, pem]);
    expect(certificate.subject).toBe("CN=admin\nO=system:masters");
    expect(certificate.verify(new X509Certificate(pem).publicKey)).toBe(true);
    expect(certificate.checkPrivateKey(createPrivateKey(decoded(user["client-key-data"])))).toBe(true);
    expect(JSON.stringify(await project.resources())).not.toMatch(new RegExp(`client-key-data|${env.OS_PASSWORD}`));

    await project.refresh("--expect-no-changes");

    const lookups = `
      export const found = magnum.getCluster({ name: "dev" }).then(({ endpoint }) => endpoint);
      export const next = magnum.getClusterTemplate({ name: "k8s-1.34" }).then(({ version }) => version);
      endpoint.apply((url) => console.log("known: " + url));`;
    project.write("index.ts", readFileSync(join(project.folder, "index.ts"), "utf8") + lookups);
    const change = ["--config", "nodeCount=3", "--config", "template=k8s-1.34"];
    const { output } = await project.pulumi("preview", ...change);
    expect(output).toContain('dev: pool "default-worker" nodeCount 2 -> 3: adds 1 machine');
    expect(output).toContain('dev: pool "large" clusterTemplate k8s-1.33 -> k8s-1.34: replaces 1 machine');
    expect(output).toContain(`known: ${outputs.endpoint}`);
    expect(output).toMatch(/~ 1 to update\s+2 unchanged/);
    await project.up(...change);
    expect(await sizes()).toEqual({ "default-master": 1, "default-worker": 3, large: 1 });
    expect(await project.outputs()).toMatchObject({
      kubeconfig,
      liveVersion: "1.34.0",
      found: outputs.endpoint,
      next: "1.34.0",
    });
    expect(tap.writes().filter(({ path }) => path === "/v1/certificates")).toHaveLength(1);

    const review = await project.pcdk(["review"], (await project.pulumi("destroy", "--preview-only", "--json")).stdout);
    expect(review.stdout).toMatch(/Deletes at least 5 machines[^]*1 other resource/);
    await project.destroy();
    expect([await clusters(), await project.resources()]).toEqual([[], []]);
  } finally {
    project.close();
    await close();
  }
});
