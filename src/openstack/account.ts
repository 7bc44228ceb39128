import { STORED_CONFIG_ADVICE } from "../core/http/token";
import { type Settings, settingText, SIMULATING } from "../core/settings";
import { own } from "../core/values";
import { readCloud } from "./clouds-file";

/** Each setting, with its names in clouds.yaml. In upper case after OS_, they are its names in an openrc file. */
const NAMES = {
  authUrl: ["auth_url"],
  username: ["username"],
  password: ["password"],
  userDomainName: ["user_domain_name", "domain_name"],
  userDomainId: ["user_domain_id", "domain_id"],
  projectName: ["project_name", "tenant_name"],
  projectId: ["project_id", "tenant_id"],
  projectDomainName: ["project_domain_name", "domain_name"],
  projectDomainId: ["project_domain_id", "domain_id"],
  applicationCredentialId: ["application_credential_id"],
  applicationCredentialSecret: ["application_credential_secret"],
  regionName: ["region_name"],
  interface: ["interface"],
  caFile: ["cacert"],
  insecure: ["insecure"],
};

type Key = keyof typeof NAMES;
const SECRETS: Key[] = ["password", "applicationCredentialSecret"];

export type Account = Partial<Record<Key, string>> & {
  /** The secret came from stack config, of which Pulumi may be using an old copy. */
  stored: boolean;
  /** What to do when the login is refused. */
  advice: string;
};

/**
 * An OpenStack account from the environment, then clouds.yaml, then stack config. A named connection has its own
 * variables (PCD_EU_USERNAME, PCD_EU_CLOUD) and never sees OS_*.
 */
export async function readAccount(settings: Settings): Promise<Account> {
  const { env, credentials } = settings.session;
  const ambient = !settings.connection && !env[SIMULATING];
  const fromEnv = (key: string, names: string[]): string | undefined =>
    ambient ? names.map((name) => settingText(env[`OS_${name.toUpperCase()}`])).find(Boolean) : settings.fromEnv(key);
  const cloudName = (fromEnv("cloud", ["cloud"]) ?? settings.fromConfig("cloud"))?.trim();
  const cloud = cloudName ? await readCloud(cloudName, env) : {};
  if (/^(false|no)$/i.test(settingText(cloud.verify) ?? "")) cloud.insecure = "true";

  const account: Account = { stored: false, advice: "Check the login's user, password, project and domains." };
  for (const [key, names] of Object.entries(NAMES) as [Key, string[]][]) {
    const local = fromEnv(key, names) ?? names.map((name) => settingText(own(cloud, name))).find(Boolean);
    const value = local ?? settings.fromConfig(key);
    const isSecret = SECRETS.includes(key);
    // A password may end in a space, but not in the line break of a Windows openrc file.
    account[key] = (isSecret ? value?.replace(/[\r\n]+$/, "") : value?.trim()) || undefined;
    if (isSecret && account[key]) credentials.add(account[key]);
    if (isSecret && value && !local)
      Object.assign(account, { stored: true, advice: `Check the login. ${STORED_CONFIG_ADVICE}` });
  }
  return account;
}

/** How a connection's user and password are set, for a message. */
export const loginNames = (settings: Settings): string =>
  settings.connection
    ? `${settings.envName("username")} and ${settings.envName("password")}, or ${settings.envName("cloud")}`
    : "OS_USERNAME and OS_PASSWORD (source your openrc file), or OS_CLOUD";
