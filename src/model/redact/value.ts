import { withoutCredentials } from '../diagnosis/git-source.ts';
import { isRecord, valueAt } from '../kube/paths.ts';
import { hashWithAddresses } from './addresses.ts';
import { redactCommand } from './command-line.ts';
import { isHashed, type Hasher } from './hash.ts';
import type { RedactionMemo } from './memo.ts';
import { holdsCredentials, isHarmlessField, isHarmlessSetting, nameKind } from './policy.ts';
import { REDACTED, redactText } from './text.ts';

/**
 * How strictly a part of an object is redacted. `known`: Kubernetes' own fields, whose text is only searched for
 * credentials. `fields` must pass `isHarmlessField`, and `settings` must pass `isHarmlessSetting`.
 */
type Part = 'known' | 'fields' | 'settings';

interface Context {
  hash: Hasher;
  memo?: RedactionMemo;
}

const MOST_DEPTH = 100;
const CREDENTIAL_FIELD =
  /(?:passw(?:or)?d|passphrase|pass|pwd?|.secret|token|credentials?|(?:api|access|private|secret|license)[-_]?key)$/i;
const COMMAND = /^(?:command|cmd|args|arguments|script|entrypoint)$|[a-z](?:Args|Flags|Command|Script)$/;
const SETTINGS = /^(?:env|environment|headers|stringData|binaryData|secrets|credentials)$|[a-z]Env(?:Vars)?$/;
const FIELDS = new Set([
  ...['annotations', 'parameters', 'volumeAttributes', 'options', 'helmValues'],
  // An Argo CD Application repeats its sources, values included, in its status.
  ...['helm', 'kustomize', 'plugin'],
]);
/** Labels and selectors must compare equal to each other, and are public by nature. */
const LABELS = new Set(['labels', 'matchLabels', 'nodeSelector']);
/** These refer to other objects, or are a controller's messages. */
const KNOWN = /^(?:status|metadata|valueFrom|selector|matchExpressions|tolerations|affinity|openAPIV3Schema)$|Refs?$/;
/** Beside such a field, these are the name of an entry, a label or a taint. */
const KEY_NAMES = new Map([
  ['key', /^(?:name|operator|effect|path|values?|property)$|(?:[sS]ecret|[cC]onfigMap)(?:Name)?$/],
  ['secretKey', /^existingSecret$|[sS]ecretName$|Ref$/],
]);
const OWN_ANNOTATION = /^k8s-diagnose[./]/;

function isStrings(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}

/** A small number is a count, and one under a name such as `passwordRetries` a setting. */
function isCredentialNumber(name: string, value: number): boolean {
  if (value < 100) return false;
  return CREDENTIAL_FIELD.test(name) || /(?:^|[._-])(?:pin|secret)$|passcode$|passwords\./i.test(name);
}

function redactString(name: string, value: string, part: Part, hash: Hasher): string {
  if (value === '' || value === REDACTED || isHashed(value)) return value;
  if (name === 'repoURL' && part !== 'settings') return redactText(withoutCredentials(value));
  // A sentence, or the command that `kubectl --record` wrote.
  if (name === 'kubernetes.io/change-cause')
    return /kubectl|=|\s--?\w/.test(value) ? redactCommand([value], hash).join() : redactText(value);
  if (part === 'known') return CREDENTIAL_FIELD.test(name) ? hashWithAddresses(name, value, hash) : redactText(value);
  if (OWN_ANNOTATION.test(name)) return redactText(value);
  const harmless =
    (part === 'fields' ? isHarmlessField(name, value) : isHarmlessSetting(name, value)) ||
    // Such as JAVA_OPTS.
    (/^-[\w-]/.test(value) && /opt|arg|flag/i.test(name) && redactCommand([value], hash)[0] === value);
  return harmless && redactText(value) === value ? value : hashWithAddresses(name, value, hash);
}

function isCustom({ apiVersion }: Record<string, unknown>): boolean {
  return typeof apiVersion === 'string' && /^[^/]+\.[^/]+(?<!\.k8s\.io)\//.test(apiVersion);
}

