import { join } from "node:path";
import { run } from "../shell.mjs";
import { cached } from "./cache.mjs";

const RELEASES = {
  keystone: "30.0.0",
  "openstack-placement": "16.0.0",
  glance: "33.0.0",
  neutron: "29.0.0",
  cinder: "29.0.0",
  nova: "34.0.0",
};

/** These packages need Python 3.11 or later, with `venv`. */
const fromPyPi = (nameAndVersion, releases) => () =>
  cached(nameAndVersion, (prefix) => {
    const packages = Object.entries(releases).map((release) => release.join("=="));
    run("python3", ["-m", "venv", prefix]);
    // uv takes seconds for what takes pip minutes.
    run(join(prefix, "bin/pip"), ["install", "--quiet", "uv"]);
    run(join(prefix, "bin/uv"), ["pip", "install", "--quiet", "--python", prefix, ...packages]);
  });

/** The services of OpenStack 2026.2. */
export const openstack = fromPyPi("openstack-2026.2", RELEASES);

export const magnumHelm = fromPyPi("magnum-23.0.0-capi-helm-1.4.0", { magnum: "23.0.0", "magnum-capi-helm": "1.4.0" });
