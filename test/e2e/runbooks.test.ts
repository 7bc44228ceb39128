import { endToEnd } from "../support/end-to-end";
import { getOutOfStuckRoll, Runbook, withCli } from "../support/runbook";

endToEnd("Decommission a cluster", (run) =>
  Runbook.follow("Decommission a cluster", withCli(run), async (runbook) => {
    await runbook.step();
    runbook.source = "";
    await runbook.step();
    expect(await run.platform.machines("shop")).toHaveLength(2);
    await runbook.step();
    expect((await run.api.get("clusters/shop")).reason).toBe("NotFound");
  }),
);

// The installed package takes two minutes to look into a stall.
endToEnd("Get out of a stuck roll", (run) => getOutOfStuckRoll(run, withCli(run)));
