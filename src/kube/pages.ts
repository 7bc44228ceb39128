import { z } from "zod";
import type { Request } from "../core/http/client";
import { hasStatus } from "../core/http/error";

const PAGE_SIZE = 500;
const MOST_PAGES = 1000;
/** For lists only: Kubernetes compresses no small answer, and a proxy that compressed a watch would hold events back. */
export const COMPRESSED = { "accept-encoding": "gzip" };

const listMetadata = z.object({ resourceVersion: z.string(), continue: z.string() }).partial().optional();

export interface Page<T> {
  metadata?: z.infer<typeof listMetadata>;
  items: T[];
}

export const pageSchema = <T>(item: z.ZodType<T>): z.ZodType<Page<T>> =>
  z.object({ metadata: listMetadata, items: z.array(item) });

export const pageRequest = (path: string, next: string | undefined, size = PAGE_SIZE): Request => ({
  path,
  query: { limit: String(size), continue: next },
  headers: COMPRESSED,
});

/** Starts again if the server has forgotten the list that it was paging through. */
export async function allPages<T>(
  plural: string,
  pageAt: (next: string | undefined) => Promise<Page<T>>,
): Promise<{ items: T[]; version?: string }> {
  let items: T[] = [];
  let next: string | undefined;
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    const page = await pageAt(next).catch((error: unknown) => {
      if (!next || !hasStatus(error, 410)) throw error;
    });
    items = page ? items.concat(page.items) : [];
    if (page && !page.metadata?.continue) return { items, version: page.metadata?.resourceVersion };
    if (page && page.metadata?.continue === next) break;
    next = page?.metadata?.continue;
  }
  throw new Error(`the server's list of ${plural} does not end`);
}
