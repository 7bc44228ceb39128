import { z } from "zod";
import type { Http } from "../core/http/client";
import { hasStatus } from "../core/http/error";
import { own } from "../core/values";
import { Collection } from "./collection";
import { metadataSchema } from "./object";

const SECRETS = {
  apiVersion: "v1",
  plural: "secrets",
  schema: z.object({ metadata: metadataSchema, data: z.record(z.string(), z.string()).optional() }),
};

/** One key of a Secret as text, or `undefined` while there is none. */
export async function readSecret(
  http: Http,
  namespace: string,
  name: string,
  key: string,
): Promise<string | undefined> {
  try {
    const encoded = own((await Collection.of(http, SECRETS, namespace).get(name))?.data, key);
    return encoded && Buffer.from(encoded, "base64").toString();
  } catch (error) {
    if (!hasStatus(error, 403, 404)) throw error;
    throw new Error(
      `these credentials may not read the Secret ${namespace}/${name}. ` +
        "Ask an administrator for that right, or get the kubeconfig from the platform's UI.",
    );
  }
}
