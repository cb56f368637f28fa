import { securityPolicy } from '../../../reports/assets.ts'

/** `no-cache` makes a browser revalidate each time, so that a withdrawn link stops working at once. */
const PRIVACY_HEADERS = {
  'cache-control': 'private, no-cache',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'x-robots-tag': 'noindex, nofollow',
}

const NO_FRAMES = "; frame-ancestors 'none'"

const MEDIA_TYPES = { html: 'text/html', md: 'text/markdown', csv: 'text/csv', jsonl: 'application/x-ndjson' }
type Extension = keyof typeof MEDIA_TYPES

export async function pageResponse(page: string | null, status = 200, etag?: string): Promise<Response> {
  const headers = {
    ...PRIVACY_HEADERS,
    ...(etag && { etag }),
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': (await securityPolicy()) + NO_FRAMES,
  }
  return new Response(page, { status, headers })
}

export function jsonResponse(body: unknown): Response {
  return Response.json(body, { headers: PRIVACY_HEADERS })
}

/** Lets other sites frame a page or fetch a file. A report has no forms and takes no cookie, so they gain no power by it. */
export function openToOtherSites(response: Response): Response {
  const { headers } = response
  const policy = headers.get('content-security-policy')
  if (policy) headers.set('content-security-policy', policy.replace(NO_FRAMES, ''))
  else headers.set('access-control-allow-origin', '*')
  return response
}

/** Pieces are joined up to this length, since a write for each short line is slow. */
const CHUNK_LENGTH = 64_000

/** Pulls pieces only as fast as the client reads them. */
function streamOf(pieces: AsyncIterator<string>): ReadableStream<Uint8Array> {
  return new ReadableStream({
    async pull(controller) {
      let chunk = ''
      let done = false
      while (!done && chunk.length < CHUNK_LENGTH) {
        const next = await pieces.next()
        if (next.done) done = true
        else chunk += next.value
      }
      if (chunk) controller.enqueue(new TextEncoder().encode(chunk))
      if (done) controller.close()
    },
  })
}

export function fileResponse(name: string, extension: Extension, content: string | AsyncIterator<string>): Response {
  const headers = {
    ...PRIVACY_HEADERS,
    'content-type': `${MEDIA_TYPES[extension]}; charset=utf-8`,
    'content-disposition': `attachment; filename="${name}.${extension}"`,
  }
  return new Response(typeof content === 'string' ? content : streamOf(content), { headers })
}
