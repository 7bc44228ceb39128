import type { Hints } from "../hints";
import { parseDuration } from "../time";

/** How a cluster's new place in its fleet protects less than its old one. None of it is a diff. */
export function loweredSafeguards(olds: Hints, news: Hints): string[] {
  const [from, to] = [olds.wave, news.wave];
  const soak = ({ wave }: Hints): number => parseDuration(wave?.soak ?? "") ?? 0;
  const stillGates = olds.gates && news.gates;
  const checks: [lowered: unknown, text: string][] = [
    [olds.gates && !news.gates, "no later wave waits for it any more"],
    [from?.index && !to?.index, "it no longer waits for an earlier wave"],
    [to?.index && to.index < (from?.index ?? 0), `the waves that it waits for go from ${from?.index} to ${to?.index}`],
    [stillGates && from?.gate && !to?.gate, "its wave no longer has a gate"],
    [stillGates && soak(news) < soak(olds), `its wave's soak goes from ${from?.soak} to ${to?.soak ?? "none"}`],
    [stillGates && olds.verifyRolls && !news.verifyRolls, "later waves may now follow a roll that is not verified"],
    [
      (to?.maxParallel ?? Infinity) > (from?.maxParallel ?? Infinity),
      `its wave's maxParallel goes from ${from?.maxParallel} to ${to?.maxParallel ?? "no limit"}`,
    ],
  ];
  return checks.filter(([lowered]) => lowered).map(([, text]) => text);
}
