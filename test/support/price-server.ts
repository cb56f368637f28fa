// A source of list prices on loopback, with invented prices.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { onTestFinished } from 'vitest'

/** On HTTPS, as list prices need, and on loopback, where nothing answers. */
export const LISTED_URL = 'https://127.0.0.1:1/v1'

/** A file that prices the model `listed` at `LISTED_URL`. */
export function priceFile(input, model = {}, provider = {}) {
  const models = [
    { id: 'listed', match: { equals: 'listed' }, prices: { input_mtok: input, output_mtok: 9 }, ...model },
  ]
  return JSON.stringify([{ id: 'loop', name: 'Loop', api_pattern: 'https://127\\.0\\.0\\.1:1', models, ...provider }])
}

/** `answer` is a body, or a function that deals with the response. It can be replaced at any time. */
export async function startPriceServer(answer) {
  const source = { url: '', answer, requests: [] }
  const server = createServer(({ method, url, headers }, response) => {
    source.requests.push({ method, url, headers })
    if (typeof source.answer === 'function') source.answer(response)
    else response.end(source.answer)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  source.url = `http://127.0.0.1:${server.address().port}/data.json`
  onTestFinished(() => {
    server.closeAllConnections()
    server.close()
  })
  return source
}
