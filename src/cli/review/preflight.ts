import { z } from "zod";
import { counted } from "../../core/plan/render";
import { sum } from "../../core/values";
import type { Totals } from "../../openstack/preflight/demand";
import type { Resource } from "./resources";

const amount = z.number().optional();
const reportSchema = z.object({
  findings: z.array(z.object({ message: z.string() })),
  totals: z.object({ cores: amount, ramMiB: amount, diskGiB: amount }),
});

/** The change in what the clusters hold of OpenStack, as far as a preflight has counted it. */
export interface Usage extends Required<Totals> {
  /** How many resources add, replace or delete machines whose size is not, or not wholly, in these totals. */
  uncounted: number;
}

export const reportOf = ({ records }: Resource): z.infer<typeof reportSchema> | undefined =>
  reportSchema.safeParse(records.findLast(({ preflight }) => preflight)?.preflight).data;

/** `moving` are the URNs whose machines change. */
export function usageOf(resources: Resource[], moving: Set<string>): Usage | undefined {
  const all = resources.map((resource) => ({ urn: resource.urn, totals: reportOf(resource)?.totals ?? {} }));
  if (all.every(({ totals }) => Object.keys(totals).length === 0)) return undefined;
  const total = (key: keyof Totals): number => sum(all.map(({ totals }) => totals[key] ?? 0));
  const isWhole = ({ cores, ramMiB, diskGiB }: Totals): boolean => ![cores, ramMiB, diskGiB].includes(undefined);
  const uncounted = all.filter(({ urn, totals }) => moving.has(urn) && !isWhole(totals)).length;
  return { cores: total("cores"), ramMiB: total("ramMiB"), diskGiB: total("diskGiB"), uncounted };
}

export function usageLine({ cores, ramMiB, diskGiB, uncounted }: Usage): string {
  const signed = (amount: number): string => `${amount < 0 ? "" : "+"}${+amount.toFixed(1)}`;
  const amounts = `${signed(cores)} cores, ${signed(ramMiB / 1024)} GiB of RAM, ${signed(diskGiB)} GiB of disk`;
  const rest = uncounted > 0 ? ` This leaves out all or part of ${counted(uncounted, "resource")}.` : "";
  return `Change in OpenStack: ${amounts}.${rest}`;
}
