import { existsSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { SERVERS, ServerName } from "./table";

type AddressOf<Name extends ServerName> = Awaited<ReturnType<(typeof SERVERS)[Name]>>["address"];

/** A folder that lasts as long as this jest run, and that all its workers share. */
export function runFolder(): string {
  if (!process.env.PCDK_TEST_RUN) throw new Error("PCDK_TEST_RUN is not set: use the project's jest.config.mjs");
  return process.env.PCDK_TEST_RUN;
}

export const launcherSocket = () => join(runFolder(), "launcher");

/** Where a server that was started by hand leaves its address. */
export const addressFile = (name: string) => process.env.PCDK_SERVERS && join(process.env.PCDK_SERVERS, `${name}.json`);

/** The address of a server that was started by hand, or else of the one that this run starts on first use. */
export async function sharedServer<Name extends ServerName>(name: Name): Promise<AddressOf<Name>> {
  const file = addressFile(name);
  if (file && existsSync(file)) return JSON.parse(readFileSync(file, "utf8"));
  const { address, error }: any = await json(connect(launcherSocket()).end(name));
  if (error) throw new Error(error);
  return address;
}
