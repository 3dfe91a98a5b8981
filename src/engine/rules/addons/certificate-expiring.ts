import type { Evidence } from '../../../model/diagnosis/evidence.ts';
import { configRefs } from '../../../model/kube/config-uses.ts';
import { describeRef, refOf } from '../../../model/kube/kinds.ts';
import { timeOf, type ObjectRef, type PublicCertificate, type Secret } from '../../../model/kube/objects.ts';
import { recordsAt } from '../../../model/kube/paths.ts';
import { kubectlIn } from '../../../model/text/shell.ts';
import { duration, listed } from '../../../model/text/words.ts';
import { compareText } from '../../../model/text/order.ts';
import { backendsIn, ownersOf } from '../../analysis/dependencies/backends.ts';
import { nextStep } from '../../fixes/build.ts';
import type { Finding, Rule } from '../rule.ts';
import { makerOf } from './secret-makers.ts';

const WARN_MS = 14 * 86_400_000;
/** Whatever renews a certificate has done so while more than this share of its life is left. */
const OVERDUE_SHARE = 0.1;

function usersOf({ metadata: { name, namespace } }: Secret, evidence: Evidence): ObjectRef[] {
  const gateways = evidence.inScope('Gateway').filter(({ metadata, spec }) =>
    recordsAt(spec, 'listeners')
      .flatMap((listener) => recordsAt(listener, 'tls', 'certificateRefs'))
      .some((ref) => ref.name === name && (ref.namespace ?? metadata.namespace) === namespace),
  );
  const ingresses = evidence
    .list('Ingress', namespace)
    ?.filter(({ spec }) => spec?.tls?.some(({ secretName }) => secretName === name));
  const running = backendsIn(namespace, evidence)?.all.filter(
    ({ pods, spec }) =>
      pods.length > 0 && configRefs(spec, namespace).some((ref) => ref.kind === 'Secret' && ref.name === name),
  );
  return [...[...(ingresses ?? []), ...gateways].map(refOf), ...ownersOf(running ?? [])];
}

/** A short-lived certificate is always within days of its end. That is no fault while something keeps it fresh. */
function isKeptFresh({ metadata }: Secret, { notBefore, notAfter }: PublicCertificate, evidence: Evidence): boolean {
  const [start = 0, end = 0] = [notBefore, notAfter].map(timeOf);
  const wasReplaced = start > (timeOf(metadata.creationTimestamp) ?? Infinity) && end - start <= 2 * WARN_MS;
  const hasMaker = metadata.ownerReferences?.length ?? makerOf({ kind: 'Secret', ...metadata }, evidence);
  return (wasReplaced || Boolean(hasMaker)) && end - evidence.now > OVERDUE_SHARE * (end - start);
}

function check(secret: Secret, evidence: Evidence): Finding[] {
  // The first certificate of a bundle of authorities may be an old one that is kept on purpose.
  const [certificate] = (secret.certificates ?? [])
    .filter(({ key, notAfter }) => !key.startsWith('ca.') && (timeOf(notAfter) ?? 0) - evidence.now < WARN_MS)
    .sort((one, other) => compareText(one.notAfter, other.notAfter));
  if (!certificate || isKeptFresh(secret, certificate, evidence)) return [];
  const ref = refOf(secret);
  // cert-manager's own status tells whether it is renewing, and another rule reads that.
  const maker = makerOf(ref, evidence);
  const users = maker?.kind === 'Certificate' ? [] : usersOf(secret, evidence);
  if (users.length === 0) return [];
  const { names, notAfter, key } = certificate;
  const left = (timeOf(notAfter) ?? 0) - evidence.now;
  const day = notAfter.slice(0, 10);
  const when = left > 0 ? `expires in ${duration(left)}, on ${day}` : `expired on ${day}`;
  const create = kubectlIn(ref.namespace, 'create', 'secret', 'tls', ref.name, '--cert=FILE', '--key=FILE');
  const holdsOnlyPair = secret.keys.toSorted().join() === 'tls.crt,tls.key';
  return [
    {
      subjects: [ref],
      summary: `The certificate${names.length > 0 ? ` for ${listed(names, 2)}` : ''} in ${describeRef(ref)} ${when}, and we see nothing renew it. It is used by ${listed(users.map(describeRef), 2)}.`,
      fixes: [
        maker
          ? nextStep(`Renew the certificate at the source of ${describeRef(refOf(maker))}`)
          : nextStep(
              `Put a new certificate in ${key} of Secret ${ref.name}, then restart the pods that read it only at start`,
              holdsOnlyPair ? `${create} --dry-run=client -o yaml | kubectl apply -f -` : undefined,
            ),
      ],
    },
  ];
}

export const certificateExpiring: Rule<'certificate-expiring'> = {
  cause: 'certificate-expiring',
  family: 'Platform',
  headline: ['needs a new certificate', 'need new certificates'],
  specificity: 'symptom',
  explainsOthers: false,
  priority: 205,
  description:
    'A certificate that an Ingress, a Gateway or a running pod uses has under 14 days left, and is not being renewed.',
  settling: 'short',
  inspect: (evidence) =>
    evidence.source.realClock
      ? evidence.inScope('Secret').flatMap((secret) => (secret.certificates ? check(secret, evidence) : []))
      : [],
};
