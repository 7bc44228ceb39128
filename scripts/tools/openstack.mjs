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

/** The services of OpenStack 2026.2 from PyPI. They need Python 3.11 or later, with `venv`. */
export const openstack = () =>
  cached("openstack-2026.2", (prefix) => {
    const packages = Object.entries(RELEASES).map((release) => release.join("=="));
    run("python3", ["-m", "venv", prefix]);
    // uv takes seconds for what takes pip minutes.
    run(join(prefix, "bin/pip"), ["install", "--quiet", "uv"]);
    run(join(prefix, "bin/uv"), ["pip", "install", "--quiet", "--python", prefix, ...packages]);
  });
