import * as pulumi from "@pulumi/pulumi";
import { ClusterGone, messageOf, NoCredentials } from "../errors";
import { Session } from "../session";
import { askMocks, isMocked } from "./mocks";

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
  const stack = { project: pulumi.getProject(), stack: pulumi.getStack() };
  const session = new Session({ env, stack, config: (key) => config[key], warn: pulumi.log.warn });
  sessions.set(run, { settings, session });
  return session;
}

/** Runs a read in the program's own process, and reports a failure without a stack trace. */
export async function lookUp<T>(subject: string, read: (session: Session) => Promise<T>): Promise<T> {
  const session = currentSession();
  try {
    return await read(session);
  } catch (error) {
    throw new pulumi.RunError(`${subject}: ${session.secrets.mask(messageOf(error))}`);
  }
}

const POLLS_FOR_KUBECONFIG = 120;

/** A valid kubeconfig that reaches nothing: no name under `.invalid` resolves. */
const UNREACHABLE = JSON.stringify({
  apiVersion: "v1",
  kind: "Config",
  clusters: [{ name: "none", cluster: { server: "https://no-cluster.invalid" } }],
  users: [{ name: "none", user: {} }],
  contexts: [{ name: "none", context: { cluster: "none", user: "none" } }],
  "current-context": "none",
});

/** A credential that is looked up by a cluster's id: its name, the call that mocks get, and a value that opens nothing. */
export interface Credential {
  noun: string;
  call: string;
  useless: string;
}

const KUBECONFIG: Credential = { noun: "kubeconfig", call: "pcdk:index:getKubeconfig", useless: UNREACHABLE };

/** `getKubeconfig` under mocks. */
export function mockedKubeconfig(
  id: pulumi.Input<string>,
  { noun, call, useless } = KUBECONFIG,
): pulumi.Output<string> {
  const ask = async (id: string): Promise<string> => (await askMocks(call, { id }, { [noun]: useless }))[noun]!;
  return pulumi.secret(pulumi.output(id).apply(ask));
}

/**
 * A cluster's kubeconfig, or another credential, as a secret. `read` gets the id, which stays known while the cluster is
 * updated, and returns `undefined` while there is none yet. An empty kubeconfig would select the ambient cluster.
 */
export function kubeconfigOutput(
  id: pulumi.Input<string>,
  connection: pulumi.Input<string | null | undefined>,
  read: (id: string, connection: string | undefined, session: Session) => Promise<string | undefined>,
  credential = KUBECONFIG,
): pulumi.Output<string> {
  if (isMocked()) return mockedKubeconfig(id, credential);
  const { noun, useless } = credential;
  const fetch = async (id: string, connection: string | undefined, session: Session): Promise<string> => {
    const preview = pulumi.runtime.isDryRun();
    for (let poll = 0; poll < (preview ? 1 : POLLS_FOR_KUBECONFIG); poll++) {
      if (poll > 0) await session.clock.sleep(5 * session.timing.poll);
      try {
        const kubeconfig = await read(id, connection, session);
        if (kubeconfig?.trim()) return kubeconfig;
      } catch (error) {
        // The program is not told that it runs for `destroy --run-program`, where a failure makes Pulumi hang.
        if (error instanceof ClusterGone) {
          await pulumi.log.warn(`The cluster ${id} is gone, so its ${noun} leads nowhere. Run \`pulumi refresh\`.`);
          return useless;
        }
        if (!preview || !(error instanceof NoCredentials)) throw error;
      }
    }
    if (!preview) throw new Error("the cluster has none yet. Run `pulumi up` again when its control plane is up.");
    await pulumi.log.warn(`The ${noun} of ${id} cannot be read yet, so what uses it may preview as changed.`);
    return pulumi.unknown as unknown as string;
  };
  const kubeconfig = pulumi
    .all([id, connection])
    .apply(([id, named]) => lookUp(`${noun} of ${id}`, (session) => fetch(id, named ?? undefined, session)));
  return pulumi.secret(kubeconfig);
}
