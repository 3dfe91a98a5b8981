// The load and the known truth: workloads that break, must get one card, are mended, and must be resolved.
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, found, query } from '../index.ts';
import { textOf } from '../slack/index.ts';
import type { Rig } from './rig.ts';

export const ENDINGS = ['click', 'click', 'by hand', 'delete'] as const;
/** `alert` is the name of one that the card's thread must list. */
export type Story = { name: string; ending: (typeof ENDINGS)[number]; alert?: string; failure?: string };

export const PATIENCE = { timeout: 180_000, interval: 500 };
const CLICK_AGAIN_MS = 8000;

export const cardsOf = ({ slack }: Rig, name: string) =>
  slack.messages().filter((message) => textOf(message).includes(name));
/** The API server is one of the things that go down. */
const persistently = (step: () => Promise<unknown>) => eventually(async () => void (await step()), PATIENCE);
const deploymentOf = (rig: Rig, name: string) => rig.cluster.get('deploy', name, '-n', rig.namespace);

async function breakWorkload({ cluster, namespace }: Rig, name: string) {
  const labels = { app: name };
  const spec = { nodeSelector: { [name]: 'sdd' }, containers: [{ name: 'app', image: 'registry.test/app:1.0' }] };
  const deployment = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: { replicas: 2, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
  // PostgreSQL cannot store this event's text as it is, and no rule knows its object.
  const poison = {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name },
    type: 'Warning',
    reason: 'Odd',
    message: 'nul \0',
    involvedObject: { kind: '__proto__', name: 'x', namespace },
  };
  await persistently(() => cluster.kubectl(['label', 'node/node-a', `${name}=ssd`, '--overwrite']));
  await persistently(() => cluster.apply([deployment, poison], namespace));
}

/** Two people click at once, and again for as long as nothing happens, as people do when a click is lost. */
async function clickUntilApplied(rig: Rig, name: string, card) {
  let clickedAt = 0;
  await eventually(
    async () => {
      if ((await deploymentOf(rig, name)).metadata.generation > 1) return true;
      if (Date.now() - clickedAt < CLICK_AGAIN_MS) return false;
      clickedAt = Date.now();
      await Promise.allSettled(
        ['U0ALICE', 'U0BOB'].map((user) => rig.slack.click(card, 'fix.apply', { user, mayGoUnacked: true })),
      );
      return false;
    },
    { ...PATIENCE, interval: 2000 },
  );
}

/** A card is rightly open until then, however long Kubernetes' own controllers take. */
function rolledOut(rig: Rig, name: string) {
  return eventually(
    async () => {
      const { spec, status } = await deploymentOf(rig, name);
      return status.availableReplicas === spec.replicas && status.replicas === spec.replicas;
    },
    { timeout: 600_000, interval: 3000 },
  );
}

export async function play(rig: Rig, story: Story, lastsMs: number) {
  const { name, ending } = story;
  const kubectl = (...args: string[]) => persistently(() => rig.cluster.kubectl([...args, '-n', rig.namespace]));
  const step = (failure: string, work: Promise<any>) => work.catch(() => Promise.reject(new Error(failure)));
  try {
    await breakWorkload(rig, name);
    const card = await step(
      'incident missed',
      found(() => cardsOf(rig, name)[0], PATIENCE),
    );
    await sleep(lastsMs);
    if (textOf(card).includes('Resolved')) throw new Error('resolved while still failing');
    if (ending === 'click') await step('fix never applied', clickUntilApplied(rig, name, card));
    else if (ending === 'delete') await kubectl('delete', 'deploy', name, '--ignore-not-found');
    else
      await kubectl(
        'patch',
        'deploy',
        name,
        '-p',
        JSON.stringify({ spec: { template: { spec: { nodeSelector: { [name]: 'ssd' } } } } }),
      );
    if (ending !== 'delete') await step('Kubernetes never rolled out the correction', rolledOut(rig, name));
    await step(
      'card left open',
      eventually(() => textOf(card).includes('Resolved'), PATIENCE),
    );
    if (ending === 'click') await eventually(async () => void (story.failure = await fixProblem(rig, name)), PATIENCE);
    await kubectl('delete', 'deploy', name, '--ignore-not-found');
  } catch (error) {
    story.failure = error.message;
  }
}

async function fixProblem(rig: Rig, name: string) {
  const { generation } = (await deploymentOf(rig, name)).metadata;
  const { items } = await rig.cluster.get(
    'events',
    '-n',
    rig.namespace,
    `--field-selector=reason=FixApplied,involvedObject.name=${name}`,
  );
  const times = items.reduce((sum, event) => sum + (event.series?.count ?? event.count ?? 1), 0);
  return generation === 2 && times === 1 ? undefined : `fix applied ${generation - 1} times, with ${times} Events`;
}

/** The load is more than Slack lets one channel take, and replies wait behind cards, so threads are whole only later. */
export async function untilSlackHasAll({ databaseUrl }: Rig) {
  const unsent = async () => (await query(databaseUrl, 'SELECT id FROM "SlackMessage" WHERE pending')).length;
  for (let left = await unsent(); left > 0;) {
    const before = left;
    await eventually(async () => (left = await unsent()) < before);
  }
}

function showsAlert(rig: Rig, { name, alert }: Story) {
  return rig.slack.replies(cardsOf(rig, name)[0]).some((reply) => textOf(reply).includes(alert));
}

/** What went wrong, judged once all is quiet. */
export function verdictOn(rig: Rig, stories: Story[]) {
  for (const story of stories) if (story.alert && !showsAlert(rig, story)) story.failure ??= 'alert not joined';
  const strays = rig.slack
    .messages()
    .map(textOf)
    .filter((text) => !/sight|be read (in full|again)/.test(text) && !stories.some(({ name }) => text.includes(name)));
  return [
    ...stories.flatMap(({ name, ending, failure }) => (failure ? `${name} (${ending}): ${failure}` : [])),
    ...stories.flatMap(({ name }) => (cardsOf(rig, name).length > 1 ? `${name}: duplicate card` : [])),
    ...stories.flatMap(({ name, failure }) =>
      !failure && !textOf(cardsOf(rig, name)[0]).includes('Resolved') ? `${name}: card open again` : [],
    ),
    ...strays.map((text) => `a message about nothing that we broke: ${text.slice(0, 200)}`),
  ];
}

/** What Slack and the incident log hold of each story that went wrong, as the rig is gone once the run ends. */
export function tracesOf(rig: Rig, stories: Story[]) {
  const trace = async ({ name }: Story) => {
    const messages = cardsOf(rig, name).flatMap((card) => [card, ...rig.slack.replies(card)]);
    const events = await query(
      rig.databaseUrl,
      `SELECT l.at, i.key, l.event FROM "IncidentLog" l JOIN "Incident" i ON i.id = l."incidentId"
       WHERE strpos(i.diagnosis::text, $1) > 0 ORDER BY l.id`,
      [name],
    );
    const rows = [...messages.map((message) => [message.ts, textOf(message)]), ...events];
    return [`Trace of ${name}`, ...rows.map((row) => JSON.stringify(row))].join('\n');
  };
  return Promise.all(stories.filter(({ name, failure }) => failure || cardsOf(rig, name).length > 1).map(trace));
}
