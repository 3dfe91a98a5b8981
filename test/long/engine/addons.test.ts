/** @needs control-plane */
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { ADDON_KINDS } from '../../../src/model/kube/addon-kinds.ts';
import { eventually, runCli, startCluster } from '../../../testkit/index.ts';

// An API that does not answer holds up the deletion of every namespace, so this cluster is not the shared one.
let cluster;
beforeAll(async () => void (cluster = await startCluster()));
afterAll(() => cluster.stop());

async function scan(...args) {
  const { stdout } = await runCli(['scan', '-o', 'json', ...args], { env: { KUBECONFIG: cluster.kubeconfig } });
  return JSON.parse(stdout).diagnoses.filter(({ state }) => state === 'active');
}

it("follows a Certificate to its Challenge, and a namespace's deletion to the APIService that stops it", async () => {
  const kinds = ADDON_KINDS.filter(({ apiVersion }) => apiVersion.includes('cert-manager.io'));
  await cluster.defineKinds(...kinds);
  const [shop, old] = await Promise.all([cluster.createNamespace('shop'), cluster.createNamespace('old')]);
  const ready = (status) => ({ conditions: [{ type: 'Ready', status }] });
  const reason = '400 urn:ietf:params:acme:error:dns: DNS problem: NXDOMAIN looking up A for shop.example.com';
  let ownerReferences;
  for (const [kind, body] of Object.entries({
    ClusterIssuer: { status: ready('True') },
    Certificate: { spec: { issuerRef: { kind: 'ClusterIssuer', name: 'web' } }, status: ready('False') },
    CertificateRequest: { status: ready('False') },
    Order: { status: { state: 'invalid' } },
    Challenge: { status: { state: 'invalid', reason } },
  })) {
    const { apiVersion, namespaced } = kinds.find((each) => each.kind === kind);
    await cluster.apply({ apiVersion, kind, metadata: { name: 'web', ownerReferences }, ...body }, shop);
    const { uid } = (await cluster.get(kind, 'web', '-n', shop)).metadata;
    if (namespaced) ownerReferences = [{ apiVersion, kind, name: 'web', uid, controller: true }];
  }
  expect(await scan('-n', shop)).toMatchObject([
    { cause: 'certificate-not-issued', summary: expect.stringContaining('NXDOMAIN') },
  ]);

  const service = { namespace: shop, name: 'metrics-server' };
  const spec = {
    group: 'metrics.k8s.io',
    version: 'v1beta1',
    service,
    groupPriorityMinimum: 100,
    versionPriority: 100,
  };
  await cluster.apply({
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    metadata: { name: 'v1beta1.metrics.k8s.io' },
    spec,
  });
  await cluster.kubectl(['wait', '--for=condition=Available=False', 'apiservice/v1beta1.metrics.k8s.io']);
  await cluster.kubectl(['delete', 'namespace', old, '--wait=false']);
  await eventually(
    async () => {
      const others = (await scan('-A')).filter(({ cause }) => cause !== 'certificate-not-issued');
      expect(others).toMatchObject([
        {
          cause: 'api-service-unavailable',
          summary: expect.stringMatching(/does not exist.*cannot finish terminating/),
        },
      ]);
    },
    { timeout: 90_000, interval: 10_000 },
  );
}, 200_000);
