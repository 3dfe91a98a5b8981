// Alerts during a chaos run: each story has one that must join its card, and one that must get a card of its own.
import { postAlerts, webhookAlert } from '../alerts.ts';
import { eventually, found } from '../index.ts';
import { textOf } from '../slack/index.ts';
import type { Random } from './faults.ts';
import type { Rig } from './rig.ts';
import { cardsOf, PATIENCE, play, type Story } from './stories.ts';

/** As two Alertmanagers do: each to whichever process it reaches, and again after anything but a 2xx or a 4xx. */
async function send({ watchers, workers }: Rig, random: Random, alert: object) {
  const services = [...watchers, ...workers];
  const sender = async (turn: number) => {
    let status: number;
    await eventually(async () => {
      ({ status } = await postAlerts(services[turn++ % services.length].url, [alert]));
      return status < 500;
    }, PATIENCE);
    if (status !== 200) throw new Error(`alert refused with ${status}`);
  };
  await Promise.all([sender(random(4)), sender(random(4))]);
}

async function joinCard(rig: Rig, random: Random, story: Story) {
  await found(() => cardsOf(rig, story.name)[0], PATIENCE);
  story.alert = 'Unavailable';
  await send(rig, random, webhookAlert({ alertname: story.alert, namespace: rig.namespace, deployment: story.name }));
}

async function fireAlone(rig: Rig, random: Random, name: string) {
  const [labels, startsAt] = [{ alertname: name, namespace: rig.namespace }, new Date()];
  await send(rig, random, webhookAlert(labels, { startsAt }));
  const card = await found(() => cardsOf(rig, name)[0], PATIENCE);
  await send(rig, random, webhookAlert(labels, { startsAt, endsAt: new Date() }));
  // A late copy must not bring it back.
  await send(rig, random, webhookAlert(labels, { startsAt }));
  await eventually(() => textOf(card).includes('Resolved'), PATIENCE);
}

/** Adds its stories to `stories`, so that they are judged as the others are. */
export async function tellAlertStories(rig: Rig, stories: Story[], random: Random, isCalm: () => boolean) {
  while (!isCalm()) {
    const [broken, alone] = [0, 1].map((): Story => ({
      name: `app-${random(2 ** 30).toString(36)}-a`,
      ending: 'by hand',
    }));
    stories.push(broken, alone);
    await Promise.all([
      play(rig, broken, random(4000)),
      joinCard(rig, random, broken).catch((error) => (broken.failure ??= `alert not sent: ${error.message}`)),
      fireAlone(rig, random, alone.name).catch((error) => (alone.failure = `alert lost: ${error.message}`)),
    ]);
  }
}
