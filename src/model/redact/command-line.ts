import { hashWithAddresses } from './addresses.ts';
import { isHashed, type Hasher } from './hash.ts';
import { hasOnlyPlainWords, isHarmlessSetting, isPath, nameKind, setsCredential, withoutVariables } from './policy.ts';
import { credentialsIn, REDACTED } from './text.ts';

const LONGEST_SCRIPT = 65_536;
const MOST_NESTING = 4;
const SHELL_WORD = /(?:"(?:[^"\\]|\\.)*"|'[^']*'|\$\(\w+\)|\\.|[^\s;|&<>()`])+/gs;
const ASSIGNMENT = /^(-{0,2}[A-Za-z_][\w.:/-]{0,120})=(?!=*$)(.*)$/s;
const FLAG = /^--?[A-Za-z][\w.-]*$/;
const JVM_FLAG = /^-X(?:m[sxn]|ss)\d+[kmgKMG]?$|^-XX:[+-]\w+$/;
/** Short flags that take a password in common clients, and a port, a path or nothing in others. */
const PASSWORD_FLAG = /^-[apPwWkK]$/;
/** Not among the rules for free text, where "vault login failed" is a sentence. */
const VAULT_TOKEN = /\b(?:vault|bao) login(?: -\S{1,200}){0,9} ["']?(\w[^\s"';|&=]*)(?![^\s"';|&])/g;
/** Words after which a shell expects a program. */
const BEFORE_PROGRAM = /^(?:|exec|then|do|else|if|until|while|env|nohup|-[a-z]*c|--)$/;

interface Line {
  hash: Hasher;
  /** What the rules for free text find in the whole line, such as the `-pWORD` of `mysql`. */
  credentials: readonly string[];
  depth: number;
}

/**
 * A positional word has no name, so it is judged by shape: `python3` is kept as a program, and `hunter2` is hidden as
 * an argument.
 */
function isHarmlessWord(word: string, before: string): boolean {
  if (isHarmlessSetting('', word) || JVM_FLAG.test(word)) return true;
  const text = withoutVariables(word);
  if (!hasOnlyPlainWords(text) || /\w[:@!#%^*+$]+\w.*@|:\/\/|\w[!#%^$]\w/.test(text)) return false;
  if (setsCredential(text)) return false;
  if (BEFORE_PROGRAM.test(before) || /\/|\.[a-z]{1,5}$/.test(text)) return true;
  return !/[A-Za-z]{4}[-_!@#.]?\d|[A-Z][a-z]{12}|[a-z]{19}/.test(text);
}

function isHarmlessAfter(before: string, word: string): boolean {
  if (PASSWORD_FLAG.test(before)) return isPath(word) || isHarmlessSetting(before === '-a' ? 'password' : '', word);
  if (before === '-h') return isHarmlessSetting('host', word);
  if (before === '-u' && word.includes(':')) return /^\d+:\d+$/.test(word);
  if (/^--\w/.test(before)) return isHarmlessSetting(before, word);
  return isHarmlessWord(word, before);
}

function redactWord(word: string, before: string, line: Line): string {
  if (isHashed(word) || word === REDACTED) return word;
  const keep = (name: string, value: string, harmless: boolean): string =>
    isHashed(value) || value === REDACTED || (harmless && !line.credentials.some((each) => value.includes(each)))
      ? value
      : hashWithAddresses(name, value, line.hash);
  const isFlag = FLAG.test(word) && hasOnlyPlainWords(word) && !/^-p[A-Z]/.test(word);
  const [, name, value] = ASSIGNMENT.exec(word) ?? [];
  // A switch such as `--auth` may be followed by the next flag, and a password may start with a dash.
  const isNextFlag = /^--[a-z]|^-[a-z]$/i.test(word) && (isFlag || name !== undefined);
  // `--password WORD`, `AUTH WORD` and `Authorization: WORD`.
  if (!isNextFlag && /^[\w.-]+:?$/.test(before) && nameKind(before) === 'credential')
    return keep(before, word, isHarmlessSetting(before, word));
  const isScript = /\s/.test(word) && !PASSWORD_FLAG.test(before) && !/^--\w/.test(before);
  if (
    name !== undefined &&
    value !== undefined &&
    hasOnlyPlainWords(name) &&
    (isNextFlag || !PASSWORD_FLAG.test(before))
  ) {
    const bare = unquote(value);
    if (!isScript || bare !== value || name.startsWith('-') || !BEFORE_PROGRAM.test(before)) {
      const kept = keep(name, bare, isHarmlessSetting(name, bare));
      return kept === bare ? word : `${name}=${kept}`;
    }
  }
  if (isScript && word.length <= LONGEST_SCRIPT && line.depth < MOST_NESTING)
    return redactScript(word, { ...line, depth: line.depth + 1 });
  return keep(before, word, !isScript && (isFlag || isHarmlessAfter(before, word)));
}

function unquote(word: string): string {
  return /^"(?:[^"\\]|\\.)*"$|^'[^']*'$/s.test(word) ? word.slice(1, -1) : word;
}

function redactScript(script: string, line: Line): string {
  let [before, end] = ['', 0];
  return script.replaceAll(SHELL_WORD, (typed, at: number) => {
    if (/[;|&(`]/.test(script.slice(end, at))) before = '';
    end = at + typed.length;
    if (typed.trim() === '\\') return typed;
    const word = unquote(typed);
    const quote = word === typed ? '' : typed.charAt(0);
    const kept = redactWord(word, before, line);
    before = word;
    return quote + kept + quote;
  });
}

/** Keeps a command's programs, flags and harmless values, also inside shell scripts, and hashes every other word. */
export function redactCommand(words: readonly string[], hash: Hasher, program: readonly string[] = []): string[] {
  const all = [...program, ...words];
  const text = all.join(' ').slice(0, LONGEST_SCRIPT);
  const credentials = [
    ...credentialsIn(text),
    ...[...text.matchAll(VAULT_TOKEN)].map(([, token = '']) => token),
  ].filter((each) => each.length > 2);
  const line = { hash, credentials, depth: 0 };
  return words.map((word, index) => redactWord(word, all[program.length + index - 1] ?? '', line));
}
