import { unicodeEscape } from '../core/control-characters.ts'
import type { Diagnosis, Grade, OutcomeRecord, Trace } from '../core/episode-result.ts'
import { SWALLOWED_TOKENS } from '../core/messages.ts'

/** A diagnosis is stored with every failed episode, so it names only the first few findings and fields. */
const MAX_NAMED = 3
const MAX_CHARACTERS = 160

/** Control characters, lone surrogates, and the characters that change the direction of text. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu

/** A diagnosis quotes the model, and must be one line that is safe to show on a page, in a file or in a terminal. */
function printableLine(text: string): string {
  return text.replace(UNPRINTABLE, (character) => (/\s/.test(character) ? ' ' : unicodeEscape(character)))
}

function clip(text: string): string {
  return text.length > MAX_CHARACTERS ? `${text.slice(0, MAX_CHARACTERS).toWellFormed()}…` : text
}

function clippedJson(value: unknown): string {
  return clip(JSON.stringify(value) ?? 'nothing')
}

function joinFirstFew(items: string[], separator: string): string {
  const rest = items.length - MAX_NAMED
  return [...items.slice(0, MAX_NAMED), ...(rest > 0 ? [`and ${rest} more`] : [])].join(separator)
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null
}

/** Each field that differs, followed down into nested records so that the message names the value itself. */
function differences(actual: unknown, expected: unknown, path = ''): string[] {
  if (isObject(actual) && isObject(expected)) {
    const names = new Set([...Object.keys(expected), ...Object.keys(actual)])
    return [...names].flatMap((name) => differences(actual[name], expected[name], path ? `${path}.${name}` : name))
  }
  return actual === expected ? [] : [`${path} ${clippedJson(actual)} instead of ${clippedJson(expected)}`]
}

function describeAction(record: OutcomeRecord): string {
  return `${record.verb ?? 'recorded'} ${clip(record.label)}`
}

/** Removes and returns the candidate that is most like `wanted`, of those that agree with it in the `same` properties. */
function takeNearest(
  pool: OutcomeRecord[],
  wanted: OutcomeRecord,
  same: ('kind' | 'subject')[],
): OutcomeRecord | undefined {
  const fits = (candidate: OutcomeRecord): boolean => same.every((name) => candidate[name] === wanted[name])
  const distance = (candidate: OutcomeRecord): number => differences(candidate.fields, wanted.fields).length
  const [nearest] = pool.filter(fits).sort((first, second) => distance(first) - distance(second))
  if (nearest) pool.splice(pool.indexOf(nearest), 1)
  return nearest
}

/** Pairs each missing record with the one made in its place, and lists the most informative kinds of finding first. */
function stateFindings({ missing, unexpected, untold }: Grade): Diagnosis[] {
  const unpaired = [...unexpected]
  const details: Diagnosis[] = []
  const unmatched: OutcomeRecord[] = []
  for (const wanted of missing) {
    const made = takeNearest(unpaired, wanted, ['kind', 'subject'])
    if (made) {
      const wrong = joinFirstFew(differences(made.fields, wanted.fields), ', ')
      const text = wrong ? `${describeAction(made)} with ${wrong}` : describeWrongRecord(made, wanted)
      details.push({ kind: 'wrong_detail', text })
    } else unmatched.push(wanted)
  }

  const choices: Diagnosis[] = []
  const steps: Diagnosis[] = []
  for (const wanted of unmatched) {
    const made = takeNearest(unpaired, wanted, ['kind'])
    if (made) choices.push({ kind: 'wrong_choice', text: describeWrongRecord(made, wanted) })
    else steps.push({ kind: 'missing_step', text: `never ${describeAction(wanted)}` })
  }

  const extras = unpaired.map(
    (made): Diagnosis => ({ kind: 'unwanted_action', text: `${describeAction(made)}, which was not asked for` }),
  )
  const facts = untold.map((fact): Diagnosis => ({ kind: 'fact_not_told', text: `never said ${clippedJson(fact)}` }))
  return [...choices, ...extras, ...details, ...steps, ...facts]
}

