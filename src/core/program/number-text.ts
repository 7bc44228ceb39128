/**
 * Such as `"3"`. It has a file of its own because TypeScript 3.8, which Pulumi uses in a project that has no compiler,
 * cannot parse it, and would lose whatever follows it.
 */
export type NumberText = `${number}`;
