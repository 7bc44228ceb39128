import { showValue } from "../../core/plan/worded";
import { type Difference, differences, type Fields, hasUnknown, own, same, UNKNOWN } from "../../core/values";
import type { NodeGroup } from "../spec";
import { type LiveLabels, withoutMarks } from "./marks";
import { sameValue } from "./observe";
import { inheritsLabels, wireName } from "./wire";

type Wire = Fields & { labels: LiveLabels };

export interface FixedDifference extends Difference {
  what: string;
  /** The server has this value already, as when a default is spelt out. */
  noOp: boolean;
  uncertain: boolean;
}

export const isKubeTag = ({ path }: Difference): boolean => same(path, ["labels", "kube_tag"]);

/** Only the server can tell. If it does not answer, `up` must not replace what the preview saw as no change. */
const mayBeMoot = (difference: Difference): boolean =>
  [difference.from, difference.to].includes(undefined) || difference.path[0] === "mergeLabels" || isKubeTag(difference);

/** Where the inputs differ that only a create can set. `inherited` is what Magnum uses for one that is not given. */
export function fixedDifferences<T extends NodeGroup>(
  inputs: readonly (keyof T & string)[],
  olds: T,
  news: T,
  live?: { actual: Wire; inherited: Wire },
): FixedDifference[] {
  const effective = { ...(inheritsLabels(news) && withoutMarks(live?.inherited.labels ?? {})), ...news.labels };
  const isMoot = ({ path: [input, label], to }: Difference): boolean => {
    if (!live) return false;
    if (label !== undefined) return sameValue(own(live.actual.labels, label), own(effective, label));
    if (input === "mergeLabels") return same(withoutMarks(live.actual.labels), effective);
    return sameValue(live.actual[wireName(input!)], to ?? live.inherited[wireName(input!)]);
  };
  const judged = (difference: Difference): FixedDifference => ({
    ...difference,
    what: `${difference.path.join(".")} ${showValue(difference.from)} -> ${showValue(difference.to)}`,
    noOp: isMoot(difference),
    uncertain: hasUnknown(difference.to) || (!live && mayBeMoot(difference)),
  });
  const found = [...inputs, "labels" as const].flatMap((input) => differences(olds[input], news[input], [input]));
  const merging = hasUnknown([news.mergeLabels, news.labels]) ? UNKNOWN : inheritsLabels(news);
  const toggled = !same(olds.mergeLabels ?? false, news.mergeLabels ?? false);
  return [...found, ...(toggled ? differences(inheritsLabels(olds), merging, ["mergeLabels"]) : [])].map(judged);
}
