/** @needs kubectl */
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { stringify } from 'yaml';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { connectCluster } from '../../../../src/platform/kubernetes/api.ts';
import { output, run, runCli, scratchDir } from '../../../../testkit/index.ts';

const EXEC_VERSION = 'client.authentication.k8s.io/v1';
const servers = [];
let folder, ports, seen, tunnels, accepts, issuer;

const file = (name) => join(folder, name);
const read = (name) => readFileSync(file(name), 'utf8');

async function listen(server) {
  servers.push(server.listen(0, '127.0.0.1'));
  await once(server, 'listening');
  return server.address().port;
}

/** Notes who it is asked by, and has no namespaces. */
const answerAs = (server) => (request, response) => {
  const headers = Object.entries(request.headersDistinct).filter(([name]) =>
    /^(?:authorization|impersonate-)/.test(name),
  );
  const caller = {
    server,
    ...Object.fromEntries(headers),
    certificate: request.socket.getPeerCertificate?.().subject?.CN,
  };
  const namespace = /\/namespaces\/([^/?]+)/.exec(request.url)?.[1];
  if (namespace) seen.push({ ...caller, namespace, prefix: request.url.split('/api/')[0] });
  const status = accepts(caller) ? (namespace ? 404 : 200) : 401;
  const discovery = {
    '/api': { kind: 'APIVersions', versions: ['v1'] },
    '/api/v1': {
      kind: 'APIResourceList',
      groupVersion: 'v1',
      resources: [{ name: 'pods', kind: 'Pod', namespaced: true, verbs: ['list'] }],
    },
    '/apis': { kind: 'APIGroupList', groups: [] },
  }[/\/api[^?]*/.exec(request.url)?.[0]];
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(discovery ?? {}));
};

const jwt = (id, seconds) =>
  `e30.${Buffer.from(JSON.stringify({ id, exp: Math.floor(Date.now() / 1000) + seconds })).toString('base64url')}.sig`;

/** An OIDC issuer that accepts each refresh token once, and wants the client named in the form. */
async function answerAsIssuer(request, response) {
  const send = (status, body) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  if (request.url === '/.well-known/openid-configuration')
    return send(200, { token_endpoint: `https://${request.headers.host}/token` });
  const form = Object.fromEntries(new URLSearchParams(await text(request)));
  if (form.client_id !== 'cli' || form.client_secret !== 's3cret') return send(401, { error: 'invalid_client' });
  if (form.grant_type !== 'refresh_token' || form.refresh_token !== `refresh-${issuer.renewals}`)
    return send(400, { error: 'invalid_grant' });
  issuer.renewals += 1;
  issuer.token = jwt(issuer.renewals, issuer.seconds);
  return send(200, { access_token: 'unused', id_token: issuer.token, refresh_token: `refresh-${issuer.renewals}` });
}

/** Whatever it is asked for, a proxy connects to one of our servers. */
function tunnel(client, through, port = ports.staging) {
  tunnels.add(through);
  const upstream = connect(port, '127.0.0.1');
  for (const [from, to] of [
    [client, upstream],
    [upstream, client],
  ])
    from.on('error', () => to.destroy()).pipe(to);
}

