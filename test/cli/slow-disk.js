// Preloaded into a server, so that each write of its log takes as long as it may on a busy disk.
import { open } from 'node:fs/promises'
import { setTimeout as sleep } from 'node:timers/promises'

const handle = await open(new URL(import.meta.url))
const fileHandle = Object.getPrototypeOf(handle)
const { write } = fileHandle
await handle.close()

fileHandle.write = async function (...args) {
  await sleep(1000)
  return write.apply(this, args)
}
