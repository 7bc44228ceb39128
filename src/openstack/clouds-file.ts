import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Session } from "../core/session";
import { readSettingFile } from "../core/settings";
import { type Fields, isFields, overlay, own } from "../core/values";

function findFile(stem: string, override: string | undefined, env: Session["env"]): string | undefined {
  const configHome = env.XDG_CONFIG_HOME || join(env.HOME || homedir(), ".config");
  const folders = [".", join(configHome, "openstack"), "/etc/openstack"];
  return (
    override ||
    folders.flatMap((folder) => ["yaml", "yml"].map((end) => join(folder, `${stem}.${end}`))).find(existsSync)
  );
}

async function readClouds(path: string | undefined): Promise<Fields> {
  if (!path) return {};
  const { parseDocument } = await import("yaml");
  // The failsafe schema keeps every scalar as typed, so the password 0123 is not the number 123.
  const document = parseDocument(readSettingFile(path, "the clouds file"), { schema: "failsafe", merge: true });
  // The parser's own message would quote the line, which may hold a password.
  const [error] = document.errors;
  if (error) throw new Error(`${path} is not valid YAML at line ${error.linePos?.[0].line} (${error.code})`);
  const clouds = (document.toJS() as { clouds?: unknown } | null)?.clouds;
  return isFields(clouds) ? clouds : {};
}

/** One cloud of clouds.yaml and secure.yaml, with its `auth` block flattened into it. */
export async function readCloud(name: string, env: Session["env"]): Promise<Fields> {
  const path = findFile("clouds", env.OS_CLIENT_CONFIG_FILE, env);
  if (!path)
    throw new Error(`the cloud "${name}" is selected, but there is no clouds.yaml. Set OS_CLIENT_CONFIG_FILE.`);
  const clouds = overlay(await readClouds(path), await readClouds(findFile("secure", env.OS_CLIENT_SECURE_FILE, env)));
  const cloud = own(clouds, name);
  if (!isFields(cloud))
    throw new Error(`${path} has no cloud "${name}"; it has: ${Object.keys(clouds).join(", ") || "none"}`);
  return { ...cloud, ...(isFields(cloud.auth) ? cloud.auth : {}) };
}
