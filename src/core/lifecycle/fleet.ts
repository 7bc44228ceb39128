import type { AnyLive, AnySpec, Remote } from "../backend";
import type { Declared } from "../declarations";
import type { Health, Member } from "../fleet/waves";
import { parseInputs, showPath } from "../inputs";
import { change, type Change, fieldChanges, isOurDoing, touchesMachines } from "../plan/change";
import { DATE_RESOLUTION } from "../time";
import { valueAt, withValue } from "../values";
import type { ProviderCall } from "./call";
import { isSameObject } from "./ownership";
import type { State } from "./state";

// What a resource tells the later waves of its fleet.

export const serverTime = ({ run }: ProviderCall, remote: Remote): number => remote.now?.() ?? run.session.clock.now();

/** Rounded up, so that no soak comes out short. */
export const readyTime = (call: ProviderCall, remote: Remote): number => serverTime(call, remote) + DATE_RESOLUTION;

/** The id of the cluster that a resource is, or is a pool of. */
export const clusterIdOf = ({ spec }: ProviderCall, id: string): string => spec.cluster ?? id;

/** Another size is no other change, unless no machine is left. */
const isLost = (change: Change): boolean =>
  change.effect === "scales" ? change.fields[0]?.before === 0 : change.effect !== "deletes" && touchesMachines(change);

function describeLoss(changes: Change[]): string | undefined {
  const inputs = new Set(changes.flatMap(({ fields }) => fields.map(({ path }) => showPath(path))));
  return inputs.size > 0 ? `no longer has its change: ${[...inputs].join(", ")} changed outside Pulumi` : undefined;
}

function healthOf(call: ProviderCall, state: State, live: AnyLive | undefined): Omit<Health, "now"> {
  const { backend, context } = call;
  const identity = live && backend.identify(live, context);
  if (!identity || !isSameObject(identity, state) || identity.deleting)
    return { trouble: "is not healthy: it was deleted outside Pulumi", lasting: true };
  const { spec, outputs, notReady, soak } = backend.observe(live, state.spec);
  // By the new inputs, so that a preview knows it too.
  if (backend.isPaused?.(call.spec)) return { trouble: "is paused, so its health is not known", lasting: true, soak };
  const drift = backend.plan(spec, state.spec, { ...context, outputs });
  const [lost, regrown] = [drift.filter(isLost), drift.filter(({ effect }) => effect === "deletes")].map(describeLoss);
  if (lost) return { trouble: call.safe(lost), lasting: true, soak };
  return {
    trouble: notReady && `is not healthy: ${call.safe(notReady)}`,
    regrown: regrown && call.safe(regrown),
    soak,
  };
}

/** Without that cluster's state, its secrets, or a word of any failure: its own `diff` is what counts. */
async function changesOf(
  { backend, run, context: { requester } }: ProviderCall,
  { member }: Declared,
  nodePools: Declared[],
): Promise<Change[]> {
  const { inputs, secrets, hints } = member!;
  const { spec } = parseInputs<AnySpec>(backend.schema, inputs);
  const context = { requester, hints };
  const remote = await backend.connect(spec, run.session, context);
  const found = await remote.find(spec, "listed");
  if (!found) return [change({ action: "create", effect: "scales", ofMachines: true })];
  const { spec: olds, outputs } = backend.observe(found, spec);
  // A list is one value.
  const paths = secrets.map((path) => path.slice(0, [...path, 0].findIndex(Number.isInteger)));
  const news = paths.reduce((all, path) => withValue(all, path, valueAt(olds, path)), spec);
  const plan = (live: AnyLive): Change[] => backend.plan(olds, news, { ...context, outputs, live }).filter(isOurDoing);
  const changes = plan(found);
  const pools = backend.pools?.(found) ?? [];
  const grown = nodePools
    .flatMap(({ size }) => size ?? [])
    .filter(({ name, replicas, autoscale }) => {
      const { desired = 0, autoscale: bounds = { min: desired, max: desired } } =
        pools.find(({ pool }) => pool === name) ?? {};
      return autoscale ? autoscale.min > bounds.min || autoscale.max > bounds.max : (replicas ?? 0) > desired;
    });
  return [
    ...(changes.length > 0 && remote.prepare ? plan(await remote.prepare(found, changes)) : changes),
    ...grown.map((size) => change({ effect: "scales", pool: size.name, fields: fieldChanges(undefined, size, []) })),
  ];
}

/** Lets later waves check this resource. Nothing is sent until one of them has a change that needs it. */
export function joinWave(
  call: ProviderCall,
  id: string,
  state: State,
  { preview, ...facts }: Pick<Member, "changed" | "gainsGate"> & { preview: boolean },
): void {
  const { wave } = call.context.hints;
  if (!wave) return;
  let known: Omit<Health, "now"> | undefined;
  async function look(): Promise<Health> {
    const remote = await call.connect();
    if (known) return { ...known, now: serverTime(call, remote) };
    let isCurrent = true;
    const forget = (): void => {
      isCurrent = false;
      known = undefined;
    };
    const live = await (preview ? remote.get(id, "shared") : remote.follow!(id, forget));
    const health = healthOf(call, state, live);
    if (isCurrent) known = health;
    return { ...health, now: serverTime(call, remote) };
  }
  const ofCluster: Member["ofCluster"] = {
    async recordSoak(record) {
      const remote = await call.connect();
      const live = await remote.get(id, "fresh");
      return live && remote.recordSoak?.(live, call.ownerWith(state.claim), record);
    },
    changesOf: (declared, nodePools) => changesOf(call, declared, nodePools),
  };
  call.run.waves.register(call.urn, {
    subject: `${call.noun} "${call.name}"`,
    cluster: clusterIdOf(call, id),
    wave,
    readyAt: state.readyAt,
    ...facts,
    look,
    ofCluster: call.noun === "cluster" ? ofCluster : undefined,
  });
}

/** In the preview of a create, which has no id yet. */
export function joinWaveLater(call: ProviderCall): void {
  joinWave(call, call.urn, { spec: call.spec } as State, { changed: true, preview: true });
}
