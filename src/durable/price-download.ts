import { DurableObject } from 'cloudflare:workers'
import { downloadPriceFile } from '../models/price-refresh.ts'
import type { Env } from './env.ts'

/**
 * Downloads the price file in an alarm. Cloudflare adds the client's IP address to a request that a Worker makes on
 * its behalf, and an alarm has no client.
 */
export class PriceDownload extends DurableObject<Env> {
  #waiting: { url: string; file: PromiseWithResolvers<string> }[] = []

  async download(url: string): Promise<string> {
    const file = Promise.withResolvers<string>()
    this.#waiting.push({ url, file })
    await this.ctx.storage.setAlarm(Date.now())
    return file.promise
  }

  override async alarm(): Promise<void> {
    for (const { url, file } of this.#waiting.splice(0)) await downloadPriceFile(url).then(file.resolve, file.reject)
  }
}
