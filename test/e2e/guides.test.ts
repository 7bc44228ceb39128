import { endToEnd } from "../support/end-to-end";
import { blueAndGreen, moveCluster, upgradeFleet } from "../support/guides";
import { backupOf, restore } from "../support/outside";
import { eventually } from "../contract/api";
import { Runbook, withCli } from "../support/runbook";

endToEnd("Blue and green", blueAndGreen);
endToEnd("Move a cluster", moveCluster);
endToEnd("Upgrade a fleet", (run) => upgradeFleet(run));

endToEnd("Review and apply", (run) =>
  Runbook.follow(
    "By hand",
    withCli(run),
    async (runbook) => {
      runbook.source = runbook.source.replace("replicas: 2", "replicas: 3");
      await runbook.step();
      expect(await runbook.step()).toContain("Adds 1 machine");
      await runbook.step();
      runbook.source = runbook.source.replace("replicas: 3", "replicas: 1");
      expect(await runbook.run("PCDK_APPROVED=approved.json pulumi up --yes", { fails: true })).toContain(
        "more than the review in PCDK_APPROVED lists",
      );
      expect(await run.platform.machines("shop")).toHaveLength(3);
    },
    { page: "review-and-apply" },
  ),
);

endToEnd("After a management cluster is restored", async (run) => {
  const { project, api } = run;
  await project.pulumi("stack", "init", "prod");
  await Runbook.follow(
    "Steps",
    withCli(run),
    async (runbook) => {
      const [{ id }] = await project.resources();
      await runbook.step();
      await restore(api, { name: "shop" });
      for (let step = 2; step <= 4; step++) await runbook.step();
      expect(await runbook.step()).not.toMatch(/to (create|update|replace|delete)/);

      // The way back from a refresh that came too early.
      const backup = backupOf(await api.get("clusters/shop"));
      await api.send("DELETE", "clusters/shop");
      await eventually(
        () => api.get("clusters/shop"),
        ({ reason }) => expect(reason).toBe("NotFound"),
      );
      await runbook.run("pulumi refresh");
      expect(await project.resources()).toEqual([]);
      await api.create(backup);
      await runbook.run("pulumi stack import --file before-restore.json");
      expect(await runbook.run("pulumi refresh")).toContain("restored or moved");
      expect(await project.resources()).toMatchObject([{ id }]);
    },
    { page: "restore" },
  );
});
