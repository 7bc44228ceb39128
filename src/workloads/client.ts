import type { z } from "zod";
import { messageOf, NoCredentials } from "../core/errors";
import type { Http } from "../core/http/client";
import { hasStatus, HttpError } from "../core/http/error";
import { Throttle } from "../core/http/throttle";
import type { Session } from "../core/session";
import { connectByForeignKubeconfig } from "../kube/kubeconfig";
import { allPages, COMPRESSED, pageRequest, pageSchema } from "../kube/pages";
import type { Labels, Workloads } from "./model/objects";
import { type DeprecatedApi, deprecatedApiIn } from "./model/removed-apis";
import { NoAnswer, Patience } from "./patience";
import { budgetSchema, loadBalancerSchema, namespaceSchema, nodeSchema, podSchema, volumeSchema } from "./schemas";

const ATTEMPTS = 3;
/** Pods are large, and a smaller page is collected as garbage sooner. */
const PAGE_SIZE = 200;
/** An update asks about many clusters at once, and a large one's pods take tens of megabytes. */
const CONCURRENT_CLUSTERS = 4;

/** Its message is a reason in our own words. */
export class Unreadable extends Error {}

/** Our own words for a failure. They hold nothing of the server's, so that a review groups clusters by them. */
export function reasonOf(error: unknown): string {
  if (error instanceof NoAnswer) return "its API server gave no answer in time";
  if (error instanceof Unreadable) return error.message;
  if (!(error instanceof HttpError)) return messageOf(error);
  if (hasStatus(error, 401, 403)) return `its API server refuses its kubeconfig with ${error.status}`;
  if (error.status) return `its API server answers ${error.status}`;
  if (error.layer === "tls") return "its API server's certificate is not trusted";
  return error.transient ? "its API server cannot be reached" : "its API server's answer cannot be read";
}

/** Reads a workload cluster, and sends nothing but GET. */
export class WorkloadClient {
  /** Rejects unless the cluster answers, and lets this kubeconfig list its Nodes. */
  static async open(kubeconfig: string, session: Session): Promise<WorkloadClient> {
    const http = await connectByForeignKubeconfig(kubeconfig, session).catch((error: unknown) => {
      const outside = "has no login of its own, and no command or file that it names is used";
      throw new Unreadable(`its kubeconfig ${error instanceof NoCredentials ? outside : "cannot be used"}`);
    });
    const first = http.request({ path: "/api/v1/nodes", query: { limit: "1" }, attempts: 1 });
    await Patience.of(session, "first answer").wait(first);
    return new WorkloadClient(http);
  }

  private constructor(private readonly http: Http) {}

  workloads(): Promise<Workloads> {
    const { session } = this.http;
    return session
      .shared(["workload reads"], () => new Throttle(CONCURRENT_CLUSTERS, session.clock))
      .run(() => this.listAll());
  }

  private async listAll(): Promise<Workloads> {
    const [nodes, pods, budgets, volumes] = await Promise.all([
      this.list("/api/v1", "nodes", nodeSchema),
      this.list("/api/v1", "pods", podSchema),
      this.list("/apis/policy/v1", "poddisruptionbudgets", budgetSchema),
      this.list("/api/v1", "persistentvolumes", volumeSchema),
    ]);
    return { nodes, pods, budgets, volumes, readAt: this.http.now() };
  }

  loadBalancers(): Promise<string[]> {
    return this.list("/api/v1", "services", loadBalancerSchema);
  }

  async namespaceLabels(): Promise<Map<string, Labels>> {
    const namespaces = await this.list("/api/v1", "namespaces", namespaceSchema);
    return new Map(namespaces.map(({ name, labels }) => [name, labels]));
  }

  async deprecatedApis(): Promise<DeprecatedApi[]> {
    const request = { path: "/metrics", headers: { ...COMPRESSED, accept: "text/plain" }, attempts: ATTEMPTS };
    const { text } = await Patience.of(this.http.session, "metrics").wait(this.http.request(request));
    return text.split("\n").flatMap((line) => deprecatedApiIn(line) ?? []);
  }

  private async list<T>(api: string, plural: string, schema: z.ZodType<T | undefined>): Promise<T[]> {
    const { http } = this;
    const { items } = await allPages(plural, (next) => {
      const request = { ...pageRequest(`${api}/${plural}`, next, PAGE_SIZE), attempts: ATTEMPTS, dropsMessages: true };
      return Patience.of(http.session, plural).wait(http.json(pageSchema(schema), request));
    });
    return items.filter((item) => item !== undefined);
  }
}
