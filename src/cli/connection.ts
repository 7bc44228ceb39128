import type { z } from "zod";
import { commonInputs, dnsLabel } from "../core/fields";
import { listed } from "../core/text";
import { unknownWord } from "./arguments";
import { BACKEND_NAMES, type BackendName, BACKENDS } from "./backends";
import { type Command, type Invocation, UsageError } from "./command";

/** The server that a command asks. */
export interface Target<Name extends BackendName = BackendName> {
  backend: Name;
  /** Absent: the backend's own default. */
  namespace?: string;
  connection?: string;
}

const NAMESPACED = BACKEND_NAMES.filter((name) => BACKENDS[name].hasNamespaces);

/** The options that `targetOf` reads, for a command that serves these backends. */
export const targetOptions = (served: readonly BackendName[] = BACKEND_NAMES): Command["options"] => ({
  backend: { value: "NAME", help: `One of ${served.join(", ")}. Default: ${served[0]}` },
  namespace: { value: "NAME", help: `The clusters' namespace, for ${listed(NAMESPACED, Infinity)}` },
  connection: { value: "NAME", help: 'Use a named connection: "eu" reads PCD_EU_ENDPOINT, PCD_EU_TOKEN and so on' },
});

export const TARGET_USAGE = "[--backend NAME] [--namespace NAME] [--connection NAME]";

export const CONNECTION_HELP = `The connection comes from the environment, never from stack config: PCD_ENDPOINT and PCD_TOKEN or an
openrc file's login for pcd, KUBECONFIG for capi and hypershift, OS_* for magnum, NVKE_ENDPOINT for nvke.`;

function checked({ values }: Invocation, option: string, schema: z.ZodType<string | undefined>): string | undefined {
  const { data, error } = schema.safeParse(values[option]?.at(-1));
  if (error) throw new UsageError(`--${option} ${error.issues[0]!.message}.`);
  return data;
}

export function targetOf<Name extends BackendName = BackendName>(
  invocation: Invocation,
  served: readonly Name[] = BACKEND_NAMES as Name[],
): Target<Name> {
  const typed = invocation.values.backend?.at(-1)?.toLowerCase() ?? served[0]!;
  if (!BACKEND_NAMES.some((name) => name === typed)) throw unknownWord("backend", typed, BACKEND_NAMES);
  const backend = served.find((name) => name === typed);
  if (!backend) throw new UsageError(`it does not serve ${typed}, only ${served.join(", ")}.`);
  const namespace = checked(invocation, "namespace", dnsLabel().optional());
  if (namespace && !BACKENDS[backend].hasNamespaces) throw new UsageError(`${backend} has no namespaces.`);
  return { backend, namespace, connection: checked(invocation, "connection", commonInputs.connection) };
}
