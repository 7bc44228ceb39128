import type { WorkloadQuestion } from "../../core/backend";
import { hasStatus } from "../../core/http/error";
import { notChecked, type WorkloadFinding } from "../../core/plan/workloads";
import { Collection } from "../../kube/collection";
import { readSecret } from "../../kube/secret";
import { reasonOf, Unreadable, WorkloadClient } from "../../workloads/client";
import { deletionFindings, findingsOf } from "../../workloads/model/findings";
import type { Labels, Workloads } from "../../workloads/model/objects";
import { removedApiFindings } from "../../workloads/model/removed-apis";
import { Patience } from "../../workloads/patience";
import { DRAIN_RULES, isV1beta1 } from "../api/kinds";
import type { Cluster, Live } from "../model/cluster";
import { Disruption, type DisruptionFacts, disturbsPods } from "../model/disruption";
import type { DrainRule } from "../model/drain";
import { type CapiChange, foreseen } from "../model/edits";
import type { Machine } from "../model/machine";
import type { ReplacementFacts } from "../model/replacement/facts";
import type { FlavorRules } from "../model/rules";
import type { Connection } from "./connection";
import { readMachines } from "./machines";

/** A cluster's pools are planned soon after it, and a large cluster's pods take tens of megabytes. */
const READS_KEPT = 3;

/** In the order in which Cluster API tries them. `undefined` if they are hidden. Before 1.9 there are none. */
function drainRules({ http, namespace }: Connection): Promise<DrainRule[] | undefined> {
  return http.shared(["drain rules", namespace], () =>
    Collection.of(http, DRAIN_RULES, namespace)
      .list()
      .then(
        ({ items }) => items.toSorted((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1)),
        (error: unknown) => (hasStatus(error, 404) ? [] : undefined),
      ),
  );
}

/** Without the Nodes that Cluster API has marked as another cluster's, and their pods. */
function within({ metadata: { name } }: Cluster, namespace: string, all: Workloads): Workloads {
  const others = new Set(
    all.nodes.flatMap(({ cluster = name, clusterNamespace = namespace, ...node }) =>
      cluster === name && clusterNamespace === namespace ? [] : node.name,
    ),
  );
  return {
    ...all,
    nodes: all.nodes.filter((node) => !others.has(node.name)),
    pods: all.pods.filter(({ node = "" }) => !others.has(node)),
  };
}

/** The cluster behind a Cluster, by the kubeconfig that Cluster API itself uses. */
export class WorkloadCluster {
  unreadable = false;
  private client?: Promise<WorkloadClient>;

  static of(connection: Connection, { cluster }: Live): WorkloadCluster {
    return connection.http.shared(["workloads", cluster.metadata.uid], () => new WorkloadCluster(connection, cluster));
  }

  private constructor(
    private readonly connection: Connection,
    private readonly cluster: Cluster,
  ) {}

  /** It never rejects. Only the first to ask about a cluster that cannot be read is told so. */
  async findings(
    live: Live,
    { upgrade, ...question }: WorkloadQuestion<CapiChange> & { upgrade?: string },
    rules: FlavorRules,
  ): Promise<WorkloadFinding[]> {
    if (this.unreadable) return [];
    try {
      const [ofPods, ofApis] = await Promise.all([this.ofPods(live, question, rules), this.ofApis(upgrade)]);
      return [...ofPods, ...ofApis];
    } catch (error) {
      const isFirst = !this.unreadable;
      this.unreadable = true;
      return isFirst ? [notChecked("its workloads", reasonOf(error))] : [];
    }
  }

  /** What the loss of one machine does. It never rejects. */
  async findingsWithout({ live, machine, machines }: ReplacementFacts): Promise<WorkloadFinding[]> {
    try {
      const workloads = await this.read({ preview: false });
      const plan = { after: live.cluster, changes: [], growing: [], unplanned: [], replaced: machine };
      const disruption = new Disruption({ ...plan, ...(await this.surroundings(live, machines, workloads)) });
      return findingsOf(disruption.groups(), workloads, () => true);
    } catch (error) {
      return [notChecked("its workloads", reasonOf(error))];
    }
  }

