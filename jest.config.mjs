const project = (displayName, folders, more = {}) => ({
  displayName,
  roots: ["<rootDir>/src", "<rootDir>/test"],
  testMatch: folders.map((folder) => `<rootDir>/test/${folder}/**/*.test.ts`),
  transform: { "\\.ts$": ["ts-jest", { tsconfig: { module: "commonjs", moduleResolution: "node10" } }] },
  // Lazy imports in src name the compiled file.
  moduleNameMapper: { "^(\\.{1,2}/.*)\\.js$": "$1" },
  testEnvironmentOptions: { globalsCleanup: "off" },
  ...more,
});

export default {
  testTimeout: 600_000,
  projects: [
    project("unit", ["unit"]),
    project("simulator", ["contract", "scenarios"]),
    project("e2e", ["e2e"]),
    project("conformance", ["contract", "scenarios", "conformance"], {
      globals: { REAL_SERVERS: true },
      globalSetup: "<rootDir>/test/rig/global-setup.ts",
      globalTeardown: "<rootDir>/test/rig/global-teardown.ts",
    }),
  ],
};
