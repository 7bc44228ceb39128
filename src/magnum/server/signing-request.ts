import { generateKeyPair, sign } from "node:crypto";
import { promisify } from "node:util";

// Node.js has no API for a PKCS #10 request, and this one needs only a few DER values.

const TAG = {
  integer: 0x02,
  bits: 0x03,
  null: 0x05,
  oid: 0x06,
  utf8: 0x0c,
  sequence: 0x30,
  set: 0x31,
  attributes: 0xa0,
};
const OID = { commonName: "550403", organization: "55040a", sha256WithRsa: "2a864886f70d01010b" };

function der(tag: keyof typeof TAG, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  const size = content.length;
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.from([TAG[tag], ...length]), content]);
}

const oid = (name: keyof typeof OID): Buffer => der("oid", Buffer.from(OID[name], "hex"));

const namePart = (type: keyof typeof OID, value: string): Buffer =>
  der("set", der("sequence", oid(type), der("utf8", Buffer.from(value))));

/** A new key, and a request to certify it as the cluster's administrator. Both are PEM text. */
export async function adminSigningRequest(): Promise<{ key: string; csr: string }> {
  const { publicKey, privateKey } = await promisify(generateKeyPair)("rsa", { modulusLength: 2048 });
  const zero = Buffer.from([0]);
  const info = der(
    "sequence",
    der("integer", zero),
    der("sequence", namePart("commonName", "admin"), namePart("organization", "system:masters")),
    publicKey.export({ type: "spki", format: "der" }),
    der("attributes"),
  );
  const algorithm = der("sequence", oid("sha256WithRsa"), der("null"));
  const request = der("sequence", info, algorithm, der("bits", zero, sign("sha256", info, privateKey)));
  const lines = request.toString("base64").replace(/.{1,64}/g, "$&\n");
  return {
    key: privateKey.export({ type: "pkcs8", format: "pem" }).toString(),
    csr: `-----BEGIN CERTIFICATE REQUEST-----\n${lines}-----END CERTIFICATE REQUEST-----\n`,
  };
}
