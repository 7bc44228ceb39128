import { readFileSync } from "node:fs";
import type { ApiAddress } from "./client";
import type { ProxyAddress } from "./proxy";

/** Names the file that holds a running rig's address. */
export const rigVariable = "PCDK_RIG";

export interface RigAddress {
  api: ApiAddress;
  proxy: ProxyAddress;
}

export function rigAddress(): RigAddress {
  const file = process.env[rigVariable];
  if (!file) throw new Error(`${rigVariable} is not set: run \`npm run test:conformance\`, or start test/rig/main.ts`);
  return JSON.parse(readFileSync(file, "utf8"));
}
