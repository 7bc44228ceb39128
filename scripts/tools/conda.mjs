import { findOnPath, run } from "../shell.mjs";

export function installFromCondaForge(prefix, packages) {
  const client = ["micromamba", "mamba", "conda"].map(findOnPath).find(Boolean);
  if (!client) {
    throw new Error(
      `${packages.join(", ")} must be installed from conda-forge, but micromamba, mamba and conda are all ` +
        "missing from PATH. Install one of them (micromamba is a single file) and run this again.",
    );
  }
  run(client, ["create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge", ...packages]);
}
