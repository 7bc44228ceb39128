import { z } from "zod";
import { differences, type Fields, isInsideUnknown, same, valueAt } from "../../core/values";
import { OUR_DOMAIN } from "../../kube/fields";
import type { KubeObject } from "../../kube/object";
import { readAnnotation, writeAnnotation } from "../../kube/owner";
import { type Edit, liveFields, withEdit } from "./manifest";
import type { WireObject } from "./wire";

// Which labels, annotations and taints of an object its owner added. State knows that too, except after a killed `up`.

/** A list of paths among the object's fields. It is part of the state format. */
const ADDED_ANNOTATION = `${OUR_DOMAIN}/added`;
const addedSchema = z.array(z.array(z.string()));
const RECORDED = ["metadata", "nodeLabels", "taints"];

type Annotated = Parameters<typeof writeAnnotation>[0];

const addedTo = (object: Annotated): string[][] =>
  readAnnotation(object as KubeObject, ADDED_ANNOTATION, addedSchema) ?? [];

/** Records in `object` what the edits add to it and remove from it. */
export function recordEdits(object: Annotated, edits: Edit[]): void {
  const relevant = edits.filter(({ path }) => RECORDED.includes(path[0]!));
  if (relevant.length === 0) return;
  const untouched = addedTo(object).filter((path) => !relevant.some((edit) => same(edit.path, path)));
  const paths = [...untouched, ...relevant.filter(({ to }) => to !== undefined).map(({ path }) => path)].sort();
  writeAnnotation(object, ADDED_ANNOTATION, paths.length > 0 ? paths : undefined);
}

export const recordCreation = (object: Annotated, declared: Fields): void =>
  recordEdits(object, differences({}, declared));

/** What the last owner added is another writer's to the next. */
export const forgetAdded = (object: Annotated): void => writeAnnotation(object, ADDED_ANNOTATION, undefined);

/** `declared`, with what the object records that its owner added besides. */
export function withRecorded<Spec extends Fields>(declared: Spec, object: WireObject): Spec {
  const live = liveFields(object);
  // An export without --show-secrets has a secret map as one unknown value.
  return addedTo(object)
    .filter((path) => RECORDED.includes(path[0]!) && valueAt(declared, path) === undefined)
    .filter((path) => !isInsideUnknown(declared, path) && valueAt(live, path) !== undefined)
    .reduce((spec, path) => withEdit(spec, path, valueAt(live, path)) as Spec, declared);
}
