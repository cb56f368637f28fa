// Money is in nano-dollars and times are in milliseconds since 1970. After a change here, run `npm run migrations`.
import { sql } from 'drizzle-orm'
import { index, integer, primaryKey, real, sqliteTable, text, uniqueIndex } from 'drizzle-orm/sqlite-core'
import { type AdvisorCharge, CALL_STATUSES, COST_SOURCES, type Price, ROLES } from '../core/call.ts'
import type { Diagnosis, Tally } from '../core/episode-result.ts'
import { ARMS } from '../core/live-episode.ts'
import { BUDGET_PERIODS } from '../core/money.ts'
import type { Plan } from '../core/plan.ts'

const json = <Value>() => text({ mode: 'json' }).$type<Value>()

export const models = sqliteTable('models', {
  id: text().primaryKey(),
  spec: json<unknown>().notNull(),
  sealedKey: text(),
  /** The hash of a device's connect token. */
  tokenHash: text(),
  adaptations: json<Record<string, string>>().notNull().default({}),
  policyVersion: integer(),
  /** The job that last trained this router. */
  trainingJob: text(),
  createdAt: integer().notNull(),
})

export const keys = sqliteTable('keys', {
  id: text().primaryKey(),
  name: text().notNull(),
  hash: text().notNull().unique(),
  scopes: json<('chat' | 'evaluate' | 'read' | 'admin')[]>().notNull(),
  models: json<string[]>(),
  budget: integer(),
  budgetPeriod: text({ enum: BUDGET_PERIODS }),
  requestsPerMinute: integer(),
  maxEpisodeCost: integer(),
  record: integer({ mode: 'boolean' }).notNull().default(false),
  recordDays: integer(),
  createdAt: integer().notNull(),
  revokedAt: integer(),
})

/** The console's sessions, its unused sign-in links, and the forms that were sent and must not be sent again. */
export const consoleTokens = sqliteTable(
  'console_tokens',
  {
    hash: text().primaryKey(),
    kind: text({ enum: ['session', 'link', 'form'] }).notNull(),
    /** Null for the server's admin key. */
    key: text(),
    expiresAt: integer().notNull(),
  },
  (table) => [index('console_tokens_key').on(table.key, table.kind, table.expiresAt)],
)

export const calls = sqliteTable(
  'calls',
  {
    id: text().primaryKey(),
    createdAt: integer().notNull(),
    request: text(),
    key: text(),
    evaluation: text(),
    episode: text(),
    job: text(),
    requestedModel: text(),
    model: text().notNull(),
    role: text({ enum: ROLES }).notNull(),
    path: text().notNull(),
    status: text({ enum: CALL_STATUSES }).notNull(),
    inputTokens: integer(),
    cachedInputTokens: integer(),
    cacheWriteTokens: integer(),
    cacheWrite1hTokens: integer(),
    outputTokens: integer(),
    reasoningTokens: integer(),
    price: json<Price>(),
    advisors: json<AdvisorCharge[]>(),
    cost: integer(),
    costSource: text({ enum: COST_SOURCES }),
    latencyMs: integer().notNull(),
    repairs: json<string[]>().notNull(),
  },
  (table) => [
    index('calls_request').on(table.request, table.id).where(sql`request is not null`),
    index('calls_evaluation').on(table.evaluation, table.id).where(sql`evaluation is not null`),
    index('calls_episode').on(table.episode, table.id).where(sql`episode is not null and evaluation is null`),
    index('calls_model').on(table.model, table.id),
    index('calls_time').on(table.createdAt),
  ],
)

/** The sums of `calls`, which only that table's triggers write. An empty evaluation or job stands for none. */
export const dailyUsage = sqliteTable(
  'daily_usage',
  {
    day: text().notNull(),
    model: text().notNull(),
    key: text().notNull(),
    evaluation: text().notNull(),
    job: text().notNull(),
    calls: integer().notNull(),
    unknownCalls: integer().notNull(),
    cost: integer().notNull(),
    inputTokens: integer().notNull(),
    cachedInputTokens: integer().notNull(),
    outputTokens: integer().notNull(),
    reasoningTokens: integer().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.day, table.model, table.key, table.evaluation, table.job] }),
    index('daily_usage_key').on(table.key, table.day),
    index('daily_usage_evaluation').on(table.evaluation),
    index('daily_usage_job').on(table.job),
  ],
)

