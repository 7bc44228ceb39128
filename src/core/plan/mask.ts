import { isUnder, MASK, redact } from "../secrets";
import { isFields, isUnknown, mapValues, type Path } from "../values";
import type { Change, FieldChange } from "./change";

export interface Secrets {
  /** Whatever stands at these inputs is secret, also a value that only the server has. */
  paths: Path[];
  /** These are secret wherever they turn up. */
  values: string[];
}

/** The secret paths as seen from `path`. An empty one means that all of it is secret. */
const seenFrom = (path: Path, secrets: Path[]): Path[] =>
  secrets.flatMap((secret) =>
    isUnder(path, [secret]) ? [[]] : isUnder(secret, [path]) ? [secret.slice(path.length)] : [],
  );

function maskValue(value: unknown, { paths, values }: Secrets): unknown {
  if (value === undefined || value === null || isUnknown(value)) return value;
  if (paths.some((path) => path.length === 0)) return MASK;
  // The other side of a change may have a list's secret at any index.
  if (Array.isArray(value)) return value.map((item) => maskValue(item, { paths: paths.map(() => []), values }));
  if (isFields(value))
    return mapValues(value, (item, key) => maskValue(item, { paths: seenFrom([key], paths), values }));
  return typeof value === "string" ? redact(value, values) : value;
}

function maskField(field: FieldChange, { paths: all, values }: Secrets): FieldChange {
  const { before, after, style } = field;
  const sources = [field.path, field.afterPath, field.defaultFrom].filter((path) => path !== undefined);
  const secrets = { paths: sources.flatMap((path) => seenFrom(path, all)), values };
  if (style !== "items" || isUnknown(after)) {
    return { ...field, before: maskValue(before, secrets), after: maskValue(after, secrets) };
  }
  // Masked items cannot be compared, so only those that differ are kept.
  const [olds, news] = [[before ?? []].flat(), [after ?? []].flat()];
  const lost = olds.filter((item) => !news.includes(item));
  const gained = news.flatMap((item, index) =>
    olds.includes(item) ? [] : [maskValue(item, { paths: seenFrom([index], secrets.paths), values })],
  );
  return { ...field, before: maskValue(lost, secrets), after: gained };
}

/** A change as it may be shown: without its secrets, and without its edit, which holds them too. */
export function maskChange({ edit: _edit, ...change }: Change, secrets: Secrets): Change {
  return {
    ...change,
    fields: change.fields.map((field) => maskField(field, secrets)),
    note: change.note && redact(change.note, secrets.values),
    warnings: change.warnings?.map((warning) => redact(warning, secrets.values)),
  };
}
