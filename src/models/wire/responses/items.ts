// What Rostrum reads in the items of Responses.

import { type Fields, isJsonObject, stringOf } from '../../../core/json.ts'

export function objectsIn(list: unknown): Fields[] {
  return Array.isArray(list) ? list.filter(isJsonObject) : []
}

/** A call that the client runs, and that a chat tool call can stand for. */
export function isClientCall({ type }: Fields): boolean {
  return type === 'function_call' || type === 'custom_tool_call'
}

/** The words of a message's parts of one type. */
function wordsOf(item: Fields, type: string, field: string): string {
  if (item.type !== 'message') return ''
  return objectsIn(item.content)
    .map((part) => (part.type === type ? stringOf(part[field]) : ''))
    .join('')
}

export function textOfItems(items: Fields[]): string {
  return items.map((item) => wordsOf(item, 'output_text', 'text')).join('')
}

export function refusalOfItems(items: Fields[]): string {
  return items.map((item) => wordsOf(item, 'refusal', 'refusal')).join('')
}

/** Open models give their reasoning itself, and OpenAI's a summary of it. */
export function reasoningOfItems(items: Fields[]): string {
  const parts = items.flatMap(({ type, content, summary }) => {
    if (type !== 'reasoning') return []
    return objectsIn(content).length > 0 ? objectsIn(content) : objectsIn(summary)
  })
  return parts.map(({ text }) => stringOf(text)).join('\n\n')
}
