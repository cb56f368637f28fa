// The two shapes of a console route: a page, and a form with its post.

import type { Context } from 'hono'
import { type Form, type FormValues, formValues } from '../../../reports/console/form.ts'
import type { Notice } from '../../../reports/console/notices.ts'
import { withQuery } from '../../../reports/console/paths.ts'
import type { Ability, ConsolePage, Viewer } from '../../../reports/console/viewer.ts'
import { ApiError } from '../../core/errors.ts'
import { newToken } from '../../core/ids.ts'
import { servicesOf } from '../../durable/services.ts'
import type { Caller } from '../../ledger/keys.ts'
import type { AppEnv } from '../http/route.ts'
import type { ApiClient } from './api-client.ts'
import type { FormFields } from './fields.ts'
import { claimNonce } from './tokens.ts'

/** The rows on one page of a list. */
export const PAGE_SIZE = 50

/** A request from someone who is signed in. */
export interface Visit {
  c: Context<AppEnv>
  api: ApiClient
  caller: Caller
  viewer: Viewer
  /** The `:id` of the path, if it has one. */
  id: string
  /** The query of a GET, or the form of a POST. */
  fields: FormFields
}

export type Answer = ConsolePage | Response

export interface ConsoleRoute {
  method: 'get' | 'post'
  path: string
  /** Without it the page is refused at once, and not only when its form is sent. */
  needs: Ability
  handle(visit: Visit): Promise<Answer>
}

export function page(path: string, needs: Ability, handle: ConsoleRoute['handle']): ConsoleRoute {
  return { method: 'get', path, needs, handle }
}

/** After a post, so that a reload sends nothing again. */
export function redirect(path: string, done?: Notice): Response {
  return new Response(null, { status: 303, headers: { location: withQuery(path, { done }) } })
}

export function formOf({ viewer }: Visit, values: URLSearchParams, error?: ApiError): Form {
  return { csrf: viewer.csrf, nonce: newToken(), values, error }
}

interface FormDefinition<Data> {
  path: string
  needs: Ability
  /** For an action that the API would do twice, such as making a key. */
  onlyOnce?: boolean
  load(visit: Visit): Promise<Data>
  initial?(data: Data, visit: Visit): FormValues
  render(data: Data, form: Form, viewer: Viewer): ConsolePage
  submit(visit: Visit, data: Data): Promise<Answer>
}

/** Records that this drawing of a form was sent. False if it had been sent before. */
export async function claimPost({ c, caller, fields }: Visit): Promise<boolean> {
  const nonce = fields.text('nonce')
  return nonce !== undefined && claimNonce(servicesOf(c.env), caller, nonce)
}

async function requireFirstPost(visit: Visit): Promise<void> {
  if (await claimPost(visit)) return
  const message = 'This form was sent already, so nothing was done again. If you want to repeat it, send it once more.'
  throw new ApiError(409, 'form_already_sent', message)
}

/** A form's page and its post. If the API refuses the post, the form comes back with the error and what was typed. */
export function formRoutes<Data>(definition: FormDefinition<Data>): ConsoleRoute[] {
  const { path, needs, onlyOnce, load, initial, render, submit } = definition

  async function show(visit: Visit): Promise<Answer> {
    const data = await load(visit)
    return render(data, formOf(visit, formValues(initial?.(data, visit) ?? {})), visit.viewer)
  }

  async function post(visit: Visit): Promise<Answer> {
    const data = await load(visit)
    try {
      if (onlyOnce) await requireFirstPost(visit)
      return await submit(visit, data)
    } catch (error) {
      if (!(error instanceof ApiError) || error.status === 401) throw error
      return { ...render(data, formOf(visit, visit.fields.values, error), visit.viewer), status: error.status }
    }
  }
  return [page(path, needs, show), { method: 'post', path, needs, handle: post }]
}
