import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { holdsHidden } from '../../../../src/engine/fixes/hidden.ts';
import { changedValues } from '../../../../src/model/diagnosis/changed-values.ts';
import { addressesIn } from '../../../../src/model/redact/addresses.ts';
import { redactCommand } from '../../../../src/model/redact/command-line.ts';
import { createHasher, describeHashes } from '../../../../src/model/redact/hash.ts';
import { redactObject } from '../../../../src/model/redact/object.ts';
import { redactText } from '../../../../src/model/redact/text.ts';
import { redactValue } from '../../../../src/model/redact/value.ts';
import { evidenceFromText } from '../../../../src/sources/text/evidence.ts';

const hash = createHasher('key');
const withEnv = (values): any =>
  redactValue({ name: 'app', env: Object.entries(values).map(([name, value]) => ({ name, value })) }, hash);
const setting = (name, value) => withEnv({ [name]: value }).env[0].value;

describe('a setting', () => {
  it.each([
    ['POOL_SIZE', '50'],
    ['ANYTHING', '30s'],
    ['LOG_LEVEL', 'debug'],
    ['DB_HOST', 'postgres-0'],
    ['DB_HOST', 'shop-postgresql-primary'],
    ['DB_USER', 'app'],
    ['BROKERS', 'kafka-0:9092,kafka-1:9092'],
    ['AUTH_URL', 'https://auth.shop.svc:8443/realms/shop'],
    ['AUTH_ENABLED', 'true'],
    ['TOKEN_TTL', '300'],
    ['PASSWORD_FILE', '/run/secrets/db'],
    ['DB_PASSWORD', '$(FROM_SECRET)'],
    ['JAVA_OPTS', '-Xmx512m -XX:+UseG1GC -Dserver.port=8080'],
  ])('keeps %s=%s', (name, value) => expect(setting(name, value)).toBe(value));

  it.each([
    ['DB_PW', 'swordfish', '(hidden)'],
    ['DB', 'correct-horse-battery', '(hidden)'],
    ['PIN', '1234', '(hidden)'],
    ['PGPASSWORD', 'admin:1234', '(hidden)'],
    ['ANYTHING', 'swordfish', '(hidden)'],
    ['LOG_LEVEL', 'Zq8madeUp41x', '(hidden)'],
    ['JAVA_OPTS', '-Xmx512m -Ddb.password=swordfish', '(hidden)'],
    ['DATABASE_URL', 'postgres://app:a/b@c@db:5432/app?ssl=1', 'postgres://db:5432/app (rest hidden)'],
    ['WEBHOOK_URL', 'https://chat.example.com/swordfish', 'https://chat.example.com (rest hidden)'],
  ])('shows %s=%s as %s', (name, value, shown) => expect(describeHashes(setting(name, value))).toBe(shown));
});

it.each([
  ['redis-server|--port|6379|--requirepass|swordfish', 'redis-server|--port|6379|--requirepass|(hidden)'],
  ['redis-cli|-h|cache-0|-a|swordfish|ping', 'redis-cli|-h|cache-0|-a|(hidden)|ping'],
  ['app|--basic-auth=u:p|--log-level=info', 'app|--basic-auth=(hidden)|--log-level=info'],
  ['mysqladmin|ping|-pswordfish', 'mysqladmin|ping|(hidden)'],
  ['sh|-c|PGPASSWORD="two words" psql -h db && sleep 5', 'sh|-c|PGPASSWORD=(hidden) psql -h db && sleep 5'],
  ['sh|-c|redis-cli AUTH swordfish; exit 1', 'sh|-c|redis-cli AUTH (hidden); exit 1'],
  ['sh|-c|redis-cli -a "$REDIS_PASSWORD" ping', undefined],
  ['sh|-c|mkdir -p /tmp/www; until nc -z db 5432; do sleep 1; done; exec httpd -f -p 8080', undefined],
  ['app|--admin|two words', 'app|--admin|(hidden)'],
  ['sh|-c|PASSWORD=$(cat /run/secrets/db); i=$((i+1))', undefined],
  ['python3|-m|http.server|8080', undefined],
  ['nginx|-g|daemon off;', undefined],
])('redacts the command %s', (words, shown) => {
  const redacted = redactCommand(words.split('|'), hash);
  expect(describeHashes(redacted.join('|'))).toBe(shown ?? words);
  expect(holdsHidden(redacted)).toBe(shown !== undefined);
});

it("keeps where a custom resource's source is", () => {
  const spec = { url: 'ssh://git@git.test/org/repo', path: 'apps/3f9a1c07', revision: '3f9a1c07be', secretName: 'tls' };
  const source = { apiVersion: 'example.com/v1', kind: 'Source', spec };
  expect(redactValue(source, hash)).toEqual(source);
});

