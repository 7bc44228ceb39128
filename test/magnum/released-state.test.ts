import { useMagnum } from "../magnum-rig/suite";
import { Project } from "../support/project";
import { openReleasedState } from "../support/released-state";

const { scenario } = useMagnum();

for (const fixture of ["magnum-1", "magnum-670e738"])
  scenario(`${fixture} is refreshed, updated and destroyed`, async (tenant) => {
    const { env, api, templates, createOutside, addGroupOutside, sizes, clusters } = tenant;
    const project = await Project.open({ env });
    const declare = (nodeCount: number) =>
      project.program(`
        const magnum = require("pulumi-pcdk/magnum");
        const cluster = new magnum.Cluster("dev", { clusterTemplate: "k8s-1.33", nodeGroups: { a: { nodeCount: ${nodeCount} } } });
        magnum.getKubeconfig(cluster);`);
    try {
      declare(1);
      await openReleasedState(project, fixture, {
        async deploy() {
          await project.up();
          const { uuid, labels } = await api("GET", "/clusters/dev");
          const group = await api("GET", "/clusters/dev/nodegroups/a");
          return { uuid, labels, groupLabels: group.labels, template: templates.old.uuid };
        },
        async restore({ uuid, labels, groupLabels, template }) {
          const moved = { [uuid]: await createOutside({ labels }), [template]: templates.old.uuid };
          await addGroupOutside("a", { labels: groupLabels });
          return moved;
        },
      });
      await project.pulumi("preview", "--expect-no-changes");
      await project.refresh();
      // The cluster that stands in for the recorded one has another authority, so the kubeconfig is issued again.
      const { steps } = JSON.parse((await project.pulumi("preview", "--json")).stdout);
      const changed = steps.filter(({ op }: any) => op !== "same").map(({ urn }: any) => urn);
      expect(changed).toEqual([expect.stringMatching(/:Kubeconfig::dev$/)]);
      declare(2);
      await project.up();
      expect([await sizes(), await clusters()]).toMatchObject([{ a: 2 }, { length: 1 }]);
      await project.destroy();
      expect(await clusters()).toEqual([]);
    } finally {
      project.close();
    }
  });
