import { readConfig, storageOptions } from './config.ts'
import { Miniflare } from './miniflare.ts'

export interface Statement {
  sql: string
  params?: unknown[]
}

export interface Database {
  /** Runs the statements as one transaction, and returns the rows of each. */
  batch(statements: Statement[]): Promise<{ results: Record<string, unknown>[] }[]>
  close(): Promise<void>
}

// Miniflare's own stand-in for a D1 binding blocks on a second thread for each statement, and on a busy machine the two can fall out of step.
const workerScript = (binding: string): string => `export default {
  async fetch(request, { ${binding}: db }) {
    const statements = (await request.json()).map(({ sql, params = [] }) => db.prepare(sql).bind(...params))
    return db.batch(statements).then((results) => Response.json(results), (error) => new Response(error.message, { status: 500 }))
  },
}`

/** A data folder's D1, in a runtime of its own. No server may be using the folder. */
export function openDatabase(folder: string): Database {
  const [{ binding }] = readConfig().d1_databases
  const runtime = new Miniflare({ ...storageOptions(folder), modules: true, script: workerScript(binding) })
  return {
    async batch(statements) {
      const response = await runtime.dispatchFetch('http://database/', {
        method: 'POST',
        body: JSON.stringify(statements),
      })
      if (!response.ok) throw new Error(await response.text())
      return (await response.json()) as Awaited<ReturnType<Database['batch']>>
    },
    close: () => runtime.dispose(),
  }
}
