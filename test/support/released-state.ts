import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "./project";

export interface Release<Objects> {
  /** Deploys with the release, and returns the server's objects. Called only to record a new fixture. */
  deploy(): Promise<Objects>;
  /** Puts the recorded objects on the server, and returns the new value of each text that differs there, such as a uid. */
  restore(objects: Objects): Promise<Record<string, string>>;
}

/**
 * Gives the project a state that an earlier release wrote. `RECORD_STATE=/path/to/release.tgz` writes a fixture that does
 * not exist yet, with the release that `npm pack` put in that file. One that exists is never rewritten.
 */
export async function openReleasedState<Objects>(project: Project, name: string, release: Release<Objects>) {
  const file = join(__dirname, `../fixtures/state/${name}.json`);
  if (process.env.RECORD_STATE && !existsSync(file)) {
    const installed = join(project.folder, "node_modules/pulumi-pcdk");
    rmSync(join(installed, "dist"), { recursive: true });
    execFileSync("tar", ["-xzf", process.env.RECORD_STATE, "--strip-components=1", "-C", installed]);
    const objects = await release.deploy();
    const exported = (await project.pulumi("stack", "export", "--show-secrets")).stdout;
    const state = JSON.parse(exported, (key, value) =>
      ["sourcePosition", "stackTrace"].includes(key) ? undefined : value,
    );
    writeFileSync(file, JSON.stringify({ objects, state }).replace(/(client-key-data: )[\w+/=]+/g, "$1removed"));
    throw new Error(`recorded ${name}: run the test again`);
  }
  const { objects, state } = JSON.parse(readFileSync(file, "utf8"));
  const moved = Object.entries(await release.restore(objects));
  project.write(
    "state.json",
    moved.reduce((text, [old, now]) => text.replaceAll(old, now), JSON.stringify(state)),
  );
  await project.pulumi("stack", "import", "--file", "state.json");
}

/** A preview finds nothing to do, before and after a refresh. */
export async function expectNoDiff(project: Project) {
  await project.pulumi("preview", "--expect-no-changes");
  await project.refresh();
  await project.pulumi("preview", "--expect-no-changes");
}

/** A recorded Kubernetes object, as it can be created again. */
export const recreatable = ({ apiVersion, kind, metadata: { name, labels, annotations }, spec }: any) => ({
  apiVersion,
  kind,
  metadata: { name, labels, annotations },
  spec,
});

/** The same for a Cluster of Cluster API. Its recorded references name objects that its controllers make anew. */
export const withoutRefs = ({ spec: { controlPlaneRef, infrastructureRef, ...spec }, ...cluster }: any) =>
  recreatable({ ...cluster, spec });
