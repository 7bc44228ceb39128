import { z } from "zod";
import type { Owner, Requester } from "./backend";
import { Refusal } from "./errors";
import { parseJson } from "./values";

export const ownerSchema = z.object({
  organization: z.string().optional(),
  project: z.string(),
  stack: z.string(),
  name: z.string(),
  claim: z.string(),
  pending: z.boolean().optional(),
});

/** Reads the owner's annotation or label. One that someone has mangled counts as absent. */
export const parseOwner = (text: string | undefined): Owner | undefined =>
  ownerSchema.safeParse(parseJson(text ?? "")).data;

/** Every self-managed backend has this one. */
const DEFAULT_ORGANIZATION = "organization";

export function describeOwner(owner: Requester | undefined): string {
  if (!owner) return "no Pulumi stack";
  const { organization = DEFAULT_ORGANIZATION, project, stack, name } = owner;
  const prefix = organization === DEFAULT_ORGANIZATION ? "" : `${organization}/`;
  return `the resource "${name}" of the stack ${prefix}${project}/${stack}`;
}

export const isSameStack = (owner: Requester | undefined, { organization, project, stack }: Requester): boolean =>
  owner?.project === project &&
  owner.stack === stack &&
  (!owner.organization || !organization || owner.organization === organization);

export const isRequester = (owner: Owner | undefined, requester: Requester): owner is Owner =>
  isSameStack(owner, requester) && owner?.name === requester.name;

export const lostOwnership = (to: Owner | "nobody"): Refusal =>
  new Refusal(
    `${to === "nobody" ? "its owner annotation was removed" : `it now belongs to ${describeOwner(to)}`}, ` +
      "so it is left alone. Take it out of this stack with `pulumi state delete`; to have it back, then set `adopt`.",
  );
