import { describe, expect, it } from '@jest/globals';
import { diagnose } from '../../../../src/engine/pipeline/diagnose.ts';
import { findSymptoms } from '../../../../src/engine/symptoms/find.ts';
import { loadSnapshot, replay } from '../../../../testkit/scenarios/snapshot.ts';
import { active, first, iso, MINUTE } from '../rules/recorded.ts';

const keys = (diagnoses) => diagnoses.map(({ key }) => key);
const pods = (objects) => objects.filter(({ kind }) => kind === 'Pod');

/** Puts every pod's container in a state, keeping how it last ended. */
function inState(state: (now: number, ended) => object, ready = false) {
  return ({ objects, now }) => {
    for (const pod of pods(objects)) {
      const [status] = pod.status.containerStatuses;
      const ended = status.state.terminated ?? status.lastState?.terminated;
      Object.assign(status, {
        ready,
        restartCount: 3,
        state: state(now, ended),
        lastState: ended && { terminated: ended },
      });
      pod.status.conditions.find(({ type }) => type === 'Ready').status = ready ? 'True' : 'False';
    }
  };
}
const running = (now: number) => ({ running: { startedAt: iso(now - 1000) } });

describe.each(['exits-cleanly', 'out-of-memory', 'probe-wrong-port', 'poststart-hook-fails'])(
  'the loop of %s',
  (id) => {
    it.each([
      ['running and ready', inState(running, true)],
      ['terminated', inState((_now, terminated) => ({ terminated }))],
      ['backing off', inState(() => ({ waiting: { reason: 'CrashLoopBackOff' } }))],
    ])('is the same incident while %s', (_phase, edit) => {
      expect(active(id)).toHaveLength(1);
      expect(keys(active(id, { edit }))).toEqual(keys(active(id)));
    });

    it('is over once the container has held', () => {
      expect(active(id, { edit: inState(running, true), later: 20 * MINUTE })).toEqual([]);
    });
  },
);

describe('a restarted container whose last end the kubelet has forgotten', () => {
  const id = 'crash-from-missing-permission';
  const forget = (recorded) => {
    inState(running, true)(recorded);
    for (const pod of pods(recorded.objects)) pod.status.containerStatuses[0].lastState = {};
    for (const event of recorded.events) event.lastAt = recorded.now - 5000;
  };

  it('is still looping, until it has held', () => {
    expect(keys(active(id, { edit: forget }))).toEqual([expect.stringContaining('/watcher|')]);
    expect(active(id, { edit: forget, later: MINUTE })).toEqual([]);
  });

  it.each([
    ['its last back-off was long before this run', -50 * MINUTE, 0],
    ['it has run for long since a late back-off event', 0, 45 * MINUTE],
  ])('is well if %s', (_when, backedOff, later) => {
    const edit = (recorded) => {
      forget(recorded);
      for (const event of recorded.events) event.lastAt = recorded.now + backedOff;
    };
    expect(active(id, { edit, later })).toEqual([]);
  });

  it('is well if it never backed off, as after a reboot', () => {
    const edit = (recorded) => {
      forget(recorded);
      recorded.events = recorded.events.filter(({ reason }) => reason !== 'BackOff');
    };
    expect(active(id, { edit })).toEqual([]);
  });
});

it.each([
  [[], 'rbac-forbidden'],
  [['going on without it'], 'app-crash'],
])("judges a refusal in the present run's log, when the last is lost and %j follows, as %s", (after, cause) => {
  const { evidence } = loadSnapshot('crash-from-missing-permission', { edit: inState(running, true) });
  const refusal = 'pods is forbidden: User "system:serviceaccount:a:b" cannot list resource "pods" in API group ""';
  const logs = (_pod, _container, run) => (run === 'previous' ? [] : [refusal, ...after]);
  expect(diagnose({ ...evidence, logs })).toMatchObject([{ cause }]);
});

it('keeps an OOM kill active for a while after the container is ready again', () => {
  expect(active('out-of-memory', { edit: inState(running, true), later: 5 * MINUTE })).toMatchObject([
    { cause: 'oom-killed' },
  ]);
});

it.each(['ErrImagePull', 'ImagePullBackOff'])('keeps the key of a pull in %s, with its events expired', (reason) => {
  const edit = ({ objects, events }) => {
    events.length = 0;
    for (const pod of pods(objects)) {
      const [{ state }] = pod.status.containerStatuses;
      if (state.waiting)
        state.waiting = {
          reason,
          message: reason === 'ErrImagePull' ? state.waiting.message : 'Back-off pulling image "registry.test/app:2.0"',
        };
    }
  };
  expect(keys(active('bad-tag-rollout', { edit }))).toEqual(keys(active('bad-tag-rollout')));
});

it('reports a warning that is over as recovered', () => {
  expect(replay('secret-arrives-late')).toMatchObject([{ cause: 'missing-secret', state: 'recovered' }]);
});

it('does not blame a Secret that has arrived while the kubelet waits to retry', () => {
  const edit = ({ objects }) => void (first(objects, 'Secret').metadata.name = 'db-credentails');
  expect(active('secret-name-typo', { edit })).toEqual([]);
});

