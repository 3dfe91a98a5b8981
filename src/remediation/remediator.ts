import type { Ending } from '../incidents/incident.ts';
import type { DecisionResult, FixDecision } from '../model/diagnosis/cluster-gateway.ts';
import type { Diagnosis } from '../model/diagnosis/diagnosis.ts';
import type { Runtime } from '../platform/process/runtime.ts';
import type { Cluster } from './targets/cluster/live.ts';

/** The worker's side of fixes, for one cluster. Any number of replicas may run it at once. */
export interface Remediator {
  /**
   * Previews an incident's applicable fixes and stores them as offers. Called shortly before the incident is
   * announced and on later passes, so it must be cheap when nothing has changed. True when the offers changed.
   */
  offer(incidentId: string, diagnosis: Diagnosis): Promise<boolean>;
  decide(decision: FixDecision): Promise<DecisionResult>;
  /** Advances every approved fix by one step, including those of a crashed replica. Called every second. */
  advance(): Promise<void>;
  /** The ending of an incident that has gone quiet, if a fix ended it. While `verifying`, it must not be resolved. */
  endingOf(incidentId: string): Promise<Ending | 'verifying' | undefined>;
}

export interface RemediatorDeps extends Cluster {
  runtime: Runtime;
  cluster: string;
}