beforeAll(async () => {
  folder = scratchDir('kubeconfig');
  mkdirSync(file('sub'));
  for (const name of ['server', 'alice', 'bob']) {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes', '-keyout', file(`${name}.key`)];
    const names = ['-subj', `/CN=${name}`, '-addext', 'subjectAltName=IP:127.0.0.1,DNS:cluster.test'];
    await output('openssl', ['req', '-x509', ...key, ...names, '-out', file(`${name}.crt`)]);
  }
  writeFileSync(file('token'), 'from-file\n');
  const tellsItsInput = `printf '{"apiVersion":"${EXEC_VERSION}","kind":"ExecCredential","status":{"token":"%s"}}' "$1.$WHO.$(printf %s "$KUBERNETES_EXEC_INFO" | grep -o -e '"interactive":false' -e '"server":"https' | sort | tr -dc a-z)"`;
  writeFileSync(file('login'), `#!/bin/sh\necho 'Open the link' >&2\n${tellsItsInput}\n`, { mode: 0o755 });
  writeFileSync(file('counting'), `#!/bin/sh\necho run >> "$1.runs"\ncat "$1"\n`, { mode: 0o755 });
  const tls = { key: read('server.key'), cert: read('server.crt'), requestCert: true, rejectUnauthorized: false };
  ports = {
    staging: await listen(https.createServer(tls, answerAs('staging'))),
    prod: await listen(https.createServer(tls, answerAs('prod'))),
    issuer: await listen(https.createServer(tls, answerAsIssuer)),
    plain: await listen(http.createServer(answerAs('plain'))),
    proxy: await listen(
      http.createServer().on('connect', (request, client) => {
        client.write('HTTP/1.1 200 OK\r\n\r\n');
        tunnel(client, `CONNECT ${request.url}`, request.url.endsWith(':5556') ? ports.issuer : ports.staging);
      }),
    ),
    socks: await listen(
      createServer((client) =>
        client.once('data', () => {
          client.write(Buffer.from([5, 0]));
          client.once('data', (request) => {
            client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
            tunnel(client, `SOCKS ${request.subarray(5, -2)}`);
          });
        }),
      ),
    ),
  };
});
afterAll(() => {
  for (const server of servers) server.close().closeAllConnections?.();
});

/** Every file uses the same names for its cluster and its user. */
function kubeconfig(name, { at = 'staging', cluster = {}, user = { token: at }, context = {}, current = at } = {}) {
  const server = `https://127.0.0.1:${ports[at]}`;
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': current,
    clusters: [{ name: 'c', cluster: { server, 'certificate-authority': file('server.crt'), ...cluster } }],
    users: [{ name: 'u', user }],
    contexts: [{ name: at, context: { cluster: 'c', user: 'u', namespace: `in-${at}`, ...context } }],
  };
  writeFileSync(file(name), JSON.stringify(config));
  return file(name);
}
const one = (options) => ({ KUBECONFIG: kubeconfig('sub/config', options) });
const several = (...files) => ({ KUBECONFIG: files.join(':') });
const [staging, prod] = [(options = {}) => kubeconfig('staging', options), () => kubeconfig('prod', { at: 'prod' })];
const login = (more) => ({ apiVersion: EXEC_VERSION, command: '../login', interactiveMode: 'IfAvailable', ...more });
const bearer = (token) => ({ authorization: [`Bearer ${token}`] });
const remote = (more) => ({ cluster: { server: 'https://cluster.test:6443', ...more } });

function environment(more) {
  const noProxies = ['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY'].flatMap((name) => [
    [name, ''],
    [name.toLowerCase(), ''],
  ]);
  return { ...Object.fromEntries(noProxies), PATH: process.env.PATH, HOME: scratchDir('home'), ...more };
}

