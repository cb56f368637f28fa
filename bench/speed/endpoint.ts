// The scripted endpoint that Rostrum and its peers all call. It is a process of its own, so that it shares no thread with them.
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { speaking } from '../../test/support/protocols.ts'
import { say, startStandIn } from '../../test/support/stand-in.ts'
import { travelAgent } from '../../test/support/travel-agent.ts'

export interface Traffic {
  calls: number
  firstAt: number
  lastAt: number
}

export interface Endpoint {
  url: string
  /** The traffic since this was last asked. */
  traffic(): Promise<Traffic>
  stop(): void
}

/** It plays the travel task in the request, or says hello. The model `slow` takes a second, and any other is instant. `hello-…` speaks any protocol. */
export async function startEndpoint(): Promise<Endpoint> {
  const child = fork(import.meta.filename, ['--serve'])
  const [url] = await once(child, 'message')
  return {
    url,
    async traffic() {
      child.send('traffic')
      return (await once(child, 'message'))[0]
    },
    stop: () => child.disconnect(),
  }
}

async function serve(): Promise<void> {
  let traffic: Traffic = { calls: 0, firstAt: 0, lastAt: 0 }
  const sayHello = speaking(() => ({ text: 'Hello.' }))
  const answer = async (body, wire) => {
    if (body.model.startsWith('hello-')) return sayHello(body, wire)
    traffic.calls += 1
    traffic.firstAt ||= Date.now()
    if (body.model === 'slow') await sleep(1000)
    traffic.lastAt = Date.now()
    return body.tools ? travelAgent(body) : say('Hello.')
  }
  process.send?.((await startStandIn(answer, { record: false })).url)
  process.on('message', () => {
    process.send?.(traffic)
    traffic = { calls: 0, firstAt: 0, lastAt: 0 }
  })
  process.on('disconnect', () => process.exit())
}

if (process.argv.includes('--serve')) await serve()
