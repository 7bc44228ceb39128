import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

/** Each folder of src, and the others that it may import. */
const LAYERS = {
  core: [],
  kube: ["core"],
  openstack: ["core"],
  workloads: ["kube", "core"],
  capi: ["workloads", "kube", "core"],
  pcd: ["capi", "workloads", "kube", "openstack", "core"],
  magnum: ["openstack", "core"],
  hypershift: ["kube", "core"],
  nvke: ["kube", "core"],
  // It must not share the provider's mistakes.
  simulator: [],
};

/** A pattern for imports that leave the folder and enter one of these. */
const into = (...folders) => String.raw`^(\.\./)+(${folders.join("|")})(\.js)?(/|$)`;

const IO = ["client", "server", "(core/)?(lifecycle|http|host|session)", "kube/(collection|informer|tracker|edit)"];
/** These only describe a request. */
const DESCRIPTIONS = ["Kind", "Request", "urlPath"];
const CLOCK = { object: "Date", property: "now", message: "Take the time as an argument." };

function importRules(layer, files = `src/${layer}/**`, ...more) {
  const others = [...Object.keys(LAYERS), "cli", "backends"].filter(
    (name) => ![layer, ...LAYERS[layer]].includes(name),
  );
  const regex = into(...others, ...more);
  const message = "See the layers in docs/contributing/architecture.md.";
  const lazyImport = `ImportExpression[source.value=/${regex.replaceAll("/", String.raw`\u002F`)}/]`;
  return {
    files: [files],
    rules: {
      "no-restricted-imports": ["error", { patterns: [{ regex, message, allowImportNames: DESCRIPTIONS }] }],
      "no-restricted-syntax": ["error", { selector: lazyImport, message }],
    },
  };
}

export default defineConfig(
  { ignores: ["dist/", "test/fixtures/"] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    rules: {
      "no-undef": "off",
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }],
    },
  },
  {
    files: ["src/**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  Object.keys(LAYERS).map((layer) => importRules(layer)),
  ["magnum", "hypershift", "nvke", "workloads"].map((layer) => importRules(layer, `src/${layer}/model/**`, ...IO)),
  importRules("core", "src/core/plan/**", ...IO),
  importRules("capi", "src/capi/model/**", ...IO, "api", "plain", "flavor"),
  importRules("capi", "src/capi/api/**", "client", "plain", "flavor"),
  importRules("capi", "src/capi/client/**", "plain", "(cluster|node-pool)-backend"),
  { files: ["src/*/model/**", "src/core/plan/**"], rules: { "no-restricted-properties": ["error", CLOCK] } },
  { files: ["src/capi/**"], rules: { complexity: ["error", 25] } },
  { files: ["test/**"], rules: { "@typescript-eslint/no-explicit-any": "off" } },
);
