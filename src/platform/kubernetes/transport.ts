import http, { type Agent, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https, { type RequestOptions } from 'node:https';
import { createAgent } from './agent.ts';
import { credentialsOf, impersonationHeaders, type Credentials } from './credentials.ts';
import { mayPrompt } from './exec-plugin.ts';
import { loadContext, pemOf, type KubeconfigOptions } from './kubeconfig.ts';

export type { KubeconfigOptions };

export interface WireRequest {
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
  body?: string;
  signal: AbortSignal;
}

/** Authenticated HTTP to one API server. */
export interface Transport {
  /** The kubeconfig context, or `default` inside a cluster. */
  readonly name: string;
  readonly server: string;
  readonly defaultNamespace: string;
  /** Whether it acts as the ServiceAccount of the pod that it runs in. */
  readonly inCluster?: boolean;
  /** Present when a person may be asked to log in, which takes as long as they need. */
  readonly logIn?: () => Promise<unknown>;
  send(request: WireRequest): Promise<IncomingMessage>;
}

/** Stops waiting, and leaves the work running for whoever else needs it. */
function untilAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    signal.addEventListener('abort', abort);
    work.finally(() => signal.removeEventListener('abort', abort)).then(resolve, reject);
  });
}

/** Requests go out as raw JSON, because client-node's typed calls rename and drop fields, and have no deadline or paging. */
export function openTransport(options: KubeconfigOptions): Transport {
  const context = loadContext(options);
  const { cluster } = context;
  const base = cluster.server.replace(/\/$/, '');
  const [nextCredentials, impersonation] = [credentialsOf(context), impersonationHeaders(context.user)];
  let agent: Promise<Agent> | undefined;

  async function exchange(
    { method, path, headers, body, signal }: WireRequest,
    { authorization, cert, key }: Credentials,
  ): Promise<IncomingMessage> {
    const settings: RequestOptions = {
      method,
      signal,
      agent: await (agent ??= createAgent(cluster)),
      // A person whom we impersonate must not gain the groups that the kubeconfig names for us.
      headers: {
        ...(authorization && { authorization }),
        ...(!headers['Impersonate-User'] && impersonation),
        ...headers,
      },
      // The agent pools connections by these, so a rotated certificate gets a new one.
      ca: pemOf(cluster['certificate-authority-data'], cluster['certificate-authority']),
      cert,
      key,
      rejectUnauthorized: cluster['insecure-skip-tls-verify'] !== true,
      ...(cluster['tls-server-name'] && { servername: cluster['tls-server-name'] }),
    };
    const attempt = (): Promise<IncomingMessage> =>
      new Promise((resolve, reject) => {
        let answered = false;
        const request = (base.startsWith('https:') ? https : http).request(base + path, settings, (response) => {
          answered = true;
          resolve(response);
        });
        request.on('error', (error: NodeJS.ErrnoException) => {
          // While we were busy, the server may have closed an idle connection. A read is safe to send on another.
          const wasStale = !answered && request.reusedSocket && error.code === 'ECONNRESET';
          if (wasStale && method === 'GET') resolve(attempt());
          else reject(error);
        });
        request.end(body);
      });
    return attempt();
  }

  return {
    name: context.name,
    server: new URL(base).origin,
    defaultNamespace: context.namespace,
    inCluster: context.inCluster,
    logIn: context.user.exec && mayPrompt(context.user.exec) ? nextCredentials : undefined,
    async send(request) {
      for (let tries = 1; ; tries += 1) {
        const credentials = await untilAborted(nextCredentials(), request.signal);
        const response = await exchange(request, credentials);
        if (response.statusCode !== 401 || !credentials.rejected) return response;
        credentials.rejected();
        if (tries === 2) return response;
        // A 401 comes before anything is done, so a write is safe to send again too.
        response.resume();
      }
    },
  };
}
