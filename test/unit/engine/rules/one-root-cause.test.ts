import { describe, expect, it } from '@jest/globals';
import { diagnosesAbout } from '../../../../src/engine/pipeline/about.ts';
import { diagnose } from '../../../../src/engine/pipeline/diagnose.ts';
import { refOf } from '../../../../src/model/kube/kinds.ts';
import { loadSnapshot, type Replay } from '../../../../testkit/scenarios/snapshot.ts';
import { active, first, planOf } from './recorded.ts';

const causes = (diagnoses) => diagnoses.map(({ cause }) => cause).sort();
const podOf = (objects, app: string) =>
  objects.find(({ kind, metadata }) => kind === 'Pod' && metadata.labels?.app === app);

/** The active diagnoses of a scenario whose containers all log these lines. */
function logging(id: string, lines: string[], options?: Replay) {
  return diagnose({ ...loadSnapshot(id, options).evidence, logs: () => lines }).filter(
    ({ state }) => state === 'active',
  );
}

describe('a crash beside a Service that is down', () => {
  const id = 'crash-because-database-is-down';

  const { namespace } = loadSnapshot(id).evidence.inScope('Service')[0].metadata;

  it.each([
    `dial tcp: lookup db.${namespace}.svc.cluster.local: no such host`,
    'error: cannot reach postgres://db:5432',
  ])("joins the Service's failure when its log says %s", (line) =>
    expect(causes(logging(id, [line]))).toEqual(['missing-secret']),
  );

  it.each([
    ['error: db schema version is unknown', 'app-crash'],
    ['dial tcp: lookup db.elsewhere.svc.cluster.local: no such host', 'dependency-unreachable'],
    ['error: cannot connect to db-archive:5432', 'dependency-unreachable'],
  ])('is a fault of its own when its log says %s', (line, cause) =>
    expect(causes(logging(id, [line]))).toEqual([cause, 'missing-secret']),
  );
});

describe('two workloads', () => {
  it('are two faults when they select different labels', () => {
    const edit = ({ objects }) => void (podOf(objects, 'index').spec.nodeSelector = { disk: 'tape' });
    expect(active('selector-typo-in-two-workloads', { edit })).toHaveLength(2);
  });

  it('each get their own fix first, when they share a fault and need different ones', () => {
    const { evidence } = loadSnapshot('selector-typo-in-two-workloads');
    const [shared] = diagnose(evidence);
    const [fix] = shared.fixes;
    const fixes = fix.plan.heals.map((ref) => ({ ...fix, plan: { ...fix.plan, heals: [ref] } }));
    for (const kind of ['Deployment', 'StatefulSet']) {
      const [asked] = diagnosesAbout([{ ...shared, fixes }], refOf(evidence.inScope(kind)[0]), evidence);
      expect(planOf(asked).heals).toMatchObject([{ kind }]);
    }
  });

  it('are both named before the log line, which stays out of the summary without logs', () => {
    const [{ summary, summaryWithoutLogs }] = active('one-edit-crashes-two-workloads');
    expect(summary).toMatch(/Also affected: StatefulSet \S+mailer\. Its log says: error: unknown MODE fsat$/);
    expect(summaryWithoutLogs).toMatch(/mailer\.$/);
  });
});

it('makes one diagnosis of the containers that one runAsNonRoot stops', () => {
  const edit = ({ objects }) => {
    const { spec, status } = first(objects, 'Pod');
    spec.containers.push({ name: 'side', image: 'registry.test/app:1.1' });
    status.containerStatuses.push({ ...status.containerStatuses[0], name: 'side' });
  };
  expect(causes(active('runs-as-root', { edit }))).toEqual(['run-as-non-root']);
});

it.each([
  [
    'app-config-invalid',
    ['touch: /tmp/cache: Read-only file system', 'cache is off', 'FATAL: LICENSE_FILE is not set'],
  ],
  ['read-only-filesystem', ['touch: /tmp/cache: Read-only file system', 'FATAL: start-up failed']],
  ['app-config-invalid', ['touch: /tmp/cache: Read-only file system', 'FATAL: DB_HOST is not set']],
  ['app-config-invalid', ['FATAL: DB_HOST is not set', 'touch: /tmp/cache: Read-only file system']],
  ['app-config-invalid', ['error: unknown option --fast', 'warning: no cache at /tmp/cache: Read-only file system']],
  ['read-only-filesystem', ['error: connection refused, retrying', 'touch: /tmp/cache: Read-only file system']],
  ['read-only-filesystem', ['FATAL: start-up failed', 'touch: /tmp/cache: Read-only file system']],
  ['read-only-filesystem', ['touch: /tmp/app.db: Read-only file system', 'FATAL: /tmp/app.db does not exist']],
])('names %s by whether the program went on after a refused write', (cause, lines) => {
  expect(causes(logging('read-only-root', lines))).toEqual([cause]);
});

