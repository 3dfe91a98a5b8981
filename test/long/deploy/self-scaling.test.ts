import { expect, it } from '@jest/globals';
import { apply, createDatabase, createNamespace, deleteNamespace, kubectl } from '../../../testkit/index.ts';
import { DEFAULT_CHANNEL, startFakeSlack, textOf, TOKENS } from '../../../testkit/slack/index.ts';
import { install } from '../../cluster/deploy/release.ts';

/** It says what it does once /tmp/night exists, and ends at once when told to. */
const saver = (name) => `
apiVersion: v1
kind: ServiceAccount
metadata: { name: ${name} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: ${name} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: scale }
subjects: [{ kind: ServiceAccount, name: ${name} }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: ${name} }
spec:
  selector: { matchLabels: { app: ${name} } }
  template:
    metadata: { labels: { app: ${name} } }
    spec:
      serviceAccountName: ${name}
      containers:
        - name: app
          image: registry.test/app:1.0
          command:
            - sh
            - -c
            - |
              trap exit TERM
              echo waiting for the night
              until [ -e /tmp/night ]; do sleep 0.1; done
              echo scaling down deployment ${name}
              while true; do sleep 0.1; done
`;
const ROLE = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: scale }
rules:
  - { apiGroups: [apps], resources: [deployments], verbs: [get, list] }
  - { apiGroups: [apps], resources: [deployments/scale], verbs: [get, patch] }
`;

it("posts a controller that scales itself to zero, and not its twin that a person stops, with the chart's default rights", async () => {
  const [home, shop, slack, database] = await Promise.all([
    createNamespace('self-home'),
    createNamespace('self-shop'),
    startFakeSlack({ rateScale: Infinity }),
    createDatabase(),
  ]);
  slack.addChannel({ id: 'C0TEAM' });
  const config = { settling: { short: 1 }, routes: [{ namespaces: [shop], channel: 'C0TEAM' }] };
  const release = await install(home, {
    config,
    slack: { botToken: TOKENS.bot, appToken: TOKENS.app, channel: DEFAULT_CHANNEL },
  });
  const inShop = (...args) => kubectl(['-n', shop, ...args]);
  try {
    await apply([ROLE, saver('night-saver'), saver('day-saver')].join('---'), shop);
    await release.start({ SLACK_API_URL: slack.apiUrl, DATABASE_URL: database });
    for (const name of ['night-saver', 'day-saver'])
      await inShop('rollout', 'status', `deploy/${name}`, '--timeout=120s');

    await inShop('scale', 'deploy/day-saver', '--replicas=0');
    // The node's pods have no route to the API server, so the request is sent for the pod, as its account.
    await inShop('exec', 'deploy/night-saver', '--', 'sh', '-c', 'touch /tmp/night; sleep 1');
    await inShop('scale', 'deploy/night-saver', '--replicas=0', '--as', `system:serviceaccount:${shop}:night-saver`);

    await slack.waitFor(() => slack.messages('C0TEAM').some((each) => textOf(each).includes('night-saver')), 60_000);
    await inShop('wait', '--for=delete', 'pods', '--all', '--timeout=60s');
    // The service looks again every five seconds, now with no pod to read.
    await new Promise((resolve) => setTimeout(resolve, 8000));
    const posted = slack.messages('C0TEAM').map(textOf).join('\n');
    expect(posted).toMatch(/night-saver scaled itself from 1 to 0.*its ServiceAccount may scale it/);
    expect(posted).not.toMatch(/day-saver|Resolved|scaling down deployment/);
  } finally {
    await release.uninstall();
    await Promise.all([slack.stop(), deleteNamespace(home, shop)]);
  }
}, 240_000);
