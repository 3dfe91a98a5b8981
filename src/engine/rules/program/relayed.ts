// A server tells its clients of its own full disk or damaged file, and they log it in the server's words.
import { calledBy } from '../../analysis/dependencies/callees.ts';
import { classify } from '../../facts/capture.ts';
import type { LogFailure } from '../../facts/logs/failure.ts';
import { SYSTEMS } from '../../facts/logs/systems.ts';
import type { Evidence } from '../../../model/diagnosis/evidence.ts';
import { describeRef, sameRef } from '../../../model/kube/kinds.ts';
import type { Symptom } from '../../symptoms/symptom.ts';
import type { Finding } from '../rule.ts';

/** For a failure that is on none of the program's volumes: it joins the same failure of a server that it calls. */
export function relayedFailure(
  { type, path, line }: LogFailure<'no-space' | 'corrupt'>,
  { subject, pod }: Symptom,
  evidence: Evidence,
): Pick<Finding, 'links'> {
  const isOwnFile = path?.startsWith('/') && !classify(line, SYSTEMS);
  if (!evidence.source.currentState || !subject || isOwnFile) return {};
  const objects = calledBy({ namespace: subject.namespace, spec: pod?.spec }, evidence).filter(
    (each) => each.kind !== 'Service' && !sameRef(each, subject),
  );
  if (objects.length === 0) return {};
  const only = type === 'no-space' ? 'volume-full' : 'data-corrupt';
  const consequence = `${describeRef(subject)} calls it, and fails with it.`;
  return { links: [{ relation: 'needs', objects, only, how: 'gets errors from it', consequence }] };
}
