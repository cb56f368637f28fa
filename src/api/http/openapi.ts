import { OpenAPIHono, type RouteConfig } from '@hono/zod-openapi'
import { z } from 'zod'
import { version } from '../../../package.json'
import { apiErrors } from './errors.ts'
import { type RouteDescription, statusOf } from './route.ts'

const json = (schema: z.ZodType) => ({ 'application/json': { schema } })

/** Tools read the schema of an event stream as that of each event, which is no string. */
const textAs = (type: string) => ({ schema: type === 'text/event-stream' ? {} : z.string() })

const optionalString = z.string().optional()

function objectOf(entries: [name: string, schema: z.ZodType][]): z.ZodObject | undefined {
  return entries.length > 0 ? z.object(Object.fromEntries(entries)) : undefined
}

function describe(route: RouteDescription): RouteConfig {
  const { method, path, summary, description, scopes, query, body, headers = {}, response, produces = [] } = route
  const params = [...path.matchAll(/:(\w+)/g)].map(([, name = '']) => name)
  const media = Object.fromEntries(produces.map((type) => [type, textAs(type)]))
  const content = response || produces.length > 0 ? { ...(response && json(response)), ...media } : undefined
  // A page that is missing says so in a page.
  const errors = {
    ...json((route.errorFormat ?? apiErrors).schema),
    ...(media['text/html'] && { 'text/html': media['text/html'] }),
  }
  return {
    method,
    path: path.replace(/:(\w+)/g, '{$1}'),
    summary,
    description,
    security: scopes === 'public' ? [] : scopes.map((scope) => ({ key: [scope] })),
    ...(scopes !== 'public' && { 'x-scopes': scopes }),
    request: {
      params: objectOf(params.map((name) => [name, z.string()])),
      headers: objectOf(Object.entries(headers).map(([name, text]) => [name, optionalString.describe(text)])),
      query,
      body: body && { content: json(body), required: !body.safeParse({}).success },
    },
    responses: {
      ...(route.dryRunResponse && { 200: { description: 'A dry run.', content: json(route.dryRunResponse) } }),
      [statusOf(route)]: { description: 'Success.', content },
      default: { description: 'An error, whose message names the cause and the remedy.', content: errors },
    },
  }
}

export function openApiDocument(routes: RouteDescription[], origin: string): object {
  const app = new OpenAPIHono()
  app.openAPIRegistry.registerComponent('securitySchemes', 'key', {
    type: 'http',
    scheme: 'bearer',
    description: 'Each route lists the scopes that open it, any one of which is enough. `admin` opens all.',
  })
  for (const route of routes) app.openAPIRegistry.registerPath(describe(route))
  return app.getOpenAPI31Document({
    openapi: '3.1.0',
    info: {
      title: 'Rostrum',
      version,
      description: "Finds the cheapest model that does an agent's job, and routes to it.",
    },
    servers: [{ url: origin }],
  })
}
