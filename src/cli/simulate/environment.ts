import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { SIMULATING } from "../../core/settings";
import type { Terminal } from "../command";

type Environment = Terminal["env"];

/** Fixed, so that a Pulumi.simulated.yaml with secrets in it opens in every run. */
export const PASSPHRASE = "simulated";

const CREDENTIALS = [
  /^(PCD|OS|MAGNUM|NVKE|HYPERSHIFT)_/i,
  /^KUBE(CONFIG|_|RNETES_SERVICE_)/i,
  /^PULUMI_(ACCESS_TOKEN|API|CONFIG|CREDENTIALS_PATH|ENV$|ORG|STACK)/i,
  /^(AWS|ARM|AZURE|GOOGLE|GCLOUD|CLOUDSDK|ALICLOUD|OCI|VSPHERE|VAULT)_/i,
  /^(CLOUDFLARE|DIGITALOCEAN|HCLOUD|LINODE|NGC)_/i,
  /^(GITHUB|GH|GITLAB|ACTIONS_ID_TOKEN_REQUEST)_TOKEN$/i,
];

/** The user's environment without its credentials, and with all of Pulumi's state inside `scratch`. */
export function throwawayEnvironment(inherited: Environment, scratch: string): Environment {
  const home = join(scratch, "home");
  const state = join(scratch, "state");
  for (const folder of [home, state]) mkdirSync(folder);
  // Otherwise each run would download every provider again.
  const plugins = resolve(inherited.PULUMI_HOME || join(homedir(), ".pulumi"), "plugins");
  if (existsSync(plugins)) symlinkSync(plugins, join(home, "plugins"), "junction");
  const kept = Object.entries(inherited).filter(([name]) => !CREDENTIALS.some((pattern) => pattern.test(name)));
  return {
    ...Object.fromEntries(kept),
    [SIMULATING]: "1",
    PULUMI_HOME: home,
    // This wins over a `backend` in Pulumi.yaml.
    PULUMI_BACKEND_URL: `file://${state.replaceAll("\\", "/")}`,
    PULUMI_CONFIG_PASSPHRASE: PASSPHRASE,
    PULUMI_SKIP_UPDATE_CHECK: "true",
    // Unset, it would mean ~/.kube/config.
    KUBECONFIG: join(scratch, "no-kubeconfig"),
  };
}
