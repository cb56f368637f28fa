import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../core/errors.ts'
import type { Client } from './client.ts'
import { INTERRUPTED, onInterrupts } from './interrupts.ts'
import { note } from './output.ts'

/** A server that does not answer must not keep a user who has pressed Ctrl-C twice. */
const ABORT_TIMEOUT_MS = 5000

/**
 * Runs `follow` for the evaluation or job at `path`. Meanwhile Ctrl-C cancels it, which lets its calls in flight end.
 * A second Ctrl-C cuts them off, and exits.
 */
export async function cancellable<Result>(
  client: Client,
  path: () => Promise<string>,
  follow: () => Promise<Result>,
): Promise<Result> {
  async function send(action: 'cancel' | 'abort'): Promise<void> {
    try {
      await client.call('POST', `${await path()}/${action}`)
    } catch (error) {
      note(`Could not ${action}: ${messageOf(error)}`)
    }
  }
  function cancel(): void {
    process.exitCode = INTERRUPTED
    note('\nCancelling. Calls in flight are paid for, so they may end. Ctrl-C again cuts them off.')
    void send('cancel')
  }
  function abort(): void {
    note('\nCutting off the calls in flight. Each is charged the most that it could cost.')
    void Promise.race([send('abort'), sleep(ABORT_TIMEOUT_MS)]).then(() => process.exit(INTERRUPTED))
  }
  const stopListening = onInterrupts(cancel, abort)
  try {
    return await follow()
  } finally {
    stopListening()
  }
}
