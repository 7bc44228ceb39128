import type { Platform } from "../../support/platform";
import type { Weighted } from "../random";
import type { Machine, Subject } from "../subject";
import {
  actAsAnotherWriter,
  addTheirs,
  BETWEEN_RUNS,
  type Edit,
  move,
  remove,
  scale,
  setOnDelete,
} from "./other-writer";
import { type Product, Programs } from "./programs";
import { isUpgrading, Observer, poolsIn, type Server } from "./server";

interface Parts extends Pick<Subject, "stack" | "tap" | "offlineEnv" | "hasControlPlane" | "close"> {
  platform: Platform;
  server: Server;
  product: Product;
  /** What another writer does between runs, beside what it does to any cluster. */
  otherEdits: Weighted<Edit>;
}

export function clusterApiSubject(parts: Parts, report: (machines: Machine[]) => void): Subject {
  const { platform, server, product, otherEdits, ...rest } = parts;
  const programs = new Programs(product);
  const observer = new Observer(server, report, parts.hasControlPlane);
  let onDelete = false;
  return {
    ...rest,
    growsFirst: true,
    next: (random, past) => programs.next(random, { ...past, onDelete }),
    revert: () => programs.revert(),
    livePools: async () => (await server.list("clusters")).flatMap(poolsIn).map(({ name }) => name),
    settle: () => observer.settle(),
    holdMachines: (held) => platform.holdMachines((observer.held = held)),
    isUpgrading: async () => (await server.list("clusters")).some(isUpgrading),
    interfere(random) {
      const edit = random.weighted([...BETWEEN_RUNS, ...otherEdits]);
      onDelete ||= edit === setOnDelete;
      return actAsAnotherWriter(edit, { random, server, platform });
    },
    interrupt(random, awaited) {
      // With several resources, a pool's own may have ended already, and could not say that the pool is gone.
      const edits = [scale, move, addTheirs, ...(programs.hasNodePools ? [] : [remove, remove])];
      const among = awaited.length > 0 ? awaited : undefined;
      return actAsAnotherWriter(random.pick(edits), { random, server, platform }, among);
    },
  };
}