  private open(): Promise<WorkloadClient> {
    const { http, namespace } = this.connection;
    const secret = (): Promise<string | undefined> =>
      readSecret(http, namespace, `${this.cluster.metadata.name}-kubeconfig`, "value");
    return (this.client ??= Patience.of(http.session, "kubeconfig")
      .wait(secret())
      .catch(() => undefined)
      .then((kubeconfig) => {
        if (!kubeconfig) throw new Unreadable("its kubeconfig Secret cannot be read");
        return WorkloadClient.open(kubeconfig, http.session);
      }));
  }

  private read({ preview }: { preview: boolean }): Promise<Workloads> {
    const { http, namespace } = this.connection;
    const recent = http.session.shared(["recent workloads"], () => new Map<WorkloadCluster, Promise<Workloads>>());
    if (recent.has(this)) return recent.get(this)!;
    const read = this.open().then(async (client) => within(this.cluster, namespace, await client.workloads()));
    recent.set(this, read);
    // In `up` pods move, so only those who ask meanwhile share a read.
    if (!preview) read.finally(() => recent.delete(this)).catch(() => undefined);
    if (recent.size > READS_KEPT) recent.delete(recent.keys().next().value!);
    return read;
  }

  private async ofApis(version: string | undefined): Promise<WorkloadFinding[]> {
    if (!version) return [];
    return (await this.open()).deprecatedApis().then(
      (apis) => removedApiFindings(apis, version),
      (error: unknown) => [notChecked("the APIs that the new version removes", reasonOf(error))],
    );
  }

  /** The facts that do not depend on what changes. */
  private async surroundings(
    live: Live,
    machines: Machine[],
    { nodes }: Workloads,
  ): Promise<Omit<DisruptionFacts, "after" | "changes" | "growing" | "unplanned">> {
    const rules = await drainRules(this.connection);
    const byNamespace = rules?.some(({ pods }) => pods.some(({ namespaceSelector }) => namespaceSelector.length > 0));
    const { apiVersion, status } = live.cluster;
    return {
      live,
      everyMachine: machines,
      nodes,
      rules,
      namespaces: byNamespace ? await (await this.open()).namespaceLabels() : new Map<string, Labels>(),
      // v1beta2 is from 1.11, and only 1.14 can be told from that.
      updatesOldMachines: isV1beta1(apiVersion) ? false : status.totals?.hasVersions || undefined,
    };
  }

  private async ofPods(
    live: Live,
    { changes, others = [], growing = [], unplanned = [], preview }: WorkloadQuestion<CapiChange>,
    rules: FlavorRules,
  ): Promise<WorkloadFinding[]> {
    if (changes === "removal") {
      const workloads = await this.read({ preview });
      // A kubeconfig that may not list Services still gets the other finding.
      return deletionFindings(workloads, await (await this.open()).loadBalancers().catch(() => []));
    }
    if (!changes.some((line) => disturbsPods(line, live))) return [];
    const workloads = await this.read({ preview });
    if (workloads.pods.length + workloads.volumes.length === 0) return [];

    const { machines } = await readMachines(this.connection, live);
    const disruption = new Disruption({
      ...(await this.surroundings(live, machines, workloads)),
      after: foreseen(live.cluster, [...changes, ...others], rules),
      changes: [...changes, ...others],
      growing,
      unplanned,
    });
    const isOurs = (pool: string | undefined): boolean => changes.some((line) => line.pool === pool);
    const unmatched = disruption.unmatched().filter(isOurs);
    return [
      ...findingsOf(disruption.groups(), workloads, isOurs),
      ...unmatched.map((pool) => notChecked(`the workloads of pool "${pool}"`, "its Machines are hidden")),
    ];
  }
}
