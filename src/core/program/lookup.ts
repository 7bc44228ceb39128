import * as pulumi from "@pulumi/pulumi";
import { messageOf, NoCredentials } from "../errors";
import { redact } from "../secrets";
import { Session } from "../session";

const NO_ENGINE = {};
const sessions = new WeakMap<object, { settings: string; session: Session }>();

/**
 * The Automation API runs many stacks in one process, each with settings of its own, and none may use another's login.
 * Each run has its own resource monitor.
 */
function currentSession(): Session {
  const run = pulumi.runtime.getMonitor() ?? NO_ENGINE;
  const [env, config] = [{ ...process.env }, pulumi.runtime.allConfig()];
  const settings = JSON.stringify([env, config]);
  const known = sessions.get(run);
  if (known?.settings === settings) return known.session;
  const session = new Session({ env, config: (key) => config[key], warn: pulumi.log.warn });
  sessions.set(run, { settings, session });
  return session;
}

/** Runs a read in the program's own process, and reports a failure without a stack trace. */
export async function lookUp<T>(subject: string, read: (session: Session) => Promise<T>): Promise<T> {
  const session = currentSession();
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
