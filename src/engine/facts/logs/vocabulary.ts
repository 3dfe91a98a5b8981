// The words that operating systems, protocols and servers give to a failure. Languages wrap them, and seldom change them.
import type { Failure } from './failure.ts';

/** A failure, less what is read from the text around its wording. */
export type Term = readonly [Failure, RegExp];

function term(failure: Failure, ...wordings: RegExp[]): Term {
  const flags = wordings.some(({ ignoreCase }) => ignoreCase) ? 'i' : '';
  return [failure, new RegExp(wordings.map(({ source }) => source).join('|'), flags)];
}

const HEAP = [
  term(
    { type: 'heap', runtime: 'JVM', area: 'metaspace' },
    /OutOfMemoryError:? (?:Metaspace|Compressed class|PermGen)/,
  ),
  term(
    { type: 'heap', runtime: 'JVM', area: 'direct memory' },
    /OutOfMemoryError.{0,60}[dD]irect buffer|OutOfDirectMemoryError/,
  ),
  term(
    { type: 'heap', runtime: 'JVM', area: 'heap' },
    /Java heap space|GC overhead limit exceeded|CircuitBreakingException: \[parent|java\.lang\.OutOfMemoryError(?!: [uU]nable to create)/,
  ),
  term(
    { type: 'heap', runtime: 'Node.js', area: 'heap' },
    /JavaScript heap out of memory|Reached heap limit|ERR_WORKER_OUT_OF_MEMORY/,
  ),
  term({ type: 'heap', runtime: '.NET', area: 'heap' }, /System\.OutOfMemoryException/),
  term({ type: 'heap', runtime: 'PHP', area: 'heap' }, /Allowed memory size of \d{1,12} bytes exhausted/),
];

const KERNEL_LIMITS = [
  term({ type: 'kernel-limit', limit: 'vm.max_map_count' }, /max_map_count.{0,60}(?:too low|at least|less than)/),
  term(
    { type: 'kernel-limit', limit: 'fs.inotify.max_user_watches' },
    /number of (?:file watchers|inotify watches)|inotify watch(?:es)? limit|inotify_add_watch.{0,300}no space left|(?:watcher|fsnotify|inotify).{0,200}no space left/i,
  ),
  term(
    { type: 'kernel-limit', limit: 'fs.inotify.max_user_instances' },
    /number of inotify instances|inotify instance limit|(?:inotify|fsnotify|watcher).{0,100}too many open files/i,
  ),
  term({ type: 'kernel-limit', limit: 'fs.file-max' }, /too many open files in system|\bENFILE\b/i),
  term(
    { type: 'kernel-limit', limit: 'nofile' },
    /too many open files|\bEMFILE\b|max file descriptors \[\d{1,9}\]|no file descriptors available|ulimit: .{0,40}cannot modify limit|error setting limit/i,
  ),
  term(
    { type: 'kernel-limit', limit: 'pids' },
    /unable to create (?:new )?native thread|can't start new thread|failed to create new OS thread|max number of threads \[/i,
    /(?:fork|pthread_create).{0,40}(?:resource temporarily unavailable|EAGAIN)/,
  ),
  term(
    { type: 'kernel-limit', limit: 'memlock' },
    /memory locking requested .{0,60}not locked|failed to lock memory|(?:failed|unable) to (?:set|remove) memlock/i,
  ),
  term({ type: 'kernel-limit', limit: 'fs.aio-max-nr' }, /aio-max-nr|io_setup\(\) failed with EAGAIN/),
  term({ type: 'kernel-limit', limit: 'net.netfilter.nf_conntrack_max' }, /nf_conntrack: table full/),
  term(
    { type: 'kernel-limit', limit: 'net.ipv4.ip_unprivileged_port_start' },
    /bind\(\) to \S{1,60} failed \(13|listen tcp\S? \S{1,60} bind: permission denied|listen EACCES|permission denied.{0,30}could not bind to address|cannot bind socket \(permission denied/i,
  ),
];

const CLOUD_IDENTITY = [
  term(
    { type: 'cloud-identity', cloud: 'AWS', problem: 'trust' },
    /[Nn]ot authorized to perform:? sts:AssumeRole|InvalidIdentityToken|No OpenIDConnect provider found|WebIdentityErr.{0,200}(?:AccessDenied|ExpiredToken)/,
  ),
  term(
    { type: 'cloud-identity', cloud: 'AWS', problem: 'action' },
    /not authorized to perform|\bAccessDenied(?:Exception)?(?:\)|:| ?,|<)(?<!file\.AccessDeniedException:)(?! \/)|UnauthorizedOperation|Access Denied \(Service: |operation error \w{1,30}: .{0,200}StatusCode: 403/,
  ),
  term(
    { type: 'cloud-identity', cloud: 'AWS', problem: 'absent' },
    /NoCredentialProviders|Unable to locate credentials|Unable to load (?:AWS )?credentials from any|no EC2 IMDS role found|Could not load credentials from any|Missing credentials in config|failed to refresh cached credentials|EC2RoleRequestError|EC2MetadataError|ec2imds: |no valid (?:providers in chain|credential sources)|NoCredentialsError|Unable to get IAM security credentials|WebIdentityErr: failed to retrieve/,
  ),
  term(
    { type: 'cloud-identity', cloud: 'Google Cloud', problem: 'trust' },
    /iam\.serviceAccounts\.getAccessToken|Unable to generate access token; IAM returned/,
  ),
  term(
    { type: 'cloud-identity', cloud: 'Google Cloud', problem: 'action' },
    /does not have [a-z]{2,30}\.\w{2,40}\.\w{2,40} (?:access|permission)|[pP]ermission \\?['"][a-z]{2,30}\.\w{2,40}\.\w{2,40}\\?['"] denied|googleapi: Error 403(?!.{0,60}(?:[qQ]uota|[rR]ate))|insufficient authentication scopes|IAM_PERMISSION_DENIED|ACCESS_TOKEN_SCOPE_INSUFFICIENT|[cC]aller does not have (?:required )?permission|Required '[a-z]{2,30}\.\w{2,40}\.\w{2,40}' permission/,
  ),
  term(
    { type: 'cloud-identity', cloud: 'Google Cloud', problem: 'absent' },
    /could not (?:find|load the) default credentials|DefaultCredentialsError|Application Default Credentials are not available|GCE metadata .{0,300}not defined|Compute Engine Metadata server unavailable|(?:access token|credentials) from .{0,40}metadata serv/i,
  ),
  term(
    { type: 'cloud-identity', cloud: 'Azure', problem: 'trust' },
    /AADSTS(?:7002\d{1,2}|700016|90061)|No matching federated identity/,
  ),
  term(
    { type: 'cloud-identity', cloud: 'Azure', problem: 'action' },
    /\bAuthorizationFailed\b|does not have authorization to perform action|AuthorizationPermissionMismatch|ForbiddenByRbac|does not have (?:secrets|keys|certificates) \w{1,12} permission/,
  ),
  term(
    { type: 'cloud-identity', cloud: 'Azure', problem: 'absent' },
    /(?:DefaultAzure|ManagedIdentity|WorkloadIdentity)Credential.{0,40}(?:failed|unavailable)|Identity not found|no (?:azure )?(?:assigned )?identity found|adal: Refresh request failed/,
  ),
];

/** X.509 verification, as OpenSSL, Go, the JDK, Node.js, .NET and rustls put it. */
const CERTIFICATES = [
  term(
    { type: 'certificate', problem: 'expired' },
    /certificate (?:has |is )?(?:expired|not yet valid)|CERT_HAS_EXPIRED|Certificate(?:Expired|NotYetValid)Exception|validity check failed|NotTimeValid|peer certificate: Expired/i,
  ),
  term(
    { type: 'certificate', problem: 'wrong-name' },
    /certificate is (?:valid for .{1,1000}, not |not valid for)|doesn't contain any IP SANs|relies on legacy Common Name|ALTNAME_INVALID|does not match certificate's altnames/i,
    /No (?:subject alternative (?:DNS )?names?|name matching)|hostname mismatch|hostname \S{1,260} (?:doesn't|does not) match|NameMismatch|NotValidForName|server certificate for .{1,300} does not match host name|no alternative certificate subject name|match any of the subject alternative/,
  ),
  term(
    { type: 'certificate', problem: 'malformed' },
    /failed to parse certificate from server|x509: (?:unhandled critical|certificate specifies an incompatible|cannot verify signature: insecure)/,
  ),
  term(
    { type: 'certificate', problem: 'client' },
    /(?:tls:|alert:?) (?:bad[ _]certificate|certificate[ _]required|unknown[ _](?:ca\b|certificate))/i,
  ),
  term(
    { type: 'certificate', problem: 'untrusted' },
    /signed by unknown authority|PKIX path (?:building|validation) failed|unable to find valid certification path|self[- _]signed[ _]cert(?:ificate)?(?:[ _]in[ _]|$|["')]| \()|(?:error|problem|failed): self[- ]signed cert/i,
    /unable[ _]to[ _](?:get[ _](?:local )?issuer|verify[ _](?:the first|leaf))|certificate[ _]verify[ _]failed|UntrustedRoot|PartialChain|UnknownIssuer|remote certificate is invalid|failed to verify certificate|certificate verification failed|issued by an authority that is not trusted|CLIENT ALERT: Fatal - Unknown CA/,
  ),
];

const RESOLVER = [
  term({ type: 'resolver', problem: 'loop' }, /plugin\/loop: |Forwarding loop detected/),
  term(
    { type: 'resolver', problem: 'no-answer' },
    /lookup \S{1,260}(?: on \S{1,60})?: (?:(?:read|write|dial) (?:udp|tcp)|server misbehaving|i\/o timeout|try again)|(?:read|dial) udp \S{0,100}:53: /i,
    /\bEAI_AGAIN\b|Temporary failure in name resolution|\[Errno -3\]|(?:getaddrinfo|UnknownHostException).{0,280}: Try again|no servers could be reached|(?:can't (?:resolve|find) '?|lookup )kubernetes\.default\b|could not be resolved \(110|Resolving timed out|DnsNameResolverTimeout|Could not contact DNS servers|query\w{1,5} (?:ETIMEOUT|ECONNREFUSED|ESERVFAIL)/,
  ),
];

const NO_SUCH_HOST = term(
  { type: 'no-such-host' },
  /no such host|\bENOTFOUND\b|EAI_NONAME|Name or service not known|Name does not resolve|nodename nor servname|No address associated with hostname|Resolv::ResolvError|InternalSocketException.{0,40}No such device or address|\bNXDOMAIN\b|UnknownHostException|UnresolvedAddressException/i,
  /(?:could ?n[o']t|cannot|can't|unable to|failed to) (?:resolve (?:host|address|server|['"]?[a-z][\w-]{0,62}[.:]\w)|translate host name)|host not found|unknown (?:MySQL )?(?:server )?host\b|bad address '|getaddrinfo.{0,280} failed|No resolvable bootstrap urls|failed to lookup address|could not be resolved \(3|DNS resolution failed|non-existing domain|no addresses (?:found|for)|Name or service unknown|\bNo such host is known|dns error: |gaierror/,
);

/** A server that checks the keys that it is started with has called nobody. */
const OWN_CREDENTIALS = term(
  { type: 'setting', problem: 'invalid' },
  /(?:\bconfig(?:uration)? (?:sub-?)?system|from the (?:shell )?environment): invalid credentials|\b(?:access key|secret key|(?:root|admin) (?:user|password)) (?:length )?(?:should|must) be (?:at least|between|minimum)|password does not (?:meet|satisfy) .{0,40}policy/i,
);

/** SQLSTATE class 28, MySQL 1044, 1045 and 1130, Redis, MongoDB 13 and 18, AMQP 403, SASL, gRPC 16 and HTTP 401. */
const CREDENTIALS = [
  term(
    { type: 'credentials', problem: 'client-address' },
    /no pg_hba\.conf entry|is not allowed to connect to this (?:MySQL|MariaDB)|Client with IP address \S{1,50} is not allowed/,
  ),
  term(
    { type: 'credentials', problem: 'absent' },
    /no password (?:supplied|was provided)|\bNOAUTH\b|\(using password: NO\)|requires authentication|could not read Username for|client password must be a string|missing authentication credentials/i,
  ),
  term(
    { type: 'credentials', problem: 'no-access' },
    /permission denied for (?:table|schema|database|relation|sequence)|Access denied for user \S{1,200} to database|denied access on the database|command denied to user|\bNOPERM\b|not authorized on \S{1,80} to execute|(?:Topic|Group|Cluster)[_ ]?Authorization(?:Exception|[_ ]failed)|access to vhost \S{1,80} refused|must be (?:owner of|superuser)|permission denied to create (?:database|extension|role)|no permissions for \[|is unauthorized for user|Code: 403\. Errors/i,
  ),
  term(
    { type: 'credentials', problem: 'rejected' },
    /authentication ?(?:failed|failure)|SMTPAuthenticationError|\binvalid_auth\b|failed SASL auth|\b28P01\b|role \S{1,80} does not exist|Access denied for user|ER_ACCESS_DENIED|Login failed for user|ORA-01017|\bWRONGPASS\b|ERR invalid password|bad auth\b|\bauth(?: error| failed)|: Unauthorized"?$|server has asked for the client to provide credentials|Exception authenticating|ACCESS[_-]REFUSED|Login was refused|username or password not allowed/i,
    /Permission denied \(publickey|Invalid challenge reply|Erlang cookie is identical|SaslAuthenticationException|Authorization Violation|unable to authenticate user|(?:invalid|incorrect|bad|wrong) (?:credentials|api[ _-]?key|username (?:or|and) password)|invalid_client|invalid_grant|AADSTS7000(?:215|222)|Result Code 49|(?:invalid|incorrect|wrong) password|password (?:is incorrect|does not match)|invalid username-password|SCRAM.{0,40}(?:failed|invalid)|security token included in the request is (?:invalid|expired)|Access Key Id you provided does not exist|signature we calculated does not match|code = Unauthenticated|\bUNAUTHENTICATED: |InvalidAccessKeyId|SignatureDoesNotMatch|InvalidClientTokenId|\b401\W{1,3}(?:Client Error: )?Unauthorized|(?:status(?: ?code)?|HTTP(?: error)?|returned error)\W{1,3}401\b/,
  ),
];

/** What nginx, Envoy, HAProxy and Traefik say of a backend. */
const UPSTREAM = [
  term({ type: 'upstream', problem: 'headers', status: 502 }, /upstream sent too big header/),
  term(
    { type: 'upstream', problem: 'protocol', status: 502 },
    /upstream sent no valid HTTP|wrong version number.{0,40} to upstream|reset reason: protocol error/,
  ),
  term(
    { type: 'upstream', problem: 'refused' },
    /Connection refused\) while connecting to upstream|upstream connect error.{0,200}(?:error: 111|Connection refused)|\b502 Bad Gateway.{0,200}connection refused/,
  ),
  term({ type: 'upstream', problem: 'timed-out' }, /upstream timed out|upstream request timeout|" 504 UT\b/),
  term(
    { type: 'upstream', problem: 'reset' },
    /upstream prematurely closed|reset by peer\) while \w{1,12} .{0,30}upstream|reset reason: connection termination|" 503 UC\b/,
  ),
  term(
    { type: 'upstream', problem: 'no-backend' },
    /no live upstreams|no healthy upstream|" 503 UH\b|backend \S{1,200} has no server available/,
  ),
  term(
    { type: 'upstream', problem: 'unspecified' },
    /while connecting to upstream|upstream connect error|" 503 (?:UF|URX)\b/,
  ),
];

const FILES = [
  term(
    { type: 'no-space' },
    /no space left on device|\bENOSPC\b|(?:disk|storage) quota exceeded|\bEDQUOT\b|\bdisk (?:is )?full|not enough (?:free )?(?:disk space|space on the disk)|(?:OS error(?: code)?|errno|Errcode|Got error|error number):? 28\b|flood[- ]stage (?:disk )?watermark|free disk space is too low|insufficient (?:disk|storage|free) space|out of disk space|Check free disk space|minimum free (?:drive|disk) threshold|database space exceeded|\bNOT_ENOUGH_SPACE\b|The table \S{1,200} is full|disk resource limit alarm set/i,
  ),
  term(
    { type: 'permission', problem: 'mode' },
    /has (?:group or world access|invalid permissions)|permissions on \S{1,300} are too open|must be accessible by owner only/i,
  ),
  term({ type: 'permission', problem: 'owner' }, /has wrong ownership|must be owned by/),
  term(
    { type: 'permission', problem: 'chown' },
    /(?:chown|chmod|chgrp|chang(?:e|ing) (?:ownership|permissions)).{0,340}(?:not permitted|permission denied)|EPERM.{0,40}(?:chown|chmod)/i,
  ),
  term(
    { type: 'permission', problem: 'denied' },
    /permission denied(?! \(publickey)|\bEACCES\b|file\.AccessDeniedException|AccessDeniedException(?:\[|: )\/|Access to the path \S{1,300} is denied|is not writ(?:e)?able|file access denied|on a read-only directory|attempt to write a readonly database|unable to open database file|not have (?:the )?(?:write )?(?:permissions?|access rights) to (?:write|create|access|the directory)|(?:OS error(?: code)?|errno|Errcode|error number):? \[?13\b|(?:mkdir|open|create|touch|rename|unlink|remove|symlink|utime)\b.{0,40}\/.{0,300}operation not permitted|\/[^\s/]{1,200}:? .{0,40}\b(?:mkdir|open|create|write|rename|unlink)\W{1,3}operation not permitted|(?:no|insufficient|lacks?|missing) write (?:permissions?|access)|(?:can ?not|can't|unable to) write (?:in)?to .{0,100}director|must be writ(?:e)?able|Unable to create directory/i,
  ),
  term(
    { type: 'corrupt', problem: 'version' },
    /database files are incompatible with server|Can't handle RDB format version|[iI]nvalid featureCompatibilityVersion|cannot (?:downgrade|upgrade) a node from version|Cannot downgrade from \d|IndexFormatToo(?:Old|New)Exception|Unsupported redo log format|[uU]pgrade after a crash is not supported|Invalid MySQL server (?:down|up)grade|data directory was initialized by PostgreSQL version|Wrong mongod version/,
  ),
  term(
    { type: 'corrupt', problem: 'damaged' },
    /Bad file format reading|Wrong (?:signature trying to load DB|RDB checksum)|Short read or OOM loading DB|could not locate a valid checkpoint record|invalid page (?:header )?in block|incorrect checksum in control file|database disk image is malformed|file is not a database|WT_TRY_SALVAGE|(?:wal|walpb|snap): crc mismatch|invalid freelist page|failed to find database snapshot file|Missing MLOG_CHECKPOINT|Bad magic header in tc log|No snapshot found, but there are log entries|freepages: failed to get all reachable|Corrupt(?:Index|Record|SSTable)Exception|TranslogCorrupted|segments are not sequential|not_a_dets_file|is not a valid data directory|snapshot file doesn't exist|recover(?:ing)? (?:v3 )?backend from snapshot|page \d{1,12} already freed|tocommit\(\d{1,20}\) is out of range|log sequence number .{0,80}is in the future|could not (?:open|read from) file "pg_(?:xact|clog|multixact|wal)|invalid (?:magic|record length at)\b|meta\.json: (?:unexpected end|invalid character|no such file)|Unreasonable length|Missing tablespace|invalid (?:primary )?checkpoint record|control file contains invalid|has wrong magic|relation mapping file|bogus data in lock file|consists of zero bytes|Unexpected end of file reading the append only|but self identifies as|is marked as crashed|\bCorruption: /i,
    /\bcorrupt(?:ed|ion)? (?:in |of )?(?:the )?(?:data|segment|block|page|index|wal\b|log|snapshot|file|record)|(?<!config(?:uration)? )\b(?:data(?:base)?|segment|block|page|index|wal|log|snapshot|file|table(?:space)?|store)\b(?: \S{1,300})? (?:(?:is|was|are|may be|appears to be) corrupt|corruption)/,
  ),
];

const FOREIGN_DATA = term(
  { type: 'corrupt', problem: 'foreign' },
  /InconsistentClusterId|Invalid cluster\.id in|cluster ID mismatch|different cluster uuid|database system identifier differs|Incompatible clusterIDs|inconsistent_cluster|member \w{1,20} has already been bootstrapped/i,
);

const CONNECTIONS = [
  term(
    { type: 'unreachable', problem: 'full' },
    /remaining connection slots are reserved|too many (?:clients already|connections)|max number of clients reached|\bER_CON_COUNT_ERROR\b/i,
  ),
  term(
    { type: 'unreachable', problem: 'starting' },
    /the database system is (?:starting up|shutting down|in recovery mode|not yet accepting)|LOADING Redis is loading|\b(?:CLUSTER|MASTER)DOWN\b/,
  ),
  term(
    { type: 'unreachable', problem: 'protocol' },
    /HTTP response to HTTPS client|HTTP request to an HTTPS server|not look like a TLS handshake|wrong[ _]version[ _]number|SSL is not enabled on the server|server does not support SSL|insecure transport are prohibited|Unsupported or unrecognized SSL message|SSL connection is required/i,
  ),
  term(
    { type: 'refused' },
    /connection ?refused|\bECONNREFUSED\b|actively refused|\b(?:errno|error):? 111\b|\(111\)|Connect call failed|refused to connect|os error 111|Connection to \S{1,260} refused/i,
  ),
  term(
    { type: 'unreachable', problem: 'no-route' },
    /no ?route ?to ?host|\bE(?:HOST|NET)UNREACH\b|(?:network|host) (?:is )?unreachable/i,
  ),
  term(
    { type: 'timed-out' },
    /\bETIMEDOUT\b|i\/o timeout|(?:connect(?:ion)?(?: attempt)?|operation|read|handshake) timed? ?out|Connect(?:ion)?Time(?:d)?out|Client\.Timeout exceeded|timeout expired|epmd error for host .{0,260}timeout|SocketTimeoutException|ESOCKETTIMEDOUT|request canceled while waiting for connection|Timeout during connection|(?:timeout|timed out).{0,40}waiting.{0,40} for \S{1,260}:\d{2,5}\b|(?:timed out|timeout) (?:while |when )?(?:connecting|trying to connect)|(?:dial|connect|Get "http|Post "http).{0,300}(?:deadline exceeded|timed out)/i,
    /Timeout was reached|curl(?: error |: \()28\b|timeout of \d{1,9} ?ms exceeded|etcdserver: request timed out|code = DeadlineExceeded|\bDEADLINE_EXCEEDED\b|Net::(?:Open|Read)Timeout|HttpClient\.Timeout of/,
  ),
  term(
    { type: 'unreachable', problem: 'reset' },
    /connection reset|\bECONNRESET\b|socket hang up|\b(?:Get|Post|Put|Head) \\?"?https?:\S{1,600}: (?:unexpected )?EOF|RemoteDisconnected|server closed the connection unexpectedly|Connection terminated unexpectedly|server has gone away|Lost connection to (?:MySQL )?server/i,
  ),
];

/** Flyway, Liquibase, golang-migrate, Alembic, Django, Rails, Prisma, Knex and their like. */
const MIGRATIONS = [
  term(
    { type: 'migration', problem: 'dirty' },
    /Dirty database version|MigrationInProgress|(?:contains a|Detected|found) failed migration|\bP3009\b/i,
  ),
  term(
    { type: 'migration', problem: 'locked' },
    /Could not acquire change log lock|Waiting for changelog lock|Migration table is already locked|ConcurrentMigrationError|(?:acquire|obtain) (?:\w{1,12} )?migrations? lock/i,
  ),
  term(
    { type: 'migration', problem: 'diverged' },
    /Migration checksum mismatch|Migrations have failed validation|change ?sets? check ?sum|applied migration not resolved|Can't locate revision identified|InconsistentMigrationHistory|Multiple head revisions|Conflicting migrations|migration directory is corrupt|no migration found for version|was previously applied but|has pending changes\. Add a new migration|(?:schema|database)(?: version)? .{0,60}(?:is newer|for a newer)/i,
    /\bschema version\b.{0,100}(?:mismatch|does not match|incompatible|not supported|too (?:old|new))|(?:incompatible|unsupported|unexpected) (?:database|db|sql) schema version/,
  ),
  term(
    { type: 'migration', problem: 'pending' },
    /PendingMigrationError|Migrations are pending|(?:unapplied|pending) (?:database )?migrations?\b.{0,60}(?:must|run|apply)|need to (?:upgrade|migrate|initialize) the database|still unapplied migrations|database (?:schema )?(?:is not up to date|needs (?:to be )?(?:migrat|bootstrap))/i,
  ),
  term(
    { type: 'migration', problem: 'failed' },
    /\bmigrations?(?: \S{1,200}){0,8} failed|(?:failed|unable) to (?:(?:run|apply|execute) (?:\w{1,12} )?migrations?|migrate)|error:? (?:while )?(?:running|during|applying|executing) (?:\w{1,12} )?migrations?|Migrat\w{1,20}(?:Exception|Error)|\bmigrations?\.(?:errors?|exceptions?)\.|FlywayMigrate|all later migrations canceled|\bP3018\b|(?:relation|column|table) \S{1,130} (?:of relation \S{1,130} )?already exists|Duplicate column name/i,
  ),
  term(
    { type: 'migration', problem: 'pending' },
    /(?:relation|column|The table) \S{1,130} does not exist|Table \S{1,130} does(?:n't| not) exist|no such table: |Schema-validation: missing|Unknown column \S{1,130} in |no such column: |Invalid object name '/,
  ),
];

/** How Django, Alembic, Flyway and Rails say that they begin a migration. Each captures its version. */
export const MIGRATING = [
  /^Applying (\w{1,60}\.\d{4}\w{0,80})\.\.\.(?! ?(?:OK|FAKED))/,
  /Running upgrade \w{0,60} -> (\w{1,60})/,
  /Migrating schema \S{1,80} to version "?([\d.]{1,30})/,
  /^== (\d{1,14}) \w{1,100}: migrating/,
];

/** A variable's name. Words in capitals are taken for one only with an underscore, or beside the word "variable". */
const VARIABLE = String.raw`(?<!\/)\b[A-Z][A-Z\d]{0,40}(?:_{1,2}[A-Z\d]{1,40}){1,10}\b`;
const SETTING = String.raw`(?:env(?:ironment)?[ -]?var(?:iable)?s?|env|settings?|config(?:uration)?(?: (?:key|value|option|parameter|property))?|propert(?:y|ies)|options?|flags?|parameter|directive)`;
const ABSENT = String.raw`(?:(?:is |are |was )?(?:not (?:set|defined|provided|specified|configured|present)|unset|missing|undefined)|(?:is|are) (?:required|empty|mandatory)|must be (?:set|provided|specified|defined)|(?:must not|cannot|can't) be (?:empty|blank)|(?:parameter )?(?:null or )?not set)`;

const SETTINGS = [
  term(
    { type: 'setting', problem: 'service-link' },
    /(?:invalid|NumberFormat|pars(?:e|ing)|convert|cast|not a valid|Value:).{0,200}tcp:\/\/[\d.]{7,15}:\d|^port is deprecated\. Please use KAFKA_|tcp:\/\/[\d.]{7,15}:\d{1,5}\W{1,6}(?:is not a|invalid|to (?:type )?int)/i,
  ),
  term(
    { type: 'setting', problem: 'no-database' },
    /(?:database|keyspace) \S{1,80} does not exist|Unknown database ['"]|Cannot open database \S{1,80} requested/,
  ),
  term(
    { type: 'setting', problem: 'no-file' },
    /(?:config|settings|\.(?:ya?ml|toml|ini|conf|cfg|properties|env|crt|key|pem|jks|p12)\b).{0,300}(?:no such file|does not exist)|(?:ENOENT|No such file|FileNotFound).{0,300}(?:config|settings|\.(?:ya?ml|toml|ini|conf|cfg|properties|env|crt|key|pem|jks|p12)\b)|config(?:uration)? file.{0,300}(?:not found|is missing)|(?:could not|cannot|unable to) (?:find|locate) (?:\w{1,12} )?config|no config(?:uration)? files? (?:was |were )?found|(?:open|stat|read) \S{0,100}\/(?:etc|secrets?|certs?|tls|ssl|credentials)\/\S{1,200}: no such file/i,
  ),
  term(
    { type: 'setting', problem: 'unknown' },
    /flag provided but not defined|(?:unknown|unrecognized|unrecognised|unsupported|no such) (?:(?:long|shorthand|VM|command[- ]line|configuration|config) )?(?:flag|option|arguments?|directive|setting|parameter|variable|property|key)\b|field \S{1,80} not found in type|Bad directive or wrong number|has invalid keys|field not found, node: |Unrecognized field |(?:setting|option|flag|parameter|property) \S{1,100} (?:has been removed|was removed|is no longer (?:supported|valid|available))/i,
  ),
  term(
    { type: 'setting', problem: 'missing' },
    /Could not resolve (?:placeholder|substitution)|Error resolving property value|Could not expand value \S{1,100} in property|The config property \S{1,100} is required|[a-z_]\w{0,80}: unbound variable|required (?:flag|key|option|argument)(?:\(s\))? |arguments are required|Environment variable not found|superuser password is not specified|password option is not specified|Failed to configure a DataSource|\bmissing [`'"]\w{1,80}[`'"] for|\bno (?:\w{1,20} ){0,2}(?:key|token|secret|password|url|host|provider|configuration|license) (?:was |has been |is )?(?:provided|specified|configured|set|given)|(?:key|token|secret|password|url|uri|dsn|host|region|bucket|endpoint|key material)\W{0,2} (?:is (?:required|empty|missing)|(?:cannot|can't|must not) be empty|must be (?:set|provided|specified)|(?:is )?not (?:set|configured|provided|specified))|Missing region|MissingRegion|\bno [\w.-]{1,40} (?:setting|option|parameter|property) (?:was |is )?(?:provided|specified|set|given|found)|No configuration setting found|at least one of .{1,200} must be (?:configured|set|specified|provided)|Missing required (?:field|key|value|attribute)|must specify a region|`Err` value: NotPresent|validation errors? for \w{0,40}(?:Settings|Config)/i,
  ),
  term(
    { type: 'setting', problem: 'missing' },
    new RegExp(
      String.raw`(?:KeyError: |key not found: )['"][A-Z][A-Z\d_]{2,80}['"]|${VARIABLE}\W{0,3}(?:${SETTING} )?${ABSENT}|(?:[mM]issing|[rR]equired|[mM]ust (?:set|specify|provide)|[pP]lease (?:set|provide)|need to (?:set|specify))\b[\w :'"\x60$[(]{0,50}?${VARIABLE}`,
    ),
  ),
  term(
    { type: 'setting', problem: 'missing' },
    new RegExp(
      String.raw`\b${SETTING}:? (?!of )(?:\S{1,100} )?${ABSENT}|\b(?:missing|no value for) (?:(?:required|mandatory|the|an?) ){0,2}${SETTING}\b|\s--[\w.-]{2,60}\W{1,3}${ABSENT}`,
      'i',
    ),
  ),
  term(
    { type: 'setting', problem: 'syntax' },
    /\byaml: (?:line \d|unmarshal errors)|\btoml: |yaml\.(?:scanner|parser)\.|YAMLException|snakeyaml\.\w{1,20}\.\w{1,30}Exception|Psych::SyntaxError|TOMLDecodeError|(?:pars(?:e|ing)|unmarshal\w{0,4}|decod(?:e|ing)) (?:\w{1,12} ){0,2}config|config(?:uration)?(?: file)?.{0,200}(?:syntax error|parse error|Unexpected token|invalid character)|\[emerg\].{0,200}(?:unexpected|directive)|Syntax error on line \d{1,6} of|Error during parsing/i,
  ),
  term(
    { type: 'setting', problem: 'invalid' },
    new RegExp(
      String.raw`(?:[iI]nvalid|[bB]ad|[uU]nsupported|[mM]alformed|pars(?:e|ing))\b[\w :'"\x60$]{0,40}?${VARIABLE}|${VARIABLE}\W{0,3}(?:${SETTING} )?(?:must be|should be|is (?:not (?:an? )?(?:valid|number|integer)|invalid|too short)|invalid|has (?:an )?invalid)`,
    ),
  ),
  term(
    { type: 'setting', problem: 'invalid' },
    new RegExp(
      String.raw`\b(?:invalid|bad|illegal) (?:(?:value|argument) .{0,200}?for .{0,60}?)?${SETTING}\b|Failed to bind properties|ImproperlyConfigured|error (?:loading|reading) (?:the )?config|(?:load|read|pars)ing (?:the )?config\w{0,7}(?: file)? failed|NoSuchBucket|config(?:uration)? file (?:is )?corrupt|directory \S{1,300} exists but is not empty|configuration file \S{1,200} test failed|\b(?:bind|listen)\b.{0,200}(?:cannot assign requested address|address family not supported|unknown port|invalid port)|specified (?:bucket|container) does not exist|Config(?:uration)?(?:Exception|Error): |heap size set to a larger|Invalid (?:initial|maximum) heap size|config(?:uration)? (?:validation )?(?:error|is invalid|validation failed)|(?:error|failed|unable)(?: to| while| in)? (?:load|validat)\w{0,3} (?:the )?config|FATAL CONFIG FILE ERROR|OptionsValidationException|SettingsException|ConfigurationError\b|failed to find any PEM data|private key does not match public key|key values mismatch|no start line|MessageEncryptor::InvalidMessage|[kK]eystore was tampered|keystore password was incorrect`,
      'i',
    ),
  ),
];

/** A client's or a proxy's words for a failure whose reason it may not give. */
const WRAPPERS = [
  term(
    { type: 'upstream', problem: 'unspecified' },
    /\b50[234]\W{1,3}(?:Server Error: )?(?:Bad Gateway|Service (?:Temporarily )?Unavailable|Gateway Time-?out)|HTTP\/[\d.]{1,3}" 50[234] .{0,600}\[[\w.-]{1,200}\] \[/i,
  ),
  term(
    { type: 'unreachable', problem: 'unspecified' },
    /Communications link failure|(?:could ?n[o']t|cannot|can't|unable to|failed to|not possible to) (?:connect to(?! the server: )|reach|establish (?:a )?(?:new )?connection)|connection (?:attempt failed|to .{1,200} could not be established)|server ?selection ?(?:timeout|timed out|error)|no reachable servers|NoBrokersAvailable|run out of available brokers|No ?(?:Host|Node)Available|No living connections|code = Unavailable|\b14 UNAVAILABLE|server was not found or was not accessible|epmd error for host|timeout_waiting_for_tables|master[ _]?not[ _]?discovered|Timed out waiting for a node assignment|Max retries exceeded with url|MaxRetriesPerRequestError|not present in metadata after|KeeperErrorCode = ConnectionLoss|\bgetaddrinfo E[A-Z]|Unable to obtain (?:JDBC )?connection|Connection is not available, request timed|no available server|all (?:SubConns|hosts|servers) (?:are in TransientFailure|failed|are down)|failed to dial|Error while dialing/i,
  ),
];

/** Where an error holds several, the first here is the reason for the rest: a refused connection fails a migration. */
export const VOCABULARY: readonly Term[] = [
  ...HEAP,
  ...KERNEL_LIMITS,
  ...CLOUD_IDENTITY,
  ...CERTIFICATES,
  ...RESOLVER,
  NO_SUCH_HOST,
  OWN_CREDENTIALS,
  ...CREDENTIALS,
  ...UPSTREAM,
  ...FILES,
  FOREIGN_DATA,
  ...CONNECTIONS,
  ...MIGRATIONS,
  ...SETTINGS,
  ...WRAPPERS,
];

/** Matches a line that has a word of each kind, in any order. */
function together(topic: RegExp, trouble: RegExp): RegExp {
  return new RegExp(`^(?=.*?(?:${topic.source}))(?=.*?(?:${trouble.source}))`, topic.flags);
}

const FAILS = /\b(?:fail(?:ed|s|ure|ing)?|unable|cannot|can't|could ?n[o']t)\b/;

/** For a wording that is not above: what the line is about, and that it went wrong. These are guesses. */
export const TOPICS: readonly Term[] = [
  [
    { type: 'corrupt', problem: 'damaged' },
    /(?<!config(?:uration)?(?: file)?(?: is)? )\bcorrupt(?:ed|ion)?\b|checksum mismatch|(?:bad|invalid) (?:checksum|magic number)/i,
  ],
  [
    { type: 'setting', problem: 'missing' },
    together(
      /\b(?:connection ?string|api ?key|secret[ _]?key|(?:database|db|base)[ _]?ur[il])\b/i,
      /\b(?:null|empty|missing|undefined|required|not been initialized)\b/,
    ),
  ],
  [
    { type: 'credentials', problem: 'rejected' },
    together(
      /\b(?:authenticat(?:e|ion|ing)|credentials?|password|log ?in|(?:access|api|auth|bearer|registration) (?:token|key))\b/i,
      /\b(?:fail(?:ed|ure)|unable|incorrect|invalid|wrong|denied|rejected|expired|revoked|forbidden|unauthori[sz]ed|error authenticating)\b/,
    ),
  ],
  [
    { type: 'migration', problem: 'failed' },
    together(
      /(?<![\w/.-])migrat(?:e|ing|ions?)\b(?![/.-]\w)/i,
      new RegExp(`${FAILS.source}|\\berror (?:\\w{1,12} )?migrat`),
    ),
  ],
  [
    { type: 'timed-out' },
    together(
      /\bconnect(?:ion|ing)?\b|\bhost \S|https?:\/\/|[a-z]:\d{4,5}\b/i,
      /\btimed? ?out\b(?![=:] ?\d)|deadline exceeded/,
    ),
  ],
  [
    { type: 'unreachable', problem: 'unspecified' },
    /\b(?:fail(?:ed|ure)|unable|cannot|could ?n[o']t|error) (?:\w{1,12} ){0,3}(?:connect(?:ing|ion)?|communicate)\b|\b(?:(?:failed|unable) to|cannot|can't|could ?n[o']t) (?:contact|talk to)\b|\bconnection (?:\S{1,80} ){0,8}(?:failed|failure|error|lost)\b|\bno (?:\w{1,20} ){0,2}(?:servers?|brokers?|hosts?|nodes?) (?:are |is )?(?:available|reachable)|\b(?:not reachable|unreachable)\b(?! code)|:\d{2,5} - no response/i,
  ],
  [
    { type: 'setting', problem: 'invalid' },
    together(
      new RegExp(VARIABLE),
      /\b(?:[iI]nvalid|converting|parsing|must|should|required|not (?:valid|allowed|supported)|unsupported|deprecated)\b/,
    ),
  ],
  [
    { type: 'setting', problem: 'invalid' },
    together(
      /(?<![\w/.'"-])config(?:uration)?\b(?![/.:-]\w)/i,
      /\b(?:invalid|errors|malformed|incorrect|wrong|not valid|validat\w{1,4}|(?:failed|unable) to (?:read|get|process|apply))\b/,
    ),
  ],
  // What a runtime says of a value that it cannot convert. In a program's last words, that value is mostly a setting.
  [
    { type: 'setting', problem: 'invalid' },
    /strconv\.\w{1,12}: parsing|NumberFormatException|invalid literal for int|time: (?:invalid|missing unit in|unknown unit \S{1,20} in) duration|unsupported protocol scheme|(?:unknown|invalid) port\b|invalid (?:CIDR|IP) address|error parsing regexp|illegal base64 data|not a valid (?:log(?:rus)? ?level|boolean|integer|number|duration|UR[IL])|(?:unknown|unrecognized|invalid) (?:log[ -]?level|provider|driver|backend|plugin|storage type|time ?zone)|missing port in address|too many colons in address|missing protocol scheme|first path segment in URL|\bInvalid (?:UR[IL]|scheme|connection ?string|DSN)\b|not accept jdbcUrl|No suitable driver|Format of the initialization string|MalformedURLException|URISyntaxException|No enum constant|IllegalArgumentException: (?:unknown|invalid|unsupported|illegal|requirement failed|.{1,80} (?:must|cannot|should) )|(?:is|are) mutually exclusive|unknown time ?zone|Could not parse (?:rfc1738|SQLAlchemy) URL/i,
  ],
  [
    { type: 'setting', problem: 'invalid' },
    /\b[a-z]{1,30}(?:[._-][a-z]{1,30}){1,6}['"`]? (?:must|should) (?:be|have|contain|start|not)\b/,
  ],
  [
    { type: 'setting', problem: 'invalid' },
    together(
      /\b(?:(?:license|encryption|secret|master|signing) keys?|licen[sc]e|settings?|flag|env(?:ironment)? var(?:iable)?s?)\b/i,
      /\b(?:invalid|mismatch\w{0,3}|does not match|not valid|incorrect|too short|must|requires?|expired)\b/,
    ),
  ],
  [
    { type: 'permission', problem: 'denied' },
    /^(?!.*(?:no such|not a dir|is a dir|exists|not found|busy|too long)).*?(?:(?:unable to|cannot|can't|could ?n[o']t|failed to) create (?:\w{1,12} ){0,2}(?:director(?:y|ies)|dir|folder)\b[^:]{0,200}$|\bwrite permissions?\b|\bwrit(?:e)?able\W{1,3}failed|(?:volume|file|directory|folder) permissions)/i,
  ],
  [
    { type: 'setting', problem: 'missing' },
    /\b[a-z]{1,30}(?:[A-Z_.][a-zA-Z]{1,30}){1,6}['"`]? (?:is (?:required|mandatory)|(?:cannot|must not) be empty)/,
  ],
  [
    { type: 'setting', problem: 'invalid' },
    /^(?:level=)?fatal\b[^:]{0,200} (?:for|in) (?:\w{1,20} ){0,2}configuration\b/i,
  ],
  // A part that its settings choose by name, and that it does not have.
  [
    { type: 'setting', problem: 'invalid' },
    /\b(?:(?:unable to|failed to|cannot|could ?n[o']t) (?:locate|find)|no such) (?:\w{1,20} ){0,2}(?:plugin|provider|driver|storage backend)\b|\b(?:plugin|provider|driver) \S{1,80} (?:is )?not (?:registered|installed)/i,
  ],
  // What a program parses as it starts is mostly its settings.
  [
    { type: 'setting', problem: 'invalid' },
    /\b(?:failed|unable) to (?:start|initiali[sz]e)\b.{0,80}: (?:unable to|failed to|cannot|could ?n[o']t) parse (?!.{0,40}(?:response|body|reply))/i,
  ],
  // An error that points into a configuration file.
  [
    { type: 'setting', problem: 'invalid' },
    /\bin (?:the |your )?config(?:uration)? file\b|\.(?:conf|cfg|cnf|ini|toml|hcl):\d{1,6}\b/i,
  ],
  [{ type: 'certificate', problem: 'client' }, /\b(?:SSL|TLS)[ _]?handshake[ _]?(?:fail|exception)|handshake_failure/i],
  [
    { type: 'setting', problem: 'missing' },
    /ArgumentNullException|"received": "undefined"|\b(?:(?:must|please) (?:specify|provide|set|supply|define|configure)|must be (?:set|specified|provided|configured|supplied|defined))\b/i,
  ],
];
