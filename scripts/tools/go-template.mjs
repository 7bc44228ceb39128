import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { cached } from "./cache.mjs";
import { buildWithGo } from "./go.mjs";

// The versions of Cluster API 1.14.2.
const GO_MOD = `module reference
go 1.24
require (
  github.com/Masterminds/semver/v3 v3.4.0
  github.com/Masterminds/sprig/v3 v3.3.0
  sigs.k8s.io/yaml v1.6.0
)
`;

/** Go's own text/template with Sprig, as `bin/go-template`. */
export function goTemplate() {
  const main = readFileSync(new URL("../../test/go-template/main.go", import.meta.url), "utf8");
  const version = createHash("sha256")
    .update(GO_MOD + main)
    .digest("hex");
  return cached(`go-template-${version.slice(0, 8)}`, (prefix) =>
    buildWithGo({ output: join(prefix, "bin", "go-template"), files: { "go.mod": GO_MOD, "main.go": main } }),
  );
}
