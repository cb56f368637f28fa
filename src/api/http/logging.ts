import type { Env } from '../../durable/env.ts'

/**
 * Whether a request may write to the log. Cloudflare may store the request's URL with each line, even with invocation logs
 * off, and the URL of a report or of a sign-in link holds its token. A local server's log has only the line itself.
 */
export function mayLog(env: Env, request: Request): boolean {
  return env.ROSTRUM_CONTROL_TOKEN !== undefined || !/^\/+(r|console\/+link)\//.test(new URL(request.url).pathname)
}
