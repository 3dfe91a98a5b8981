import { readFileSync } from 'node:fs';
import type { OutgoingHttpHeaders } from 'node:http';
import { UserError } from '../../model/errors.ts';
import { ExecPlugin } from './exec-plugin.ts';
import { pemOf, type KubeContext, type UserEntry } from './kubeconfig.ts';
import { oidcTokens } from './oidc.ts';

export interface Credentials {
  authorization?: string;
  cert?: Buffer | string;
  key?: Buffer | string;
  /** Present when a 401 can be cured by asking for credentials again. */
  rejected?: () => void;
}

function tokenOf({ token, tokenFile }: UserEntry): string | undefined {
  try {
    // The file comes first, and is read each time, since it is the one that gets rotated.
    return tokenFile ? readFileSync(tokenFile, 'utf8').trim() : token;
  } catch (error) {
    if (token) return token;
    throw error;
  }
}

function basicAuthorization({ username, password = '' }: UserEntry): string | undefined {
  return username ? `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` : undefined;
}

/** Returns a function that gives the credentials for the next request. */
export function credentialsOf({ user, userSource, cluster }: KubeContext): () => Promise<Credentials> {
  // Like kubectl, send none in the clear. `kubectl proxy` adds its own.
  if (!cluster.server.startsWith('https:')) return () => Promise.resolve({});
  const plugin = user.exec && new ExecPlugin(user.exec, cluster);
  const provider = user['auth-provider'];
  if (provider && provider.name !== 'oidc')
    throw new UserError(
      `the kubeconfig's auth-provider "${provider.name}" is gone from kubectl. Use an exec plugin instead.`,
    );
  const oidcToken = provider && userSource && oidcTokens(provider.config ?? {}, userSource);
  return async () => {
    const token = tokenOf(user) || (await oidcToken?.());
    const given = {
      authorization: token ? `Bearer ${token}` : basicAuthorization(user),
      cert: pemOf(user['client-certificate-data'], user['client-certificate']),
      key: pemOf(user['client-key-data'], user['client-key']),
    };
    if (!plugin || given.authorization || given.cert) return given;
    const credential = await plugin.credential();
    return {
      authorization: credential.token && `Bearer ${credential.token}`,
      cert: credential.clientCertificateData,
      key: credential.clientKeyData,
      rejected: () => plugin.rejected(credential),
    };
  };
}

export function impersonationHeaders(user: UserEntry): OutgoingHttpHeaders {
  if (!user.as) return {};
  const extras = Object.entries(user['as-user-extra'] ?? {});
  return {
    'Impersonate-User': user.as,
    ...(user['as-uid'] && { 'Impersonate-Uid': user['as-uid'] }),
    ...(user['as-groups']?.length && { 'Impersonate-Group': user['as-groups'] }),
    ...Object.fromEntries(extras.map(([key, values]) => [`Impersonate-Extra-${encodeURIComponent(key)}`, values])),
  };
}
