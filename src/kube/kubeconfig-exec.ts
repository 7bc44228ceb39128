import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { z } from "zod";
import type { Session } from "../core/session";
import { parseJson } from "../core/values";
import type { ExecEntry, KubeContext } from "./kubeconfig-file";

const credentialSchema = z.object({
  kind: z.literal("ExecCredential"),
  status: z
    .object({
      token: z.string().nullish(),
      clientCertificateData: z.string().nullish(),
      clientKeyData: z.string().nullish(),
      expirationTimestamp: z.string().nullish(),
    })
    .refine((status) => status.token || (status.clientCertificateData && status.clientKeyData)),
});

export type ExecCredential = z.infer<typeof credentialSchema>["status"];

/** A plugin may open a browser and wait for a login there. */
const PATIENCE_IN_REQUESTS = 4;

function execInfo(exec: ExecEntry, { cluster }: KubeContext, ca: string | undefined): string {
  const clusterInfo = {
    server: cluster.server,
    "tls-server-name": cluster["tls-server-name"],
    "insecure-skip-tls-verify": cluster["insecure-skip-tls-verify"],
    "certificate-authority-data": ca && Buffer.from(ca).toString("base64"),
    config: cluster.extensions?.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension,
  };
  const spec = { interactive: false, cluster: exec.provideClusterInfo ? clusterInfo : undefined };
  return JSON.stringify({ apiVersion: exec.apiVersion, kind: "ExecCredential", spec });
}

/** Runs a credential plugin, without a shell and without a terminal. What it prints on stdout is never quoted. */
export async function runPlugin(
  exec: ExecEntry,
  context: KubeContext,
  ca: string | undefined,
  session: Session,
): Promise<ExecCredential> {
  const plugin = `the kubeconfig's exec plugin "${exec.command}"`;
  if (exec.interactiveMode === "Always") throw new Error(`${plugin} needs a terminal, which Pulumi does not give it`);
  const command = /[/\\]/.test(exec.command) ? resolve(context.user.folder, exec.command) : exec.command;
  const env = {
    ...session.env,
    ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: execInfo(exec, context, ca),
  };
  const timeout = PATIENCE_IN_REQUESTS * session.timing.request;
  const printed = await new Promise<string>((done, fail) => {
    const child = execFile(command, exec.args ?? [], { env, timeout, killSignal: "SIGKILL" }, (error, out, said) => {
      if (!error) return done(out);
      const cause =
        error.code === "ENOENT"
          ? `is not installed. ${exec.installHint ?? ""}`
          : error.killed
            ? `did not finish in ${timeout / 1000}s. ${said.slice(-500)}`
            : `failed (${error.code ?? error.signal}). ${said.slice(-500)}`;
      fail(new Error(`${plugin} ${cause}`.trim()));
    });
    child.stdin?.on("error", () => undefined).end();
  });
  const credential = credentialSchema.safeParse(parseJson(printed)).data?.status;
  if (!credential) throw new Error(`${plugin} printed no ExecCredential with a token or a client certificate`);
  return credential;
}
