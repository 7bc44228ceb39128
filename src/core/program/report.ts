import { randomUUID } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { type Declared, declarationsFile, declare, prepareFolder } from "../declarations";
import type { State } from "../lifecycle/state";
import { plainJson } from "./input";
import { knownValue } from "./known";
import { isMocked } from "./mocks";

// What the program tells the provider about its run as a whole.

/** Outputs that exist only to be reported. No provider returns `__succeeded`, so it is known only after a success. */
export const REPORTED_OUTPUTS = ["__state", "__succeeded"];

interface Channel {
  getChannel(): { getTarget(): string };
}

const addressOf = (client: unknown): string => (client as Channel).getChannel().getTarget();

export class Report {
  private static readonly byRun = new WeakMap<object, Report>();
  /** Absent in a preview, which deletes nothing. */
  readonly file?: string;
  private checksDeletes = false;
  private readonly run: string;
  /** The URNs and the ids of the program's resources. */
  private readonly present = new Set<unknown>();

  /** `undefined` under mocks. The Automation API runs many stacks in one process, each with its own monitor. */
  static current(): Report | undefined {
    const monitor = pulumi.runtime.getMonitor();
    if (!monitor || isMocked() || !pulumi.runtime.getEngine()) return undefined;
    if (!this.byRun.has(monitor)) this.byRun.set(monitor, new Report(addressOf(monitor)));
    return this.byRun.get(monitor);
  }

  private constructor(run: string) {
    this.run = run;
    if (!pulumi.runtime.isDryRun()) {
      prepareFolder();
      this.file = declarationsFile(addressOf(pulumi.runtime.getEngine()));
    } else if (process.env.PCDK_APPROVED !== undefined && process.env.PULUMI_NODEJS_MONITOR) {
      // Only a program with a process of its own can tell that it has ended.
      this.checksDeletes = true;
      process.once("beforeExit", () => this.refuseUnapprovedDeletes());
    }
  }

  /** Returns the resource's key. */
  add(
    resource: pulumi.CustomResource,
    urn: Promise<string>,
    about: Pick<Declared, "kind" | "name" | "cluster">,
  ): string {
    const key = randomUUID();
    if (!this.file && !this.checksDeletes) return key;
    const write = (parts: Partial<Declared>): void =>
      void (this.file && declare(this.file, { run: this.run, key, ...parts }));
    const output = <T>(name: string): pulumi.Output<T> => Reflect.get(resource, name) as pulumi.Output<T>;
    write(about);
    const follow = async (): Promise<void> => {
      this.present.add(await urn);
      write({ urn: await urn });
      const id = await knownValue(resource.id);
      this.present.add(id?.value);
      if (!this.file) return;
      const succeeded = await knownValue(output("__succeeded"));
      const state = (await knownValue(output<State | undefined>("__state")))?.value;
      const exists = !!(id && succeeded && state && !state.unfinished);
      write({ exists, uid: state?.uid, claim: state?.claim, unproved: exists && state?.unproved?.created });
    };
    // The SDK reports a failed registration itself, and a resource without an answer holds every delete back.
    follow().catch(() => undefined);
    return key;
  }

  /** Adds to a resource's entry once these inputs are known, without their secrets. */
  addInputs(key: string, parts: Partial<Record<"member" | "size" | "clusterInput", unknown>>): void {
    const { file, run } = this;
    if (!file) return;
    plainJson(parts)
      .then((json) => declare(file, { run, key, ...(JSON.parse(json) as Partial<Declared>) }))
      .catch(() => undefined);
  }

  /** Pulumi previews a delete without its provider. But the review lists what was still declared then. */
  private refuseUnapprovedDeletes(): void {
    /* eslint-disable @typescript-eslint/no-require-imports -- other programs must not load the validators */
    const { approvalOf } = require("../approval") as typeof import("../approval");
    const { Session } = require("../session") as typeof import("../session");
    /* eslint-enable @typescript-eslint/no-require-imports */
    let dropped: string[];
    try {
      const { kept } = approvalOf(new Session({ env: process.env }))!;
      dropped = kept.filter(({ urn, id }) => !this.present.has(urn) && !this.present.has(id)).map(({ urn }) => urn);
    } catch (error) {
      throw new pulumi.RunError((error as Error).message);
    }
    if (dropped.length === 0) return;
    throw new pulumi.RunError(
      [
        "stopped: this is more than the review in PCDK_APPROVED lists.",
        "  Approved: these stay.",
        "  Now: the program no longer declares them, so they are deleted if the stack still has them.",
        ...dropped.map((urn) => `    ${urn}`),
        "Review a new preview, and name that review in PCDK_APPROVED.",
      ].join("\n"),
    );
  }
}
