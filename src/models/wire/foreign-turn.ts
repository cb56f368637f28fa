import { type Fields, fieldsOf } from '../../core/json.ts'
import { isThinking } from './messages/blocks.ts'
import { isClientCall } from './responses/items.ts'

/**
 * Responses items or Messages turns as another model than their writer may see them: whole, but without the reasoning.
 * Messages and calls lose their ids too, by which OpenAI would ask for that reasoning.
 */
export function withoutReasoning(originals: Fields[]): Fields[] {
  return originals.flatMap((original) => {
    const { id: _, ...withoutId } = original
    const { type, role, content } = original
    if (type === 'reasoning') return []
    if (role !== 'assistant' && !isClientCall(original)) return [original]
    if (!Array.isArray(content)) return [withoutId]
    const shown = content.filter((block) => !isThinking(fieldsOf(block)))
    return shown.length > 0 ? [{ ...withoutId, content: shown }] : []
  })
}
