import { type Fields, fieldsOf, isJsonObject, stringOf } from '../../../core/json.ts'

/** Fields whose text comes in pieces. Any other string is whole each time it comes. */
const PIECEWISE = new Set(['reasoning', 'reasoning_content', 'refusal', 'arguments', 'transcript'])

/** Joins the pieces of OpenRouter's reasoning blocks, whose signature is good only for a block's whole text. */
function appendDetail(details: unknown[], next: unknown): unknown[] {
  const last = details.at(-1)
  const piece = fieldsOf(next)
  const text = piece.type === 'reasoning.summary' ? 'summary' : 'text'
  const continues = isJsonObject(last) && last.type === piece.type && last.index === piece.index && !last.signature
  if (!continues || piece.type === 'reasoning.encrypted') return [...details, next]
  const filled = Object.entries(piece).filter(([, value]) => value !== null && value !== '')
  const joined = { ...last, ...Object.fromEntries(filled), [text]: stringOf(last[text]) + stringOf(piece[text]) }
  return [...details.slice(0, -1), joined]
}

function mergeValue(name: string, before: unknown, next: unknown): unknown {
  if (Array.isArray(next)) {
    const list = Array.isArray(before) ? before : []
    if (name === 'reasoning_details') return next.reduce(appendDetail, list)
    for (const item of next) list.push(item)
    return list
  }
  if (isJsonObject(next)) return mergeFields(fieldsOf(before), next)
  return PIECEWISE.has(name) && typeof before === 'string' ? before + next : next
}

/** Adds a chunk's fields to those of the chunks before it. */
export function mergeFields(target: Fields, piece: Fields): Fields {
  for (const [name, value] of Object.entries(piece)) {
    if (value === null || value === undefined || name === '__proto__') continue
    target[name] = mergeValue(name, Object.hasOwn(target, name) ? target[name] : undefined, value)
  }
  return target
}