it('ignores the warnings of an earlier pod of the same name', () => {
  const edit = ({ objects }) => void (first(objects, 'Pod').metadata.uid = 'successor');
  expect(active('secret-name-typo', { edit, hidden: ['Secret'] })).toEqual([]);
});

it("finds refused pods by their ReplicaSet's condition once the events have expired", () => {
  const edit = ({ events }) => void (events.length = 0);
  expect(keys(active('service-account-missing', { edit }))).toEqual(keys(active('service-account-missing')));
});

it("reports a CronJob's failed run only while it is the latest", () => {
  const edit = (recorded) => {
    recorded.objects = recorded.objects.filter(({ metadata }) => !metadata.name.startsWith('digest-2'));
    first(recorded.objects, 'CronJob').status = {};
  };
  expect(active('cronjob-failed-earlier', { edit })).toMatchObject([
    { cause: 'app-crash', subjects: [{ kind: 'CronJob', name: 'digest' }] },
  ]);
});

it("names the pod of a CronJob's newest run, also before that pod's phase is Failed", () => {
  const edit = (recorded) => {
    recorded.objects = recorded.objects.filter(({ metadata }) => !metadata.name.startsWith('digest-2'));
    first(recorded.objects, 'CronJob').status = {};
    const { metadata, status, ...pod } = first(recorded.objects, 'Pod');
    const creationTimestamp = new Date(Date.parse(metadata.creationTimestamp) + 60_000).toISOString();
    const next = { ...metadata, name: 'digest-next', uid: 'next', creationTimestamp };
    recorded.objects.push({ ...pod, metadata: next, status: { ...status, phase: 'Running' } });
  };
  const [{ fixes }] = active('cronjob-failed-earlier', { edit });
  expect(fixes.find(({ command }) => command?.includes('logs')).command).toContain('digest-next');
});

it('says to delete a StatefulSet pod that a mended template does not reach', () => {
  const edit = ({ objects }) => {
    const { status } = first(objects, 'StatefulSet');
    status.updateRevision = 'store-mended';
  };
  expect(active('statefulset-bad-tag', { edit })[0].fixes.map(({ title }) => title)).toContainEqual(
    expect.stringContaining('Delete pod store-1'),
  );
});

it('judges one pod for thousands that fail alike', () => {
  const edit = (recorded) => {
    const pod = first(recorded.objects, 'Pod');
    const events = [...recorded.events];
    for (let copy = 0; copy < 3000; copy += 1) {
      const identity = {
        name: `${pod.metadata.name.slice(0, -5)}${String(copy).padStart(5, '0')}`,
        uid: `copy-${copy}`,
      };
      recorded.objects.push({ ...pod, metadata: { ...pod.metadata, ...identity } });
      recorded.events.push(
        ...events.map((event) => ({
          ...event,
          id: `${event.id}-${copy}`,
          regarding: { ...event.regarding, ...identity },
        })),
      );
    }
  };
  expect(findSymptoms(loadSnapshot('secret-name-typo', { edit }).evidence)).toMatchObject([
    { kind: 'not-starting', pods: 3001 },
  ]);
});

it('says only what holds up the deletion of a namespace', () => {
  const edit = ({ objects, namespace, now }) =>
    objects.push({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace, deletionTimestamp: iso(now) } });
  expect(active('service-selects-nothing', { edit })).toEqual([]);
  expect(active('finalizer-holds-pod', { edit }).map(({ cause }) => cause)).toEqual(['stuck-terminating']);
});

it("does not blame a probe's failure that arrives before the pod's status", () => {
  const edit = ({ objects, events, now }) => {
    inState(() => ({ waiting: { reason: 'ContainerCreating' } }))({ objects, now });
    for (const pod of pods(objects)) pod.status.containerStatuses[0].lastState = undefined;
    const failed = events.filter(({ reason }) => reason === 'Unhealthy').map((event) => ({ ...event, lastAt: now }));
    expect(failed).not.toEqual([]);
    events.splice(0, Infinity, ...failed);
  };
  expect(active('probe-wrong-path', { edit })).toEqual([]);
});

it.each([
  ['is over once it has no pod too many', 0, []],
  ['goes on while it has', 1, ['unknown']],
])("a ReplicaSet's failure to delete a pod %s", (_what, replicas, causes) => {
  const edit = ({ objects, events, namespace, now }) => {
    const regarding = { kind: 'ReplicaSet', namespace, name: 'old' };
    objects.splice(0, Infinity, { ...regarding, metadata: regarding, spec: { replicas: 0 }, status: { replicas } });
    const message = 'Error deleting: Delete "https://10.0.0.1/api/v1/pods/old-b2c4d": connect: connection refused';
    const warning = { id: 'one', type: 'Warning', reason: 'FailedDelete', message, regarding, count: 1, lastAt: now };
    events.splice(0, Infinity, warning);
  };
  expect(active('exits-cleanly', { edit }).map(({ cause }) => cause)).toEqual(causes);
});
