import { describe, expect, it } from '@jest/globals';
import { apply, eventually, kubectl } from '../../../testkit/index.ts';
import { ALICE, CAROL, PASSWORD, replica } from './rig.ts';
import { asServiceAccount, database, everythingStored, namespace, stage, useScenes } from './scene.ts';
import { BOB, GOOD, MISSING } from './scene.ts';

useScenes();

describe('a click is refused, recorded and changes nothing', () => {
  async function expectRefusal(scene, answer, why) {
    expect(answer).toEqual({ accepted: false, message: expect.stringContaining(why) });
    await scene.remediator.advance();
    expect((await scene.records()).at(-1)).toMatchObject({ outcome: 'refused', detail: expect.stringContaining(why) });
    expect(await scene.image()).toBe(MISSING);
  }

  it.concurrent('while an earlier click waits for a cluster that does not answer', async () => {
    const scene = await stage('silent');
    const [asked, answer] = [Promise.withResolvers(), Promise.withResolvers()];
    const silent = { json: () => (asked.resolve(), answer.promise) };
    const first = replica(database, 'silent', { api: silent }).decide({
      action: 'apply',
      offerId: scene.offer.id,
      ...CAROL,
    });
    await asked.promise;
    await expectRefusal(scene, await scene.click(ALICE), 'still waiting for the cluster');
    answer.reject(new Error('no answer in time'));
    await expect(first).rejects.toThrow('no answer in time');
    expect((await scene.click(ALICE)).accepted).toBe(true);
  });

  it.concurrent('for someone who may only read, or has a reserved name', async () => {
    const scene = await stage('rights');
    await expectRefusal(
      scene,
      await scene.click(BOB),
      `bob, who may not patch deployments/rights in namespace ${namespace}`,
    );
    await expectRefusal(scene, await scene.click(BOB, 'reject'), 'may not patch');
    await expectRefusal(
      scene,
      await scene.click({ ...BOB, identity: { user: 'bob', groups: ['system:masters'] } }),
      'system:',
    );
  });

  it.concurrent('for someone who may change only some of the objects', async () => {
    const scene = await stage('some', { names: ['some-a', 'some-b'] });
    await kubectl([
      'create',
      'role',
      'some',
      '-n',
      namespace,
      '--verb=patch',
      '--resource=deploy',
      '--resource-name=some-a',
    ]);
    await kubectl(['create', 'rolebinding', 'some', '-n', namespace, '--role=some', '--user=dan']);
    await expectRefusal(
      scene,
      await scene.click({ actor: { kind: 'slack', id: 'U0DAN' }, identity: { user: 'dan', groups: [] } }),
      'deployments/some-b',
    );
  });

  it.concurrent('when the spec has changed, and then the new preview works', async () => {
    const scene = await stage('changed');
    await kubectl(['scale', 'deploy/changed', '-n', namespace, '--replicas=3']);
    await expectRefusal(scene, await scene.click(ALICE), 'changed or replaced since that preview');
    await expectRefusal(scene, await scene.click(ALICE), 'changed since that preview');
    const { text, buttons } = await scene.card();
    expect(text).toContain('Restarts 3 pods');
    expect((await scene.click(ALICE, 'apply', buttons[0].value)).accepted).toBe(true);
  });

  it.concurrent('when the object was deleted and made again', async () => {
    const scene = await stage('again');
    const { spec } = await scene.live();
    await kubectl(['delete', 'deploy/again', '-n', namespace]);
    await apply({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'again' }, spec }, namespace);
    await expectRefusal(scene, await scene.click(ALICE), 'changed or replaced');
  });

  it.concurrent('when the offer has expired', async () => {
    const scene = await stage('expired');
    await database.prisma.fixOffer.update({ where: { id: scene.offer.id }, data: { expiresAt: new Date() } });
    await expectRefusal(scene, await scene.click(ALICE), 'expired');
    expect((await scene.offers())[0].expiresAt.getTime()).toBeGreaterThan(Date.now());
  });

  it.concurrent('after a rejection, which also ends the offers', async () => {
    const scene = await stage('rejected');
    expect((await scene.click(CAROL, 'reject')).accepted).toBe(true);
    await expectRefusal(scene, await scene.click(ALICE), 'carol rejected this fix');
    await scene.remediator.offer(scene.id, scene.diagnosis);
    expect(await scene.card()).toMatchObject({ ids: [], text: expect.stringContaining('Rejected by carol') });
  });

  it.concurrent('when the incident is over', async () => {
    const scene = await stage('over');
    await database.prisma.incident.update({
      where: { id: scene.id },
      data: { status: 'resolved', endedAt: new Date() },
    });
    await expectRefusal(scene, await scene.click(ALICE), 'is over');
    expect((await scene.card()).ids).toEqual([]);
  });

  it.concurrent('when policy has been tightened since the offer', async () => {
    const scene = await stage('policy');
    for (const [fixes, why] of [
      [{ protectedNamespaces: ['approvals-*'] }, 'fixes.protectedNamespaces'],
      [{ namespaces: ['shop'] }, 'fixes.namespaces'],
      [{ kinds: ['rollback'] }, 'fixes.kinds'],
      [{ objectKinds: ['StatefulSet'] }, 'fixes.objectKinds'],
    ]) {
      const strict = replica(database, 'policy', { config: { fixes } });
      await expectRefusal(scene, await strict.decide({ action: 'apply', offerId: scene.offer.id, ...ALICE }), why);
    }
  });

  it.concurrent('until a second person, with another identity and their own rights, approves', async () => {
    const scene = await stage('two', { config: { fixes: { secondApprover: ['*'] } } });
    expect((await scene.click(ALICE)).message).toContain('A second person must approve');
    expect((await scene.card()).text).toContain('alice has approved');
    await expectRefusal(scene, await scene.click(ALICE), 'must come from someone else');
    await expectRefusal(
      scene,
      await scene.click({ ...ALICE, actor: { kind: 'slack', id: 'U0ALICE2' } }),
      'must come from someone else',
    );
    await expectRefusal(scene, await scene.click(BOB), 'may not patch');
    await scene.click(CAROL);
    await scene.reaches('applied');
    expect((await scene.records()).at(-1).who).toBe('alice and carol');
    expect((await scene.click(CAROL, 'undo')).message).toContain('A second person must approve');
    await scene.click(ALICE, 'undo');
    await scene.reaches('undone');
  });
});

