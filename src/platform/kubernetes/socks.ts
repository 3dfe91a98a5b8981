// client-node is slow to load, and SOCKS proxies are rare, so this is imported on demand.
import type { Agent } from 'node:http';
import type { RequestOptions } from 'node:https';
import { Duplex } from 'node:stream';
import { connect, type ConnectionOptions } from 'node:tls';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';

interface SocksAgent extends Agent {
  options: object;
  connect(request: unknown, options: ConnectionOptions & { secureEndpoint: boolean }): Promise<Duplex>;
}

export async function socksAgent(server: string, proxyUrl: string): Promise<Agent> {
  const config = new KubeConfig();
  config.loadFromClusterAndUser({ name: '', server, proxyUrl, skipTLSVerify: false }, { name: '' });
  const settings: RequestOptions = { headers: {} };
  await config.applyToHTTPSOptions(settings);
  const agent = settings.agent as SocksAgent;
  const tunnel = agent.connect.bind(agent);
  // The agent's own TLS settings are all unset, and would override those of each request.
  agent.options = {};
  agent.connect = async (request, options) => {
    const socket = await tunnel(request, { ...options, secureEndpoint: false });
    // Node drops a request whose socket already has bytes waiting, and a near server's TLS greeting can be that quick.
    const relayed = (): Duplex => Duplex.from({ readable: socket, writable: socket });
    return options.secureEndpoint ? connect({ ...options, path: undefined, socket: relayed() }) : socket;
  };
  return agent;
}
