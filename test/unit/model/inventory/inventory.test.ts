import { evidenceFromTexts } from '../../../../src/sources/text/evidence.ts';
import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { controllerOf } from '../../../../src/model/diagnosis/evidence.ts';
import { evidenceFrom } from '../../../../src/model/inventory/from-inventory.ts';
import { EVERYWHERE, Inventory } from '../../../../src/model/inventory/inventory.ts';
import { refKey, refOf } from '../../../../src/model/kube/kinds.ts';
import { toEventRecord } from '../../../../src/model/redact/event.ts';
import { kubectl } from '../../../../src/model/text/shell.ts';

const object = (apiVersion, kind) => ({ apiVersion, kind, metadata: { namespace: 'shop', name: 'db' } });
const warningAbout = ({ apiVersion, kind, metadata }) =>
  toEventRecord({ metadata: { uid: apiVersion }, type: 'Warning', involvedObject: { apiVersion, kind, ...metadata } });

it.each([
  ['apps/v1', 'StatefulSet', 'StatefulSet/shop/db'],
  ['extensions/v1beta1', 'Ingress', 'Ingress/shop/db'],
  ['argoproj.io/v1alpha1', 'Rollout', 'Rollout/shop/db'],
  ['postgresql.cnpg.io/v1', 'Cluster', 'Cluster/shop/db'],
  ['apps.kruise.io/v1beta1', 'StatefulSet', 'StatefulSet.apps.kruise.io/shop/db'],
  ['rollouts.kruise.io/v1beta1', 'Rollout', 'Rollout.rollouts.kruise.io/shop/db'],
])('keys %s %s as %s, which stored incidents rely on', (apiVersion, kind, key) => {
  expect(refKey(refOf(object(apiVersion, kind)))).toBe(key);
});

it.each([
  ['StatefulSet', 'apps/v1', 'apps.kruise.io/v1beta1'],
  ['Service', 'v1', 'serving.knative.dev/v1'],
  ['Cluster', 'postgresql.cnpg.io/v1', 'cluster.x-k8s.io/v1beta1'],
])('keeps a %s of %s apart from its namesake of %s', (kind, ...versions) => {
  const inventory = new Inventory();
  const [one, other] = versions.map((version) => object(version, kind));
  for (const each of [one, other]) {
    inventory.put(each);
    inventory.putEvent(warningAbout(each));
  }
  for (const each of [one, other]) {
    const { apiVersion } = each;
    const pod = {
      kind: 'Pod',
      metadata: { namespace: 'shop', ownerReferences: [{ apiVersion, kind, name: 'db', controller: true }] },
    };
    expect(inventory.find(controllerOf(pod)).apiVersion).toBe(apiVersion);
    expect(inventory.eventsAbout(refOf(each)).map(({ id }) => id)).toEqual([apiVersion]);
  }
  expect(kubectl('get', refOf(other))).toBe(
    `kubectl get ${kind.toLowerCase()}.${versions[1].split('/')[0]}/db -n shop`,
  );
  inventory.remove(refOf(other));
  expect([inventory.find(refOf(one)), inventory.find(refOf(other))]).toEqual([one, undefined]);
});

it('does not take an object for absent because the list of another group is whole', () => {
  const inventory = new Inventory();
  for (const kind of ['StatefulSet', 'Cluster.postgresql.cnpg.io']) inventory.markWhole(kind, EVERYWHERE);
  const get = (apiVersion, kind) =>
    evidenceFrom(inventory, { origin: 'cluster', now: 0 }).get({ apiVersion, kind, name: 'db' });
  expect([get('apps/v1', 'StatefulSet'), get('postgresql.cnpg.io/v1', 'Cluster')]).toEqual([null, null]);
  expect([get('apps.kruise.io/v1', 'StatefulSet'), get('cluster.x-k8s.io/v1', 'Cluster')]).toEqual([
    undefined,
    undefined,
  ]);
});

it('keeps namesakes apart in a paste', () => {
  const text = ['apps/v1', 'apps.kruise.io/v1beta1']
    .map(
      (apiVersion) =>
        `apiVersion: ${apiVersion}\nkind: StatefulSet\nmetadata:\n  name: db\n  namespace: shop\nstatus:\n  replicas: 1\n`,
    )
    .join('---\n');
  expect(evidenceFromTexts([{ text }], { now: 0 }).kindsInScope()).toEqual([
    'StatefulSet',
    'StatefulSet.apps.kruise.io',
  ]);
});

it('keeps its nodes with their pods current through any changes, and the same when there are none', () => {
  const name = fc.constantFrom('a', 'b', 'c');
  const change = fc.tuple(fc.boolean(), fc.constantFrom('Node', 'Pod', 'Secret'), name, fc.option(name));
  fc.assert(
    fc.property(fc.array(change, { maxLength: 40, size: 'max' }), (changes) => {
      const inventory = new Inventory();
      for (const [version, [puts, kind, name, nodeName]] of changes.entries()) {
        const before = inventory.nodesWithPods();
        if (puts) inventory.put({ kind, metadata: { name, resourceVersion: `${version}` }, spec: { nodeName } });
        else inventory.remove({ kind, name });
        const pods = inventory.all('Pod', EVERYWHERE);
        expect(inventory.nodesWithPods().map(({ node, pods }) => [node, new Set(pods)])).toEqual(
          inventory
            .all('Node', EVERYWHERE)
            .map((node) => [node, new Set(pods.filter(({ spec }) => spec.nodeName === node.metadata.name))]),
        );
        if (kind === 'Secret') expect(inventory.nodesWithPods()).toBe(before);
      }
    }),
    { seed: 7 },
  );
});
