import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { loopback } from "./processes";

export interface KeyPair {
  certFile: string;
  keyFile: string;
}

/** A throwaway authority, a serving certificate for loopback and `hosts`, and an administrator's client certificate. */
export function issueCertificates(
  folder: string,
  hosts: string[] = [],
): { caFile: string; serving: KeyPair; client: KeyPair } {
  const openssl = (command: string) => execFileSync("openssl", command.split(" "), { cwd: folder, stdio: "pipe" });

  function issue(name: string, subject: string, extensions: string[]): KeyPair {
    const signer = name === "ca" ? "-signkey ca.key" : "-CA ca.crt -CAkey ca.key -CAcreateserial";
    writeFileSync(join(folder, `${name}.ext`), extensions.join("\n"));
    openssl(`ecparam -genkey -noout -name prime256v1 -out ${name}.key`);
    openssl(`req -new -key ${name}.key -subj ${subject} -out ${name}.csr`);
    openssl(`x509 -req -sha256 -days 30 -in ${name}.csr -extfile ${name}.ext ${signer} -out ${name}.crt`);
    return { certFile: join(folder, `${name}.crt`), keyFile: join(folder, `${name}.key`) };
  }

  const names = [`IP:${loopback}`, ...["localhost", ...hosts].map((host) => `DNS:${host}`)];
  return {
    caFile: issue("ca", "/CN=rig-ca", ["basicConstraints=critical,CA:TRUE", "keyUsage=keyCertSign"]).certFile,
    serving: issue("tls", "/CN=rig", [`subjectAltName=${names.join(",")}`, "extendedKeyUsage=serverAuth"]),
    client: issue("client", "/O=system:masters/CN=admin", ["extendedKeyUsage=clientAuth"]),
  };
}
