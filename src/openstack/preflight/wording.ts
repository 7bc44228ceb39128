import { editDistance } from "../../core/inputs";
import { listed } from "../../core/text";

export const quoted = (text: string): string => JSON.stringify(text);

const SHOWN = 3;

export const poolsNamed = (pools: string[]): string =>
  `${pools.length > 1 ? "pools" : "pool"} ${listed(pools.map(quoted))}`;

/** A sentence with the real names that are nearest to `typed`, each worded by `show`. */
export function nearestNames(typed: string, names: string[], show = quoted): string {
  const plain = (text: string): string => text.slice(0, 64).toLowerCase();
  const ranked = [...new Set(names)]
    .map((name) => ({ name, distance: editDistance(plain(typed), plain(name)) }))
    .sort((a, b) => a.distance - b.distance || a.name.localeCompare(b.name));
  if (ranked.length === 0) return "The project sees none at all.";
  const slips = ranked.filter(({ distance }) => distance <= Math.min(2, typed.length / 3));
  const shown = (slips.length > 0 ? slips : ranked).slice(0, SHOWN).map(({ name }) => show(name));
  if (slips.length > 0) return `Did you mean ${listed(shown, SHOWN, "or")}?`;
  return `The nearest ${shown.length > 1 ? "are" : "is"} ${listed(shown)}.`;
}
