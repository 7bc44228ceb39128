import { execFile } from "node:child_process";
import { z } from "zod";
import { showPath } from "../core/inputs";
import { isSecret } from "../core/secret-signature";
import { decodeText } from "../core/settings";
import { type Fields, isFields, mapValues, parseJson, type Path, UNKNOWN } from "../core/values";
import type { Terminal } from "./command";

// What `pulumi stack export` prints.

const fields = z.record(z.string(), z.unknown()).default({});

const resourceSchema = z.object({
  urn: z.string().startsWith("urn:pulumi:"),
  id: z.string().default(""),
  inputs: fields,
  outputs: fields,
  /** Its provider's URN, "::" and that provider's id. */
  provider: z.string().optional(),
  /** It was replaced, and its deletion has not succeeded yet. */
  delete: z.boolean().optional(),
  /** It was deleted for a replacement that has not been created yet. */
  pendingReplacement: z.boolean().optional(),
  ignoreChanges: z.array(z.string()).optional(),
  initErrors: z.array(z.string()).default([]),
});

const exportSchema = z.object({
  deployment: z.object({
    resources: z.array(resourceSchema).default([]),
    pending_operations: z.array(z.object({ type: z.string(), resource: resourceSchema })).default([]),
  }),
});

export type StackResource = z.infer<typeof resourceSchema>;
export type Deployment = z.infer<typeof exportSchema>["deployment"];

const EXPECTED = "the output of `pulumi stack export`";

/** No error quotes the input, which may hold secrets in plain. */
export function readDeployment(bytes: Uint8Array): Deployment {
  const text = decodeText(bytes).trim();
  if (text === "") throw new Error("the state is empty. Did `pulumi stack export` fail?");
  const document = parseJson(text);
  if (!isFields(document)) throw new Error(`this is not ${EXPECTED}, or it is cut short`);
  const { data, error } = exportSchema.safeParse(document);
  if (!data) throw new Error(`this is not ${EXPECTED}: ${showPath(error.issues[0]!.path as string[])} is malformed`);
  return data.deployment;
}

/** Asks the Pulumi CLI, so that no file holds the stack's secrets. */
export function exportStack(name: string, { env }: Terminal, ...flags: string[]): Promise<Uint8Array> {
  const args = ["stack", "export", "--non-interactive", `--stack=${name}`, ...flags];
  return new Promise((resolve, reject) =>
    execFile("pulumi", args, { env, encoding: "buffer", maxBuffer: Infinity }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const reason = error.code === "ENOENT" ? "there is no `pulumi` in PATH" : String(stderr).trim() || error.message;
      reject(new Error(`\`pulumi stack export\` failed: ${reason}`));
    }),
  );
}

/** Opens each secret. One that is there only as ciphertext becomes unknown, as in a preview. */
export function revealed(value: unknown): unknown {
  if (isSecret(value)) return value.plaintext === undefined ? UNKNOWN : revealed(parseJson(value.plaintext));
  if (Array.isArray(value)) return value.map(revealed);
  return isFields(value) ? mapValues(value, revealed) : value;
}

export function secretPathsIn(value: unknown, path: Path = []): Path[] {
  if (isSecret(value)) return [path];
  if (Array.isArray(value)) return value.flatMap((item, index) => secretPathsIn(item, [...path, index]));
  return Object.entries(isFields(value) ? value : {}).flatMap(([key, item]) => secretPathsIn(item, [...path, key]));
}

/** The stack's config as of the last `up`. Pulumi keeps it as the inputs of a resource's provider. */
export const configOf = ({ resources }: Deployment, provider: string | undefined): Fields =>
  resources.find(({ urn, id }) => `${urn}::${id}` === provider)?.inputs ?? {};
