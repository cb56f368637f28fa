// A router needs to know which of its models wrote a turn. In a reply that is otherwise passed on as it is, its mark
// goes at the end of each tool call's id and each signature.

import type { Fields } from '../../../core/json.ts'

const SEPARATOR = '|rostrum'

function signedFieldOf({ type }: Fields): string | undefined {
  if (type === 'redacted_thinking') return 'data'
  return type === 'thinking' || type === 'signature_delta' ? 'signature' : undefined
}

/** Takes a block, or a delta of one. */
export function withMark(block: Fields, mark: string): Fields {
  if (!mark) return block
  if (block.type === 'tool_use') return { ...block, id: `${block.id}${mark}` }
  const field = signedFieldOf(block)
  return field && block[field] ? { ...block, [field]: `${block[field]}${SEPARATOR}${mark}` } : block
}

/** The block with the signature that its model gave it, and the mark that it had, if any. */
export function takeMark(block: Fields): { block: Fields; mark?: string | undefined } {
  const field = signedFieldOf(block)
  const signed = field && block[field]
  if (!field || typeof signed !== 'string' || !signed.includes(SEPARATOR)) return { block }
  const [signature, mark] = signed.split(SEPARATOR)
  return { block: { ...block, [field]: signature }, mark }
}
