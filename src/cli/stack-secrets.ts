import { z } from "zod";
import type { SecretPaths, Secrets } from "../core/secrets";
import { type Fields, isFields, valueAt } from "../core/values";
import { type Deployment, revealed, secretPathsIn, type StackResource } from "./stack";
import { mayBeManaged } from "./urn";

const paths = z.array(z.array(z.union([z.string(), z.number()]))).default([]);
const callerSchema = z.object({ secrets: paths, observed: paths }).catch({ secrets: [], observed: [] });

/** A resource's inputs, and which of them are not plain. What an export has only as ciphertext is unknown. */
export function inputsOf({ inputs }: Pick<StackResource, "inputs">): { inputs: Fields; paths: SecretPaths } {
  const { __pcdk, __provider, ...declared } = inputs;
  const { secrets, observed } = callerSchema.parse(revealed(__pcdk));
  return {
    inputs: revealed(declared) as Fields,
    paths: { secrets: [...secrets, ...secretPathsIn(declared)], observed },
  };
}

/** Tells a run what all our resources in a stack hold: in plain, and as secrets. */
export function addSecretsOf({ resources, pending_operations }: Deployment, secrets: Secrets): void {
  const all = [...resources, ...pending_operations.map(({ resource }) => resource)];
  for (const resource of all.filter(mayBeManaged)) {
    const { inputs, paths } = inputsOf(resource);
    secrets.addInputs(inputs, paths);
    // A failed update keeps the old inputs, so only the outputs have what it was asked for.
    const state = revealed(resource.outputs.__state);
    if (isFields(state)) secrets.addInputs(state.attempted, callerSchema.parse(valueAt(state, ["caller"])));
  }
}
