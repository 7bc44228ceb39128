import Sequencer from "@jest/test-sequencer";

/** Short files that run for long. Jest goes by size, and would leave them to run alone at the end. */
const LONG = /(preview|safety)-check|\/(preview|kubeadm|faults|behaviour|runbooks|waits)\.test/;

export default class extends Sequencer {
  async sort(tests) {
    return (await super.sort(tests)).sort((a, b) => LONG.test(b.path) - LONG.test(a.path));
  }
}
