import type { Context } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { ApiError } from '../../core/errors.ts'
import { parseJson } from '../../core/validation.ts'

const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: false })

function decode(bytes: ArrayBuffer): string {
  try {
    return decoder.decode(bytes)
  } catch {
    throw new ApiError(400, 'invalid_json', 'The body is not valid UTF-8. Convert it, and send it again.')
  }
}

export async function readText(c: Context, maxSize: number): Promise<string> {
  const onError = (): never => {
    const message = `The body is larger than the ${maxSize / 1024 / 1024} MB that this route takes. Send less at a time.`
    throw new ApiError(413, 'too_large', message)
  }
  await bodyLimit({ maxSize, onError })(c, async () => undefined)
  return decode(await c.req.raw.arrayBuffer())
}

/** Reads a body as JSON whatever its Content-Type says, since `curl -d` sends the wrong one. An empty body is `{}`. */
export async function readJson(c: Context, maxSize: number): Promise<unknown> {
  const text = await readText(c, maxSize)
  return text.trim() === '' ? {} : parseJson(text)
}
