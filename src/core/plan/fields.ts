import { type Fields, hasUnknown, type Path } from "../values";
import {
  change,
  type Change,
  EFFECTS,
  type FieldChange,
  fieldChanges,
  isKnown,
  isUncertain,
  type Outcome,
  worstFirst,
} from "./change";

export type FieldOutcome = Outcome & Pick<Change, "alongside">;

/** What changing a field does. A function gets all the changed fields that lead to it, and makes them one line. */
export type Row = FieldOutcome | ((fields: FieldChange[]) => FieldOutcome);

/** By dotted path. The longest path that leads to a field decides, and "" stands for every other field. */
export type EffectTable = Record<string, Row> & { "": Row };

/** The same row for each of the paths. */
export const each = <R extends Row>(paths: readonly string[], row: R): Record<string, R> =>
  Object.fromEntries(paths.map((path) => [path, row]));

export const startsWith = (path: Path, prefix: Path): boolean => prefix.every((key, i) => path[i] === key);

export interface Scope {
  pool?: string;
  /** Where the table's paths start in the program's inputs, such as `["nodePools", "gpu"]`. */
  at?: Path;
  /** Overrules the table for one field, as when the server has the new value already. */
  except?(field: FieldChange): Row | undefined;
}

const outcomeOf = (row: Row, fields: FieldChange[]): FieldOutcome => (typeof row === "function" ? row(fields) : row);

function rowFor(table: EffectTable, field: FieldChange, path: Path): Row {
  // A key may hold dots itself, as an annotation's does.
  const dotted = `${path.join(".")}.`;
  const leading = Object.keys(table).filter((key) => key === "" || dotted.startsWith(`${key}.`));
  const nearest = table[leading.reduce((a, b) => (b.length > a.length ? b : a))]!;
  if (!hasUnknown(field.after)) return nearest;
  // An unknown object may hold a change to any field below it. Only a known value is refused for that.
  const below = Object.entries(table).flatMap(([key, row]) => (key.startsWith(dotted) ? [row] : []));
  const harm = (row: Row): number => EFFECTS.indexOf(outcomeOf(row, [field]).effect);
  const possible = below.filter((row) => outcomeOf(row, [field]).effect !== "refused");
  return possible.reduce((worst, row) => (harm(row) < harm(worst) ? row : worst), nearest);
}

/** Machines roll once however many inputs ask for it, so those inputs share a line and no machine counts twice. */
function withOneRoll(changes: Change<never>[]): Change<never>[] {
  const rolls = changes.filter(({ effect }) => effect === "rolls");
  if (rolls.length < 2) return changes;
  const worst = worstFirst(rolls)[0]!;
  const most = Math.max(...rolls.map(({ machines }) => (machines?.atLeast ? undefined : machines?.count) ?? Infinity));
  const warnings = rolls.flatMap((roll) => roll.warnings ?? []);
  const roll = { ...worst, fields: rolls.flatMap(({ fields }) => fields), ...(warnings.length > 0 && { warnings }) };
  // A cause that is only possible may reach more machines than the worst one.
  if ((worst.machines?.count ?? Infinity) < most) {
    roll.machines = { ...worst.machines, ...(isUncertain(worst) ? { count: undefined } : { atLeast: true }) };
  }
  if (roll.machines?.atLeast || isUncertain(worst)) {
    roll.unchecked = [...new Set(rolls.flatMap(({ unchecked }) => unchecked))];
  }
  return [roll, ...changes.filter((other) => !rolls.includes(other))];
}

/** Sorts changed fields into lines: one for each row and top-level input, and one for each function. */
export function applyTable(fields: FieldChange[], table: EffectTable, scope: Scope = {}): Change<never>[] {
  const { pool, at = [] } = scope;
  const lines: { row: Row; input: unknown; fields: FieldChange[] }[] = [];
  for (const field of fields) {
    const path = field.path.slice(at.length);
    const row = scope.except?.(field) ?? rowFor(table, field, path);
    const input = typeof row === "function" ? undefined : path[0];
    const line = lines.find((other) => other.row === row && other.input === input);
    if (line) line.fields.push(field);
    else lines.push({ row, input, fields: [field] });
  }
  return withOneRoll(
    lines.map((line) => {
      const outcome = outcomeOf(line.row, line.fields);
      const unchecked = new Set(outcome.unchecked);
      if (!line.fields.some(isKnown)) unchecked.add("unknownInput");
      return change({
        ...outcome,
        ...(pool !== undefined && { pool }),
        fields: line.fields,
        unchecked: [...unchecked],
      });
    }),
  );
}

/** The changes between two sets of inputs. A list counts as one field. */
export function planFields(olds: Fields, news: Fields, table: EffectTable, scope: Scope = {}): Change<never>[] {
  return applyTable(fieldChanges(olds, news, scope.at ?? []), table, scope);
}
