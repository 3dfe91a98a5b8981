import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve, sep } from 'node:path';
import { parse, parseDocument } from 'yaml';
import { messageOf, UserError } from '../../model/errors.ts';
import { isRecord } from '../../model/kube/paths.ts';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

export interface KubeconfigOptions {
  kubeconfig?: string;
  context?: string;
}

export interface ClusterEntry {
  server: string;
  'certificate-authority'?: string;
  'certificate-authority-data'?: string;
  'insecure-skip-tls-verify'?: boolean;
  'tls-server-name'?: string;
  'proxy-url'?: string;
  extensions?: { name: string; extension?: unknown }[] | null;
}

export interface ExecEntry {
  apiVersion?: string;
  command?: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  installHint?: string;
  provideClusterInfo?: boolean;
  interactiveMode?: 'Never' | 'IfAvailable' | 'Always';
}

export interface UserEntry {
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  'client-certificate'?: string;
  'client-certificate-data'?: string;
  'client-key'?: string;
  'client-key-data'?: string;
  as?: string;
  'as-uid'?: string;
  'as-groups'?: string[] | null;
  'as-user-extra'?: Record<string, string[]> | null;
  exec?: ExecEntry | null;
  'auth-provider'?: { name: string; config?: ProviderConfig | null } | null;
}

export type ProviderConfig = Partial<Record<string, string>>;

/** Where a user is written down. */
export interface UserSource {
  file: string;
  name: string;
}

/** One context, with its paths made absolute. */
export interface KubeContext {
  name: string;
  namespace: string;
  cluster: ClusterEntry;
  user: UserEntry;
  userSource?: UserSource;
  inCluster?: boolean;
}

type Entries = Map<string, Record<string, unknown>>;

interface Kubeconfig {
  file: string;
  current?: string;
  cluster: Entries;
  user: Entries;
  context: Entries;
}

/** kubectl reads YAML 1.1, in which `yes` is true. */
const AS_KUBECTL = { version: '1.1', uniqueKeys: false, logLevel: 'error' } as const;

const PATH_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];

/** Paths are relative to the file that holds them. A command without a separator is looked up in PATH. */
function withAbsolutePaths(entry: Record<string, unknown>, folder: string): Record<string, unknown> {
  for (const field of PATH_FIELDS) {
    const path = entry[field];
    if (path && typeof path === 'string') entry[field] = resolve(folder, path);
  }
  const { exec } = entry;
  if (isRecord(exec) && typeof exec.command === 'string' && exec.command.includes(sep))
    exec.command = resolve(folder, exec.command);
  return entry;
}

function readFile(file: string): Kubeconfig {
  try {
    const document: unknown = parse(readFileSync(file, 'utf8'), AS_KUBECTL) ?? {};
    if (!isRecord(document)) throw new Error('it is not a mapping');
    const entries = (section: string): Entries => {
      const [list, found] = [document[`${section}s`] ?? [], new Map() as Entries];
      if (!Array.isArray(list)) throw new Error(`${section}s is not a list`);
      for (const { name, [section]: entry } of list.filter(isRecord)) {
        if (found.has(String(name))) throw new Error(`it has two ${section}s named "${String(name)}"`);
        found.set(String(name), withAbsolutePaths(isRecord(entry) ? entry : {}, dirname(file)));
      }
      return found;
    };
    const current = document['current-context'] as string | undefined;
    return { file, current, cluster: entries('cluster'), user: entries('user'), context: entries('context') };
  } catch (error) {
    // Later lines of a YAML error quote the file, which holds credentials.
    throw new UserError(`cannot read the kubeconfig ${file}: ${messageOf(error).split('\n')[0] ?? ''}`);
  }
}

function homeFile(): string {
  return join(homedir(), '.kube', 'config');
}

function filesOf({ kubeconfig }: KubeconfigOptions): string[] {
  if (kubeconfig) return [kubeconfig];
  const { KUBECONFIG } = process.env;
  const named = KUBECONFIG ? KUBECONFIG.split(delimiter).filter(Boolean) : [homeFile()];
  const present = named.filter((file) => existsSync(file));
  if (present.length === 0)
    throw new UserError(
      `no cluster to talk to: ${named.join(' or ')} does not exist. Set KUBECONFIG or pass --kubeconfig.`,
    );
  return present;
}