describe('a password that is a plain word', () => {
  const WORD = 'swordfish';
  const custom = (spec) => ({ apiVersion: 'example.com/v1', kind: 'Thing', metadata: { name: 'x' }, spec });
  const nested = (name, value) => name.split('.').reduceRight((below, key) => ({ [key]: below }), value);
  const places = {
    variable: (name) => setting(name, WORD),
    annotation: (name) => redactValue({ [name]: WORD }, hash, 'annotations'),
    field: (name) => redactObject(custom(nested(name, WORD)), hash),
    pair: (name) => redactObject(custom({ options: [{ key: name, value: WORD }] }), hash),
    flag: (name) => redactCommand([`--${name}`, WORD, `--${name}=${WORD}`], hash),
    set: (name) => redactText(`helm install a b --set ${name}=${WORD}`),
    item: (name) => redactText(`helm install a b --set env[0].name=${name} --set env[0].value=${WORD}`),
  };

  it.each([
    'secretKey',
    'encryption.key',
    'bindpw',
    'REDIS_PASSWORD_REPLICA',
    'passwords.user',
    'secrets.database',
    'password.plain',
    'community',
  ])('is hidden under %s', (name) =>
    expect(Object.keys(places).filter((each) => JSON.stringify(places[each](name)).includes(WORD))).toEqual([]),
  );

  it.each([
    { config: [`requirepass ${WORD}`] },
    { options: `user=app,secret=${WORD}` },
    { users: [{ name: 'app', accessKey: 'app', secretKey: WORD }] },
    { env: [{ name: 'DB_PASSWORD', value: 31_337 }] },
    { metadata: { pass: WORD } },
  ])('is hidden in %j', (spec) =>
    expect(JSON.stringify(redactObject(custom(spec), hash))).not.toMatch(/swordfish|31337\b/),
  );

  it.each([
    'sshpass -p§ ssh host',
    'mongosh -u app -p§',
    'rabbitmqctl add_user app §',
    'vault login §',
    'bao login -no-print "§" && run',
    'htpasswd -bc users app §',
    'redis-cli AUTH default §',
    'echo root:§ | chpasswd',
    'app /password:§',
    'sqlcmd -U sa -P§',
    'echo § | docker login --password-stdin',
    `mysql -e "CREATE USER app IDENTIFIED BY '§'"`,
  ])('is hidden in the command %s', (script) => {
    expect(redactCommand(['sh', '-c', script.replace('§', WORD)], hash).join()).not.toContain(WORD);
  });

  it.each(['docker login harbor.example.de', 'vault login -method=kubernetes role=shop'])('leaves %s', (script) => {
    expect(redactCommand(['sh', '-c', script], hash).at(-1)).toBe(script);
  });

  it('leaves the names that diagnoses need', () => {
    const source = custom({
      data: [{ secretKey: 'password', remoteRef: { key: 'shop/db' } }],
      password: { secretKeyRef: { name: 'db', key: 'password' } },
      bearerTokenSecret: { name: 'scrape', key: 'token' },
      volumes: [{ name: 'tls', secret: { secretName: 'shop-tls', items: [{ key: 'tls.crt', path: 'cert' }] } }],
      auth: { existingSecret: 'db', passwordKey: 'admin-password', kubernetes: { role: 'shop' } },
      credentials: { source: 'Secret', username: 'app' },
      imagePullSecrets: [{ name: 'registry' }],
      requirements: [{ key: 'karpenter.sh/capacity-type', operator: 'In', values: ['spot'] }],
      taints: [{ key: 'dedicated', value: 'batch', effect: 'NoSchedule' }],
      description: 'Rotates the password weekly',
    });
    expect(redactObject(source, hash)).toEqual(source);
    const command =
      'helm install a b --set tolerations[0].key=gpu,env[0].name=MODE,env[0].value=fast,a.secretKeyRef.key=url';
    expect(redactText(command)).toBe(command);
  });
});

describe('addresses', () => {
  const named = (source) => addressesIn(source).map(({ host, port }) => (port ? `${host}:${port}` : host));

  it.each([
    [{ DB_HOST: 'db', DB_PORT: '5432' }, ['db:5432']],
    [{ URL: 'jdbc:postgresql://db.shop:5432/app?user=a@b&password=x' }, ['db.shop:5432']],
    [{ URL: 'jdbc:sqlserver://db:1433;user=sa;password=x' }, ['db:1433']],
    [{ MONGO: 'mongodb://u:p@one:27017,two:27017/app' }, ['one:27017', 'two:27017']],
    [{ DSN: 'app:p@tcp(db:3306)/shop' }, ['db:3306']],
    [{ CONN: 'host=db port=5432 password=x' }, ['db:5432']],
    [{ CONN: 'Server=tcp:db,1433;User Id=sa;Password=x' }, ['db:1433']],
    [{ KAFKA: 'one:9092,two:9092' }, ['one:9092', 'two:9092']],
    [{ DSN: 'correct-horse-battery-77', DB_HOST: 'orders-db-primary' }, ['orders-db-primary']],
    [{ PASSWORD: 'admin:1234', LOG_LEVEL: 'info' }, []],
  ])('are read from the variables %j', (values, expected) => expect(named(withEnv(values))).toEqual(expected));

  it('are read from arguments', () => {
    const args = ['--upstream', 'cart:80', '--db=postgres://u:p@db/app', 'curl http://u:p@api:81/x'];
    expect(named(redactValue({ name: 'app', args }, hash))).toEqual(['cart:80', 'db', 'api:81']);
  });

  it('are read from the files of a ConfigMap', () => {
    const data = {
      'app.yaml': 'db:\n  host: db\n  port: 5432\n  password: admin:1234\nbrokers:\n  - kafka:9092\n',
      'nginx.conf': 'upstream a { server cart:8080; }\nlocation / { proxy_pass http://web:80/; }',
    };
    const configMap = redactObject({ kind: 'ConfigMap', metadata: { name: 'x' }, data }, hash);
    expect(named(configMap)).toEqual(['db:5432', 'kafka:9092', 'web:80', 'cart:8080']);
  });
});

