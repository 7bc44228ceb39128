import { z } from "zod";
import { parseReply } from "../core/http/client";
import { formatBytes, LIMITS } from "../core/limits";
import { parseJson } from "../core/values";

const eventSchema = z.object({
  type: z.enum(["ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"]),
  object: z.looseObject({ metadata: z.looseObject({ resourceVersion: z.string().optional() }).optional() }),
});

export type WatchEvent = z.infer<typeof eventSchema>;

const NEWLINE = 0x0a;

/** Splits a watch into events. After each chunk, `onChunk` hears whether it ended inside one. */
export async function* watchEvents(
  body: AsyncIterable<Buffer>,
  onChunk: (partial: boolean) => void,
): AsyncGenerator<WatchEvent> {
  let parts: Buffer[] = [];
  let size = 0;
  const keep = (part: Buffer): void => {
    size += part.length;
    if (size > LIMITS.watchLineBytes)
      throw new Error(`a watch event is larger than ${formatBytes(LIMITS.watchLineBytes)}`);
    parts.push(part);
  };
  for await (const chunk of body) {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      keep(chunk.subarray(start, end));
      const line = Buffer.concat(parts).toString();
      parts = [];
      size = 0;
      if (line.trim()) yield parseReply(eventSchema, parseJson(line));
    }
    keep(chunk.subarray(start));
    onChunk(size > 0);
  }
}
