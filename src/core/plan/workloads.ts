import { z } from "zod";

/** The most harmful first. docs/reference/workloads.md says what each means. */
export const WORKLOAD_EFFECTS = [
  "blocks",
  "deleted",
  "lost",
  "killed",
  "pending",
  "removedApi",
  "down",
  "delays",
  "notChecked",
] as const;

export const workloadFindingSchema = z.object({
  effect: z.enum(WORKLOAD_EFFECTS),
  /** Otherwise the text says "may". */
  certain: z.boolean(),
  /** Such as "Deployment shop/web". Absent if the finding is about the whole cluster. */
  workload: z.string().optional(),
  pool: z.string().optional(),
  text: z.string(),
});

export type WorkloadFinding = z.infer<typeof workloadFindingSchema> & {
  /** The Nodes that `text` is about, such as `pool "db"` or "the control plane". */
  title?: string;
};

/** The finding as it is printed, wherever nothing else names its pool. */
export const withTitle = ({ title, ...finding }: WorkloadFinding): WorkloadFinding =>
  title === undefined ? finding : { ...finding, text: `${title}: ${finding.text}` };

export const hangsForEver = ({ effect, certain }: WorkloadFinding): boolean => effect === "blocks" && certain;

export const harmOf = ({ effect, certain }: WorkloadFinding): number =>
  WORKLOAD_EFFECTS.indexOf(effect) * 2 + Number(!certain);

export const notChecked = (what: string, why: string): WorkloadFinding => ({
  effect: "notChecked",
  certain: true,
  text: `not checked: ${what} (${why})`,
});
