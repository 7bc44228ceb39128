import * as pulumi from "@pulumi/pulumi";
import { messageOf, NoCredentials } from "../errors";
import { redact } from "../secrets";
import { Session } from "../session";

let session: Session | undefined;

/** Runs a read in the program's own process, and reports a failure without a stack trace. */
export async function lookUp<T>(subject: string, read: (session: Session) => Promise<T>): Promise<T> {
  session ??= new Session({ env: process.env, config: (key) => pulumi.runtime.allConfig()[key] });
  try {
    return await read(session);
  } catch (error) {
    throw new pulumi.RunError(`${subject}: ${redact(messageOf(error), session.credentials)}`);
  }
}

const POLLS_FOR_KUBECONFIG = 120;

/**
 * A cluster's kubeconfig as a secret. `read` gets the id, which stays known while the cluster is updated, and
 * returns `undefined` while there is none yet. The result is never empty, which would select the ambient cluster.
 */
export function kubeconfigOutput<Inputs>(
  id: pulumi.Input<string>,
  inputs: pulumi.Input<Inputs>,
  read: (id: string, inputs: Inputs, session: Session) => Promise<string | undefined>,
): pulumi.Output<string> {
  const fetch = async (id: string, inputs: Inputs, session: Session): Promise<string> => {
    const preview = pulumi.runtime.isDryRun();
    for (let poll = 0; poll < (preview ? 1 : POLLS_FOR_KUBECONFIG); poll++) {
      if (poll > 0) await session.clock.sleep(5 * session.timing.poll);
      try {
        const kubeconfig = await read(id, inputs, session);
        if (kubeconfig?.trim()) return kubeconfig;
      } catch (error) {
        if (!preview || !(error instanceof NoCredentials)) throw error;
      }
    }
    if (!preview) throw new Error("the cluster has none yet. Run `pulumi up` again when its control plane is up.");
    await pulumi.log.warn(`The kubeconfig of ${id} cannot be read yet, so what uses it may preview as changed.`);
    return pulumi.unknown as unknown as string;
  };
  const kubeconfig = pulumi
    .all([id, inputs])
    .apply(([id, inputs]) => lookUp(`kubeconfig of ${id}`, (session) => fetch(id, inputs as Inputs, session)));
  return pulumi.secret(kubeconfig);
}
