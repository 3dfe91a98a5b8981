import { FAMILIES, USER_CAUSE_ID, withDefaultTraits, type CauseTraits } from '../../model/diagnosis/causes.ts';
import { UserError } from '../../model/errors.ts';
import { compareText } from '../../model/text/order.ts';
import * as builtIn from './built-in.ts';
import type { Rule } from './rule.ts';

export type CauseId = (typeof builtIn)[keyof typeof builtIn]['cause'];

export interface Registry {
  /** In the order in which they are asked. */
  rules: readonly Rule[];
  /** Answers for any id, so that a stored diagnosis can be shown when its rule is gone. */
  traitsOf: (cause: string) => CauseTraits;
}

const BUILT_IN: readonly Rule<CauseId>[] = Object.values(builtIn);
/** After every built-in rule that names a cause, and before the one that answers `unknown`. */
const DEFAULT_PRIORITY = 5000;

export const CAUSE_IDS: readonly CauseId[] = FAMILIES.flatMap((name) =>
  BUILT_IN.flatMap(({ family, cause }) => (family === name ? [cause] : [])).sort(),
);

function register(extra: readonly Rule[]): Registry {
  const misnamed = extra.find(({ cause }) => !USER_CAUSE_ID.test(cause));
  if (misnamed) throw new UserError(`the cause "${misnamed.cause}" needs an id like acme/licence-expired.`);
  const rules = [...BUILT_IN, ...extra].sort(
    (a, b) => (a.priority ?? DEFAULT_PRIORITY) - (b.priority ?? DEFAULT_PRIORITY) || compareText(a.cause, b.cause),
  );
  const traits = new Map<string, CauseTraits>();
  for (const rule of rules) if (rule.family ?? !traits.has(rule.cause)) traits.set(rule.cause, withDefaultTraits(rule));
  return { rules, traitsOf: (cause) => traits.get(cause) ?? withDefaultTraits({}) };
}

const REGISTRY = register([]);

export const { rules: RULES, traitsOf } = REGISTRY;

export function registryWith(extra: readonly Rule[]): Registry {
  return extra.length > 0 ? register(extra) : REGISTRY;
}