it('has only "changed" to say of values that are unknown or hidden', () => {
  expect(changedValues({ path: 'data.POOL_SIZE' })).toBeUndefined();
  expect(changedValues({ path: 'data.PW', from: hash('a'), to: hash('b') })).toBeUndefined();
  expect(changedValues({ path: 'data.POOL_SIZE', from: '10', to: '50' })).toEqual(['10', '50']);
});

describe('a planted secret', () => {
  const secret = fc.stringMatching(/^[A-Z][a-z]\d[A-Z][a-z]\d[A-Za-z\d]{6,24}$/);
  const name = fc.constantFrom('X', 'mode', 'db-pwd', 'url', 'LOG_LEVEL', 'extra', 'password');
  const form = fc.constantFrom(
    ...['§', '§/a+b==', '$§', 'a § b', 'a,§', 'u:§', '/hooks/§', '--x=§', '-p§', 'a: 1\nb: §\n', '{"a":"§"}'],
    ...['redis://:§@cache', 'pg://u:§/x@db/app', 'https://h/§', 'https://h/?a=§', 'https://§@h', 'host=db pw=§'],
  );
  const pod = (container) => ({ apiVersion: 'v1', kind: 'Pod', spec: { containers: [{ name: 'a', ...container }] } });
  const custom = (spec) => ({ apiVersion: 'example.com/v1', kind: 'Thing', spec });
  const place = fc.constantFrom<(key: string, value: string) => any>(
    (key, value) => pod({ env: [{ name: key, value }] }),
    (_key, value) => pod({ command: ['app', value] }),
    (key, value) => pod({ args: [`--${key}`, value] }),
    (key, value) => pod({ args: [`--${key}=${value}`] }),
    (key, value) => pod({ command: ['sh', '-c', `export ${key}='${value}'; app`] }),
    (_key, value) => pod({ command: ['sh', '-c'], args: [`echo '${value}' | app`] }),
    (_key, value) => pod({ livenessProbe: { exec: { command: ['check', '-a', value] } } }),
    (_key, value) => pod({ lifecycle: { preStop: { exec: { command: ['sh', '-c', `stop ${value}`] } } } }),
    (key, value) => pod({ readinessProbe: { httpGet: { httpHeaders: [{ name: key, value }] } } }),
    (key, value) => ({ ...pod({}), metadata: { annotations: { [key]: value } } }),
    (key, value) => ({ apiVersion: 'v1', kind: 'ConfigMap', data: { [key]: value } }),
    (key, value) => ({ apiVersion: 'v1', kind: 'Secret', stringData: { [key]: value } }),
    (key, value) => custom({ values: { db: { [key]: value } } }),
    (key, value) => custom({ items: [{ [key]: [value] }] }),
  );
  const planted = fc.tuple(secret, name, form, place).map(([word, key, shape, put]) => {
    const body = put(
      key,
      shape.replace('§', () => word),
    );
    const applied = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(body) };
    return {
      word,
      object: { ...body, metadata: { name: 'x', annotations: { ...body.metadata?.annotations, ...applied } } },
    };
  });

  it('is nowhere in the redacted object, which a second redaction leaves alone', () => {
    fc.assert(
      fc.property(planted, ({ word, object }) => {
        const redacted = redactObject(object, hash);
        expect(JSON.stringify(redacted)).not.toContain(word);
        expect(redactValue(redacted, hash)).toEqual(redacted);
      }),
      { seed: 8, numRuns: 3000 },
    );
  });

  it('is nowhere in what is read from a paste', () => {
    fc.assert(
      fc.property(planted, ({ word, object }) => {
        const evidence = evidenceFromText(stringify(object), { now: 0 });
        const objects = evidence.kindsInScope().flatMap((kind) => evidence.inScope(kind));
        expect(evidence.documents).toHaveLength(1);
        expect(JSON.stringify([objects, evidence.documents.map(({ value }) => value), evidence.reports])).not.toContain(
          word,
        );
      }),
      { seed: 8, numRuns: 150 },
    );
  });
});
