import type { Diagnosis } from '../src/model/diagnosis/diagnosis.ts';

/** A diagnosis of one workload that waits for the Secret `db`, for tests of what happens after the engine. */
export function sampleDiagnosis(namespace: string, overrides: Partial<Diagnosis> = {}): Diagnosis {
  return {
    key: 'missing-secret|db',
    cause: 'missing-secret',
    state: 'active',
    confidence: 'high',
    severity: 'warning',
    summary: 'Secret db does not exist.',
    subjects: [{ kind: 'Deployment', namespace, name: 'orders' }],
    impact: { failing: 1, desired: 4, ready: 3 },
    settling: 'short',
    evidence: [],
    fixes: [{ title: 'Create Secret db', applicable: false }],
    ...overrides,
  };
}

/** One check of a namespace, `seconds` after a start long after the cluster was first watched. */
export function sampleCheck(namespace: string, seconds: number, active: Diagnosis[]) {
  return {
    cluster: 'test',
    namespace,
    now: 1e12 + seconds * 1000,
    active,
    progress: { missed: () => false, recentChanges: () => [] },
    metadataOf: ({ subjects }) => subjects.map((subject) => ({ subject, labels: {}, annotations: {} })),
    watchedSince: 0,
    settling: { short: 15, long: 90, patient: 300, causes: {}, resolve: 10, rerun: 21_600 },
    newId: () => crypto.randomUUID(),
  };
}