function inClusterContext(host: string): KubeContext {
  const namespaceFile = join(SERVICE_ACCOUNT, 'namespace');
  return {
    name: 'default',
    namespace: existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8').trim() : 'default',
    cluster: {
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${process.env.KUBERNETES_SERVICE_PORT ?? 443}`,
      'certificate-authority': join(SERVICE_ACCOUNT, 'ca.crt'),
    },
    user: { tokenFile: join(SERVICE_ACCOUNT, 'token') },
    inCluster: true,
  };
}

/** Finds the context as kubectl does: of several files, the first to set the current context or to use a name wins. */
export function loadContext(options: KubeconfigOptions): KubeContext {
  const { KUBECONFIG, KUBERNETES_SERVICE_HOST: host } = process.env;
  // In a pod, as on a CI runner, a kubeconfig may lead to another cluster, and kubectl then goes there.
  const isChosen = (): boolean =>
    [KUBECONFIG, options.kubeconfig, options.context].some(Boolean) ||
    (existsSync(homeFile()) && Boolean(readFile(homeFile()).current));
  if (host && !isChosen()) return inClusterContext(host);
  const files = filesOf(options).map(readFile);
  const first = (section: 'cluster' | 'user' | 'context', name: unknown): Record<string, unknown> | undefined =>
    files.map((file) => file[section].get(String(name))).find(Boolean);
  const name = [options.context, ...files.map(({ current }) => current)].find(Boolean) ?? '';
  const context = first('context', name);
  const cluster = first('cluster', context?.cluster);
  if (!context || typeof cluster?.server !== 'string' || cluster.server === '') {
    const known = [...new Set(files.flatMap((file) => [...file.context.keys()]))];
    throw new UserError(
      `the kubeconfig has no usable context "${name}". Pass --context with one of: ${known.join(', ') || '(none)'}.`,
    );
  }
  const server = cluster.server.includes('://') ? cluster.server : `http://${cluster.server}`;
  if (!URL.canParse(server)) throw new UserError(`the server of the kubeconfig's context "${name}" is not a URL.`);
  const userName = String(context.user);
  const userFile = files.find(({ user }) => user.has(userName))?.file;
  return {
    name,
    namespace: context.namespace && typeof context.namespace === 'string' ? context.namespace : 'default',
    cluster: { ...cluster, server },
    user: first('user', userName) ?? {},
    userSource: userFile ? { file: userFile, name: userName } : undefined,
  };
}

/** Undefined when the user is no longer there, as in a pipe that has been read. */
export function readProviderConfig({ file, name }: UserSource): ProviderConfig | undefined {
  return (readFile(file).user.get(name) as UserEntry | undefined)?.['auth-provider']?.config ?? undefined;
}

/** Changes only these values, and in place, so that the file keeps its comments, its mode and any link to it. */
export function saveProviderConfig({ file, name }: UserSource, values: ProviderConfig): void {
  const text = readFileSync(file, 'utf8');
  const document = parseDocument(text, AS_KUBECTL);
  const index = (document.toJS() as { users: { name: unknown }[] }).users.findIndex(
    (user) => String(user.name) === name,
  );
  for (const [key, value] of Object.entries(values))
    document.setIn(['users', index, 'user', 'auth-provider', 'config', key], value);
  // kubectl takes a file that begins with a brace for JSON.
  writeFileSync(
    file,
    text.trimStart().startsWith('{') ? JSON.stringify(document, null, 2) : document.toString({ lineWidth: 0 }),
  );
}

/** A certificate or key, given in place or by its path. A file is read each time, since it may be rotated. */
export function pemOf(data: string | undefined, path: string | undefined): Buffer | undefined {
  if (data) return Buffer.from(data, 'base64');
  return path ? readFileSync(path) : undefined;
}
