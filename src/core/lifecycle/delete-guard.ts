import type { CommonSpec } from "../common";

/** A resource, as far as the guard needs to know it. */
export interface Subject {
  urn: string;
  kind: string;
  noun: string;
  name: string;
  /** The kind and name that identify the object on the server. */
  resourceKey: string;
}

/** The engine asks for some deletes that would lose an object which this run still needs. This knows which. */
export class DeleteGuard {
  /** By URN: the `adopt` of a create with `deleteBeforeReplace`, whose own old entry may go first. */
  private readonly deletingFirst = new Map<string, CommonSpec["adopt"]>();
  /** By URN: the object that a create wants and has not got yet. */
  private readonly wanted = new Map<string, string>();
  /** By kind: the name of one whose create or update has failed. */
  private readonly failures = new Map<string, string>();
  /** By uid: the claim of the resource that keeps the object. */
  private readonly kept = new Map<string, string>();

  deletesFirst(urn: string, adopt: CommonSpec["adopt"]): void {
    this.deletingFirst.set(urn, adopt);
  }

  wants({ urn, resourceKey }: Subject): void {
    this.wanted.set(urn, resourceKey);
  }

  obtained({ urn }: Subject): void {
    this.wanted.delete(urn);
  }

  failed({ kind, name }: Subject): void {
    this.failures.set(kind, name);
  }

  keeps(uid: string, claim: string): void {
    this.kept.set(uid, claim);
  }

  isKeptByAnother(uid: string, claim: string): boolean {
    return (this.kept.get(uid) ?? claim) !== claim;
  }

  /** Why the object must not be deleted now, if it must not. */
  refusal(subject: Subject, uid: string): string | undefined {
    // `up --replace` skips the diff that would refuse this, and the create would then find nothing to adopt.
    if (this.deletingFirst.get(subject.urn) === uid) {
      return "its replacement cannot have the uid in `adopt`. Remove `adopt`.";
    }
    const makingWay = (urn: string): boolean => urn === subject.urn && this.deletingFirst.has(urn);
    if ([...this.wanted].some(([urn, resourceKey]) => resourceKey === subject.resourceKey && !makingWay(urn))) {
      return (
        "this run failed to create another resource of the same name, which looks like a rename. " +
        "Give that resource `aliases` or `adopt`."
      );
    }
    // With --continue-on-error the engine deletes a replaced resource although its replacement never came up.
    const failed = this.failures.get(subject.kind);
    if (failed === undefined || makingWay(subject.urn)) return undefined;
    return (
      `the ${subject.noun} "${failed}" failed in this run, and may be meant to take its place. ` +
      "The next `pulumi up` in which that one succeeds deletes it."
    );
  }
}
