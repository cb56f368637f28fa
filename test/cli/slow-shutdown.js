// Preloaded into commands, so that their temporary server takes as long to stop as it may on a busy machine.
import { setTimeout as sleep } from 'node:timers/promises'

if (process.argv.includes('--temporary')) {
  const { Miniflare } = await import('miniflare')
  const { dispose } = Miniflare.prototype
  Miniflare.prototype.dispose = async function () {
    await sleep(1500)
    return dispose.call(this)
  }
}
