import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer, type Server } from "node:net";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const loopback = "127.0.0.1";

/** Listens on a free loopback port, and returns it. */
export async function listen(server: Server): Promise<number> {
  await once(server.listen(0, loopback), "listening");
  return (server.address() as AddressInfo).port;
}

/** Held all at once, so that no port comes twice. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer());
  const ports = await Promise.all(servers.map(listen));
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** Ever longer pauses between two looks, since each costs the servers CPU that the awaited work needs. */
export function backOff(): () => Promise<void> {
  let pause = 10;
  return () => sleep((pause = Math.min(pause * 2, 1500)));
}

/** Returns the first truthy answer of `probe`. */
export async function waitUntil<T>(
  what: string,
  probe: () => Promise<T | false | undefined>,
  limitMs = 120_000,
): Promise<T> {
  for (const deadline = Date.now() + limitMs, pause = backOff(); Date.now() < deadline; await pause()) {
    const answer = await probe();
    if (answer) return answer;
  }
  throw new Error(`timed out waiting until ${what}`);
}

export interface Daemon {
  /** Tries `probe` until it passes without throwing, and fails with the end of the log if the program exits first. */
  ready(probe: () => Promise<unknown>, limitMs?: number): Promise<void>;
  stop(): Promise<void>;
}

// Our end of stdin closes however we die, even by SIGKILL, so the program cannot outlive us.
const killWhenStdinEnds = 'exec 3<&0; (read -r _ <&3; kill -9 $$) 2>/dev/null & exec "$@" 3<&- </dev/null';

export function startDaemon(program: string, flags: Record<string, string | number | boolean>, logs: string): Daemon {
  const name = basename(program);
  const logFile = join(logs, `${name}.log`);
  const log = openSync(logFile, "w");
  const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
  // At Go's default, collecting garbage takes much of the API server's time.
  const env = { GOGC: "400", GOMEMLIMIT: "4GiB", ...process.env };
  const child = spawn("sh", ["-c", killWhenStdinEnds, "sh", program, ...args], { env, stdio: ["pipe", log, log] });
  closeSync(log);
  const exited = once(child, "exit");

  return {
    async ready(probe, limitMs) {
      let lastError: unknown;
      await waitUntil(
        `${name} is ready`,
        async () => {
          if (child.exitCode !== null || child.signalCode !== null) throw new Error(`${name} exited`);
          lastError = undefined;
          await probe().catch((error) => (lastError = error));
          return !lastError;
        },
        limitMs,
      ).catch((error) => {
        throw new Error(`${error.message} (${lastError}):\n${readFileSync(logFile, "utf8").slice(-2000)}`);
      });
    },
    async stop() {
      // Its data is thrown away, so there is nothing to shut down gracefully for.
      child.kill("SIGKILL");
      await exited;
    },
  };
}
