import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { eventually } from '../index.ts';
import { tellAlertStories } from './alerts.ts';
import { CLUSTER_FAULTS, OTHER_FAULTS, type Fault, type Random } from './faults.ts';
import { troubleReceivers, verdictOnOutputs } from './outputs.ts';
import { startRig, type Backend } from './rig.ts';
import { START_UP_FAULTS } from './start-up.ts';
import { ENDINGS, play, tracesOf, untilSlackHasAll, verdictOn, type Story } from './stories.ts';

const FAILOVER_LIMIT_MS = 30_000;

type Chaos = { backend: Backend; rounds: number; storiesAtOnce: number; seed: number; say?: (line: string) => void };

/** Each lane of the run draws from a sequence of its own, so that timing does not change what it does. */
function seeded(seed: number): Random {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 10_000 });
  return (below) => numbers.pop() % below;
}

/** Every kind of fault `rounds` times, in a seeded order, while workloads break and are mended. */
export async function runChaos({ backend, rounds, storiesAtOnce, seed, say = () => {} }: Chaos) {
  const rig = await startRig(backend);
  const [stories, failovers, problems] = [[] as Story[], [] as number[], [] as string[]];
  let [faults, calm] = [0, false];

  async function inflict(kinds: Record<string, Fault>, random: Random, mostPauseMs: number) {
    for (let round = 0; round < rounds; round += 1) {
      const names = Object.keys(kinds).filter((name) => rig.redis || !name.includes('Redis'));
      while (names.length > 0) {
        const [name] = names.splice(random(names.length), 1);
        await sleep(1000 + random(mostPauseMs));
        say(name);
        const failover = await kinds[name](rig, random).catch(
          (error) => void problems.push(`${name}: ${error.message.slice(0, 300)}`),
        );
        if (failover) failovers.push(failover);
        faults += 1;
      }
    }
  }

  async function tell(lane: number, random: Random) {
    for (let told = 0; !calm; told += 1) {
      // Names far apart, so that no story's label is a near match for another's.
      const story = {
        name: `app-${random(2 ** 30).toString(36)}-${lane}-${told}x`,
        ending: ENDINGS[random(ENDINGS.length)],
      };
      stories.push(story);
      await play(rig, story, random(4000));
    }
  }

  const load = Promise.all([
    ...Array.from({ length: storiesAtOnce }, (_, lane) => tell(lane, seeded(seed + 2 + lane))),
    ...[3, 4, 5].map((lane) => tellAlertStories(rig, stories, seeded(seed - lane), () => calm)),
  ]);
  const outages = troubleReceivers(rig.receivers, seeded(seed - 2), () => calm);
  await Promise.all([
    inflict(CLUSTER_FAULTS, seeded(seed), 1000),
    inflict(OTHER_FAULTS, seeded(seed + 1), 3000),
    inflict(START_UP_FAULTS, seeded(seed - 1), 1000),
  ]);
  calm = true;
  await Promise.all([load, outages]);

  for (const service of rig.services) {
    const ready = eventually(async () => (await fetch(`${service.url}/readyz`)).ok);
    await ready.catch(() => problems.push(`a process needs a restart:\n${service.output().slice(-1500)}`));
  }
  await untilSlackHasAll(rig).catch(() => problems.push('messages to Slack are stuck'));
  const slowest = Math.max(...failovers);
  if (slowest >= FAILOVER_LIMIT_MS) problems.push(`a failover took ${Math.round(slowest)} ms`);
  problems.push(...verdictOn(rig, stories));
  problems.push(...(await verdictOnOutputs(rig.receivers, stories)));
  const logs = [...rig.services.map((service) => service.output()), ...(await tracesOf(rig, stories))];
  await rig.stop();
  const fixes = stories.filter(({ ending }) => ending === 'click').length;
  return { faults, incidents: stories.length, fixes, slowestFailoverMs: slowest, problems, logs };
}
