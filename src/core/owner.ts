import { z } from "zod";
import type { Owner } from "./backend";
import { parseJson } from "./http/client";

export const ownerSchema = z.object({
  project: z.string(),
  stack: z.string(),
  name: z.string(),
  claim: z.string(),
  pending: z.boolean().optional(),
});

/** An owner mark, wherever the API has room for one. One that someone has mangled counts as absent. */
export const parseOwner = (mark: string | undefined): Owner | undefined =>
  ownerSchema.safeParse(parseJson(mark ?? "")).data;
