import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { Request } from "../../core/http/client";
import { hasStatus } from "../../core/http/error";
import { Collection } from "../../kube/collection";
import { OUR_DOMAIN } from "../../kube/fields";
import { isNotFound, type KubeObject, metadataSchema, statusOf } from "../../kube/object";
import { askFor, NO_CLUSTER, pathOf, type Target } from "./kube";
import { fail, failOptional, type Outcome, pass, type Report, unknown } from "./report";

const objectSchema = z.object({ metadata: metadataSchema });
const DRY_RUN = { dryRun: "All" };
const JSON_PATCH = { "content-type": "application/json-patch+json" };
const PROBE_ANNOTATION = `${OUR_DOMAIN}/doctor`;

/** The error of a dry run on a name that nothing has, so that it would be harmless even as a real request. */
async function probeAbsent(
  target: Target,
  request: Omit<Request, "path">,
): Promise<{ absent: boolean; error: unknown }> {
  const name = `pcdk-doctor-${randomUUID()}`;
  const query = { ...request.query, ...DRY_RUN };
  const error = await target.http.request({ ...request, path: pathOf(target, name), query, repeatable: true }).then(
    () => new Error("the server answered for an object that does not exist"),
    (error: unknown) => error,
  );
  return { absent: isNotFound(error, name), error };
}

/** Kubernetes checks the right before it looks for the object. */
async function checkWrite(target: Target, method: "PATCH" | "DELETE"): Promise<Outcome> {
  const verb = method.toLowerCase();
  const { absent, error } = await probeAbsent(target, {
    method,
    ...(method === "PATCH" && { headers: JSON_PATCH, body: [] }),
  });
  if (absent) return pass(`may ${verb} ${target.plural}`);
  if (!hasStatus(error, 403, 405)) throw error;
  return failOptional(
    `may not ${verb} ${target.plural}`,
    askFor(`\`${verb}\``, `an \`up\` that has to ${verb} one fails`),
    error,
  );
}

/** Kubernetes refuses `force` on a JSON Patch, which shows that the option arrives. */
export async function checkForce(target: Target): Promise<Outcome> {
  const { absent, error } = await probeAbsent(target, {
    method: "PATCH",
    query: { force: "true" },
    headers: JSON_PATCH,
    body: [],
  });
  if (statusOf(error)?.details?.causes?.some(({ field }) => field === "force")) return pass("it reaches the server");
  if (absent)
    return failOptional("`force` is dropped", "Let it pass the ingress. Until then variables change by JSON Patch.");
  return unknown("the server did not say", "It needs the right to patch.", error);
}

async function checkAnnotations(target: Target, [object]: KubeObject[]): Promise<Outcome> {
  if (!object) return unknown("there is no cluster to try it on", NO_CLUSTER);
  const { name, annotations } = object.metadata;
  const add = annotations
    ? { op: "add", path: `/metadata/annotations/${PROBE_ANNOTATION.replace("/", "~1")}`, value: "dry run" }
    : { op: "add", path: "/metadata/annotations", value: { [PROBE_ANNOTATION]: "dry run" } };
  const request = {
    method: "PATCH",
    path: pathOf(target, name),
    query: DRY_RUN,
    headers: JSON_PATCH,
    body: [add],
  } as const;
  try {
    const { metadata } = await target.http.json(objectSchema, { ...request, repeatable: true });
    if (metadata.annotations?.[PROBE_ANNOTATION]) return pass("a dry run keeps ours");
  } catch (error) {
    return unknown(
      "the dry run was not accepted",
      "It needs the right to patch, and a cluster that passes validation.",
      error,
    );
  }
  return fail(
    "the platform drops ours",
    `Have it keep annotations under ${OUR_DOMAIN}/. They record who owns a cluster.`,
  );
}

/**
 * The checks that are dry runs, on one kind; `more` adds others.
 * Nothing but the probe is sent with a method other than GET until `dryRun` is known to arrive.
 */
export async function checkDryRuns(
  report: Report,
  find: () => { target: Target; existing: KubeObject[] },
  more: Record<string, (target: Target) => Promise<Outcome>> = {},
): Promise<void> {
  let arrives = false;
  await report.check("dryRun", async () => {
    const { http, namespace, apiVersion, plural } = find().target;
    const previews = 'previews say "not checked against the server"';
    try {
      arrives = await Collection.of(http, { apiVersion, plural, schema: objectSchema }, namespace).dryRunArrives();
    } catch (error) {
      if (!hasStatus(error, 403, 405)) throw error;
      return failOptional(
        `may not create ${plural}`,
        askFor("`create`", `no cluster can be made, and ${previews}`),
        error,
      );
    }
    if (arrives) return pass(`it reaches the server, and this login may create ${plural}`);
    return failOptional("`dryRun` is dropped", `Let it pass the ingress. Until then ${previews}.`);
  });
  const dryRun = (name: string, work: (target: Target) => Promise<Outcome>): Promise<void> =>
    report.check(name, () =>
      arrives ? work(find().target) : unknown("it takes a dry run", "See the check of dryRun."),
    );
  await dryRun("patch", (target) => checkWrite(target, "PATCH"));
  await dryRun("delete", (target) => checkWrite(target, "DELETE"));
  await dryRun("annotations", (target) => checkAnnotations(target, find().existing));
  for (const [name, work] of Object.entries(more)) await dryRun(name, work);
}
