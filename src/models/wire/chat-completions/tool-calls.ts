import { type Fields, isJsonObject, stringOf, tryParseJson } from '../../../core/json.ts'
import type { ToolCall } from '../../../core/messages.ts'
import type { Delta, Reply } from '../../model.ts'
import { echoableName, readArguments, type WrittenCall } from '../tool-arguments.ts'
import { mergeFields } from './merge.ts'

const ID_CHARACTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789'

type CallDelta = NonNullable<Delta['tool_calls']>[number]

interface PartialToolCall extends WrittenCall {
  /** The server's own id and index, by which its later deltas find this call. */
  serverId: string
  serverIndex: unknown
  /** Further fields, such as Gemini's thought signature. */
  rest: Fields
  /** Whether its name came again after its arguments were complete, which may start a second call of the same tool. */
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
function newToolCallId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(9))
  return Array.from(bytes, (byte) => ID_CHARACTERS[byte % ID_CHARACTERS.length]).join('')
}

/** The call that a delta continues, or undefined if it opens one. */
function continued(
  partials: PartialToolCall[],
  index: unknown,
  id: string,
  name: string,
  text: string,
): PartialToolCall | undefined {
  const sameId = id ? partials.filter((partial) => partial.serverId === id) : []
  const atIndex = partials.findLast((partial) => partial.serverIndex === index)
  const newIndex = index !== undefined && !atIndex
  if (name && newIndex) return undefined
  if (id && sameId.length === 0 && (newIndex || (name && (atIndex ?? partials.at(-1))?.name))) return undefined

  const partial = sameId.findLast((each) => each.serverIndex === index) ?? sameId.at(-1) ?? atIndex ?? partials.at(-1)
  if (!partial?.name || !(name || partial.namedAgain)) return partial
  // With neither a new id nor a new index, only the name and the arguments can tell a second call from the first.
  if (name && name !== partial.name) return undefined
  if (!partial.written.trimEnd().endsWith('}') || !isJsonObject(tryParseJson(partial.written))) return partial
  partial.namedAgain = true
  return text.trim() ? undefined : partial
}

/** Builds a reply's tool calls. `usedIds` are those of the conversation so far, which no new call may repeat. */
export function createAssembler(
  offered: readonly string[],
  usedIds: () => Set<string>,
  repairs: Set<string>,
): CallAssembler {
  const partials: PartialToolCall[] = []

  /** Whether a call so far has only the start of a tool's name, which would still be so with `more` added. */
  function awaitsName({ name, written }: PartialToolCall, more = ''): boolean {
    return !written && !offered.includes(name) && offered.some((tool) => tool.startsWith(name + more))
  }

  function open(call: WrittenCall, serverId = '', serverIndex?: unknown): PartialToolCall {
    const partial = { ...call, serverId, serverIndex, rest: {}, sent: 0 }
    partials.push(partial)
    return partial
  }

  function push(piece: Fields, whole: boolean): void {
    const { index: givenIndex, id: givenId, type: _type, function: called, ...others } = piece
    const { name: _name, arguments: _arguments, ...rest } = others
    const source = isJsonObject(called) ? called : piece
    const values = source.arguments ?? ''
    if (typeof values !== 'string') repairs.add('object_arguments')
    const text = typeof values === 'string' ? values : JSON.stringify(values)
    const id = typeof givenId === 'number' ? String(givenId) : stringOf(givenId)
    const name = stringOf(source.name)
    const index = givenIndex ?? undefined

    const last = whole ? undefined : partials.at(-1)
    const sameCall = last && last.serverIndex === index && (!id || id === last.serverId)
    const restOfName = sameCall && name !== '' && awaitsName(last, name)
    if (restOfName) last.name += name

    let partial = whole ? undefined : continued(partials, index, id, restOfName ? '' : name, text)
    if (!partial) {
      if (!id && !name && !text) return
      if (!whole && index !== partials.length) repairs.add('call_index')
      const twin = partials.at(-1)
      partial = open({ name: name || (twin?.namedAgain ? twin.name : ''), written: '' }, id, index)
    }
    partial.name ||= name
    partial.serverId ||= id
    // Some servers open every call with `{}`, and then send its real arguments.
    if (partial.written === '{}' && text.startsWith('{')) partial.written = ''
    partial.written += text
    mergeFields(partial.rest, rest)
  }

  /** A call's id, which is fixed the first time that it is asked for. */
  function idOf(partial: PartialToolCall): string {
    if (partial.id) return partial.id
    const used = usedIds()
    partial.id = partial.serverId && !used.has(partial.serverId) ? partial.serverId : newToolCallId()
    if (partial.id !== partial.serverId) repairs.add('call_id')
    used.add(partial.id)
    return partial.id
  }

  /** The part of `text` that has not been passed on. A call's first delta also announces its id and name. */
  function deltaOf(partial: PartialToolCall, index: number, text: string): CallDelta {
    const piece = text.slice(partial.sent)
    partial.sent = text.length
    if (partial.id) return { index, function: { arguments: piece } }
    const name = echoableName(partial.name)
    return { index, id: idOf(partial), type: 'function', function: { name, arguments: piece } }
  }

  function flush(): CallDelta[] {
    const deltas: CallDelta[] = []
    for (const [index, partial] of partials.entries()) {
      // Stock clients need calls to be announced in order.
      if (!partial.name || awaitsName(partial)) break
      // Arguments that open any other way than an object does may need repair, so they wait for the end.
      const text = /^\s*\{/.test(partial.written) && partial.written !== '{}' ? partial.written : ''
      if (!partial.id || text.length > partial.sent) deltas.push(deltaOf(partial, index, text))
    }
    return deltas
  }

  function end(cutOff: boolean): ReturnType<CallAssembler['end']> {
    const broken: NonNullable<Reply['brokenCalls']> = Object.create(null)
    const deltas: CallDelta[] = []
    const calls = partials.map((partial, index): ToolCall => {
      const { written, rest } = partial
      const cut = cutOff && index === partials.length - 1 && !isJsonObject(tryParseJson(written))
      const values = cut || partial.problem ? undefined : readArguments(written, repairs)
      const text = values ?? written
      if (!partial.id || text.length > partial.sent || Object.keys(rest).length > 0) {
        deltas.push({ ...rest, ...deltaOf(partial, index, text) })
      }
      const id = idOf(partial)
      if (values === undefined) {
        const problem = cut ? 'The reply was cut off inside this call.' : 'The arguments are not a valid JSON object.'
        broken[id] = { problem: partial.problem ?? problem, written }
      }
      const name = echoableName(partial.name)
      return { id, type: 'function', function: { name, arguments: values ?? '{}' }, ...rest }
    })
    return { calls, broken: { ...broken }, deltas }
  }

  return {
    get count() {
      return partials.length
    },
    push,
    add: (call) => void open(call, newToolCallId()),
    flush,
    end,
  }
}
