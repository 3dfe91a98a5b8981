import Sequencer from '@jest/test-sequencer';

/** These take a minute or more. With no record of earlier runs Jest orders files by size, and would start them last. */
const LONGEST = [
  'cluster/engine/scenarios',
  'remediation/kinds',
  'remediation/crashes',
  'slack/faults',
  'remediation/pull-requests',
  'git-source/layouts',
];

export default class extends Sequencer {
  sort(tests) {
    const rank = ({ path }) => {
      const index = LONGEST.findIndex((name) => path.endsWith(`/${name}.test.ts`));
      return index < 0 ? LONGEST.length : index;
    };
    return super.sort(tests).toSorted((one, other) => rank(one) - rank(other));
  }
}
