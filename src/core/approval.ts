import { z } from "zod";
import type { Requester } from "./backend";
import { Refusal } from "./errors";
import { showPath } from "./inputs";
import { describeStack, isSameStack } from "./owner";
import { changeSchema } from "./plan/record";
import type { Line } from "./safety/lines";
import type { Session } from "./session";
import { readSettingFile } from "./settings";
import { parseJson } from "./values";

// The review that PCDK_APPROVED names: what `pcdk review --json` printed.

const SETTING = "PCDK_APPROVED";
const HOW = "`PCDK_PLAN=json pulumi preview --json --show-replacement-steps | pcdk review --json`";

const { action, pool, what, fields, effect, unchecked, declared } = changeSchema.shape;

const reviewSchema = z.object({
  stack: z.object({ organization: z.string().optional(), project: z.string(), stack: z.string() }),
  changes: z.array(
    z.object({
      ...{ action, pool, what, effect, unchecked },
      clusters: z.array(
        z.object({
          urn: z.string(),
          id: z.string().optional(),
          machines: z.int().min(0).optional(),
          atLeast: z.boolean().optional(),
          fields,
          declared,
        }),
      ),
    }),
  ),
  kept: z.array(z.object({ urn: z.string(), id: z.string() })),
});

type Review = z.infer<typeof reviewSchema>;

export type Deletion = Line & { urn: string };

export class Approval {
  /** The URNs of the resources that it creates. */
  readonly created = new Set<string>();
  /** The resources that the reviewed program still declared. */
  readonly kept: Review["kept"];
  private readonly stack: Review["stack"];
  private readonly byUrn = new Map<string, Line[]>();
  private readonly byId = new Map<string, Deletion[]>();

  constructor({ stack, changes, kept }: Review) {
    this.stack = stack;
    this.kept = kept;
    for (const { clusters, ...change } of changes) {
      for (const { urn, id, machines: count, atLeast, fields, declared } of clusters) {
        const line = { ...change, fields, declared, machines: { count, atLeast } };
        const deletesResource = id !== undefined && change.effect === "deletes";
        if (id !== undefined) this.byId.set(id, [...this.deletionsOf(id), { ...line, urn }]);
        if (change.action === "create" && fields.some(({ path }) => path[0] === "name")) this.created.add(urn);
        if (!deletesResource) this.byUrn.set(urn, [...this.changesOf(urn), line]);
      }
    }
  }

  assertIsOf(requester: Requester): void {
    if (isSameStack(requester, this.stack)) return;
    throw new Refusal(`${SETTING} names a review of ${describeStack(this.stack)}, not of ${describeStack(requester)}.`);
  }

  changesOf(urn: string): Line[] {
    return this.byUrn.get(urn) ?? [];
  }

  /** By id, because the URN in state is that of the last update. */
  deletionsOf(id: string): Deletion[] {
    return this.byId.get(id) ?? [];
  }
}

function read(session: Session, setting: string): Approval {
  // A shell variable that was never set must not turn the check off.
  if (!setting.trim()) throw new Refusal(`${SETTING} is empty. Name the JSON of a review, or unset it.`);
  const json = parseJson(readSettingFile(session.path(setting), SETTING));
  const { data, error } = reviewSchema.safeParse(json);
  if (data) return new Approval(data);
  const at = showPath(error.issues[0]!.path as string[]);
  const fault = json === undefined ? "it is not JSON" : `${at || "its content"} is missing or malformed`;
  throw new Refusal(`${SETTING} does not name a review: ${fault}. Make one with ${HOW}.`);
}

/** `undefined` only if the setting is absent. */
export function approvalOf(session: Session): Approval | undefined {
  const setting = session.env[SETTING];
  return setting === undefined ? undefined : session.shared(["approval"], () => read(session, setting));
}
