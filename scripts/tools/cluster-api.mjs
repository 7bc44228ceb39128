import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cached } from "./cache.mjs";
import { buildWithGo, downloadGoModule } from "./go.mjs";

const module = "sigs.k8s.io/cluster-api";
const version = "v1.10.10";

/** The manager in `bin`, with the manifests of the same release in `crds` and `webhooks` beside it. */
export function clusterApi() {
  return cached(`cluster-api-${version}`, async (prefix) => {
    const source = await downloadGoModule(module, version);
    const read = (file) => readFileSync(join(source, file), "utf8");
    await buildWithGo({
      output: join(prefix, "bin", "cluster-api"),
      files: {
        // A module path under the original's may import its internal packages.
        "go.mod": `${read("go.mod").replace(module, `${module}/loopback`)}\nrequire ${module} ${version}\n`,
        "go.sum": read("go.sum"),
        // The only change: upstream has no flag to keep the webhook server off other interfaces.
        "main.go": read("main.go").replace("webhook.Options{", '$&\nHost: "127.0.0.1",'),
      },
    });
    copyManifests(join(source, "config/crd/bases"), join(prefix, "crds"));
    copyManifests(join(source, "config/webhook"), join(prefix, "webhooks"));
  });
}

/** Copies contents only: Go's read-only modes would make the cache hard to delete. */
function copyManifests(from, to) {
  mkdirSync(to);
  for (const name of readdirSync(from)) writeFileSync(join(to, name), readFileSync(join(from, name)));
}
