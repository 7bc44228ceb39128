import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { cached } from "./cache.mjs";
import { buildWithGo, downloadGoModule } from "./go.mjs";

const module = "sigs.k8s.io/cluster-api";

/**
 * One of Cluster API's managers as `bin/NAME`, with its manifests in `crds` and `webhooks` beside `bin`.
 * `folder` is where that release keeps the manager's `main.go` and `config`.
 */
export function clusterApi(name, version, folder) {
  return cached(`${name}-${version}`, async (prefix) => {
    const source = await downloadGoModule(module, version);
    const read = (...path) => readFileSync(join(source, ...path), "utf8");
    const goMod = read("go.mod")
      // A module path under the manager's own may import its internal packages.
      .replace(module, posix.join(module, folder, "loopback"))
      // Later releases keep their API types in a second module, which is not inside the download.
      .replace("=> ./api", `=> ${module}/api ${version}`);
    await buildWithGo({
      output: join(prefix, "bin", name),
      files: {
        "go.mod": `${goMod}\nrequire ${module} ${version}\n`,
        "go.sum": read("go.sum"),
        // The only change: upstream has no flag to keep the webhook server off other interfaces.
        "main.go": read(folder, "main.go").replace("webhook.Options{", '$&\nHost: "127.0.0.1",'),
      },
    });
    copyManifests(join(source, folder, "config/crd/bases"), join(prefix, "crds"));
    copyManifests(join(source, folder, "config/webhook"), join(prefix, "webhooks"));
  });
}

/** Copies contents only: Go's read-only modes would make the cache hard to delete. */
function copyManifests(from, to) {
  mkdirSync(to);
  for (const name of readdirSync(from)) writeFileSync(join(to, name), readFileSync(join(from, name)));
}
