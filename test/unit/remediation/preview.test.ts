import { expect, it } from '@jest/globals';
import { createHasher } from '../../../src/model/redact/hash.ts';
import { ApiError } from '../../../src/platform/kubernetes/api.ts';
import { previewPlan } from '../../../src/remediation/offers/preview.ts';

const FOLDER = '/apis/apps/v1/namespaces/shop';
const template = (revision) => ({
  metadata: { labels: { app: 'web' } },
  spec: { containers: [{ name: 'app', image: `web:${revision}` }] },
});
const target = { kind: 'Deployment', namespace: 'shop', name: 'web' };
const refTo = (revision) => ({ kind: 'ReplicaSet', namespace: 'shop', name: `web-${revision}` });
const replicaSet = (revision) => ({
  kind: 'ReplicaSet',
  metadata: {
    ...refTo(revision),
    labels: { app: 'web' },
    annotations: { 'deployment.kubernetes.io/revision': String(revision) },
    ownerReferences: [{ kind: 'Deployment', uid: 'u', controller: true }],
  },
  spec: { template: template(revision) },
});
const ANSWERS = {
  [`${FOLDER}/deployments/web`]: {
    kind: 'Deployment',
    metadata: { ...target, uid: 'u' },
    spec: { selector: { matchLabels: { app: 'web' } }, template: template(3) },
  },
  [`${FOLDER}/replicasets`]: { items: [1, 2, 3].map(replicaSet) },
  [`${FOLDER}/replicasets/web-orphan`]: { ...replicaSet(3), metadata: refTo('orphan') },
  ...Object.fromEntries([1, 2, 3].map((revision) => [`${FOLDER}/replicasets/web-${revision}`, replicaSet(revision)])),
};

it.each([
  ['is current', refTo(3), false],
  ['lags', refTo(2), true],
  ['names what is gone', refTo(4), true],
  ['names what it no longer owns', refTo('orphan'), true],
  ['has none', undefined, true],
])('undoes a rollback by the present revision when the watched copy %s', async (_what, watched, lists) => {
  const asked = [];
  async function json({ path }) {
    asked.push(path);
    return ANSWERS[path] ?? Promise.reject(new ApiError(404, 'not found'));
  }
  const cluster = { api: { json }, hash: createHasher('key'), watchedRevision: () => watched };
  const plan = { kind: 'rollback', steps: [{ action: 'rollback', target, source: refTo(1), revision: 1 }], heals: [] };
  const { writes } = await previewPlan(cluster, plan, { dryRun: false, at: 0 });
  expect(writes[0].inverse).toEqual({ action: 'rollback', target, source: refTo(3), revision: 3 });
  expect(asked.includes(`${FOLDER}/replicasets`)).toBe(lists);
});
