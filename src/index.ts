import { app } from './api/app.ts'
import { mayLog } from './api/http/logging.ts'
import { messageOf } from './core/errors.ts'
import { log } from './core/log.ts'
import { documentsOf, type Env } from './durable/env.ts'

export { Budget } from './durable/budget.ts'
export { Device } from './durable/device.ts'
export { Documents } from './durable/documents.ts'
export { Evaluation } from './durable/evaluation.ts'
export { Gate } from './durable/gate.ts'
export { Job } from './durable/job.ts'
export { Ledger } from './durable/ledger.ts'
export { PriceDownload } from './durable/price-download.ts'
export { RecordingStore } from './durable/recording-store.ts'
export { ResponseStore } from './durable/response-store.ts'
export { Runner } from './durable/runner.ts'
export { Stepper } from './durable/stepper.ts'

let started = false

/** After an upgrade, documents must reach D1 before the next backup, whether or not anybody searches them. */
async function syncDocuments(env: Env): Promise<void> {
  try {
    await documentsOf(env).sync()
  } catch (error) {
    log('warn', 'documents_not_synced', { error: messageOf(error) })
  }
}

export default {
  fetch(request, env, context) {
    if (!started && mayLog(env, request)) {
      started = true
      context.waitUntil(syncDocuments(env))
    }
    return app.fetch(request, env, context)
  },
} satisfies ExportedHandler<Env>
