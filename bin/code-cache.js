// Node's compile cache keeps a module as it is before it runs, when V8 has compiled few of its functions. A cache that is
// taken afterwards has all that ran, and saves `explain` a fifth of its time.
import module from 'node:module';

// An import would load every part of each.
const { hash, randomUUID } = process.getBuiltinModule('node:crypto');
const { existsSync, readFileSync, renameSync, rmSync, writeFileSync } = process.getBuiltinModule('node:fs');
const { Script } = process.getBuiltinModule('node:vm');
const { crc32 } = process.getBuiltinModule('node:zlib');

/** Only a run that found a failure has used most of the engine. */
const FOUND_FAILURE = 1;

/** V8 would run damaged data, so it is followed by a checksum. */
function read(path) {
  try {
    const stored = readFileSync(path);
    const data = stored.subarray(0, -4);
    return crc32(data) === stored.readUInt32BE(data.length) ? data : undefined;
  } catch {
    return undefined;
  }
}

function write(path, data) {
  const [draft, checksum] = [`${path}.${randomUUID()}`, Buffer.alloc(4)];
  checksum.writeUInt32BE(crc32(data));
  try {
    writeFileSync(draft, Buffer.concat([data, checksum]), { flag: 'wx', mode: 0o600 });
    renameSync(draft, path);
  } catch {
    // The cache only saves time.
    if (existsSync(draft)) rmSync(draft);
  }
}

/** Runs a file that holds one function of `require` and the file's URL. */
export function runWithCodeCache(url) {
  const source = readFileSync(url);
  const folder = module.getCompileCacheDir();
  // V8 checks its own version and flags, but of the source only the length.
  const path = folder && `${folder}/k8s-diagnose-${hash('sha1', source)}`;
  const script = new Script(source.toString(), { filename: url.href, cachedData: path && read(path) });
  if (path && script.cachedDataRejected !== false)
    process.once('exit', (status) => status === FOUND_FAILURE && write(path, script.createCachedData()));
  script.runInThisContext()(module.createRequire(url), url.href);
}
