import { workChecks } from '../../../platform/queue/checks.ts';
import type { Queues } from '../../../platform/queue/queues.ts';
import { serveGateway } from '../../../platform/queue/requests.ts';
import type { Remediator } from '../../../remediation/remediator.ts';
import { repeat } from '../../../platform/process/loop.ts';
import type { Running } from '../../../platform/process/runtime.ts';
import { createChecker } from './check.ts';
import { createGateway } from './gateway.ts';
import { Diagnoser, type DiagnoserDeps } from './diagnoser.ts';

const ADVANCE_PAUSE_MS = 1000;

export interface WorkerDeps extends DiagnoserDeps {
  queues: Queues;
  watchedSince: number;
  remediator: Remediator;
  hasButtons: boolean;
}

/** Everything that needs a cluster's credentials: checks, people's requests, and fixes. */
export async function startWorker(deps: WorkerDeps): Promise<Running> {
  const { runtime, cluster, queues, remediator } = deps;
  const diagnoser = new Diagnoser(deps);
  const check = createChecker({ ...deps, diagnoser });
  const running = [
    await workChecks(queues, cluster, check),
    await serveGateway(queues, cluster, createGateway({ ...deps, diagnoser })),
  ];
  const fixes = repeat('following fixes', ADVANCE_PAUSE_MS, runtime.log, () => remediator.advance());
  return {
    unhealthyReason: () => running.map((part) => part.unhealthyReason?.()).find(Boolean),
    stop: async () => void (await Promise.all([...running, fixes].map((part) => part.stop()))),
  };
}