it.each([
  ['the first of two files', () => several(staging(), prod()), { server: 'staging', ...bearer('staging') }],
  ['the same two, reversed', () => several(prod(), staging()), { server: 'prod', namespace: 'in-prod' }],
  [
    'missing, empty and repeated files',
    () => several(file('absent'), '', '/dev/null', prod(), prod()),
    { server: 'prod' },
  ],
  [
    "a later file's context, with an earlier file's cluster",
    () => several(staging({ current: '' }), prod()),
    { server: 'staging', namespace: 'in-prod' },
  ],
  ['a context with no namespace', () => one({ context: { namespace: '' } }), { namespace: 'default' }],
  [
    'relative paths',
    () =>
      one({
        cluster: { 'certificate-authority': '../server.crt' },
        user: { 'client-certificate': '../alice.crt', 'client-key': '../alice.key' },
      }),
    { certificate: 'alice' },
  ],
  ['tokenFile', () => one({ user: { tokenFile: '../token' } }), bearer('from-file')],
  ['token and tokenFile', () => one({ user: { token: 'inline', tokenFile: '../token' } }), bearer('from-file')],
  ['a password', () => one({ user: { username: 'a', password: 'b' } }), { authorization: ['Basic YTpi'] }],
  [
    'impersonation',
    () =>
      one({
        user: {
          token: 't',
          as: 'carol',
          'as-uid': '7',
          'as-groups': ['a', 'b'],
          'as-user-extra': { 'x.test/y': ['z'] },
        },
      }),
    { 'impersonate-group': ['a', 'b'] },
  ],
  ['an http server', () => one({ cluster: { server: `http://127.0.0.1:${ports.plain}` } }), { server: 'plain' }],
  [
    'a server with a path',
    () => one({ cluster: { server: `https://127.0.0.1:${ports.prod}/k8s/c-1` } }),
    { prefix: '/k8s/c-1' },
  ],
  [
    'insecure-skip-tls-verify',
    () => one({ cluster: { 'certificate-authority': '', 'insecure-skip-tls-verify': true } }),
    { server: 'staging' },
  ],
  [
    'an exec plugin with a relative command',
    () =>
      one({ user: { exec: login({ args: ['arg'], env: [{ name: 'WHO', value: 'me' }], provideClusterInfo: true }) } }),
    { ...bearer('arg.me.interactivefalseserverhttps'), prompted: true },
  ],
  ['a token beside an exec plugin', () => one({ user: { token: 'given', exec: login() } }), bearer('given')],
  [
    'HTTPS_PROXY',
    () => ({ ...one(remote()), HTTPS_PROXY: `http://127.0.0.1:${ports.proxy}` }),
    { tunnels: ['CONNECT cluster.test:6443'] },
  ],
  [
    'HTTPS_PROXY and a loopback server',
    () => ({ ...one({}), HTTPS_PROXY: `http://127.0.0.1:${ports.proxy}` }),
    { server: 'staging', tunnels: [] },
  ],
  [
    'proxy-url, whatever NO_PROXY says',
    () => ({
      ...one({
        ...remote({ 'proxy-url': `http://127.0.0.1:${ports.proxy}` }),
        user: { 'client-certificate': '../bob.crt', 'client-key': '../bob.key' },
      }),
      NO_PROXY: '*',
    }),
    { tunnels: ['CONNECT cluster.test:6443'], certificate: 'bob' },
  ],
  [
    'a SOCKS proxy',
    () => one(remote({ 'proxy-url': `socks5://127.0.0.1:${ports.socks}` })),
    { server: 'staging', tunnels: ['SOCKS cluster.test'] },
  ],
  [
    'a server that the CA did not sign',
    () => one({ cluster: { 'certificate-authority': '../alice.crt' } }),
    { refused: true },
  ],
  [
    'a tls-server-name that the server lacks',
    () => one({ cluster: { 'tls-server-name': 'other.test' } }),
    { refused: true },
  ],
  [
    'a plugin that needs a terminal',
    () => one({ user: { exec: login({ interactiveMode: 'Always' }) } }),
    { refused: true },
  ],
  ['the gcp auth-provider', () => one({ user: { 'auth-provider': { name: 'gcp' } } }), { refused: true }],
  ['a current context that is not there', () => several(staging({ current: 'gone' }), prod()), { refused: true }],
])('does as kubectl does with %s', async (_title, setUp, expected) => {
  const env = environment(setUp());
  const observe = async (start) => {
    [seen, tunnels, accepts] = [[], new Set(), () => true];
    const { stderr } = await start();
    return { ...(seen[0] ?? { refused: true }), tunnels: [...tunnels], prompted: stderr.includes('Open the link') };
  };
  const theirs = await observe(() => run('kubectl', ['get', 'pods'], { env }));
  expect(theirs).toMatchObject(expected);
  expect(await observe(() => runCli(['scan'], { env }))).toEqual(theirs);
});

function withExpiredOidcToken(name, seconds, more = {}) {
  [issuer, seen, tunnels] = [{ renewals: 0, seconds }, [], new Set()];
  accepts = ({ authorization }) => authorization?.[0] === `Bearer ${issuer.token}`;
  const config = {
    'idp-issuer-url': `https://127.0.0.1:${ports.issuer}/`,
    'idp-certificate-authority': file('server.crt'),
    'client-id': 'cli',
    'client-secret': 's3cret',
    'id-token': jwt(0, -1),
    'refresh-token': 'refresh-0',
    ...more,
  };
  return kubeconfig(name, { user: { 'auth-provider': { name: 'oidc', config } } });
}

