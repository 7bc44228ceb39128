/* eslint-disable @typescript-eslint/no-require-imports */

// Loaded late, since most runs render no template. A plan cannot await an `import()`.

export const yaml = (): typeof import("yaml") => require("yaml") as typeof import("yaml");

export const re2js = (): typeof import("re2js") => require("re2js") as typeof import("re2js");