export const evaluations = sqliteTable(
  'evaluations',
  {
    id: text().primaryKey(),
    name: text(),
    notes: text(),
    share: text({ enum: ['full', 'summary', 'public', 'none'] }).notNull(),
    /** Of its report. */
    language: text({ enum: ['en', 'it'] })
      .notNull()
      .default('en'),
    /** What its link shows, or showed last. Null if it has never had a link. */
    sharedDetail: text({ enum: ['full', 'summary'] }),
    /** The token of the report's link, or null while there is no link. */
    token: text().unique(),
    suite: text().notNull(),
    suiteVersion: text().notNull(),
    models: json<string[]>().notNull(),
    repetitions: integer().notNull(),
    budget: integer(),
    status: text({ enum: ['running', 'done', 'stopped', 'cancelled'] }).notNull(),
    reason: text(),
    total: integer().notNull(),
    /** As of the last change of status. While it is running, its Durable Object has the current counts. */
    finished: integer().notNull().default(0),
    errors: integer().notNull().default(0),
    /** Grows with every change that a report would show, other than episodes that finish while it is running. */
    revision: integer().notNull().default(1),
    /** The key that pays: the one that started or last extended it. Null for the server's admin key. */
    key: text(),
    /** The key that started or imported it. Null for the server's admin key. */
    owner: text(),
    /** A hash of the caller and the Idempotency-Key, and one of the request that came with them. */
    idempotencyHash: text(),
    requestHash: text(),
    createdAt: integer().notNull(),
    finishedAt: integer(),
  },
  (table) => [uniqueIndex('evaluations_idempotency').on(table.idempotencyHash)],
)

export const episodes = sqliteTable(
  'episodes',
  {
    /** In an evaluation it starts with the evaluation's id, so that its episodes are one range of this key. */
    id: text().primaryKey(),
    /** Null for an episode that an outside client drove. */
    evaluation: text(),
    suite: text().notNull(),
    model: text().notNull(),
    task: text().notNull(),
    variant: integer(),
    repetition: integer().notNull(),
    status: text({ enum: ['passed', 'failed', 'error'] }).notNull(),
    turns: integer().notNull(),
    cost: integer(),
    latencyMs: integer().notNull(),
    diagnosis: json<Diagnosis>(),
    tally: json<Tally>().notNull(),
    finishedAt: integer().notNull(),
  },
  (table) => [index('episodes_model').on(table.model, table.finishedAt)],
)

/** An episode in production. It never ends, and its outcome may come days later or never. Only triggers write its sums. */
export const liveEpisodes = sqliteTable(
  'live_episodes',
  {
    number: integer().primaryKey(),
    /** A hash of its key and name. An unnamed one is one request, and has that id. */
    id: text().notNull().unique(),
    key: text().notNull(),
    name: text(),
    /** The id that its first request named. */
    model: text().notNull(),
    /** The models and tools that took its calls, as a set. */
    models: json<Record<string, 1>>().notNull().default({}),
    /** Its requests that have a call. */
    turns: integer().notNull().default(0),
    cost: integer().notNull().default(0),
    unknownCalls: integer().notNull().default(0),
    /** Those, and the calls that never ended and were booked at a guess. */
    unmeasuredCalls: integer().notNull().default(0),
    latencyMs: integer().notNull().default(0),
    passed: integer({ mode: 'boolean' }),
    reason: text(),
    startedAt: integer().notNull(),
    lastCallAt: integer().notNull(),
    gradedAt: integer(),
  },
  (table) => [index('live_episodes_name').on(table.name).where(sql`name is not null`)],
)

/** One comparison of two arms behind a model's id. The share is in the model's settings. */
export const trials = sqliteTable(
  'trials',
  {
    id: text().primaryKey(),
    model: text().notNull(),
    control: text().notNull(),
    candidate: text().notNull(),
    within: real().notNull(),
    /** Both arms, and all that they call, as they were at its start. */
    pins: json<Plan['pins']>().notNull(),
    /** Of its report's link. */
    token: text().unique(),
    createdAt: integer().notNull(),
    worseAt: integer(),
    /** Set while the candidate has lost even the episodes that it had begun. */
    recalledAt: integer(),
    endedAt: integer(),
    /** The arms whose settings had changed by its end. */
    changed: json<string[]>(),
  },
  (table) => [uniqueIndex('trials_open').on(table.model).where(sql`endedAt is null`)],
)

