import { once } from 'node:events';
import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../model/errors.ts';
import { isRecord } from '../../model/kube/paths.ts';
import { createAgent } from './agent.ts';
import { pemOf, readProviderConfig, saveProviderConfig, type ProviderConfig, type UserSource } from './kubeconfig.ts';

/** A token this near its end is not used, in case the server's clock is ahead. */
const EARLY_MS = 10_000;
const DEADLINE_MS = 30_000;

/** Empty for anything but an object. JSON's own message would quote a token. */
function fieldsOf(json: string): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(json);
    return isRecord(value) ? value : {};
  } catch {
    return {};
  }
}

function validToken({ 'id-token': token = '' }: ProviderConfig): string | undefined {
  const { exp } = fieldsOf(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString());
  return Number(exp) * 1000 > Date.now() + EARLY_MS ? token : undefined;
}

async function ask(
  config: ProviderConfig,
  url: string,
  form?: Record<string, string>,
  headers?: OutgoingHttpHeaders,
): Promise<Record<string, unknown>> {
  const request = (url.startsWith('https:') ? https : http).request(url, {
    method: form ? 'POST' : 'GET',
    headers: { ...(form && { 'content-type': 'application/x-www-form-urlencoded' }), ...headers },
    agent: await createAgent({ server: url }),
    ca: pemOf(config['idp-certificate-authority-data'], config['idp-certificate-authority']),
    signal: AbortSignal.timeout(DEADLINE_MS),
  });
  const [response] = (await once(request.end(new URLSearchParams(form).toString()), 'response')) as [IncomingMessage];
  const fields = fieldsOf(await text(response));
  return response.statusCode === 200 ? fields : { error: fields.error ?? `HTTP ${String(response.statusCode)}` };
}

async function newTokens(config: ProviderConfig): Promise<ProviderConfig> {
  const { 'idp-issuer-url': issuer, 'client-id': id, 'client-secret': secret = '', 'refresh-token': token } = config;
  if (!issuer || !id || !token) throw new Error('that needs idp-issuer-url, client-id and refresh-token');
  const { token_endpoint: url } = await ask(config, `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`);
  if (typeof url !== 'string') throw new Error('the issuer names no token endpoint');
  const form = { grant_type: 'refresh_token', refresh_token: token };
  const basic = Buffer.from(`${encodeURIComponent(id)}:${encodeURIComponent(secret)}`).toString('base64');
  // Issuers differ in where they want the client named, so kubectl tries both.
  let answer = await ask(config, url, form, { authorization: `Basic ${basic}` });
  if (answer.error)
    answer = await ask(config, url, { ...form, client_id: id, ...(secret && { client_secret: secret }) });
  const { id_token: idToken, refresh_token: next, error } = answer;
  if (typeof idToken !== 'string')
    throw new Error(`the issuer ${typeof error === 'string' ? `answered ${error}` : 'sent no id_token'}`);
  return { 'id-token': idToken, 'refresh-token': typeof next === 'string' && next !== '' ? next : token };
}

/**
 * Returns a function that gives the token of the `oidc` auth-provider. An issuer may accept each refresh token only
 * once, so new ones are shared with kubectl through the kubeconfig.
 */
export function oidcTokens(config: ProviderConfig, source: UserSource): () => Promise<string> {
  let [held, saved] = [config, config];
  let renewing: Promise<string> | undefined;

  async function renew(): Promise<string> {
    const inFile = readProviderConfig(source);
    if (inFile && inFile['id-token'] !== saved['id-token']) held = saved = inFile;
    const current = validToken(held);
    if (current) return current;
    const tokens = await newTokens(held).catch((error: unknown) => {
      throw new Error(`the OIDC token has expired and was not renewed: ${messageOf(error)}`);
    });
    held = { ...held, ...tokens };
    try {
      if (inFile) saveProviderConfig(source, tokens);
    } catch (error) {
      // Nobody else can renew a file that is mounted read-only either.
      if (!['EROFS', 'EACCES'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    }
    return tokens['id-token'] ?? '';
  }

  return async () => validToken(held) ?? (renewing ??= renew().finally(() => (renewing = undefined)));
}
