// NetworkPolicy as the API defines it. A pod that any policy selects is closed, but for what one of them allows.
import type { Evidence } from '../../../model/diagnosis/evidence.ts';
import type { NetworkPolicy, PodSpec } from '../../../model/kube/objects.ts';
import { matchesSelector, type Labels } from '../../../model/kube/selectors.ts';
import { containersOf } from '../../../model/kube/workloads.ts';
import { compareText } from '../../../model/text/order.ts';
import { objectsIn } from './backends.ts';
import { inSubnet } from './resolve.ts';

export type Direction = 'Ingress' | 'Egress';

/** One end of a connection: a pod, or with no `labels` something outside the cluster. */
export interface Peer {
  namespace?: string;
  labels?: Labels;
  spec?: PodSpec;
  ip?: string;
}

export interface Connection {
  from: Peer;
  to: Peer;
  /** The pod's port, not the Service's. */
  port?: number;
  protocol: 'TCP' | 'UDP';
}

export interface Block {
  direction: Direction;
  /** All that select the pod. Those that allow something come first, since one of them was likely meant to allow this. */
  policies: NetworkPolicy[];
}

type Rule = NonNullable<NonNullable<NetworkPolicy['spec']>['ingress']>[number];
type PolicyPeer = NonNullable<Rule['from']>[number];
type PolicyPort = NonNullable<Rule['ports']>[number];

export function rulesOf({ spec }: NetworkPolicy, direction: Direction): Rule[] {
  if (direction === 'Ingress') return spec?.ingress ?? [];
  return (spec?.egress ?? []).map(({ to, ports }) => ({ from: to, ports }));
}

function governs(policy: NetworkPolicy, direction: Direction): boolean {
  const { policyTypes = [] } = policy.spec ?? {};
  if (policyTypes.length > 0) return policyTypes.includes(direction);
  return direction === 'Ingress' || rulesOf(policy, direction).length > 0;
}

// What we cannot see is taken to match, so a block is claimed only where it is certain.
function mayMatchPort({ protocol = 'TCP', port, endPort }: PolicyPort, connection: Connection): boolean {
  if (protocol !== connection.protocol) return false;
  const { port: wanted, to } = connection;
  if (port === undefined || wanted === undefined) return true;
  if (typeof port === 'number') return wanted >= port && wanted <= (endPort ?? port);
  if (!to.spec) return to.labels !== undefined;
  return containersOf(to.spec)
    .flatMap(({ container }) => container.ports ?? [])
    .some((each) => each.name === port && each.containerPort === wanted && (each.protocol ?? 'TCP') === protocol);
}

function mayMatchPeer(rule: PolicyPeer, peer: Peer, home: string | undefined, evidence: Evidence): boolean {
  const { ipBlock, namespaceSelector, podSelector } = rule;
  const { ip, labels, namespace } = peer;
  if (ipBlock) return !ip || (inSubnet(ip, ipBlock.cidr) && !(ipBlock.except ?? []).some((cidr) => inSubnet(ip, cidr)));
  if (!labels || (podSelector && !matchesSelector(labels, podSelector))) return false;
  if (!namespace) return true;
  if (!namespaceSelector) return (home ?? namespace) === namespace;
  const NAME = 'kubernetes.io/metadata.name';
  const keys = [
    ...Object.keys(namespaceSelector.matchLabels ?? {}),
    ...(namespaceSelector.matchExpressions ?? []).map(({ key }) => key),
  ];
  if (keys.every((key) => key === NAME)) return matchesSelector({ [NAME]: namespace }, namespaceSelector);
  const found = evidence.get({ kind: 'Namespace', name: namespace });
  return !found || matchesSelector({ ...found.metadata.labels, [NAME]: namespace }, namespaceSelector);
}

function blockOf(direction: Direction, connection: Connection, evidence: Evidence): Block | undefined {
  const [own, other] = direction === 'Ingress' ? [connection.to, connection.from] : [connection.from, connection.to];
  if (!own.labels) return undefined;
  const policies = (objectsIn('NetworkPolicy', own.namespace, evidence) ?? []).filter(
    (policy) => governs(policy, direction) && matchesSelector(own.labels, policy.spec?.podSelector ?? {}),
  );
  const rulesFor = (policy: NetworkPolicy): [peer: boolean, port: boolean][] =>
    rulesOf(policy, direction).map(({ from, ports }) => [
      !from?.length || from.some((each) => mayMatchPeer(each, other, policy.metadata.namespace, evidence)),
      !ports?.length || ports.some((each) => mayMatchPort(each, connection)),
    ]);
  if (policies.length === 0 || policies.flatMap(rulesFor).some(([peer, port]) => peer && port)) return undefined;
  const nearness = (policy: NetworkPolicy): number =>
    Math.max(0, ...rulesFor(policy).map(([peer, port]) => 1 + Number(peer || port)));
  return {
    direction,
    policies: policies.sort((a, b) => nearness(b) - nearness(a) || compareText(a.metadata.name, b.metadata.name)),
  };
}

/** The ends at which a connection is stopped, the caller's first. */
export function blocksOf(connection: Connection, evidence: Evidence): Block[] {
  // The API leaves it to each network plugin what a policy means for a pod on the host's network.
  if (connection.from.spec?.hostNetwork === true || connection.to.spec?.hostNetwork) return [];
  return (['Egress', 'Ingress'] as const).flatMap((direction) => blockOf(direction, connection, evidence) ?? []);
}

const PLUGIN_POLICIES = [
  { kind: 'CiliumNetworkPolicy', agent: 'cilium', plugin: 'Cilium' },
  { kind: 'NetworkPolicy.crd.projectcalico.org', agent: 'calico-node', plugin: 'Calico' },
  { kind: 'NetworkPolicy.crd.antrea.io', agent: 'antrea-agent', plugin: 'Antrea' },
];

/** The network plugin, if it is one that has policies of its own. We do not evaluate those. */
export function pluginWithPolicies(evidence: Evidence): string | undefined {
  const kinds = evidence.kindsInScope();
  const agents = objectsIn('DaemonSet', undefined, evidence) ?? [];
  return PLUGIN_POLICIES.find(
    ({ kind, agent }) => kinds.includes(kind) || agents.some(({ metadata }) => metadata.name === agent),
  )?.plugin;
}
