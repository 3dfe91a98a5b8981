import { editFix, nextStep } from '../../fixes/build.ts';
import type { Evidence } from '../../../model/diagnosis/evidence.ts';
import { describeRef, refOf } from '../../../model/kube/kinds.ts';
import { safeCorrection } from '../../../model/text/near-match.ts';
import type { Service } from '../../../model/kube/objects.ts';
import { configuredPorts, mentionsPort, resolvePort } from '../../../model/kube/ports.ts';
import { kubectl } from '../../../model/text/shell.ts';
import { listed } from '../../../model/text/words.ts';
import { containersOf } from '../../../model/kube/workloads.ts';
import { portOf } from '../containers/probes/probe-spec.ts';
import type { Finding } from '../rule.ts';
import { isAuxiliaryPort, type Backend } from '../../analysis/dependencies/backends.ts';
import { wrongPods } from './wrong-pods.ts';

/** A Service whose pods do not have the port that it sends traffic to. */
export function missesPorts(service: Service, matched: readonly Backend[], evidence: Evidence): Finding[] {
  const containers = matched.flatMap(({ spec }) => containersOf(spec).map(({ container }) => container));
  const declared = containers.flatMap(({ ports = [] }) => ports);
  const targets = (service.spec?.ports ?? []).map(({ port, targetPort }) => targetPort ?? port);
  if (
    targets.every((target) => declared.some(({ name, containerPort }) => target === name || target === containerPort))
  )
    return [];
  const numbers = [
    ...new Set([...declared.map(({ containerPort }) => containerPort), ...containers.flatMap(configuredPorts)]),
  ];
  const names = [...new Set(declared.flatMap(({ name }) => name ?? []))];
  // With no port declared, a port on the command line counts only if a probe uses it too.
  const probed = containers.flatMap((each) =>
    [each.readinessProbe, each.livenessProbe].map((probe) => resolvePort(portOf(probe), each)),
  );
  const known = declared.length > 0 || numbers.some((port) => probed.includes(port));
  const isServed = (target: string | number): boolean =>
    typeof target === 'string'
      ? names.includes(target)
      : !known || [...numbers, ...probed].includes(target) || containers.some((each) => mentionsPort(each, target));
  const slip = targets.findIndex(
    (target) =>
      typeof target === 'string' &&
      !isServed(target) &&
      safeCorrection(
        target,
        names.filter((name) => !targets.includes(name)),
      ),
  );
  const at = Math.max(0, slip);
  const first = targets[at];
  // Declaring a port is optional, and charts list ports for features that are off. So one that works is enough,
  // unless another is plainly mistyped.
  if (
    first === undefined ||
    (slip < 0 && targets.some(isServed)) ||
    (typeof first === 'number' && service.spec?.clusterIP === 'None')
  )
    return [];

  const ref = refOf(service);
  // Declaring a port is optional, so a number may well work. It is replaced only where a probe or a setting shows the right one.
  const shown = typeof first === 'string' ? numbers : [...probed, ...containers.flatMap(configuredPorts)];
  const [sole] = numbers.length === 1 && targets.length === 1 ? numbers : [];
  const wrong = wrongPods(service, matched, first, evidence);
  // Then another targetPort would only connect its callers to the wrong program.
  if (wrong) {
    const fixes = [nextStep(wrong.step, kubectl('edit', ref))];
    return [{ subjects: [ref], summary: wrong.says, blameFields: ['selector', 'labels'], fixes }];
  }
  const only = sole !== undefined && shown.includes(sole) && !isAuxiliaryPort(names[0]) ? sole : undefined;
  const meant = typeof first === 'string' ? (safeCorrection(first, names) ?? (only && (names[0] ?? only))) : only;
  const offered = [
    ...new Set(
      declared.map(({ name, containerPort }) => (name ? `${containerPort} (${name})` : String(containerPort))),
    ),
  ];
  const title = `Set targetPort to ${meant ?? 'a port of the pods'} in place of ${first}`;
  return [
    {
      subjects: [ref],
      summary: `${describeRef(ref)} sends traffic to targetPort ${slip < 0 ? listed(targets.map(String)) : first}, which the pods of ${describeRef(matched[0]?.owner ?? ref)} do not have. ${offered.length > 0 || !known ? `They declare ${listed(offered) || 'no ports'}` : `They listen on ${listed(numbers.map(String))}`}.`,
      confidence: typeof first === 'string' ? 'high' : 'medium',
      settling: typeof first === 'string' && meant ? 'short' : 'long',
      blameFields: ['ports'],
      blameObjects: matched.slice(0, 1).map(({ owner }) => owner),
      fixes: [
        meant
          ? editFix('correct-port', title, service, [[['spec', 'ports', at, 'targetPort'], meant]])
          : nextStep(title, kubectl('edit', ref)),
      ],
    },
  ];
}
