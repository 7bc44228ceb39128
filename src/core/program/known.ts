import * as pulumi from "@pulumi/pulumi";
import type { Session } from "../session";
import { lookUp } from "./lookup";
import { isMocked } from "./mocks";
import { deriveOutput } from "./outputs";

/** An Output's value, or `undefined` if it is unknown. No public call tells that. */
export async function knownValue<T>(output: pulumi.Output<T>): Promise<{ value: T } | undefined> {
  if (!(await (output as unknown as { isKnown: Promise<boolean> }).isKnown)) return undefined;
  return new Promise((resolve) => output.apply((value) => resolve({ value })));
}

/** Takes outputs from the id, which alone stays known while an update is previewed. A mock's id has none of them. */
export function keepKnownFromId<Name extends string>(
  resource: pulumi.CustomResource,
  outputs: Name[],
  parse: (id: string) => Partial<Record<Name, string>> | undefined,
): void {
  for (const output of outputs)
    deriveOutput(resource, output, (stored) => resource.id.apply((id) => parse(id)?.[output] ?? stored()));
}

/**
 * Pulumi previews an update with every output unknown but the id, and `@pulumi/kubernetes` plans to replace all its
 * resources when its settings are unknown. So in that case alone, and only if the program uses the output, `read`
 * fetches its present value by the id. If that fails, the output stays unknown.
 */
export function keepKnown(
  resource: pulumi.CustomResource,
  output: string,
  connection: pulumi.Input<string | null | undefined>,
  read: (id: string, connection: string | undefined, session: Session) => Promise<string | undefined>,
): void {
  if (!pulumi.runtime.isDryRun() || isMocked()) return;
  async function resolve(stored: pulumi.Output<string>, id: string, connection?: string): Promise<unknown> {
    if (await knownValue(stored)) return stored;
    const value = await lookUp(`${output} of ${id}`, (session) => read(id, connection, session)).catch((error: Error) =>
      pulumi.log.warn(`${error.message} What uses it may preview as changed.`, resource),
    );
    return value || stored;
  }
  deriveOutput<string>(resource, output, (stored) =>
    pulumi.all([resource.id, connection]).apply(([id, given]) => resolve(stored(), id, given ?? undefined)),
  );
}
