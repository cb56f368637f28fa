import type { Context } from 'hono'
import { z } from 'zod'
import { LIMITS } from '../../core/limits.ts'
import { parse } from '../../core/validation.ts'
import type { Env } from '../../durable/env.ts'
import { servicesOf, type WorkerServices } from '../../durable/services.ts'
import { noteRefusal, type OpenEpisode, openEpisodeByToken } from '../../evaluations/program/model-access.ts'
import { isEpisodeToken, onlyForCallsError } from '../../evaluations/program/token.ts'
import { authorise, type Caller, NOBODY, requireKey, type Scope } from '../../ledger/keys.ts'
import type { Store } from '../../store/store.ts'
import { readJson } from './body.ts'
import type { ErrorFormat } from './errors.ts'

interface RequestVariables {
  requestId: string
  /** Set only on the requests that the console makes within the process. No header or cookie can set it. */
  signedIn?: Caller
}

export type AppEnv = { Bindings: Env; Variables: RequestVariables }

type ParamNames<Path> = Path extends `${string}:${infer Name}/${infer Rest}`
  ? Name | ParamNames<Rest>
  : Path extends `${string}:${infer Name}`
    ? Name
    : never

/** A request that has passed its route's checks. */
export interface RouteInput<Path, Query, Body> {
  c: Context<AppEnv>
  env: Env
  services: WorkerServices
  store: Store
  caller: Caller
  /** Set if the request came with an episode's token. The caller then has no scope. */
  episode?: OpenEpisode | undefined
  params: Record<ParamNames<Path>, string>
  query: Query
  body: Body
}

/** What /openapi.json says of a route. */
export interface RouteDescription {
  method: 'get' | 'post' | 'put' | 'patch' | 'delete'
  path: string
  summary: string
  description?: string
  /** A key with any of these may call it. `public` takes no key, and leaves any check to the handler. */
  scopes: readonly Scope[] | 'public'
  takesEpisodeToken?: boolean
  query?: z.ZodObject
  body?: z.ZodType
  /** Request headers that it honours, each with its meaning. */
  headers?: Record<string, string>
  /** The status of a success. Default: 200, or 204 with nothing to answer. */
  status?: number
  /** The JSON of a success, and any other media types that it can have. */
  response?: z.ZodType
  /** The JSON of the 200 that answers `dryRun: true`. */
  dryRunResponse?: z.ZodType
  produces?: string[]
  errorFormat?: ErrorFormat | undefined
}

export interface Route extends RouteDescription {
  serve(c: Context<AppEnv>): Promise<Response>
}

type Parsed<Schema> = Schema extends z.ZodType ? z.output<Schema> : undefined

/** A route without a `response` schema answers with a Response of its own, or with nothing. */
type Handled<Answer> = Answer extends z.ZodType
  ? Promise<z.output<Answer> | Response>
  : Promise<Response> | Promise<void>

interface Definition<Path, Query, Body, Answer> extends Omit<RouteDescription, 'path' | 'query' | 'body' | 'response'> {
  path: Path
  query?: Query
  body?: Body
  response?: Answer
  maxBodyBytes?: number
  handle(input: RouteInput<Path, Parsed<Query>, Parsed<Body>>): NoInfer<Handled<Answer>>
}

export function statusOf({ status, response, produces }: RouteDescription): number {
  return status ?? (response || produces ? 200 : 204)
}

function authoriseRequest(c: Context<AppEnv>, key: string | undefined, scopes: readonly Scope[]): Promise<Caller> {
  const services = servicesOf(c.env)
  const signedIn = c.get('signedIn')
  return signedIn ? requireKey(services, signedIn.key?.id, scopes) : authorise(services, key, scopes)
}

/** A route as data: one definition gives its authorisation, its validation, its types and its OpenAPI entry. */
export function route<
  Path extends string,
  Query extends z.ZodObject | undefined = undefined,
  Body extends z.ZodType | undefined = undefined,
  Answer extends z.ZodType | undefined = undefined,
>({ handle, maxBodyBytes = LIMITS.bodyBytes, ...description }: Definition<Path, Query, Body, Answer>): Route {
  async function serve(c: Context<AppEnv>): Promise<Response> {
    const key = keyOf(c.req.raw)
    if (description.scopes === 'public' || key === undefined || !isEpisodeToken(key)) return respond(c, key)
    const services = servicesOf(c.env)
    const episode = await openEpisodeByToken(services, key)
    try {
      if (!description.takesEpisodeToken) throw onlyForCallsError()
      return await respond(c, key, episode)
    } catch (error) {
      if (!episode.isAdmitted) await noteRefusal(services, key, `${c.req.method} ${description.path}`, error)
      throw error
    }
  }

  async function respond(c: Context<AppEnv>, key: string | undefined, episode?: OpenEpisode): Promise<Response> {
    const { scopes } = description
    const services = servicesOf(c.env)
    const caller = scopes === 'public' || episode ? NOBODY : await authoriseRequest(c, key, scopes)
    const query = description.query && parse(description.query, c.req.query(), 'The query')
    const body = description.body && parse(description.body, await readJson(c, maxBodyBytes))
    const input = {
      c,
      env: c.env,
      services,
      store: services.store,
      caller,
      episode,
      params: c.req.param(),
      query,
      body,
    }
    const answer = await handle(input as RouteInput<Path, Parsed<Query>, Parsed<Body>>)
    if (answer instanceof Response) return answer
    const status = statusOf(description)
    return answer === undefined ? new Response(null, { status }) : Response.json(answer, { status })
  }
  return { ...description, serve }
}

export const pageQuery = z.strictObject({
  limit: z.coerce.number().int().min(1).max(LIMITS.pageSize).default(100),
  after: z.string().max(1000).optional().describe("The last page's `next`."),
})

export function pageOf<Row extends z.ZodType>(
  row: Row,
): z.ZodObject<{ data: z.ZodArray<Row>; next: z.ZodNullable<z.ZodString> }> {
  return z.object({ data: z.array(row), next: z.string().nullable() })
}

/** The origin that links should use. */
export function originOf(c: Context<AppEnv>): string {
  return c.env.ROSTRUM_PUBLIC_URL?.replace(/\/+$/, '') || new URL(c.req.url).origin
}

/** Anthropic's clients send their key in `x-api-key`. Those that also send a bearer token were given that for a gateway. */
export function keyOf({ headers }: Request): string | undefined {
  return headers.get('authorization')?.match(/^Bearer +(\S.*)$/i)?.[1] ?? headers.get('x-api-key') ?? undefined
}