it.each([
  ['mktemp: (null): Read-only file system', '/tmp'],
  ["sh: can't create state.db: Read-only file system", 'state.db'],
  ['java.io.IOException: Read-only file system', 'a file'],
])('takes %s for a write to %s', (line, path) => {
  expect(logging('read-only-root', [line])[0].summary).toContain(`writes to ${path}:`);
});

it.each([
  ['mkdir -p /run/a /var/cache/a/b', '/tmp, /run and /var/cache/a'],
  ['date | tee -a "/var/tmp/a"', '/tmp and /var/tmp'],
  ['cp /seed/a /scratch/a; dd if=/seed/b of=/dev/null', '/tmp and /scratch'],
  ['touch /var/lib/app/state', '/tmp'],
])('also makes room for the later writes of the script %s', (script, directories) => {
  const edit = ({ objects }) =>
    void (first(objects, 'Deployment').spec.template.spec.containers[0].command = ['sh', '-c', script]);
  const [{ fixes }] = logging('read-only-root', ['touch: /tmp/up: Read-only file system'], { edit });
  expect(fixes[0].title).toContain(`at ${directories} in`);
});

describe('two containers with a read-only root', () => {
  const withSecond = (status: object) => ({
    edit({ objects }) {
      const pod = first(objects, 'Pod');
      const side = { ...pod.spec.containers[0], name: 'side', command: ['sh', '-c', 'touch /tmp/up && serve'] };
      for (const { spec } of [pod, first(objects, 'Deployment').spec.template]) spec.containers.push(side);
      pod.status.containerStatuses.push({ ...pod.status.containerStatuses[0], name: 'side', ...status });
    },
  });
  const running = { ready: true, restartCount: 0, lastState: {}, state: { running: {} } };
  const waiting = { restartCount: 0, lastState: {}, state: { waiting: { reason: 'PodInitializing' } } };

  it.each([
    ['crashes too', {}, 2],
    ['has yet to start', waiting, 2],
    ['runs well', running, 1],
  ])('get one diagnosis and one fix when the second %s', (_, status, volumes) => {
    const diagnoses = logging('read-only-root', ['touch: /tmp/up: Read-only file system'], withSecond(status));
    expect(diagnoses).toHaveLength(1);
    const [added, ...mounts] = planOf(diagnoses[0]).steps[0].edits;
    expect(new Set(added.to.map(({ name }) => name)).size).toBe(volumes);
    expect(mounts).toHaveLength(volumes);
  });
});

describe('a Job whose deadline removed its pod', () => {
  const id = 'job-deadline-hides-missing-config';

  it('is only a failed Job once what the pod lacked exists', () => {
    const edit = ({ objects, namespace }) =>
      void objects.push({ kind: 'ConfigMap', metadata: { name: 'export-settings', namespace }, data: {} });
    expect(causes(active(id, { edit }))).toEqual(['job-failed']);
  });

  it('is only a failed Job if the pod started after its warning', () => {
    const edit = ({ events }) => {
      const warning = events.findLast(({ type, regarding }) => type === 'Warning' && regarding.kind === 'Pod');
      events.push({ ...warning, id: 'started', type: 'Normal', reason: 'Started', message: 'Started container app' });
    };
    expect(causes(active(id, { edit }))).toEqual(['job-failed']);
  });
});

it('says when a missing Secret is a ConfigMap', () => {
  const edit = ({ objects, namespace }) =>
    void objects.push({ kind: 'ConfigMap', metadata: { name: 'db-password', namespace }, data: {} });
  expect(active('crash-because-database-is-down', { edit })[0].summary).toContain('There is a ConfigMap of that name');
});

it('does not wait out a postStart hook that sleeps for minutes', () => {
  const sleeping = (seconds: number) =>
    active('poststart-hook', {
      edit: ({ objects }) =>
        void (first(objects, 'Pod').spec.containers[0].lifecycle.postStart.exec.command = ['sleep', String(seconds)]),
    });
  expect(causes(sleeping(100))).toEqual([]);
  expect(causes(sleeping(300))).toEqual(['lifecycle-hook-stuck']);
});

it('keeps the key under which an incident of alike workloads is stored', () => {
  const edit = ({ objects }) => {
    const deployment = objects.find(({ kind }) => kind === 'Deployment');
    const replicaSet = objects.find(({ kind }) => kind === 'ReplicaSet');
    const pod = objects.find(({ kind, metadata }) => kind === 'Pod' && metadata.name.startsWith('orders'));
    const copies = JSON.stringify([deployment, replicaSet, pod])
      .replaceAll('orders', 'order')
      .replaceAll('"uid":"', '"uid":"copy-');
    objects.push(...JSON.parse(copies));
  };
  const [{ key, subjects }, ...others] = active('one-edit-crashes-two-workloads', { edit, hidden: ['logs'] });
  expect([key, subjects.length, others]).toEqual([expect.stringMatching(/\/order\|app$/), 3, []]);
});
