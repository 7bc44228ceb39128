import { endToEnd } from "../support/end-to-end";
import { releasedPcdState } from "../support/released-pcd-state";

endToEnd("a state that was written against v1beta1 is taken on where only v1beta2 is served", async (test) => {
  await releasedPcdState(test);
  expect(test.tap.requests.filter(({ path }) => path.includes("/cluster.x-k8s.io/v1beta1/"))).toEqual([]);
});
