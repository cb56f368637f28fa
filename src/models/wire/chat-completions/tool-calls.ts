import { type Fields, fieldsOf, isFields, stringOf, tryParseJson } from '../../../core/json.ts'
import type { ToolCall } from '../../../core/messages.ts'
import type { Delta, Reply } from '../../model.ts'
import { echoableName, readArguments, type WrittenCall } from '../tool-arguments.ts'
import { mergeFields } from './merge.ts'

const ID_CHARACTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789'

type CallDelta = NonNullable<Delta['tool_calls']>[number]

interface PartialToolCall extends WrittenCall {
  /** The server's own id and index, by which its later deltas find this call. */
  theirId: string
  theirIndex: unknown
  /** Further fields, such as Gemini's thought signature. */
  rest: Fields
  /** Whether its name came again after its arguments were complete, which may be the start of a twin. */
  namedAgain?: boolean
  /** Set once the call has been announced, with how much of `written` has been passed on. */
  id?: string
  sent: number
}

export interface CallAssembler {
  readonly count: number
  /** Takes a call of a whole message, or a delta of one. */
  push(piece: Fields, whole: boolean): void
  add(call: WrittenCall): void
  /** The deltas that have not been passed on yet and safely can be. */
  flush(): CallDelta[]
  end(cutOff: boolean): { calls: ToolCall[]; broken: NonNullable<Reply['brokenCalls']>; deltas: CallDelta[] }
}

/** Nine letters or digits, the one form that every provider takes. */
function mintId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(9))
  return Array.from(bytes, (byte) => ID_CHARACTERS[byte % ID_CHARACTERS.length]).join('')
}

/** The call that a delta continues, or undefined if it opens one. */
function continued(
  drafts: PartialToolCall[],
  index: unknown,
  id: string,
  name: string,
  text: string,
): PartialToolCall | undefined {
  const sameId = id ? drafts.filter((draft) => draft.theirId === id) : []
  const atIndex = drafts.findLast((draft) => draft.theirIndex === index)
  const newIndex = index !== undefined && !atIndex
  if (name && newIndex) return undefined
  if (id && sameId.length === 0 && (newIndex || (name && (atIndex ?? drafts.at(-1))?.name))) return undefined

  const draft = sameId.findLast((each) => each.theirIndex === index) ?? sameId.at(-1) ?? atIndex ?? drafts.at(-1)
  if (!draft?.name || !(name || draft.namedAgain)) return draft
  // With neither a new id nor a new index, only the name and the arguments can tell a second call from the first.
  if (name && name !== draft.name) return undefined
  if (!draft.written.trimEnd().endsWith('}') || !isFields(tryParseJson(draft.written))) return draft
  draft.namedAgain = true
  return text.trim() ? undefined : draft
}

/** Builds a reply's tool calls. `usedIds` are those of the conversation so far, which no new call may repeat. */
export function createAssembler(
  offered: readonly string[],
  usedIds: () => Set<string>,
  repairs: Set<string>,
): CallAssembler {
  const drafts: PartialToolCall[] = []

  /** Whether a call so far has only the start of a tool's name, which would still be so with `more` added. */
  function awaitsName({ name, written }: PartialToolCall, more = ''): boolean {
    return !written && !offered.includes(name) && offered.some((tool) => tool.startsWith(name + more))
  }

  function open(call: WrittenCall, theirId = '', theirIndex?: unknown): PartialToolCall {
    const draft = { ...call, theirId, theirIndex, rest: {}, sent: 0 }
    drafts.push(draft)
    return draft
  }

  function push(piece: Fields, whole: boolean): void {
    const {
      index: givenIndex,
      id: givenId,
      type: _type,
      function: called,
      name: _name,
      arguments: _values,
      ...rest
    } = piece
    const source = isFields(called) ? called : piece
    const values = source.arguments ?? ''
    if (typeof values !== 'string') repairs.add('object_arguments')
    const text = typeof values === 'string' ? values : JSON.stringify(values)
    const id = typeof givenId === 'number' ? String(givenId) : stringOf(givenId)
    const name = stringOf(source.name)
    const index = givenIndex ?? undefined

    const last = whole ? undefined : drafts.at(-1)
    const sameCall = last && last.theirIndex === index && (!id || id === last.theirId)
    const restOfName = sameCall && name !== '' && awaitsName(last, name)
    if (restOfName) last.name += name

    let draft = whole ? undefined : continued(drafts, index, id, restOfName ? '' : name, text)
    if (!draft) {
      if (!id && !name && !text) return
      if (!whole && index !== drafts.length) repairs.add('call_index')
      const twin = drafts.at(-1)
      draft = open({ name: name || (twin?.namedAgain ? twin.name : ''), written: '' }, id, index)
    }
    draft.name ||= name
    draft.theirId ||= id
    // Some servers open every call with `{}`, and then send its real arguments.
    if (draft.written === '{}' && text.startsWith('{')) draft.written = ''
    draft.written += text
    mergeFields(draft.rest, rest)
  }

  function announce(draft: PartialToolCall): { id: string; head: Fields } {
    if (draft.id) return { id: draft.id, head: {} }
    const used = usedIds()
    draft.id = draft.theirId && !used.has(draft.theirId) ? draft.theirId : mintId()
    if (draft.id !== draft.theirId) repairs.add('call_id')
    used.add(draft.id)
    return { id: draft.id, head: { id: draft.id, type: 'function', function: { name: echoableName(draft.name) } } }
  }

  function deltaOf(draft: PartialToolCall, index: number, head: Fields, text: string): CallDelta {
    const piece = text.slice(draft.sent)
    draft.sent = text.length
    return { index, ...head, function: { ...fieldsOf(head.function), arguments: piece } }
  }

  function flush(): CallDelta[] {
    const deltas: CallDelta[] = []
    for (const [index, draft] of drafts.entries()) {
      // Stock clients need calls to be announced in order.
      if (!draft.name || awaitsName(draft)) break
      // Arguments that open any other way than an object does may need repair, so they wait for the end.
      const text = /^\s*\{/.test(draft.written) && draft.written !== '{}' ? draft.written : ''
      if (!draft.id || text.length > draft.sent) deltas.push(deltaOf(draft, index, announce(draft).head, text))
    }
    return deltas
  }

  function end(cutOff: boolean): ReturnType<CallAssembler['end']> {
    const broken: NonNullable<Reply['brokenCalls']> = Object.create(null)
    const deltas: CallDelta[] = []
    const calls = drafts.map((draft, index): ToolCall => {
      const { written, rest } = draft
      const { id, head } = announce(draft)
      const cut = cutOff && index === drafts.length - 1 && !isFields(tryParseJson(written))
      const values = cut || draft.problem ? undefined : readArguments(written, repairs)
      if (values === undefined) {
        const problem = cut ? 'The reply was cut off inside this call.' : 'The arguments are not a valid JSON object.'
        broken[id] = { problem: draft.problem ?? problem, written }
      }
      const text = values ?? written
      if (head.id || text.length > draft.sent || Object.keys(rest).length > 0) {
        deltas.push({ ...rest, ...deltaOf(draft, index, head, text) })
      }
      return { id, type: 'function', function: { name: echoableName(draft.name), arguments: values ?? '{}' }, ...rest }
    })
    return { calls, broken: { ...broken }, deltas }
  }

  return {
    get count() {
      return drafts.length
    },
    push,
    add: (call) => void open(call, mintId()),
    flush,
    end,
  }
}
