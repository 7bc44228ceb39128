import type { Owner } from "../../core/backend";
import type { OwnerInputs, OwnerLookup } from "../../core/import/owned";
import type { Invocation } from "../command";
import { readInput } from "../input";
import { type Deployment, exportStack, readDeployment } from "../stack";
import { inputsOf } from "../stack-secrets";
import { kindOf } from "../urn";

const NOTHING_PLAIN: OwnerInputs = { inputs: {}, paths: { secrets: [] } };

const stackOf = ({ organization, project, stack }: Owner): string =>
  organization ? `${organization}/${project}/${stack}` : stack;

/** No secret is decrypted: all that matters is what a stack has in plain. */
async function readStates(owners: Owner[], { values, terminal }: Invocation): Promise<Deployment[]> {
  const file = values.state?.at(-1);
  if (file) return [readDeployment(await readInput(file, "the state", terminal))];
  const states = [...new Set(owners.map(stackOf))].map((stack) => exportStack(stack, terminal).then(readDeployment));
  return (await Promise.allSettled(states)).flatMap((state) => (state.status === "fulfilled" ? state.value : []));
}

/** What the stacks that own these clusters hold in plain. */
export async function lookUpOwners(owners: Owner[], invocation: Invocation): Promise<OwnerLookup> {
  if (invocation.switches.has("show-secrets")) return () => undefined;
  const resources = (await readStates(owners, invocation))
    .flatMap((state) => state.resources)
    .filter(({ urn }) => kindOf(urn));
  const byUid = new Map(resources.map((resource) => [resource.outputs.uid ?? resource.id, inputsOf(resource)]));
  return ({ uid, owner }) => byUid.get(uid) ?? (owner && NOTHING_PLAIN);
}

/** Whether a cluster's owner is known, and its state is not. */
export const isUnread = (found: OwnerInputs | undefined): boolean => found === NOTHING_PLAIN;