function describeWrongRecord(made: OutcomeRecord, wanted: OutcomeRecord): string {
  return `${describeAction(made)}; expected ${clip(wanted.label)}`
}

function badCalls(failedCalls: Trace['failedCalls']): Diagnosis | undefined {
  const last = failedCalls.at(-1)
  if (!last) return undefined
  const which =
    failedCalls.length === 1 ? 'a tool call was refused' : `${failedCalls.length} tool calls were refused, last`
  return { kind: 'bad_tool_calls', text: `${which} (${clip(last.name)}: ${clip(last.problem)})` }
}

/** A last reply that came empty although the model wrote something. */
function swallowedCall({ messages }: Trace): Diagnosis | undefined {
  const tokens = messages.at(-1)?.[SWALLOWED_TOKENS]
  if (typeof tokens !== 'number') return undefined
  const text = `wrote ${tokens} tokens that came as an empty reply: its server probably swallowed a broken tool call`
  return { kind: 'bad_tool_calls', text }
}

/** What ended the episode before the model was done, if anything did. */
function interruption({ ending, turns, maxOutputTokens, failedCalls }: Trace): Diagnosis | undefined {
  const atCap = maxOutputTokens ? ` at ${maxOutputTokens} tokens` : ''
  switch (ending) {
    case 'turn_limit':
      return { kind: 'turn_limit', text: `was still going at the limit of ${turns} ${turns === 1 ? 'turn' : 'turns'}` }
    case 'cost_limit':
      return { kind: 'cost_limit', text: 'reached the cost limit of an episode' }
    case 'cut_off':
      return { kind: 'cut_off_reply', text: `its reply was cut off${atCap}` }
    case 'error_limit':
      return badCalls(failedCalls) ?? { kind: 'bad_tool_calls', text: 'too many tool calls were refused' }
    default:
      return undefined
  }
}

/** The refused calls of tools that the model never went on to call properly. */
function unrecoveredCalls({ messages, failedCalls }: Trace): Trace['failedCalls'] {
  const lastCallOf = new Map(
    messages.flatMap(({ tool_calls = [] }) => tool_calls.map((call) => [call.function.name, call.id])),
  )
  const refused = new Set(failedCalls.map(({ id }) => id))
  const finalCall = messages.findLast(({ tool_calls }) => tool_calls?.length)?.tool_calls?.at(-1)
  // A model that went on to other work after a refusal did not fail because of it.
  if (finalCall && !refused.has(finalCall.id)) return []
  return failedCalls.filter(({ name, id }) => refused.has(lastCallOf.get(name) ?? id))
}

/**
 * Why an episode failed, from its state difference and its trace alone. The kind is that of the cause: a limit or a
 * refused call explains what was left undone, but it does not excuse a wrong action.
 */
export function diagnose(grade: Grade, trace: Trace): Diagnosis {
  const findings = [...(grade.diagnosis ? [grade.diagnosis] : []), ...stateFindings(grade)]
  const onlyOmissions = findings.every(({ kind }) => kind === 'missing_step' || kind === 'fact_not_told')
  const noWrongAction = onlyOmissions || findings.every(({ kind }) => kind === 'wrong_answer')
  const cause =
    interruption(trace) ??
    (noWrongAction ? swallowedCall(trace) : undefined) ??
    (onlyOmissions ? badCalls(unrecoveredCalls(trace)) : undefined)
  const all = cause ? [cause, ...findings] : findings
  const [first] = all
  if (!first) return { kind: 'wrong_answer', text: 'the suite failed it, and gave no reason' }

  const texts = all.map(({ text }) => printableLine(text))
  const calledNothing = first.kind === 'missing_step' && !trace.messages.some(({ tool_calls }) => tool_calls?.length)
  return { kind: first.kind, text: `${calledNothing ? 'called no tool; ' : ''}${joinFirstFew(texts, '; ')}` }
}
