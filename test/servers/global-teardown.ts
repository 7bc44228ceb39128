import { shared } from "./global-setup";

export default async function stopServers(): Promise<void> {
  await shared.stopServers?.();
}
