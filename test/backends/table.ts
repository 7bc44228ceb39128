import { Stack } from "../support/stack";
import { commands } from "./commands";
import { faults } from "./faults";
import { ingress } from "./ingress";
import { lifecycle } from "./lifecycle";
import { ownership } from "./ownership";
import { secrets } from "./secrets";
import type { Subject } from "./subject";

/** Every backend, and how to reach a server for it. */
const BACKENDS: Record<string, () => Promise<Subject>> = {
  "PCD-K": async () => (await import("./pcd")).open(),
  "Cluster API": async () => (await import("./capi")).open(),
  HyperShift: async () => (await import("./hypershift")).open(),
  Magnum: async () => (await import("./magnum")).open(),
  NVKE: async () => (await import("./nvke")).open(),
};

/** What every backend promises, as tests of one of them. */
export function runContract(backend: string) {
  for (const [part, clauses] of Object.entries({ lifecycle, ownership, faults, ingress, secrets, commands })) {
    clauses((name, run) =>
      test.concurrent(`${backend}, ${part}: ${name}`, async () => {
        const subject = await BACKENDS[backend]!();
        await run(subject, new Stack({ env: subject.env, timing: subject.timing })).finally(() => subject.close());
      }),
    );
  }
}
