import { z } from "zod";
import { Refusal } from "../../core/errors";
import { urlPath } from "../../core/http/client";
import { hasStatus, type HttpError } from "../../core/http/error";
import { backoff } from "../../core/time";
import { hasFailed } from "../model/groups";
import {
  type Live,
  type WireCluster,
  wireCluster,
  type WireGroup,
  wireGroup,
  type WireTemplate,
  wireTemplate,
} from "../model/wire";
import { once, type Connection, versioned } from "./site";

const ATTEMPTS = 6;

/** Magnum's own 404 names what it did not find. A proxy's, or that of a wrong path, does not. */
export function isGone(error: unknown, id: string): boolean {
  const body = hasStatus(error, 404) ? (error as HttpError).body : undefined;
  const { data } = z.object({ errors: z.array(z.object({ detail: z.string() })) }).safeParse(body);
  return data?.errors.some(({ detail }) => detail.includes(id) && !detail.includes("/")) ?? false;
}

const unlessGone = <T>(id: string, read: Promise<T>): Promise<T | undefined> =>
  read.catch((error: unknown) => {
    if (isGone(error, id)) return undefined;
    throw error;
  });

/** While a cluster has no groups, at the start and the end of its life, Magnum answers 400 for it and for its list. */
export async function read<T>(site: Connection, schema: z.ZodType<T>, path: string, marker?: string): Promise<T> {
  const { clock, timing } = site.http.session;
  for (let attempt = 1; ; attempt++) {
    try {
      return await site.http.json(schema, versioned(site, { path, query: { marker } }));
    } catch (error) {
      if (attempt >= ATTEMPTS || !hasStatus(error, 400) || !String(error).includes("master_count")) throw error;
      await clock.sleep(Math.max(timing.poll, backoff(timing, attempt)));
    }
  }
}

/** By marker: `next` is an absolute URL, which is wrong behind a proxy and could lead the token anywhere. */
async function readAll<T extends { uuid: string }>(
  site: Connection,
  item: z.ZodType<T>,
  path: string,
  key: string,
): Promise<T[]> {
  const pageSchema = z.object({ [key]: z.array(item), next: z.string().nullish() });
  const all = new Map<string, T>();
  for (;;) {
    const marker = [...all.keys()].at(-1);
    const request = read(site, pageSchema, path, marker);
    const page = await (marker ? unlessGone(marker, request) : request);
    if (!page) {
      // The marker was deleted in the meantime: go on from the one before.
      all.delete(marker!);
      continue;
    }
    const size = all.size;
    for (const one of page[key] as T[]) all.set(one.uuid, one);
    if (!page.next || all.size === size) return [...all.values()];
  }
}

/** An administrator is shown every project's. */
export const listClusters = async (site: Connection): Promise<WireCluster[]> =>
  (await readAll(site, wireCluster, "/clusters/detail", "clusters")).filter(
    ({ project_id }) => (project_id ?? site.projectId) === site.projectId,
  );

export const readCluster = (site: Connection, id: string): Promise<WireCluster | undefined> =>
  unlessGone(id, read(site, wireCluster, urlPath`/clusters/${id}`));

export const readTemplate = (site: Connection, reference: string): Promise<WireTemplate> =>
  once(site.http, ["template", reference], () => read(site, wireTemplate, urlPath`/clustertemplates/${reference}`));

export const declaredTemplate = (site: Connection, reference: string): Promise<WireTemplate> =>
  readTemplate(site, reference).catch((error: unknown) => {
    if (hasStatus(error, 409)) throw new Refusal(`clusterTemplate "${reference}" names several templates. Use a UUID.`);
    if (!isGone(error, reference)) throw error;
    throw new Refusal(`clusterTemplate "${reference}" does not exist, or this project may not use it.`);
  });

/** The list has neither labels, bounds nor reasons. Of a sound default group, none is needed. */
async function readGroups(site: Connection, id: string): Promise<WireGroup[]> {
  const path = urlPath`/clusters/${id}/nodegroups`;
  const inFull = async (group: WireGroup): Promise<WireGroup | undefined> =>
    group.is_default && !hasFailed(group)
      ? group
      : unlessGone(group.uuid, read(site, wireGroup, path + urlPath`/${group.uuid}`));
  const groups = await Promise.all((await readAll(site, wireGroup, path, "nodegroups")).map(inFull));
  return groups.filter((group): group is WireGroup => group !== undefined && group.status !== "DELETE_COMPLETE");
}

export async function withGroups(
  site: Connection,
  cluster: WireCluster | undefined,
  mark: string,
): Promise<Live | undefined> {
  const groups = cluster && (await unlessGone(cluster.uuid, readGroups(site, cluster.uuid)));
  return groups && { cluster, groups, mark, template: await readTemplate(site, cluster.cluster_template_id) };
}

export const readLive = async (site: Connection, id: string, mark: string): Promise<Live | undefined> =>
  withGroups(site, await readCluster(site, id), mark);
