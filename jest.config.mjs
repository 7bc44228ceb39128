/** `paths` are under test/: folders, or test files without their ending. */
const project = (displayName, paths, globals = {}) => ({
  displayName,
  roots: ["<rootDir>/src", "<rootDir>/test"],
  testMatch: paths.flatMap((path) => [`<rootDir>/test/${path}/**/*.test.ts`, `<rootDir>/test/${path}.test.ts`]),
  transform: { "\\.ts$": ["ts-jest", { tsconfig: { module: "commonjs", moduleResolution: "node10" } }] },
  // Lazy imports in src name the compiled file.
  moduleNameMapper: { "^(\\.{1,2}/.*)\\.js$": "$1" },
  testEnvironmentOptions: { globalsCleanup: "off" },
  globalSetup: "<rootDir>/test/servers/global-setup.ts",
  globalTeardown: "<rootDir>/test/servers/global-teardown.ts",
  globals,
});

/** On the real controllers, a usual run takes only `some` of the scenarios. FULL=1 or ALL_SCENARIOS=1 takes all. */
function onRig(displayName, RIG, { always, some }) {
  const all = process.env.FULL === "1" || process.env.ALL_SCENARIOS === "1";
  const scenarios = all ? ["scenarios"] : some.map((name) => `scenarios/${name}`);
  return project(displayName, [...always, ...scenarios], { REAL_SERVERS: true, RIG });
}

export default {
  testTimeout: 600_000,
  projects: [
    project("unit", ["unit", "preview-check/oracle"]),
    project("simulator", ["contract", "scenarios", "preview-check/pcd", "preview-check/broken-plan"]),
    project("e2e", ["e2e"]),
    onRig(
      "conformance",
      { release: "1.10" },
      {
        always: ["contract", "conformance", "capi/control-plane", "preview-check/pcd"],
        some: ["identity", "faults", "waiting", "stalls"],
      },
    ),
    onRig(
      "conformance-1.14",
      { release: "1.14" },
      {
        always: ["contract/pools", "contract/versions", "capi/changes", "capi/commands", "capi/example", "capi/import"],
        some: ["behaviour", "pool-fields"],
      },
    ),
    onRig(
      "conformance-v1beta2",
      { release: "1.14", served: ["v1beta2"] },
      { always: ["v1beta2-only", "preview-check/pcd", "preview-check/capi"], some: ["pools", "drift", "preview"] },
    ),
  ],
};