/** A live episode's arm in a trial. */
export const assignments = sqliteTable(
  'assignments',
  {
    episode: text().notNull(),
    trial: text().notNull(),
    arm: text({ enum: ARMS }).notNull(),
    share: real().notNull(),
    period: integer().notNull(),
    /** The episode that drew the arm: this one, or the first request of its unnamed conversation. */
    draw: text().notNull(),
    isStart: integer({ mode: 'boolean' }).notNull(),
    passed: integer({ mode: 'boolean' }),
    fellBack: integer({ mode: 'boolean' }).notNull().default(false),
    /** On the episode that drew the arm: the latest outcome of those that share it, and whether any fell back. */
    drawPassed: integer({ mode: 'boolean' }),
    drawFellBack: integer({ mode: 'boolean' }).notNull().default(false),
  },
  (table) => [
    primaryKey({ columns: [table.episode, table.trial] }),
    index('assignments_draw').on(table.draw).where(sql`draw <> episode`),
  ],
)

const total = () => integer().notNull().default(0)

/** The sums of `assignments` and their episodes, which only triggers write. See `Totals` in scoring/trial/results.ts. */
export const trialTotals = sqliteTable(
  'trial_totals',
  {
    trial: text().notNull(),
    period: integer().notNull(),
    share: real().notNull(),
    arm: text({ enum: ARMS }).notNull(),
    episodes: total(),
    graded: total(),
    passed: total(),
    errors: total(),
    unmeasured: total(),
    starts: total(),
    measuredStarts: total(),
    cost: total(),
    costSquares: real().notNull().default(0),
    draws: total(),
    drawsGraded: total(),
    drawsPassed: total(),
  },
  (table) => [primaryKey({ columns: [table.trial, table.period, table.share, table.arm] })],
)

/** Every version of every suite that is not built in. The one added last is the current one. */
export const suites = sqliteTable(
  'suites',
  {
    id: text().notNull(),
    version: text().notNull(),
    kind: text({ enum: ['module', 'hosted', 'questions', 'tau2', 'program'] }).notNull(),
    /** What lists show, so that they need not load the suite. */
    summary: json<unknown>().notNull(),
    /** Small settings of its kind. Sources and data are blobs. */
    settings: json<unknown>().notNull(),
    sealedKey: text(),
    createdAt: integer().notNull(),
    /** A removed suite keeps its rows, for the evaluations that used it. */
    removedAt: integer(),
  },
  (table) => [primaryKey({ columns: [table.id, table.version] })],
)

export const jobs = sqliteTable('jobs', {
  id: text().primaryKey(),
  kind: text().notNull(),
  status: text({ enum: ['running', 'done', 'failed'] }).notNull(),
  progress: json<{ finished: number; total: number; stage?: string }>(),
  result: json<unknown>(),
  error: text(),
  createdAt: integer().notNull(),
  finishedAt: integer(),
})

/** Every version of every router's policy. The weights are blobs. */
export const policies = sqliteTable(
  'policies',
  {
    model: text().notNull(),
    version: integer().notNull(),
    summary: json<unknown>().notNull(),
    createdAt: integer().notNull(),
  },
  (table) => [primaryKey({ columns: [table.model, table.version] })],
)

/** Search services and MCP servers. */
export const tools = sqliteTable('tools', {
  id: text().primaryKey(),
  spec: json<unknown>().notNull(),
  sealedKey: text(),
  createdAt: integer().notNull(),
})

/** What `local_search` reads. Their texts are blobs. */
export const documents = sqliteTable('documents', {
  id: text().primaryKey(),
  title: text().notNull(),
  characters: integer().notNull(),
  /** The SHA-256 of its id, title and text. */
  hash: text().notNull(),
  createdAt: integer().notNull(),
})

/** One row: the last attempt to refresh the list prices, and the last good copy, whose text is a blob. */
export const priceList = sqliteTable('price_list', {
  id: integer().primaryKey(),
  /** A hash of the address that was tried. */
  source: text().notNull(),
  attemptedAt: integer().notNull(),
  /** What pins and reports call the copy. Null, like `fetchedAt`, until an attempt succeeds. */
  name: text(),
  fetchedAt: integer(),
})

/** Text of any length, in parts that each fit a row. */
export const blobs = sqliteTable(
  'blobs',
  { key: text().notNull(), part: integer().notNull(), text: text().notNull() },
  (table) => [primaryKey({ columns: [table.key, table.part] })],
)
