// Runs one of the shared servers until it is stopped. Jest forks this file, and it can be run by hand:
// `PCDK_SERVERS=FOLDER npx tsx test/servers/main.ts NAME`. Test runs with the same PCDK_SERVERS then use that server.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { addressFile } from "./client";
import { SERVERS, type ServerName } from "./table";

async function main(name = ""): Promise<void> {
  const file = process.connected ? undefined : addressFile(name);
  if (!Object.hasOwn(SERVERS, name) || !(file || process.connected)) {
    throw new Error(`usage: PCDK_SERVERS=FOLDER tsx test/servers/main.ts ${Object.keys(SERVERS).join("|")}`);
  }
  // `disconnect` comes however the jest that forked this process ends.
  const ended = new Promise((resolve) =>
    ["SIGINT", "SIGTERM", "SIGHUP", "disconnect"].map((event) => process.on(event, resolve)),
  );
  const { address, stop } = await SERVERS[name as ServerName]();
  if (file) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, JSON.stringify(address), { mode: 0o600 });
    console.log(`${name} is ready. Stop it with Ctrl-C or \`kill ${process.pid}\`.`);
  } else if (process.connected) process.send!({ address });
  await ended;
  if (file) rmSync(file, { force: true });
  await stop();
}

main(process.argv[2]).then(
  () => process.exit(),
  (error) => {
    console.error(error);
    process.exit(1);
  },
);
