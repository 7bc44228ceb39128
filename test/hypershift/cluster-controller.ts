import { randomUUID } from "node:crypto";
import { annotation, hash, minorOf, versionOf } from "./hashes";
import type { Objects } from "./objects";

export const FINALIZER = "hypershift.openshift.io/finalizer";
const NEWEST_MINOR = 24;

export interface ClusterFaults {
  /** The part of an upgrade that runs on workers does not end. */
  holdUpgrade?: boolean;
  /** Why the cluster says that it cannot take a minor upgrade. */
  notUpgradeable?: string;
  /** The status names releases by digest, as it does behind a mirror. */
  digests?: boolean;
}

function versions(cluster: any, workersDone: boolean, digests = false) {
  const { image } = cluster.spec.release;
  const desired = {
    image: digests ? image.replace(/:.*/, `@sha256:${hash(image)}`) : image,
    version: versionOf(cluster),
  };
  const { version, controlPlaneVersion } = cluster.status ?? {};
  const advance = (history: any[] = [], done: boolean, more: object) =>
    history[0]?.image !== desired.image
      ? [{ ...desired, state: "Partial", startedTime: "2026-01-01T00:00:00Z", ...more }, ...history]
      : [{ ...history[0], ...(done && { state: "Completed" }) }, ...history.slice(1)];
  const history = advance(version?.history, workersDone, { verified: false, completionTime: null });
  const availableUpdates = cluster.spec.channel
    ? [{ version: "4.19.9", image: image.replace(/:.*/, ":4.19.9-multi") }]
    : [];
  return {
    version: { desired, history, availableUpdates, observedGeneration: cluster.metadata.generation },
    controlPlaneVersion: { desired, history: advance(controlPlaneVersion?.history, true, {}) },
  };
}

/** What the operator writes into the spec, if anything is missing. */
function additions({ metadata, spec }: any) {
  const infraID = spec.infraID ?? `${metadata.name}-x7k2p`;
  const tag = { key: `kubernetes.io/cluster/${infraID}`, value: "owned" };
  const tags = spec.platform.aws?.resourceTags ?? [];
  const lacksTag = spec.platform.aws && !tags.some(({ key }: any) => key === tag.key);
  if (metadata.finalizers && !lacksTag) return undefined;
  return {
    infraID,
    clusterID: spec.clusterID ?? randomUUID(),
    // Go leaves out a false when it writes the object back.
    fips: spec.fips || null,
    ...(lacksTag && { platform: { aws: { resourceTags: [...tags, tag] } } }),
  };
}

export async function reconcileCluster(objects: Objects, cluster: any, pools: any[], faults: ClusterFaults) {
  const { metadata, spec, status } = cluster;
  const { name } = metadata;
  if (metadata.deletionTimestamp) {
    for (const pool of pools) if (!pool.metadata.deletionTimestamp) await objects.remove(pool);
    if (pools.length === 0) await objects.patch(cluster, { metadata: { finalizers: null } });
    return;
  }
  const added = additions(cluster);
  if (added) return objects.patch(cluster, { metadata: { finalizers: [FINALIZER] }, spec: added });

  const blocked = (message: string) => ({ Progressing: { reason: "Blocked", message } });
  if (spec.pausedUntil === "true") {
    const ReconciliationActive = "Reconciliation paused until field removed";
    return objects.report(cluster, { ReconciliationActive, ...blocked(ReconciliationActive) });
  }
  const running = status?.version?.desired.version;
  const states = {
    ReconciliationActive: true,
    ValidReleaseImage: true,
    Progressing: false,
    Available: running !== undefined || "waiting for etcd",
    ClusterVersionUpgradeable: faults.notUpgradeable ?? true,
  };
  if (minorOf(versionOf(cluster)) > NEWEST_MINOR) {
    const ValidReleaseImage = `the latest version supported is 4.${NEWEST_MINOR}`;
    return objects.report(cluster, { ...states, ValidReleaseImage, ...blocked(ValidReleaseImage) });
  }
  const isMinorUpgrade = running && minorOf(versionOf(cluster)) > minorOf(running);
  if (isMinorUpgrade && faults.notUpgradeable && annotation(cluster, "force-upgrade-to") !== spec.release.image) {
    return objects.report(cluster, {
      ...states,
      ...blocked(`cluster version is not upgradeable: ${faults.notUpgradeable}`),
    });
  }

  const [kubeconfig, password] = [{ name: `${name}-admin-kubeconfig` }, { name: `${name}-kubeadmin-password` }];
  for (const secret of running
    ? []
    : [
        { metadata: kubeconfig, stringData: { kubeconfig: `# the kubeconfig of ${name}\n` } },
        { metadata: password, stringData: { password: `the-password-of-${name}` } },
      ]) {
    await objects.client.call("POST", `/api/v1/namespaces/${objects.namespace}/secrets`, secret, [409]);
  }
  const published = running && {
    kubeconfig,
    kubeadminPassword: spec.configuration?.oauth ? undefined : password,
    controlPlaneEndpoint: { host: `api.${name}.example.com`, port: 6443 },
    ignitionEndpoint: `ignition.${name}.example.com`,
    oauthCallbackURLTemplate: `https://oauth.${name}.example.com/oauth2callback/[identity-provider-name]`,
    platform: spec.platform.aws && { aws: { defaultWorkerSecurityGroupID: "sg-0a1b2c3d" } },
  };
  const workersDone = !faults.holdUpgrade && pools.some((pool) => pool.status?.replicas > 0);
  return objects.report(cluster, states, { ...versions(cluster, workersDone, faults.digests), ...published });
}
