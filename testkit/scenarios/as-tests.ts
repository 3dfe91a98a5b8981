import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { readScenarios, type Scenario } from './read.ts';
import { replay } from './snapshot.ts';
import { openStage } from './stage.ts';

const WHOLE_RUN = 15 * 60_000;

/** `npm test` has time to stage one scenario for each kind of fix. */
export function oneForEachFix() {
  const healing = readScenarios().filter(({ heals }) => heals.length > 0 && heals[0] !== 'nothing');
  const kindOfFix = ({ id }: Scenario) =>
    replay(id)
      .flatMap(({ fixes }) => fixes)
      .find(({ applicable }) => applicable)?.plan.kind;
  return [...Map.groupBy(healing, kindOfFix).values()].map(([{ id }]) => id);
}

/** Declares a test for each scenario that `wanted` picks. They run side by side, on one cluster. */
export function testScenarios(wanted: (scenario: Scenario) => boolean) {
  const scenarios = readScenarios().filter(wanted);
  let stage, outcomes;

  beforeAll(async () => {
    stage = await openStage();
    outcomes = stage.playAll(scenarios);
  });
  afterAll(() => stage?.close());

  it.each(scenarios.map(({ id }) => id))(
    '%s',
    async (id) => {
      expect((await outcomes.get(id)).fault).toBeUndefined();
    },
    WHOLE_RUN,
  );
}
