import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { announce } from "../shell.mjs";

const cache = resolve(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pulumi-pcdk");

/**
 * Returns the `bin` folder of a tool, after `install(prefix)` has filled it if this is the first use.
 * A finished install is published by a link, since a conda prefix cannot be moved. So an interrupted
 * one is never seen, and of two at once the first to finish wins.
 */
export async function cached(nameAndVersion, install) {
  const published = join(cache, nameAndVersion);
  if (!existsSync(published)) {
    announce(`Installing ${nameAndVersion} into ${cache} (first use only)`);
    mkdirSync(cache, { recursive: true });
    const attempt = mkdtempSync(join(cache, `.${nameAndVersion}-`));
    try {
      await install(join(attempt, "prefix"));
      symlinkSync(join(basename(attempt), "prefix"), published);
    } catch (error) {
      rmSync(attempt, { recursive: true, force: true });
      if (!existsSync(published)) throw error;
    }
  }
  return join(published, "bin");
}
