import { Command, CommanderError, Option } from 'commander';
import { messageOf, UserError } from '../../model/errors.ts';
import { namesProxy } from '../../platform/http/proxy.ts';
import { EXIT, type ExitStatus } from './exit.ts';
import { warn } from './print.ts';

const program = new Command('k8s-diagnose')
  .description('Names the root cause of Kubernetes failures, says which change did it, and fixes it.')
  .exitOverride()
  .hook('preAction', async () => {
    if (namesProxy(process.env))
      (await import('../../platform/http/dispatcher.ts')).installProxyDispatcher(process.env);
  });

function outputOption(...more: string[]): Option {
  return new Option('-o, --output <format>', 'output format').choices(['text', 'json', ...more]).default('text');
}

function clusterCommand(name: string): Command {
  return program
    .command(name)
    .option('--kubeconfig <file>', 'kubeconfig file')
    .option('--context <name>', 'kubeconfig context');
}

/** Each command is loaded only when it runs: some take a large part of a second to import. */
function lazily<Arguments extends unknown[]>(
  load: () => Promise<{ run: (...args: Arguments) => Promise<ExitStatus> }>,
): (...args: Arguments) => Promise<void> {
  return async (...args) => {
    process.exitCode = await (await load()).run(...args);
  };
}

clusterCommand('serve')
  .description('run the service')
  .option('--roles <roles>', 'the roles that this process takes', 'watcher,worker,bot')
  .option('--config <file>', 'config file')
  .action(lazily(() => import('./serve.ts')));

clusterCommand('scan')
  .description('diagnose what is wrong now')
  .argument('[KIND/NAME]', 'only this object')
  .option('-n, --namespace <name>', 'namespace')
  .option('-A, --all-namespaces', 'every namespace, and the nodes')
  .option(
    '--from <dump>',
    'read `kubectl get -o yaml|json` output or a `cluster-info dump` folder instead of a cluster',
  )
  .option('--config <file>', 'config file, for its rules, `neverZero` and the policy on fixes')
  .addOption(outputOption())
  .action(lazily(() => import('./scan.ts')));

clusterCommand('explain')
  .description('diagnose pasted errors, events, logs and manifests')
  .argument('[FILE...]', 'files to read; - or none for standard input')
  .option('--cluster-schemas', "check manifests against the cluster's own schemas (implied by --context)")
  .option('--config <file>', 'config file, for its rules')
  .option('--report <url>', 'also send the redacted text to the service, with the token in K8S_DIAGNOSE_TOKEN')
  .option('--source <name>', 'with --report: a stable name for this pipeline or deploy')
  .option('-n, --namespace <name>', 'with --report: the namespace that the report is about')
  .option('--succeeded', "with --report: read nothing, and resolve the source's earlier reports")
  .addOption(outputOption())
  .action(lazily(() => import('./explain.ts')));

clusterCommand('check')
  .description('say what would fail if these manifests were applied; changes nothing')
  .argument('[FILE...]', 'files and folders to read; - or none for standard input')
  .option('-n, --namespace <name>', 'the namespace of objects that name none')
  .option('--from <dump>', 'check against `kubectl get -o yaml|json` output instead of a cluster')
  .option('--config <file>', 'config file, for its rules and `neverZero`')
  .addOption(outputOption('sarif', 'github'))
  .action(lazily(() => import('./check.ts')));

clusterCommand('fix')
  .description("preview the best fix for an object's failure, ask, apply it and wait for the result")
  .argument('<KIND/NAME>', 'the failing object')
  .option('-n, --namespace <name>', 'namespace')
  .option('--pull-request', 'make the change in Git, for what Argo CD or Flux deploys')
  .addOption(new Option('--wait', 'follow the pull request until it is verified').implies({ pullRequest: true }))
  .option('--dry-run', 'show the preview and change nothing')
  .option('-y, --yes', 'do not ask')
  .option('--config <file>', 'config file, for its rules, Git hosts and policy on fixes')
  .action(lazily(() => import('./fix.ts')));

function historyCommand(name: string, since: string): Command {
  return program
    .command(name)
    .option('-n, --namespace <name>', 'only this namespace')
    .option('-A, --all-namespaces', 'every namespace, and the nodes (the default)')
    .option('--cluster <name>', 'only this cluster')
    .option('--since <age>', `how far back, such as 90m or 2d, or from when (default: ${since})`)
    .option('--limit <count>', 'how many on a page (default: 50)')
    .option('--after <cursor>', 'the next page: the cursor that the last one gave');
}

historyCommand('changes', '24h')
  .description('show what changed, newest first')
  .argument('[KIND/NAME]', 'only this object, and all that it depends on')
  .addOption(outputOption())
  .action(lazily(() => import('./changes.ts')));

historyCommand('incidents', '7d')
  .description('list open and past incidents, or tell the story of one')
  .argument('[ID]', "an incident's id, or its first characters")
  .addOption(outputOption('markdown'))
  .action(lazily(() => import('./incidents.ts')));

clusterCommand('mcp')
  .description('serve scan, explain, check, changes and incidents to a coding agent, over MCP on stdio')
  .option('--from <dump>', 'answer from `kubectl get -o yaml|json` output instead of a cluster')
  .option('--config <file>', 'config file, for its rules')
  .action(lazily(() => import('./mcp.ts')));

program
  .command('audit')
  .description('list the fixes that were approved, refused, applied and undone')
  .option('--cluster <name>', 'only this cluster')
  .option('-n, --namespace <name>', 'only this namespace')
  .option('--limit <count>', 'how many of the newest records', '200')
  .addOption(outputOption())
  .action(lazily(() => import('./audit.ts')));

clusterCommand('doctor')
  .description('check the config, cluster permissions, database, queue and Slack, and say how to mend each')
  .option('--roles <list>', 'the roles that this process would run', 'watcher,worker,bot')
  .option('--config <file>', 'config file')
  .addOption(outputOption())
  .action(lazily(() => import('./doctor.ts')));

// A reader such as `head` may leave early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

// A command that runs out of work without an answer has not found all to be well.
process.once('beforeExit', () => (process.exitCode ??= EXIT.couldNotRun));

program.parseAsync().catch((error: unknown) => {
  if (error instanceof UserError) warn(error.message);
  else if (!(error instanceof CommanderError)) console.error(error instanceof Error ? error.stack : messageOf(error));
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT.ok : EXIT.couldNotRun;
});
