import { Project, type ProjectOptions } from "./project";
import { BASE, openScenario, type Scenario } from "./scenario";

export interface EndToEnd extends Scenario {
  project: Project;
  /** Sets the program, which also has the inputs `base` in scope. */
  declare(code: string): void;
}

// Two tests of a file run at once. With more, the commands would only wait for a core, and hit their own timeouts.
const lanes: Promise<unknown>[] = [Promise.resolve(), Promise.resolve()];

function inLane(run: () => Promise<void>): Promise<void> {
  const done = lanes.shift()!.then(run);
  lanes.push(done.catch(() => undefined));
  return done;
}

/** A test of the real CLI and the packed package, with a tenant of its own. */
export function endToEnd(name: string, run: (test: EndToEnd) => Promise<void>, options: ProjectOptions = {}) {
  test.concurrent(name, () =>
    inLane(async () => {
      const scenario = await openScenario();
      let project: Project | undefined;
      try {
        const opened = (project = await Project.open({ ...options, env: { ...scenario.env, ...options.env } }));
        const declare = (code: string) => opened.program(`const base = ${JSON.stringify(BASE)};\n${code}`);
        await run({ ...scenario, project, declare });
      } finally {
        project?.close();
        await scenario.close();
      }
    }),
  );
}

/** By resource name, what a preview would do to each resource that it does not leave as it is. */
export async function previewedSteps(project: Project): Promise<Record<string, string>> {
  const { steps = [] } = JSON.parse((await project.pulumi("preview", "--json")).stdout);
  const changing = steps.filter(({ op }: any) => op !== "same");
  return Object.fromEntries(changing.map(({ urn, op }: any) => [urn.split("::").at(-1), op]));
}
