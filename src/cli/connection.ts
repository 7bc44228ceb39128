import { commonInputs } from "../core/fields";
import { openConnection } from "../pcd/reads";
import { type Command, type Invocation, UsageError } from "./command";

export const CONNECTION_OPTION: Command["options"] = {
  connection: { value: "NAME", help: 'Use a named connection: "eu" reads PCD_EU_ENDPOINT and its kin' },
};

export const CONNECTION_HELP = `The connection comes from the environment (PCD_ENDPOINT, PCD_NAMESPACE and PCD_TOKEN, or an
openrc file's login), never from stack config.`;

export function connectionOf({ values }: Invocation): string | undefined {
  const { data, error } = commonInputs.connection.safeParse(values.connection?.at(-1));
  if (error) throw new UsageError(`--connection ${error.issues[0]!.message}.`);
  return data;
}

export const siteOf = (invocation: Invocation): ReturnType<typeof openConnection> =>
  openConnection(invocation.session, { connection: connectionOf(invocation) });
