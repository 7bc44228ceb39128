// Loaded into every Node.js process of a Pulumi command. In the dynamic providers' host, it records each answer to
// a create, an update, a read or, if asked, a diff. It does so at once, because the engine kills that process.
/* eslint-disable @typescript-eslint/no-require-imports */
if (/dynamic-provider/.test(process.argv[1] ?? "")) {
  const { appendFileSync, existsSync, readFileSync } = require("node:fs");
  const { Server } = require("node:module").createRequire(process.argv[1])("@grpc/grpc-js");
  const status = "/proc/self/status";

  const record = (urn, at) => {
    const peakBytes = existsSync(status) ? 1024 * /VmHWM:\s*(\d+)/.exec(readFileSync(status, "utf8"))[1] : undefined;
    const { user, system } = process.cpuUsage();
    const line = { name: urn.split("::").at(-1), at, peakBytes, cpuMs: (user + system) / 1000 };
    appendFileSync("returned.jsonl", `${JSON.stringify(line)}\n`);
  };

  const { addService } = Server.prototype;
  Server.prototype.addService = function (definition, service) {
    for (const method of ["create", "update", "read", ...(process.env.PROBE_DIFFS ? ["diff"] : [])]) {
      const serve = service[method].bind(service);
      service[method] = (call, answer) =>
        serve(call, (...reply) => {
          const at = Date.now();
          answer(...reply);
          record(call.request.getUrn(), at);
        });
    }
    return addService.call(this, definition, service);
  };
}