it.each([
  ['JSON', (json) => json, '{'],
  ['YAML', (json) => `# Mine.\n${stringify(JSON.parse(json))}`, '# Mine.'],
])('leaves kubectl a refresh token that works in a %s file, and obeys HTTPS_PROXY', async (name, write, start) => {
  const path = withExpiredOidcToken(name, 3600, { 'idp-issuer-url': 'https://cluster.test:5556' });
  writeFileSync(path, write(read(name)));
  const env = environment({ KUBECONFIG: path, HTTPS_PROXY: `http://127.0.0.1:${ports.proxy}` });
  await runCli(['scan'], { env });
  expect([issuer.renewals, seen.length > 0, [...tunnels]]).toEqual([1, true, ['CONNECT cluster.test:5556']]);
  expect(read(name).slice(0, start.length)).toBe(start);

  writeFileSync(path, read(name).replace(issuer.token, jwt(1, -1)));
  seen = [];
  await run('kubectl', ['get', 'pods'], { env });
  expect([issuer.renewals, seen[0]]).toMatchObject([2, bearer(issuer.token)]);
});

it('renews an OIDC token once for many requests, and takes over what kubectl has renewed', async () => {
  const path = withExpiredOidcToken('oidc-shared', 5);
  const api = connectCluster({ kubeconfig: path });
  await Promise.all(Array.from({ length: 10 }, () => api.text({ path: '/api' })));
  expect(issuer.renewals).toBe(1);
  issuer.seconds = 3600;
  await run('kubectl', ['get', 'pods'], { env: environment({ KUBECONFIG: path }) });
  await api.text({ path: '/api' });
  expect(issuer.renewals).toBe(2);
});

it('says why an OIDC token was not renewed, and leaves the file as it is', async () => {
  const path = withExpiredOidcToken('oidc-spent', 3600, { 'refresh-token': 'spent' });
  const before = read('oidc-spent');
  await expect(connectCluster({ kubeconfig: path }).text({ path: '/api' })).rejects.toThrow(
    'the OIDC token has expired and was not renewed: the issuer answered invalid_grant',
  );
  expect(read('oidc-spent')).toBe(before);
});

function withCountingPlugin(name) {
  const exec = login({ command: './counting', args: [file(name)], interactiveMode: 'Never' });
  const api = connectCluster({ kubeconfig: kubeconfig(`${name}.config`, { user: { exec } }) });
  return {
    give: (status) => writeFileSync(file(name), JSON.stringify({ status })),
    burst: () => Promise.all(Array.from({ length: 30 }, () => api.text({ path: '/api' }))),
    runs: () => read(`${name}.runs`).split('run').length - 1,
  };
}

it.each([
  ['token', (name) => ({ token: name })],
  ['certificate', (name) => ({ clientCertificateData: read(`${name}.crt`), clientKeyData: read(`${name}.key`) })],
])('runs a plugin once for many requests, and once more when its %s is rejected', async (what, credential) => {
  const { give, burst, runs } = withCountingPlugin(`rotated-${what}`);
  for (const [index, name] of ['alice', 'bob'].entries()) {
    give(credential(name));
    accepts = ({ authorization, certificate }) => certificate === name || authorization?.[0] === `Bearer ${name}`;
    await burst();
    expect(runs()).toBe(index + 1);
  }
  accepts = () => false;
  await expect(burst()).rejects.toMatchObject({ status: 401 });
});

it('says how to install a plugin that is missing', async () => {
  const exec = login({ command: './absent', installHint: 'Install it\nwith apt.' });
  const api = connectCluster({ kubeconfig: kubeconfig('hint', { user: { exec } }) });
  await expect(api.text({ path: '/api' })).rejects.toThrow('was not found. Install it with apt.');
});

it("gives an impersonated person none of the kubeconfig's own groups", async () => {
  [seen, accepts] = [[], () => true];
  const api = connectCluster({ kubeconfig: kubeconfig('as', { user: { as: 'bot', 'as-groups': ['admins'] } }) });
  await expect(api.text({ path: '/api/v1/namespaces/shop', as: { user: 'dave', groups: [] } })).rejects.toMatchObject({
    status: 404,
  });
  expect(seen).toEqual([{ server: 'staging', namespace: 'shop', prefix: '', 'impersonate-user': ['dave'] }]);
});
