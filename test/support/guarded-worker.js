// The built Worker, inside a guard that enforces the production limits which workerd does not, and that can make D1's
// writes fail and an object crash. A breach throws, as it would when deployed, and is logged.
import { AsyncLocalStorage } from 'node:async_hooks'
import * as built from '../../dist/worker/index.js'

const LIMITS = { rowBytes: 2_000_000, queries: 1000, subrequests: 10_000, connections: 6 }

const invocation = new AsyncLocalStorage()
const peaks = {
  rowBytes: 0,
  queries: 0,
  subrequests: 0,
  connections: 0,
  failedWrites: 0,
  jobAlarms: 0,
  holdsDelayed: 0,
}

/** What a test can set. It shortens an alarm's 15 minutes, and `jobCrashes` is how many requests kill the job that sent them. */
const settings = { failingShare: 0, alarmMs: 15 * 60_000, jobCrashes: 0, holdDelayMs: 0, overloadedCloses: 0 }

function hold(limit, amount) {
  peaks[limit] = Math.max(peaks[limit], amount)
  if (amount <= LIMITS[limit]) return
  console.log(`LIMIT ${limit}: ${amount} ${new Error().stack}`)
  throw new Error(`Past the production limit on ${limit}.`)
}

function count(limit) {
  const counts = invocation.getStore()
  if (counts) hold(limit, ++counts[limit])
}

const bytesOf = (value) =>
  value?.byteLength ?? new TextEncoder().encode(typeof value === 'string' ? value : JSON.stringify(value)).length
const holdRow = (values) =>
  hold(
    'rowBytes',
    values.reduce((sum, value) => sum + bytesOf(value), 0),
  )

/** Half of the failures come after the write has happened, which its caller cannot know. */
async function query(writes, run) {
  count('queries')
  count('subrequests')
  const { failingShare } = settings
  const draw = writes ? Math.random() : 1
  if (draw >= failingShare) return run()
  if (draw < failingShare / 2) await run()
  peaks.failedWrites += 1
  throw new Error('D1_ERROR: Network connection lost.')
}

function guardStatement(real, writes) {
  const runs = ['run', 'all', 'raw', 'first'].map((name) => [
    name,
    (...args) => query(writes, () => real[name](...args)),
  ])
  function bind(...values) {
    holdRow(values)
    return guardStatement(real.bind(...values), writes)
  }
  return { real, writes, bind, ...Object.fromEntries(runs) }
}

/** By object, the requests that the ledger has had. */
const ledgerRequests = {}

function guardBinding(binding, bindingName) {
  if (typeof binding === 'string') return binding
  if (binding.idFromName) {
    return {
      getByName(name) {
        count('subrequests')
        if (['BUDGETS', 'LEDGER'].includes(bindingName)) ledgerRequests[name] = (ledgerRequests[name] ?? 0) + 1
        return bindingName === 'BUDGETS' ? guardBudgetStub(binding.getByName(name)) : binding.getByName(name)
      },
    }
  }
  return {
    prepare: (sql) => guardStatement(binding.prepare(sql), /^\s*(insert|update|delete)/i.test(sql)),
    batch: (statements) =>
      query(
        statements.some(({ writes }) => writes),
        () => binding.batch(statements.map(({ real }) => real)),
      ),
  }
}

const guardEnv = (env) =>
  Object.fromEntries(Object.entries(env).map(([name, binding]) => [name, guardBinding(binding, name)]))

function guardStorage({ sql, kv }) {
  for (const [holder, method] of [
    [sql, 'exec'],
    [kv, 'put'],
  ]) {
    const real = holder[method].bind(holder)
    holder[method] = (...values) => {
      holdRow(values)
      return real(...values)
    }
  }
}

/** An object's work is counted against the latest event to reach it. */
function guardObject(Base) {
  class Guarded extends Base {
    constructor(ctx, env) {
      guardStorage(ctx.storage)
      super(ctx, guardEnv(env))
      this.counts = {}
    }

    /** With `endsLeases`, the object takes its next start for that of a new server. */
    async resetNow(endsLeases) {
      if (endsLeases) this.ctx.storage.kv.delete('server')
      await this.ctx.storage.sync()
      this.ctx.abort('The object was reset.')
    }
  }
  for (const name of Object.getOwnPropertyNames(Base.prototype).filter((method) => method !== 'constructor')) {
    Guarded.prototype[name] = function (...args) {
      const run = () => Base.prototype[name].apply(this, args)
      if (!this.counts || invocation.getStore() === this.counts) return run()
      return invocation.run(Object.assign(this.counts, { queries: 0, subrequests: 0 }), run)
    }
  }
  return Guarded
}

/** The platform resets an object whose alarm runs too long, and with it all that the object was waiting for. */
function guardJob(Base) {
  return class extends guardObject(Base) {
    async alarm() {
      peaks.jobAlarms += 1
      this.counts.crash = () => this.ctx.abort('The job crashed.')
      const timer = setTimeout(() => this.ctx.abort('Past the production limit on an alarm.'), settings.alarmMs)
      try {
        await super.alarm()
      } finally {
        clearTimeout(timer)
      }
    }
  }
}

function guardBudget(Base) {
  return class extends guardObject(Base) {
    async hold(...args) {
      const { holdDelayMs } = settings
      settings.holdDelayMs = 0
      if (holdDelayMs > 0) {
        peaks.holdsDelayed += 1
        await scheduler.wait(holdDelayMs)
      }
      return super.hold(...args)
    }
  }
}

/** The platform refuses a request to an overloaded object before the object sees it. */
function guardBudgetStub(stub) {
  async function apply(name, json) {
    if (!json.includes('"close"') || settings.overloadedCloses === 0) return stub.apply(name, json)
    settings.overloadedCloses -= 1
    throw Object.assign(new Error('Durable Object is overloaded.'), { overloaded: true })
  }
  return new Proxy({}, { get: (_, method) => (method === 'apply' ? apply : (...args) => stub[method](...args)) })
}

const realFetch = globalThis.fetch
globalThis.fetch = async (...args) => {
  const counts = invocation.getStore() ?? {}
  count('subrequests')
  if (counts.crash && settings.jobCrashes > 0) {
    settings.jobCrashes -= 1
    counts.crash()
  }
  try {
    counts.connections = (counts.connections ?? 0) + 1
    hold('connections', counts.connections)
    return await realFetch(...args)
  } finally {
    counts.connections -= 1
  }
}

export const Budget = guardBudget(built.Budget)
export const Device = guardObject(built.Device)
export const Documents = guardObject(built.Documents)
export const Evaluation = guardObject(built.Evaluation)
export const Gate = guardObject(built.Gate)
export const Job = guardJob(built.Job)
export const Ledger = guardObject(built.Ledger)
export const PriceDownload = guardObject(built.PriceDownload)
export const ResponseStore = guardObject(built.ResponseStore)
export const Runner = guardObject(built.Runner)
export const Stepper = guardObject(built.Stepper)

export default {
  fetch(request, env, ctx) {
    const { pathname, searchParams } = new URL(request.url)
    if (pathname === '/guard/ledger') return Response.json(ledgerRequests)
    if (pathname === '/guard/reset') {
      const object = env[searchParams.get('binding')].getByName(searchParams.get('name'))
      return object.resetNow(searchParams.has('endsLeases')).catch(() => new Response(null, { status: 204 }))
    }
    if (pathname !== '/guard') {
      return invocation.run({ queries: 0, subrequests: 0 }, () => built.default.fetch(request, guardEnv(env), ctx))
    }
    for (const [name, value] of searchParams) settings[name] = Number(value)
    return Response.json(peaks)
  },
}
