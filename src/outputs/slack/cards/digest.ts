import type { KnownBlock } from '@slack/types';
import type { Ending } from '../../../incidents/incident.ts';
import { endingLabel } from '../../presentation/ending.ts';
import { byImportance } from '../../../engine/pipeline/merge.ts';
import type { Diagnosis } from '../../../model/diagnosis/diagnosis.ts';
import { clip, count, listed } from '../../../model/text/words.ts';
import { compareText } from '../../../model/text/order.ts';
import { button, context, fitted, joined, md, mrkdwn, notification, section, type Control } from '../markup.ts';
import { CONTROLS } from './controls.ts';
import { withoutLogs } from '../../visibility/logs.ts';
import type { Content } from './diagnosis.ts';
import { iconOf, impactOf, subjectsOf, titleOf } from '../../presentation/headline.ts';

/** A digest shows this many incidents. With more, its thread lists them all. */
export const DIGEST_LINES = 5;
export const PAGE_LINES = 15;
/** In JSON characters, so that a full page always fits in one message. */
const LINE_SIZE = 480;

export interface Listed {
  id: string;
  cluster: string;
  diagnosis: Diagnosis;
  resolved: boolean;
  ending?: Ending;
}

export interface DigestView {
  backlog: boolean;
  all: (Pick<Listed, 'resolved' | 'ending'> & { cause: string })[];
  /** The first few, open and critical ones first. */
  worst: Listed[];
}

/** One incident in a list. It never quotes logs. */
export function incidentLine(
  { cluster, diagnosis, resolved, ending }: Omit<Listed, 'id'>,
  control?: Control & { type: 'button' },
): KnownBlock {
  const facts = joined(
    [md`${iconOf(diagnosis)} *${titleOf(diagnosis)}*`, joined([impactOf(diagnosis), clip(cluster, 40)])],
    '\n',
  );
  const { icon, word } = endingLabel(ending);
  const line = resolved
    ? md`${icon} ${word}: ${subjectsOf(diagnosis)}`
    : joined([facts, clip(withoutLogs(diagnosis).summary, 160)], '\n');
  let text = mrkdwn(line, LINE_SIZE);
  if (JSON.stringify(text.text).length > LINE_SIZE) text = mrkdwn(line, LINE_SIZE / 2);
  return { type: 'section', text, ...(control && { accessory: control }) };
}

function foldedLine(listing: Listed): KnownBlock {
  return incidentLine(listing, button('Open', CONTROLS.unfold, listing.id));
}

export function digestContent({ backlog, all, worst }: DigestView): Content {
  const stillOpen = all.filter(({ resolved }) => !resolved);
  const byCause = [...Map.groupBy(stillOpen, ({ cause }) => cause)].sort(
    ([a, as], [b, bs]) => bs.length - as.length || compareText(a, b),
  );
  const [total, open] = [all.length, stillOpen.length];
  const healthy = open === 0 && all.every(({ ending }) => endingLabel(ending).healthy);
  const what = backlog ? `${count(total, 'incident')} found at start` : count(total, 'more incident');
  const title = open === 0 ? `${healthy ? 'Resolved' : 'Ended'}: ${what}` : what;
  const causes = listed(
    byCause.map(([cause, alike]) => `${alike.length} ${cause}`),
    4,
  );
  const state = open > 0 && `${open < total ? `${total - open} over, ${open} open: ` : ''}${causes}`;
  const lines = worst.filter(({ resolved }) => !resolved || total <= DIGEST_LINES);
  const hint = `${total > DIGEST_LINES ? `All ${total} are listed in the thread. ` : ''}Open puts an incident's card in the thread.`;
  return {
    text: notification(joined([title, state], ': ')),
    blocks: fitted(
      [
        section(joined([md`${healthy ? '✅' : '📋'} *${title}*`, state], '\n')),
        ...lines
          .toSorted((a, b) => Number(a.resolved) - Number(b.resolved) || byImportance(a.diagnosis, b.diagnosis))
          .map(foldedLine),
      ],
      [context(hint)],
    ),
  };
}

export function pageContent(page: number, listings: readonly Listed[]): Content {
  const title = `Incidents ${page * PAGE_LINES + 1} to ${page * PAGE_LINES + listings.length}`;
  return { text: title, blocks: fitted([context(title), ...listings.map(foldedLine)]) };
}
