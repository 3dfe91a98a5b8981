import { expect, it } from '@jest/globals';
import { podWarningSymptoms } from '../../../../src/engine/symptoms/pods/warnings.ts';
import { evidenceFrom } from '../../../../src/model/inventory/from-inventory.ts';
import { Inventory } from '../../../../src/model/inventory/inventory.ts';

const LONG = 'a'.repeat(58);

it.each([
  ['replicas', 1, 'ReplicaSet', ['web-5d9-b2c4d', 'web-5d9-f6g7h']],
  ['replicas whose names were cut short', 1, 'ReplicaSet', [`${LONG}b2c4d`, `${LONG}f6g7h`]],
  ['the indexes of a Job', 2, 'Job', ['load-0-b2c4d', 'load-1-f6g7h']],
  ['static pods of one node', 2, 'Node', ['etcd-controlplane', 'kube-scheduler-controlplane']],
  ['the steps of a workflow', 2, 'Workflow', ['release-compile', 'release-upload']],
])('the same warning about %s makes %d symptoms', (_what, count, kind, names) => {
  const inventory = new Inventory();
  for (const name of names) {
    const regarding = { kind: 'Pod', namespace: 'shop', name };
    const ownerReferences = [{ kind, name: 'owner', uid: 'u', controller: true }];
    inventory.put({ kind: 'Pod', metadata: { ...regarding, ownerReferences } });
    inventory.putEvent({ id: name, type: 'Warning', reason: 'FailedMount', message: 'no', regarding, count: 1 });
  }
  expect(podWarningSymptoms(evidenceFrom(inventory, { origin: 'cluster', now: 0 }), new Set())).toHaveLength(count);
});
