import { oneForEachFix, testScenarios } from '../../../testkit/scenarios/as-tests.ts';

const ids = oneForEachFix();
testScenarios(({ id }) => ids.includes(id));