describe('offers', () => {
  it.concurrent('keep their ids across a restart, and cost no request while nothing changes', async () => {
    const scene = await stage('steady');
    const unreachable = { json: () => Promise.reject(new Error('no request was expected')) };
    expect(await replica(database, 'steady', { api: unreachable }).offer(scene.id, scene.diagnosis)).toBe(false);
    const later = { ...scene.diagnosis, impact: { failing: 2, desired: 2, ready: 0 } };
    expect(await replica(database, 'steady').offer(scene.id, later)).toBe(false);
    expect((await scene.offers())[0].id).toBe(scene.offer.id);
  });

  it.concurrent('show the command, and no button, on a read-only install', async () => {
    const scene = await stage('read-only', await asServiceAccount('reader', ['view']));
    expect(await scene.card()).toMatchObject({
      ids: [],
      text: expect.stringMatching(/kubectl set image.*may not patch/s),
    });
    expect((await scene.click(ALICE)).accepted).toBe(false);
  });

  it.concurrent('have no button when they would write one object twice', async () => {
    const scene = await stage('twice', { names: ['twice', 'twice'] });
    expect(await scene.card()).toMatchObject({ ids: [], text: expect.stringContaining('one object twice') });
  });

  it.concurrent('have no button when the dry run fails', async () => {
    const scene = await stage('invalid', { to: '' });
    expect(await scene.card()).toMatchObject({
      ids: [],
      text: expect.stringMatching(/dry run .* failed.*image: Required/),
    });
  });

  it.concurrent(
    'are applied under the name of a mapped person when impersonating, so admission sees them',
    async () => {
      const name = `${namespace}-impersonate`;
      const cluster = (kind, more) => ({
        apiVersion: 'admissionregistration.k8s.io/v1',
        kind,
        metadata: { name },
        spec: more,
      });
      const { user, api } = await asServiceAccount('actor', ['view']);
      await kubectl([
        'create',
        'clusterrole',
        name,
        '--verb=impersonate',
        '--resource=users',
        '--resource-name=alice',
        '--resource-name=carol',
      ]);
      await kubectl(['create', 'clusterrolebinding', name, `--clusterrole=${name}`, `--user=${user}`]);
      await kubectl([
        'create',
        'clusterrolebinding',
        `${name}-review`,
        '--clusterrole=system:auth-delegator',
        `--user=${user}`,
      ]);
      await apply([
        cluster('ValidatingAdmissionPolicy', {
          matchConstraints: {
            namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
            resourceRules: [
              { apiGroups: ['apps'], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['deployments'] },
            ],
          },
          validations: [
            {
              expression: "object.metadata.name != 'acting' || request.userInfo.username != 'carol'",
              messageExpression: "'carol is on leave, and saw ' + object.spec.template.spec.containers[0].env[0].value",
            },
          ],
        }),
        cluster('ValidatingAdmissionPolicyBinding', { policyName: name, validationActions: ['Deny'] }),
      ]);
      try {
        const identities = [ALICE, CAROL].map(({ actor, identity }) => ({ slackUser: actor.id, ...identity }));
        const scene = await stage('acting', { api, config: { identities, fixes: { impersonate: true } } });
        expect((await scene.card()).text).toContain('A dry run as you comes first');
        const probe = ['annotate', 'deploy/acting', 'a=b', '-n', namespace, '--as=carol', '--dry-run=server'];
        await eventually(() => expect(kubectl(probe)).rejects.toThrow('on leave'));
        expect((await scene.click(CAROL)).message).toContain('carol is on leave, and saw (hidden)');
        expect((await scene.click({ ...ALICE, actor: { kind: 'slack', id: 'U0EVE' } })).message).toContain(
          'does not map you',
        );
        await scene.click(ALICE);
        await scene.reaches('applied');
        expect(await scene.image()).toBe(GOOD);
        expect((await scene.thread()).join()).toContain('Could not leave an Event');
      } finally {
        const kinds = 'clusterrole,clusterrolebinding,validatingadmissionpolicy,validatingadmissionpolicybinding';
        await kubectl(['delete', kinds, name, `${name}-review`, '--ignore-not-found']);
      }
    },
  );
});

it('keeps literal env values out of every row and Event', async () => {
  expect(await everythingStored()).not.toContain(PASSWORD);
});
