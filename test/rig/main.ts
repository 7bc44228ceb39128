// The conformance rig: real etcd, kube-apiserver and Cluster API, with PCD's proxy, defaults and machines pretended.
// `npx tsx test/rig/main.ts` starts one by hand, which test runs reuse once the variable that it prints is exported.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type RigAddress, rigVariable } from "./address";
import { startAdmission } from "./admission";
import { startApiServer } from "./apiserver";
import { clusterApiCrds, startManager } from "./cluster-api";
import { installClusterClasses, providerCrds } from "./cluster-classes";
import { PretendInfrastructure } from "./infrastructure";
import { startProxy } from "./proxy";

const running: { stop(): Promise<void> }[] = [];

function keep<Part extends (typeof running)[number]>(part: Part): Part {
  running.unshift(part);
  return part;
}

async function start(): Promise<string> {
  const api = keep(await startApiServer());
  await api.installCrds([...clusterApiCrds(), ...providerCrds]);
  keep(await startAdmission(api));
  keep(await startManager(api));
  await installClusterClasses(api);
  keep(new PretendInfrastructure(api));
  const proxy = keep(await startProxy(api));

  const address: RigAddress = { api: { url: api.url, caFile: api.caFile, token: api.token }, proxy };
  const file = join(api.folder, "rig.json");
  writeFileSync(file, JSON.stringify(address));
  return file;
}

async function main(): Promise<void> {
  // `disconnect` comes however the jest that forked us ends.
  const ended = new Promise((resolve) =>
    ["SIGINT", "SIGTERM", "SIGHUP", "disconnect"].map((event) => process.on(event, resolve)),
  );
  try {
    const file = await start();
    if (process.connected) process.send!(file);
    else console.log(`export ${rigVariable}=${file}  # stop with Ctrl-C or \`kill ${process.pid}\``);
    await ended;
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  }
  for (const part of running) await part.stop();
  process.exit();
}

void main();
