import http, { type Agent } from 'node:http';
import https from 'node:https';
import { proxyFor, readProxy } from '../http/proxy.ts';
import type { ClusterEntry } from './kubeconfig.ts';

/** Idle connections are closed soon, before a middlebox silently drops them. */
const IDLE_MS = 4000;

export async function createAgent({ server, 'proxy-url': ownProxy }: ClusterEntry): Promise<Agent> {
  const url = new URL(server);
  const proxy = ownProxy ? readProxy(ownProxy, "the kubeconfig's proxy-url") : proxyFor(url, process.env);
  if (proxy?.startsWith('socks'))
    return (await import('./socks.ts')).socksAgent(server, proxy.replace('socks5:', 'socks5h:'));
  const proxyEnv = proxy ? { HTTP_PROXY: proxy, HTTPS_PROXY: proxy } : undefined;
  return new (url.protocol === 'https:' ? https : http).Agent({ keepAlive: true, timeout: IDLE_MS, proxyEnv });
}
