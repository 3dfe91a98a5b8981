import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import {
  apply,
  createDatabase,
  createNamespace,
  defineKinds,
  deleteNamespace,
  eventually,
  found,
  kubeconfig,
  kubectl,
  runCli,
  scratchDir,
  startService,
} from '../../../testkit/index.ts';
import { startFakeSlack, textOf } from '../../../testkit/slack/index.ts';

const GROUP = 'rules.example.test';
// Kinds that end in "Report" are otherwise not read.
const KIND = `AuditReport.${GROUP}`;
const rules = [
  { id: 'acme/audit', kind: KIND, when: 'object.spec.faults > 0', summary: 'Faults.', headline: 'fails its audit' },
  { id: 'acme/licence', log: 'licence (?P<serial>\\w+) has expired', summary: 'Licence {{ serial }} <!here> is over.' },
];
const report = (faults) => ({
  apiVersion: `${GROUP}/v1`,
  kind: 'AuditReport',
  metadata: { name: 'q3' },
  spec: { faults },
});

let namespace, slack, service;
const card = (words) => found(() => slack.messages().find((message) => textOf(message).includes(words)));

beforeAll(async () => {
  [namespace, slack] = await Promise.all([
    createNamespace('rules'),
    startFakeSlack({ rateScale: 20 }),
    defineKinds({ apiVersion: `${GROUP}/v1`, kind: 'AuditReport' }),
  ]);
  await eventually(() => apply(report(2), namespace));
  service = await startService({
    config: { namespaces: [namespace], rules },
    env: { ...slack.env(), DATABASE_URL: await createDatabase() },
  });
  await slack.connected();
});

afterAll(async () => {
  await service.stop('SIGKILL');
  await Promise.all([deleteNamespace(namespace), slack.stop(), kubectl(['delete', 'crd', `auditreports.${GROUP}`])]);
});

it.concurrent('watches the kind of a rule, and opens and resolves its card', async () => {
  const message = await card('q3 fails its audit');
  await apply(report(0), namespace);
  await eventually(() => textOf(message).includes('Resolved'));
});

it.concurrent("cards a crash by the user's words, as text and without the log's line", async () => {
  const command = ['sh', '-c', 'echo "FATAL licence K77 has expired"; exit 1'];
  await kubectl(['create', 'deployment', 'render', '--image=registry.test/app:1.0', '-n', namespace, '--', ...command]);
  const message = await card('is over');
  expect(JSON.stringify(message.blocks)).toContain('Licence K77');
  expect(JSON.stringify(message.blocks)).not.toContain('FATAL');
  expect(slack.violations).toEqual([]);
});

it.concurrent('applies the rules to a paste', async () => {
  await slack.command('explain FATAL licence K88 has expired');
  await eventually(() => slack.ephemerals().some((message) => textOf(message).includes('Licence K88')));
});

it.concurrent('says when the kind of a rule cannot be read, or does not exist', async () => {
  const folder = scratchDir('rules');
  const [config, KUBECONFIG] = [join(folder, 'config.yaml'), join(folder, 'kubeconfig')];
  const mistyped = { ...rules[0], kind: `AuditReprot.${GROUP}` };
  writeFileSync(config, JSON.stringify({ namespaces: [namespace], rules: [...rules, mistyped] }));
  await kubectl([
    'create',
    'rolebinding',
    'v',
    '--clusterrole=view',
    `--serviceaccount=${namespace}:default`,
    '-n',
    namespace,
  ]);
  const token = (await kubectl(['create', 'token', 'default', '-n', namespace])).trim();
  writeFileSync(KUBECONFIG, readFileSync(kubeconfig, 'utf8').replace(/token: .*?(?=\s*[,}\n])/, `token: "${token}"`));
  const env = { KUBECONFIG, DATABASE_URL: await createDatabase() };
  const [scan, doctor] = await Promise.all([
    runCli(['scan', '-n', namespace, '--config', config, '-o', 'json'], { env }),
    runCli(['doctor', '--roles', 'watcher', '--config', config], { env }),
  ]);
  expect(JSON.parse(scan.stdout).notChecked).toEqual(
    expect.arrayContaining([
      { kind: KIND, namespace, reason: 'forbidden', required: true },
      { kind: mistyped.kind, reason: 'not-served', required: false },
    ]),
  );
  expect(doctor.stdout).toContain(`rbac.readAlso to [{ apiGroups: ['${GROUP}'], resources: [auditreports] }]`);
  expect(doctor.stdout).toContain(`Did you mean ${KIND}?`);
});
