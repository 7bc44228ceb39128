import { UNKNOWN } from "../../../src/core/values";
import type { Program } from "../../support/stack";
import type { Random, Weighted } from "../random";
import type { Draft, Past } from "../subject";

/** What a program declares. */
export interface Model {
  /** The cluster's inputs, but for `pools`. */
  cluster: Record<string, any>;
  pools: Record<string, any>;
  /** The pools that are NodePool resources. */
  separate: string[];
}

/** What an edit works with. */
export interface Editor extends Model {
  random: Random;
  /** `onDelete`: another writer has given a pool the strategy OnDelete. */
  past: Past & { onDelete?: boolean };
  /** The programs so far. */
  earlier: Model[];
  /** The name of one of the pools. */
  name: string;
  freshName(): string;
  newPool(): object;
  /** Gives an input, such as "pools.p1.replicas", one of these values that it does not have. */
  set(path: string, values: unknown[]): string;
}

/** Returns what it did, or nothing if it does not apply. */
export type Edit = (editor: Editor) => string | (Partial<Draft> & { what: string; alone?: boolean }) | undefined;

export interface Product {
  /** "pcd" or "capi". */
  prefix: string;
  firstCluster(random: Random): Record<string, any>;
  /** A new pool's inputs, but for its size. */
  newPool(random: Random): object;
  edits: Weighted<Edit>;
  /** The paths at which a value may be unknown in a preview. */
  mayBeUnknown(pool: string): string[];
}

export const SIZES = [0, 0, 1, 1, 1, 1, 2, 2, 3];

function place(model: Model, path: string): [parent: any, key: string] {
  const keys = path.split(".");
  const key = keys.pop()!;
  return [keys.reduce((parent: any, each) => (parent[each] ??= {}), model), key];
}

/** Without what is undefined, nor the objects that this leaves empty. */
const tidy = <T>(value: T): T =>
  JSON.parse(JSON.stringify(value), (key, item) =>
    item?.constructor === Object && Object.keys(item).length === 0 && key !== "pools" ? undefined : item,
  );

/** Draws one program after another, each a few edits from the last. */
export class Programs {
  private model?: Model;
  private readonly earlier: Model[] = [];
  private latest?: Draft & { alone?: boolean };
  private names = 0;

  constructor(private readonly product: Product) {}

  get hasNodePools(): boolean {
    return [this.model, ...this.earlier].some((model) => model?.separate.length);
  }

  next(random: Random, past: Editor["past"]): Draft {
    // A move between resources is refused if the pool changes too, so it is repeated until it has passed.
    if (past.unfinished && this.latest?.alone) return { ...this.latest, edits: [] };
    if (this.model) this.earlier.push(structuredClone(this.model));
    const { what, ...more } = this.model ? this.edit(random, past) : this.begin(random);
    this.model = tidy(this.model!);
    const withUnknowns = !more.alone && random.chance(0.07) ? this.withUnknown(random, what) : undefined;
    // What may be refused is still in the program if a fault came before the refusal.
    const mayBeRefused = more.mayBeRefused || (past.unfinished && this.latest?.mayBeRefused);
    return (this.latest = { ...this.draft(), edits: what, withUnknowns, ...more, mayBeRefused });
  }

  revert(): Draft {
    this.model = this.earlier.pop();
    return (this.latest = this.draft());
  }

  private begin(random: Random): { what: string[]; alone?: boolean } {
    this.model = { cluster: this.product.firstCluster(random), pools: {}, separate: [] };
    const editor = this.editor(random, { unfinished: false, stale: false });
    for (let count = random.between(1, 2); count > 0; count--) editor.pools[editor.freshName()] = editor.newPool();
    return { what: [JSON.stringify(this.model)] };
  }

  private edit(random: Random, past: Past): Partial<Draft> & { what: string[]; alone?: boolean } {
    const done: string[] = [];
    let flags = {};
    for (const wanted = random.pick([1, 1, 2, 2, 3]); done.length < wanted;) {
      const saved = structuredClone(this.model!);
      const outcome = random.weighted(this.product.edits)(this.editor(random, past));
      const { what, alone, ...more } = typeof outcome === "string" ? { what: outcome, alone: false } : (outcome ?? {});
      if (what === undefined || (alone && done.length > 0)) this.model = saved;
      else if (alone) return { what: [what], alone, ...more };
      else {
        done.push(what);
        flags = { ...flags, ...more };
      }
    }
    return { what: done, ...flags };
  }

  private editor(random: Random, past: Past): Editor {
    const model = this.model!;
    return {
      ...model,
      random,
      past,
      earlier: this.earlier,
      name: random.pick(Object.keys(model.pools)),
      freshName: () => `p${++this.names}`,
      newPool: () => ({
        ...(random.chance(0.2) ? { autoscale: { min: 1, max: 3 } } : { replicas: random.pick(SIZES) }),
        ...this.product.newPool(random),
      }),
      set(path, values) {
        const [parent, key] = place(model, path);
        parent[key] = structuredClone(random.other(values, parent[key]));
        return `${path} = ${JSON.stringify(parent[key])}`;
      },
    };
  }

  private withUnknown(random: Random, edits: string[]): Program | undefined {
    const model = structuredClone(this.model!);
    const inline = Object.keys(model.pools).filter((name) => !model.separate.includes(name));
    const paths = [
      ...inline.map((name) => `pools.${name}`),
      ...Object.keys(model.pools).flatMap((name) => [`pools.${name}.replicas`, ...this.product.mayBeUnknown(name)]),
    ];
    const path = random.pick(
      paths.filter((each) => each.split(".").reduce((value: any, key) => value?.[key], model) !== undefined),
    );
    if (!path) return undefined;
    const [parent, key] = place(model, path);
    parent[key] = UNKNOWN;
    edits.push(`${path} is unknown in the preview`);
    return this.program(model);
  }

  private draft(): Draft {
    const { pools, separate } = this.model!;
    const inline = Object.keys(pools).filter((name) => !separate.includes(name));
    const mayNeedTwoSteps =
      separate.length > 0 || Object.values(pools).some(({ replicas, autoscale }) => (autoscale?.min ?? replicas) === 0);
    const byResource = { dev: inline, ...Object.fromEntries(separate.map((name) => [name, [name]])) };
    return { program: this.program(structuredClone(this.model!)), pools: byResource, edits: [], mayNeedTwoSteps };
  }

  /** With the hints that the resource classes send. */
  private program({ cluster, pools, separate }: Model): Program {
    const { prefix } = this.product;
    const inline = Object.entries(pools).filter(([name]) => !separate.includes(name));
    const program: Program = {
      dev: {
        kind: `${prefix}:Cluster`,
        inputs: { ...cluster, pools: Object.fromEntries(inline) },
        hints: { nodePools: separate },
      },
    };
    for (const name of separate) {
      const inputs = ({ dev }: Record<string, string>) => ({ cluster: dev, ...pools[name] });
      program[name] = { kind: `${prefix}:NodePool`, inputs, hints: { attached: true, released: true } };
    }
    return program;
  }
}
