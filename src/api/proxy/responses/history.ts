// `previous_response_id` and `item_reference` are resolved here, and never upstream, where all keys share one account.

import { ApiError, quote } from '../../../core/errors.ts'
import { hashText } from '../../../core/hash.ts'
import { type Fields, stringOf } from '../../../core/json.ts'
import { parse } from '../../../core/validation.ts'
import type { ResponseHistory } from '../../../durable/response-history.ts'
import { isClientCall } from '../../../models/wire/responses/items.ts'
import { isPacked } from '../translation/carried-state.ts'
import { isInput } from './conversation.ts'
import { itemSchema, type ResponsesBody, usualItemType } from './schema.ts'

export interface ResolvedInput {
  /** The items of the earlier responses, and this request's own. */
  earlier: Fields[]
  own: Fields[]
}

function isReference(item: Fields): boolean {
  return (item.type ?? usualItemType(item)) === 'item_reference'
}

/** Some clients echo a reasoning item by its id and summary alone. */
function lacksContent({ type, id, encrypted_content }: Fields): boolean {
  return type === 'reasoning' && typeof id === 'string' && !encrypted_content
}

/**
 * Names the state behind each call by all that the client wrote before it. Some servers repeat their calls' ids, and one
 * key serves many people.
 */
function stateNames({ instructions, previous_response_id }: ResponsesBody, items: Fields[]): Map<Fields, string> {
  const names = new Map<Fields, string>()
  let hash = hashText(JSON.stringify([instructions, previous_response_id]))
  for (const item of items) {
    if (isClientCall(item)) names.set(item, `state/${hash}/${stringOf(item.call_id).slice(0, 1000)}`)
    else if (isInput(item)) hash = hashText(JSON.stringify(item), hash)
  }
  return names
}

/** Of a reply's items, those that a later request can ask for, by name. */
export function namedItems(body: ResponsesBody, input: Fields[], output: Fields[]): [name: string, item: Fields][] {
  const named = output.flatMap((item): [string, Fields][] => (typeof item.id === 'string' ? [[item.id, item]] : []))
  const call = output.find(isClientCall)
  const state = output.findLast(({ encrypted_content }) => isPacked(encrypted_content))
  const name = call && state && stateNames(body, [...input, call]).get(call)
  return name ? [...named, [name, state]] : named
}

/** What was kept came partly from a model's server, so it is checked like a client's input. */
function checked(item: Fields): Fields {
  return parse(itemSchema, item, 'An item of an earlier response') as object as Fields
}

export async function resolveInput(body: ResponsesBody, history: ResponseHistory): Promise<ResolvedInput> {
  const { input, previous_response_id: previous, prompt, conversation, store } = body
  if ((input ?? []).length === 0 && input !== '' && !previous && !prompt && !conversation) {
    throw new ApiError(400, 'missing_field', 'The body lacks "input", or it is empty.', 'input')
  }
  const given = (typeof input === 'string' ? [{ role: 'user', content: input }] : (input ?? [])) as Fields[]
  const isWanted = (item: Fields): boolean => isReference(item) || (store !== false && lacksContent(item))
  // Some clients echo no reasoning for a model whose name they do not know, and several providers then refuse its calls.
  const dropsReasoning = store !== false && !given.some((item) => item.type === 'reasoning' || isReference(item))
  const bareCalls = stateNames(body, dropsReasoning && given.some(isClientCall) ? given : [])
  const ids = [...given.filter(isWanted).map(({ id }) => stringOf(id)), ...bareCalls.values()]
  if (!previous && ids.length === 0) return { earlier: [], own: given }

  const { earlier, items } = await history.load(body.model, previous ?? undefined, ids)
  if (!earlier) {
    const message = `Previous response with id ${quote(previous)} not found. ${history.describeLimits()} Send the whole conversation.`
    throw new ApiError(400, 'previous_response_not_found', message, 'previous_response_id')
  }
  const own = given.flatMap((item, index): Fields[] => {
    const state = bareCalls.has(item) && items.get(bareCalls.get(item) ?? '')
    if (state) return [...state, item]
    const found = isWanted(item) ? items.get(stringOf(item.id)) : undefined
    if (found || !isReference(item)) return found?.map(checked) ?? [item]
    const why = found === null ? "Its model's server gave two items that id." : history.describeLimits()
    const message = `Item with id ${quote(item.id)} not found. ${why} Set store: false, so that the client sends items whole.`
    throw new ApiError(400, 'item_not_found', message, `input[${index}]`)
  })
  return { earlier: earlier.map(checked), own }
}
