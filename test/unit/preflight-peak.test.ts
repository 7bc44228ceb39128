import fc from "fast-check";
import { needOf, type Sized } from "../../src/openstack/preflight/peak";

const roll = (existing: number, surge: number, oldSize: number, size: number, rest = {}): Sized => ({
  existing,
  desired: existing,
  replaced: existing,
  surge,
  maxUnavailable: surge ? 0 : 1,
  size,
  oldSize,
  ...rest,
});
const resize = (existing: number, desired: number, size: number) =>
  roll(existing, 1, size, size, { desired, replaced: 0 });

test.each<[string, Sized[][], number, number]>([
  ["a new pool", [[resize(0, 3, 4)]], 12, 12],
  ["a roll to the same size", [[roll(10, 3, 4, 4)]], 12, 0],
  ["a roll to a larger size", [[roll(10, 3, 2, 4)]], 3 * 4 + 7 * 2, 20],
  ["a roll to a smaller size", [[roll(10, 3, 4, 2)]], 6, -20],
  ["a surge above the pool's size", [[roll(2, 5, 4, 4)]], 8, 0],
  ["a roll without surge", [[roll(3, 0, 4, 4)]], 0, 0],
  ["a roll that also grows", [[roll(2, 1, 4, 4, { desired: 5 })]], 16, 12],
  ["a roll that also shrinks", [[roll(5, 1, 4, 4, { desired: 2, replaced: 2 })]], -8, -12],
  ["two rolls at once", [[roll(3, 1, 4, 4), roll(3, 2, 2, 2)]], 8, 0],
  ["growing before shrinking", [[resize(2, 4, 4)], [resize(2, 0, 4)]], 8, 0],
  ["deleting before creating", [[resize(3, 0, 4)], [resize(0, 4, 4)]], 4, 4],
  ["only shrinking", [[resize(3, 1, 4)]], -Infinity, -8],
])("the peak and the end of %s", (_name, stages, peak, end) => {
  expect(needOf(stages)).toMatchObject({ least: peak, most: peak, end });
});

test("a roll needs only one spare of a resource that is asked for again, and none if a machine may be missing", () => {
  expect(needOf([[roll(6, 3, 1, 1), roll(6, 2, 1, 1)]], true)).toMatchObject({ least: 1, most: 5 });
  expect(needOf([[roll(6, 3, 1, 1, { maxUnavailable: 1 })]], true).least).toBe(0);
  expect(needOf([[resize(0, 3, 1)]], true).least).toBe(3);
});

/** Rolls the pools, which create whenever they have room and delete in the order that `turns` gives. */
function highestUse(pools: Sized[], turns: number[]) {
  const states = pools.map((pool) => {
    const current = pool.replaced ? 0 : Math.min(pool.existing, pool.desired);
    return { ...pool, current, old: pool.existing - current };
  });
  let [use, highest] = [0, -Infinity];
  for (let turn = 0; ; turn++) {
    for (const pool of states) {
      for (; pool.current < pool.desired && pool.current + pool.old < pool.desired + pool.surge; pool.current++) {
        highest = Math.max(highest, (use += pool.size));
      }
    }
    const deleting = states.filter(({ old }) => old > 0);
    if (deleting.length === 0) return { highest, use };
    const pool = deleting[turns[turn % turns.length]! % deleting.length]!;
    pool.old--;
    use -= pool.oldSize;
  }
}

test("however the pools' rolls interleave, the highest use lies between the certain peak and the possible one", () => {
  const [small, size] = [fc.nat(6), fc.integer({ min: 1, max: 8 })];
  const pool = fc
    .record({ existing: small, desired: small, surge: fc.nat(3), size, oldSize: size, rolls: fc.boolean() })
    .map(({ existing, desired, surge, size, oldSize, rolls }) =>
      roll(existing, surge, rolls ? oldSize : size, size, { desired, replaced: rolls ? existing : 0 }),
    );
  const property = fc.property(
    fc.array(pool, { minLength: 1, maxLength: 3 }),
    fc.array(fc.nat(5), { minLength: 1 }),
    (pools, turns) => {
      const { least, most, end } = needOf([pools]);
      const { highest, use } = highestUse(pools, turns);
      expect(end).toBe(use);
      expect(highest).toBeGreaterThanOrEqual(least);
      expect(highest).toBeLessThanOrEqual(most);
      if (pools.length === 1) expect(least).toBe(most);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
