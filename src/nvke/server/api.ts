import type { z } from "zod";
import type { Requester } from "../../core/backend";
import { NoCredentials } from "../../core/errors";
import { Http, parseReply, type Request, urlPath } from "../../core/http/client";
import { hasStatus } from "../../core/http/error";
import { Token, tokenFromConfig, tokenFromEnv } from "../../core/http/token";
import { parseEndpoint, trustFrom } from "../../core/http/transport";
import type { Session } from "../../core/session";
import { Settings } from "../../core/settings";
import { clusterList, type Live, nodeList, poolList, wireCluster, wireControlPlane } from "../model/wire";
import type { WireCluster, WirePool } from "../model/wire";

function connect(settings: Settings): Http {
  const [typed, names] = [settings.get("endpoint"), settings.names("endpoint")];
  if (!typed) throw new NoCredentials(`the management plane is not known. Set ${names}.`);
  const baseUrl = `${parseEndpoint(typed, names).replace(/\/api$/, "")}/api`;
  // NVKE's authentication is off by default.
  const source = tokenFromEnv(settings) ?? tokenFromConfig(settings);
  const token = source && new Token(source, settings.session);
  return new Http({ baseUrl, trust: trustFrom(settings), token, anonymous: !token }, settings.session);
}

function unlessMissing(error: unknown): undefined {
  if (!hasStatus(error, 404)) throw error;
  return undefined;
}

/** One management plane, as one resource sees it. */
export class Api {
  readonly place: string;
  private readonly settings: Settings;
  private readonly http: Http;

  constructor(
    session: Session,
    connection: string | undefined,
    private readonly requester: Requester,
  ) {
    this.settings = new Settings(session, "nvke", connection);
    this.http = session.shared(["nvke http", connection], () => connect(this.settings));
    this.place = this.http.endpoint.baseUrl;
  }

  async send(request: Request): Promise<unknown> {
    try {
      return (await this.http.request(request)).json;
    } catch (error) {
      const needsToken = hasStatus(error, 401) && this.http.endpoint.anonymous;
      if (needsToken) (error as Error).message += `. Set ${this.settings.names("token")}.`;
      throw error;
    }
  }

  /** The caller's wait finds out whether a 404 meant that it is gone. */
  async delete(path: string): Promise<void> {
    await this.send({ method: "DELETE", path, repeatable: true }).catch(unlessMissing);
  }

  async create(body: unknown): Promise<Live> {
    const cluster = parseReply(wireCluster, await this.send({ method: "POST", path: "/clusters", body }));
    return { cluster, pools: [], nodes: [], requester: this.requester };
  }

  async clusterNamed(name: string): Promise<WireCluster | undefined> {
    return (await this.get(clusterList, "/clusters", { name })).clusters.find((cluster) => cluster.name === name);
  }

  /** NVKE's 404 has no body, and any proxy can send that. Only a list without the cluster proves that it is gone. */
  async cluster(id: string): Promise<WireCluster | undefined> {
    const cluster = await this.get(wireCluster, urlPath`/clusters/${id}`).catch(unlessMissing);
    return cluster ?? (await this.get(clusterList, "/clusters")).clusters.find((listed) => listed.id === id);
  }

  async pools(clusterID: string): Promise<WirePool[]> {
    const { nodePools } = await this.get(poolList, "/nodePools", { clusterID });
    // NVKE ignores a filter that it does not know, and pools are deleted by what this returns.
    return nodePools.filter((pool) => pool.clusterID === clusterID && !pool.controlPlane);
  }

  /** The cluster with its pools and nodes. */
  async whole(cluster: WireCluster | undefined): Promise<Live | undefined> {
    if (!cluster) return undefined;
    const [plane, pools, { nodes }] = await Promise.all([
      this.get(wireControlPlane, urlPath`/clusters/${cluster.id}/control-plane`).catch(unlessMissing),
      this.pools(cluster.id),
      this.get(nodeList, "/nodes", { clusterID: cluster.id }),
    ]);
    return { cluster, controlPlane: plane?.status, pools, nodes, requester: this.requester };
  }

  private async get<T>(schema: z.ZodType<T>, path: string, query?: Request["query"]): Promise<T> {
    return parseReply(schema, await this.send({ path, query }));
  }
}
