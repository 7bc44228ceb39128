import { SUITES } from "./scripts/suites.mjs";

const project = ([name, { tests, rig }]) => ({
  displayName: name,
  roots: ["<rootDir>/src", "<rootDir>/test"],
  testMatch: tests.flatMap((path) => [`<rootDir>/test/${path}/**/*.test.ts`, `<rootDir>/test/${path}.test.ts`]),
  transform: { "\\.ts$": ["ts-jest", { tsconfig: { module: "commonjs", moduleResolution: "node10" } }] },
  // Lazy imports in src name the compiled file.
  moduleNameMapper: { "^(\\.{1,2}/.*)\\.js$": "$1" },
  testEnvironmentOptions: { globalsCleanup: "off" },
  globalSetup: "<rootDir>/test/servers/global-setup.ts",
  globalTeardown: "<rootDir>/test/servers/global-teardown.ts",
  globals: { SUITE: name, ...(rig && { RIG: rig }) },
});

export default {
  testTimeout: 1_200_000,
  testSequencer: "./test/support/sequencer.mjs",
  projects: Object.entries(SUITES).map(project),
};
