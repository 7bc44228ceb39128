import { startSimulator } from "../../src/simulator";
import { Project, UP } from "../support/project";
import type { Arena } from "./contender";
import { probed } from "./pulumi";
import { markdownTable, median, showTime } from "./results";
import { inputsOf } from "./workload";

const SIZES = [15, 150];
const MOST_TIMES = 12;
/** Each is applied on top of the one before. Only the image makes a wave look at those before it. */
const CHANGES = {
  "a label": { labels: { team: "shop" } },
  "an image": { labels: { team: "shop" }, workerNode: { flavor: "m1.medium", imageName: "ub24" } },
};

type Costs = Record<string, { requests: number; cpuMs: number }>;

/** On the simulator, since machines must roll. */
async function costsOf(size: number, { commands }: Pick<Arena, "commands">): Promise<Costs> {
  let requests = 0;
  const simulator = await startSimulator({ stepMs: 10, onRequest: () => requests++ });
  const project = await Project.open({ env: simulator.env });
  const waves = ["a", "b", "c"].map((name) => ({ name, maxParallel: 5, soak: "1s" }));
  const members = Array.from({ length: size }, (_, index) => [`cluster-${index}`, { wave: waves[index % 3]!.name }]);
  function up(change: object) {
    const args = {
      defaults: { ...inputsOf({ clusters: size, pools: 2 }), ...change },
      waves,
      clusters: Object.fromEntries(members),
    };
    project.program(`new pcd.Fleet("prod", ${JSON.stringify(args)});`);
    return probed(project, (env) =>
      commands.run({ folder: project.folder, env }, ["pulumi", "--non-interactive", ...UP]),
    );
  }
  try {
    await up({});
    const costs: Costs = {};
    for (const [name, change] of Object.entries(CHANGES)) {
      requests = 0;
      const { usage } = await up(change);
      costs[name] = { requests, cpuMs: usage!.cpuMs };
    }
    return costs;
  } finally {
    project.close();
    await simulator.close();
  }
}

/** How the cost of an `up` grows with a fleet. */
export async function measureWaves(arena: Pick<Arena, "commands" | "options">): Promise<string> {
  const rounds: Costs[][] = [];
  while (rounds.length < arena.options.rounds)
    rounds.push([await costsOf(SIZES[0]!, arena), await costsOf(SIZES[1]!, arena)]);
  const figures = [
    ["requests", "Requests", String],
    ["cpuMs", "Provider's CPU", showTime],
  ] as const;
  const rows = Object.keys(CHANGES).flatMap((change) =>
    figures.map(([figure, title, show]) => {
      const [few, many] = SIZES.map((_size, index) =>
        median(rounds.map((round) => round[index]![change]![figure]))!,
      ) as [number, number];
      const result = many <= MOST_TIMES * few ? "met" : "**missed**";
      return [`${title}, for ${change}`, show(few), show(many), (many / few).toFixed(1), String(MOST_TIMES), result];
    }),
  );
  const table = markdownTable(
    ["One `up`", ...SIZES.map((size) => `${size} clusters`), "Times", "At most", "Result"],
    rows,
  );
  return `## Waves\n\n${table.join("\n")}`;
}
