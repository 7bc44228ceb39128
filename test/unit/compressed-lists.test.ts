import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { z } from "zod";
import { Http } from "../../src/core/http/client";
import { LIMITS } from "../../src/core/limits";
import { Session } from "../../src/core/session";
import { Collection } from "../../src/kube/collection";
import { metadataSchema } from "../../src/kube/object";
import { listen } from "../rig/processes";

const items = [{ metadata: { name: "dev", uid: "1" } }];
const whole = gzipSync(JSON.stringify({ items }));

/** Lists from a server that sends these compressed bodies in turn, and refuses a client that does not ask for gzip. */
async function listFrom(...bodies: Buffer[]) {
  const server = createServer(({ headers }, response) => {
    if (headers["accept-encoding"] !== "gzip") response.writeHead(406).end();
    else response.writeHead(200, { "content-encoding": "gzip" }).end(bodies.shift());
  });
  const session = new Session({ env: {}, timing: { firstRetry: 1 } });
  const http = new Http({ baseUrl: `http://127.0.0.1:${await listen(server)}` }, session);
  const kind = { apiVersion: "v1", plural: "things", schema: z.object({ metadata: metadataSchema }) };
  try {
    return (await Collection.of(http, kind, "a").list()).items;
  } finally {
    await session.close();
    server.close();
  }
}

test("a list is asked for and read compressed", async () => {
  expect(await listFrom(whole)).toEqual(items);
});

test("one that was cut short is asked for again", async () => {
  expect(await listFrom(whole.subarray(0, -12), whole)).toEqual(items);
});

test("the limit on an answer's size holds for what it expands to", async () => {
  await expect(listFrom(gzipSync(Buffer.alloc(LIMITS.replyBytes + 1, " ")))).rejects.toThrow("larger than 32 MiB");
});
