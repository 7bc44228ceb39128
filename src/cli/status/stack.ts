import type { Session } from "../../core/session";
import { backendOf } from "../backends";
import { type Invocation, UsageError } from "../command";
import type { Target } from "../connection";
import { readInput } from "../input";
import { clusterInId, shown } from "../review/resources";
import { type Deployment, exportStack, readDeployment, revealed } from "../stack";
import { runFor } from "../stack-run";
import { addSecretsOf } from "../stack-secrets";
import { kindOf } from "../urn";
import type { ClusterReading, ClusterReport } from "./report";
import { hasHolds, membersIn } from "./rollout";
import { inOrder } from "./waves";

/** Without a stack's state, the names of what machines are made of are shown. */
const MACHINE_INPUTS = /^(image|flavor)/i;

async function deploymentOf({ values, terminal }: Invocation): Promise<Deployment | undefined> {
  const stack = values.stack?.at(-1);
  const file = values.state?.at(-1);
  if (stack && file) throw new UsageError("give --stack or --state, but not both.");
  if (file) return readDeployment(await readInput(file, "the state", terminal));
  if (!stack) return undefined;
  // Whoever may not decrypt the stack can still see its waves.
  return readDeployment(await exportStack(stack, terminal, "--show-secrets").catch(() => exportStack(stack, terminal)));
}

interface Server {
  session: Session;
  target: Target & { id?: string };
}

/** Where the stack's resources are, but for what the options say. */
function serversIn(deployment: Deployment, invocation: Invocation, given: Target): Server[] {
  const servers = deployment.resources.flatMap(({ urn, id, inputs, provider }): [string, Server][] => {
    const kind = kindOf(urn);
    const backend = kind && backendOf(kind);
    if (!backend || (invocation.values.backend && backend !== given.backend)) return [];
    const namespace = given.namespace ?? (clusterInId(id).name && id.split("/")[0]);
    const target = { backend, namespace, connection: given.connection ?? shown(revealed(inputs.connection)) };
    const key = JSON.stringify([target, inputs.deploymentUnit]);
    return [[key, { session: runFor(deployment, provider, invocation).session, target: { ...target, id } }]];
  });
  return [...new Map(servers).values()];
}

export interface StackView {
  servers: Server[];
  /** Puts reports in the order of the stack's waves, and masks the images that are secret in the stack. */
  arrange: (clusters: ClusterReading[]) => ClusterReport[];
  hasRollout: boolean;
}

/** Reads the state that --stack or --state names, if any, and tells the run its secrets. */
export async function readStack(invocation: Invocation, target: Target): Promise<StackView> {
  const { session } = invocation;
  const { secrets } = session;
  const deployment = await deploymentOf(invocation);
  if (!deployment) {
    secrets.plainKeys = MACHINE_INPUTS;
    return { servers: [{ session, target }], arrange: (clusters) => inOrder(clusters), hasRollout: false };
  }
  addSecretsOf(deployment, secrets);
  const members = membersIn(deployment);
  const uids = new Set(
    deployment.resources.filter(({ urn }) => kindOf(urn)).map(({ id, outputs }) => outputs.uid ?? id),
  );
  const masked = <T extends { image?: string }>(item: T): T => ({
    ...item,
    image: item.image && secrets.maskServerText(item.image),
  });
  const servers = serversIn(deployment, invocation, target);
  return {
    servers: servers.length > 0 ? servers : [{ session, target }],
    arrange: (clusters) =>
      inOrder(clusters, members).map((cluster) =>
        uids.has(cluster.uid)
          ? { ...cluster, pools: cluster.pools.map(masked), machines: cluster.machines?.map(masked) }
          : cluster,
      ),
    hasRollout: [...members.values()].some(({ wave }) => hasHolds(wave)),
  };
}
