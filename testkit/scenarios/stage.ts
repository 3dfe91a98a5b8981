import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { parse, stringify } from 'yaml';
import { CLI } from '../cli.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { provide } from '../sandbox/programs.ts';
import { output } from '../sandbox/run.ts';
import { scratchDir } from '../sandbox/scratch.ts';
import { connectCluster, type ClusterApi } from '../../src/platform/kubernetes/api.ts';
import { parseTarget, servedKinds } from '../../src/platform/kubernetes/discovery.ts';
import { scanCluster } from '../../src/sources/cluster/scan.ts';
import type { Evidence } from '../../src/model/diagnosis/evidence.ts';
import { eventually } from '../eventually.ts';
import { openScenarioCluster } from './cluster.ts';
import { activeOf, faultIn } from './judge.ts';
import { SCENARIO_FOLDER, type Scenario } from './read.ts';

/** Most of a scenario's time is waiting, so many more run at once than there are cores. */
const SIDE_BY_SIDE = 20;
const PATIENCE = 150_000;
const SCAN_INTERVAL = 4000;
/** Shorter than the default, to save time. The pods are checked again after the fix. */
const HEALTHY_SECONDS = 5;

/** A shell in which `kubectl` means the scenario's namespace. */
async function shellIn(cluster: Cluster, namespace: string, { file }: Scenario) {
  const config = parse(await cluster.kubectl(['config', 'view', '--raw', '--minify']));
  config.contexts[0].context.namespace = namespace;
  const folder = scratchDir('scenario');
  const KUBECONFIG = join(folder, 'kubeconfig');
  writeFileSync(KUBECONFIG, stringify(config));
  const env = { ...process.env, KUBECONFIG, NS: namespace, FILE: file, SCENARIOS: SCENARIO_FOLDER };
  return (script: string) => output('bash', ['-euo', 'pipefail', '-c', script], { env });
}

type Shell = Awaited<ReturnType<typeof shellIn>>;

/** As a person would check: `fix` works, and the pods are then ready with no restarts. */
async function heal({ heals }: Scenario, shell: Shell) {
  const config = join(scratchDir('scenario'), 'config.yaml');
  writeFileSync(config, stringify({ fixes: { healthySeconds: HEALTHY_SECONDS } }));
  await shell(`"${process.execPath}" "${CLI}" fix ${heals[0]} -n "$NS" --config "${config}" --yes >&2`);
  const { items } = JSON.parse(await shell('kubectl get pods -o json'));
  const sick = items
    .filter((pod) => !pod.metadata.deletionTimestamp && pod.status.phase !== 'Succeeded')
    .filter((pod) => (pod.status.containerStatuses ?? [{}]).some((each) => !each.ready || each.restartCount > 0));
  if (sick.length > 0) throw new Error(`not healthy after the fix: ${sick.map((pod) => pod.metadata.name).join(', ')}`);
}

/** A cluster of its own, because scenarios add nodes, classes and webhooks. `SCENARIO_KUBECONFIG` names one to reuse. */
export async function openStage() {
  await provide('helm');
  const { cluster, close } = await openScenarioCluster(process.env.SCENARIO_KUBECONFIG);
  const limit = pLimit(SIDE_BY_SIDE);

  async function scan(api: ClusterApi, scenario: Scenario, namespace: string) {
    let evidence: Evidence;
    const target = scenario.target && (await parseTarget(scenario.target, namespace, () => servedKinds(api)));
    const diagnoses = await scanCluster(api, { namespace, target, onEvidence: (each) => (evidence = each) });
    const keys = activeOf(diagnoses)
      .map(({ key }) => key)
      .sort()
      .join(' ');
    return { diagnoses, evidence, keys, target, namespace, fault: faultIn(diagnoses, scenario) };
  }

  /** The answer must come, and then stay the same incident. Where nothing is wrong, it must be right from the start. */
  async function watch(api: ClusterApi, scenario: Scenario, namespace: string) {
    const deadline = Date.now() + (scenario.causes.length > 0 ? PATIENCE : 0);
    let first = await scan(api, scenario, namespace);
    while (first.fault) {
      if (Date.now() > deadline) throw new Error(first.fault);
      await sleep(SCAN_INTERVAL);
      first = await scan(api, scenario, namespace);
    }
    let last = first;
    for (const end = Date.now() + scenario.hold * 1000; Date.now() < end;) {
      await sleep(SCAN_INTERVAL);
      const next = await scan(api, scenario, namespace);
      if (next.keys !== first.keys) throw new Error(`went from [${first.keys}] to [${next.keys}]: ${next.fault}`);
      if (!next.fault) last = next;
    }
    return last;
  }

  async function play(scenario: Scenario) {
    const namespace = await cluster.createNamespace('case');
    const shell = await shellIn(cluster, namespace, scenario);
    try {
      await shell([...scenario.before, 'kubectl apply -f "$FILE"'].join('\n'));
      for (const { key, value } of scenario.steps) {
        await (key === 'until' ? eventually(() => shell(value), { timeout: PATIENCE, interval: 2000 }) : shell(value));
      }
      // A connection remembers the cluster's kinds, and the steps may just have added one.
      const api = connectCluster({ kubeconfig: cluster.kubeconfig });
      const answer = await watch(api, scenario, namespace);
      if (scenario.heals.length > 0 && scenario.heals[0] !== 'nothing') {
        await heal(scenario, shell);
        const { keys } = await scan(api, scenario, namespace);
        if (keys) throw new Error(`still active after the fix: ${keys}`);
      }
      return answer;
    } catch (error) {
      const state = await shell('kubectl get pods,events').catch(String);
      throw new Error(`${error.message}\n${state}`, { cause: error });
    } finally {
      const cleanup = [
        ...scenario.after,
        'kubectl delete -f "$FILE" --wait=false',
        'kubectl delete namespace "$NS" --wait=false',
      ];
      await shell(cleanup.map((step) => `{ ${step}; } || true`).join('\n'));
    }
  }

  /** Starts them all, and gives each one's outcome. Those marked `alone` follow the rest, one by one. */
  function playAll(scenarios: Scenario[]) {
    const outcomes = new Map<string, ReturnType<typeof play>>();
    for (const scenario of scenarios.toSorted(
      (one, other) => Number(one.alone) - Number(other.alone) || other.hold - one.hold,
    )) {
      const earlier = Promise.allSettled(scenario.alone ? outcomes.values() : []);
      const outcome = earlier.then(() => limit(() => play(scenario)));
      outcome.catch(() => {});
      outcomes.set(scenario.id, outcome);
    }
    return outcomes;
  }

  return { playAll, close };
}