function partOf(key: string, value: unknown, parent: Record<string, unknown>, part: Part): Part {
  if (KNOWN.test(key) && typeof value === 'object') return 'known';
  if ((isRecord(value) && SETTINGS.test(key)) || (key === 'data' && parent.kind === 'ConfigMap')) return 'settings';
  if (part !== 'known') return part;
  return FIELDS.has(key) || (typeof value === 'object' && isCustom(parent)) ? 'fields' : 'known';
}

/** What a field's value is judged by: its own name, unless the fields around it say more of what it holds. */
function nameInContext(name: string, record: Record<string, unknown>, key: string, part: Part): string {
  if (part === 'known' || LABELS.has(name)) return name;
  const beside = part === 'fields' && KEY_NAMES.get(name);
  if (beside && Object.keys(record).some((each) => beside.test(each))) return 'ref.key';
  return holdsCredentials(key) ? `${key}.${name}` : name;
}

function redactRecord(
  record: Record<string, unknown>,
  key: string,
  part: Part,
  context: Context,
  depth: number,
): unknown {
  const { hash } = context;
  const redactField = (name: string, item: unknown): unknown => {
    if (name === 'value' && typeof item !== 'object' && part !== 'settings') {
      const label =
        typeof record.name === 'string'
          ? record.name
          : [record.key, key].find(
              (each) => part === 'fields' && typeof each === 'string' && nameKind(each) === 'credential',
            );
      if (typeof label === 'string') return redact(item, label, 'settings', context, depth);
    }
    if (part !== 'settings' && COMMAND.test(name)) {
      const program = name === 'args' && isStrings(record.command) ? record.command : [];
      if (typeof item === 'string') return redactCommand([item], hash)[0];
      // A number among the words is a mistake that the schema check must still see.
      if (Array.isArray(item) && !item.some((word) => typeof word === 'object')) {
        const kept = redactCommand(item.map(String), hash, program);
        return item.map((word: unknown, at) => (kept[at] === String(word) ? word : kept[at]));
      }
    }
    const within = typeof item === 'object' ? partOf(name, item, record, part) : part;
    return redact(item, nameInContext(name, record, key, within), within, context, depth + 1);
  };
  // A copy has the compact layout of the original, and takes a key such as `__proto__` as any other.
  const copy = { ...record };
  for (const name of Object.keys(copy)) copy[name] = redactField(name, record[name]);
  return copy;
}

function redactCollection(value: object, key: string, part: Part, context: Context, depth: number): unknown {
  if (Array.isArray(value)) return value.map((item: unknown) => redact(item, key, part, context, depth + 1));
  return LABELS.has(key) ? value : redactRecord(value as Record<string, unknown>, key, part, context, depth);
}

function redact(value: unknown, key: string, part: Part, context: Context, depth: number): unknown {
  const { hash, memo } = context;
  if (typeof value === 'string') return redactString(key, value, part, hash);
  if (typeof value === 'number' && part !== 'known' && isCredentialNumber(key, value)) return hash(String(value));
  if (typeof value !== 'object' || value === null) return value;
  if (depth > MOST_DEPTH) return null;
  // Variables are most of a template. They are shared as a list, and not looked up one by one.
  if (memo && key === 'env' && Array.isArray(value))
    return memo.list(key, part, value, (item) => redact(item, key, part, context, depth + 1));
  if (!memo || key === 'env') return redactCollection(value, key, part, context, depth);
  return memo.recent(key, part, value, () => redactCollection(value, key, part, context, depth));
}

/** Redacts an object, or the part of one that lies under `key`. Redacting the result again changes nothing. */
export function redactValue(value: unknown, hash: Hasher, key: string = '', memo?: RedactionMemo): unknown {
  return redact(value, key, partOf(key, value, {}, 'known'), { hash, memo }, 0);
}

/**
 * The fields and types of `raw` with the values of `redacted`, for a check against a schema. Text that is left out becomes
 * empty, and a number that is hidden becomes NaN.
 */
export function withTypesOf(raw: unknown, redacted: unknown): unknown {
  const below = (item: unknown, key: string | number): unknown => withTypesOf(item, valueAt(redacted, [key]));
  if (Array.isArray(raw)) return raw.map(below);
  if (isRecord(raw)) return Object.fromEntries(Object.entries(raw).map(([key, item]) => [key, below(item, key)]));
  if (typeof raw === typeof redacted) return raw === null ? null : redacted;
  return typeof raw === 'string' ? '' : typeof raw === 'number' ? NaN : raw;
}
