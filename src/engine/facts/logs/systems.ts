/** Servers, by their clients' names and their own wordings. */
export const SYSTEMS: readonly (readonly [string, RegExp])[] = [
  [
    'PostgreSQL',
    /postgres|psycopg|\bpq: |pg_hba|Npgsql|\bPG::|PSQLException|asyncpg|\bpgx\b|password authentication failed|checkpoint record|database files are incompatible/i,
  ],
  ['MySQL', /mysql|mariadb|\(using password\b|InnoDB/i],
  ['Redis', /redis|WRONGPASS|NOAUTH|NOPERM|append only file|\bRDB\b/i],
  ['MongoDB', /mongo|WiredTiger/i],
  ['Kafka', /kafka|bootstrap (?:broker|urls)/i],
  ['RabbitMQ', /amqp|rabbit|\bpika\b/i],
  ['SQL Server', /SqlClient|SQL ?Server|Login failed for user/],
  ['Elasticsearch', /elasticsearch/i],
  ['etcd', /\betcd/],
];

/** The files that a program may refuse, by what it calls them. */
export const DATA_FILES: readonly (readonly [string, RegExp])[] = [
  ['append only file', /append only file|\bAOF\b/],
  ['RDB file', /\bRDB\b|load(?:ing)? DB/],
  ['write-ahead log', /\bwal(?:pb)?\b|checkpoint record|translog|redo log/i],
  ['index', /index/i],
];
