import { clusterLabel, infrastructureApi, regionLabel } from "../objects";
import type { Store } from "../store";

/** A tenant's BYOH hosts. */
export class Hosts {
  private readonly free: string[] = [];
  private registered = 0;

  constructor(
    readonly store: Store,
    private readonly region: string,
    private readonly onFree: () => void,
  ) {}

  add(count: number): void {
    for (let added = 0; added < count; added++) this.release(`host-${++this.registered}`);
  }

  take(cluster: string): string | undefined {
    const name = this.free.shift();
    if (name) this.label(name, { [clusterLabel]: cluster });
    return name;
  }

  release(name: string): void {
    this.label(name, {});
    if (this.free.push(name) === 1) this.onFree();
  }

  private label(name: string, labels: Record<string, string>): void {
    this.store.put({
      apiVersion: infrastructureApi,
      kind: "ByoHost",
      metadata: { name, labels: { [regionLabel]: this.region, ...labels } },
    });
  }
}
