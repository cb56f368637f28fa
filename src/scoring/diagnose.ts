import type { Diagnosis, Grade, OutcomeRecord, Trace } from '../core/episode-result.ts'
import type { Finding, NamedRecord } from '../core/finding.ts'
import { SWALLOWED_TOKENS } from '../core/messages.ts'
import { diagnosisOf } from './diagnosis-text.ts'

/** A diagnosis is stored with every failed episode, so it names only the first few findings and fields. */
const MAX_NAMED = 3
const MAX_CHARACTERS = 160

/** A finding, and the kind of failure that it points to. */
interface Cause {
  kind: Diagnosis['kind']
  finding: Finding
}

type WrongField = Extract<Finding, { type: 'wrong_fields' }>['fields'][number]

function clip(text: string): string {
  return text.length > MAX_CHARACTERS ? `${text.slice(0, MAX_CHARACTERS).toWellFormed()}…` : text
}

function clippedJson(value: unknown): string | null {
  return value === undefined ? null : clip(JSON.stringify(value))
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null
}

/** Each field that differs, followed down into nested records so that the message names the value itself. */
function differences(actual: unknown, expected: unknown, path = ''): WrongField[] {
  if (isObject(actual) && isObject(expected)) {
    const names = new Set([...Object.keys(expected), ...Object.keys(actual)])
    return [...names].flatMap((name) => differences(actual[name], expected[name], path ? `${path}.${name}` : name))
  }
  return actual === expected ? [] : [{ path: clip(path), actual: clippedJson(actual), expected: clippedJson(expected) }]
}

function named({ verb = 'recorded', label, neutralLabel }: OutcomeRecord): NamedRecord {
  return { verb: clip(verb), label: clip(label), neutralLabel: neutralLabel && clip(neutralLabel) }
}

function wrongRecord(made: OutcomeRecord, wanted: OutcomeRecord): Finding {
  return { type: 'wrong_record', made: named(made), expected: named(wanted) }
}

function wrongDetail(made: OutcomeRecord, wanted: OutcomeRecord): Finding {
  const all = differences(made.fields, wanted.fields)
  if (all.length === 0) return wrongRecord(made, wanted)
  const fields = all.slice(0, MAX_NAMED)
  return { type: 'wrong_fields', made: named(made), fields, more: all.length - fields.length }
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
function stateFindings({ missing, unexpected, untold }: Grade): Cause[] {
  const unpaired = [...unexpected]
  const details: Cause[] = []
  const unmatched: OutcomeRecord[] = []
  for (const wanted of missing) {
    const made = takeNearest(unpaired, wanted, ['kind', 'subject'])
    if (made) details.push({ kind: 'wrong_detail', finding: wrongDetail(made, wanted) })
    else unmatched.push(wanted)
  }

  const choices: Cause[] = []
  const steps: Cause[] = []
  for (const wanted of unmatched) {
    const made = takeNearest(unpaired, wanted, ['kind'])
    if (made) choices.push({ kind: 'wrong_choice', finding: wrongRecord(made, wanted) })
    else steps.push({ kind: 'missing_step', finding: { type: 'missing_record', expected: named(wanted) } })
  }

  const extras = unpaired.map(
    (made): Cause => ({ kind: 'unwanted_action', finding: { type: 'unwanted_record', made: named(made) } }),
  )
  const facts = untold.map(
    (fact): Cause => ({ kind: 'fact_not_told', finding: { type: 'untold_fact', fact: clip(JSON.stringify(fact)) } }),
  )
  return [...choices, ...extras, ...details, ...steps, ...facts]
}

/** A suite's own explanation. One that gives only a text is quoted as it is. */
function suiteFindings({ diagnosis }: Grade): Cause[] {
  if (!diagnosis) return []
  const { kind, text, findings = [{ type: 'suite_reason', text }] } = diagnosis
  return findings.map((finding) => ({ kind, finding }))
}

function badCalls(failedCalls: Trace['failedCalls']): Cause | undefined {
  const last = failedCalls.at(-1)
  if (!last) return undefined
  const refusal = { count: failedCalls.length, tool: clip(last.name), problem: clip(last.problem) }
  return { kind: 'bad_tool_calls', finding: { type: 'refused_calls', ...refusal } }
}

/** A last reply that came empty although the model wrote something. */
function swallowedCall({ messages }: Trace): Cause | undefined {
  const tokens = messages.at(-1)?.[SWALLOWED_TOKENS]
  if (typeof tokens !== 'number') return undefined
  return { kind: 'bad_tool_calls', finding: { type: 'swallowed_call', tokens } }
}

/** What ended the episode before the model was done, if anything did. */
function interruption({ ending, turns, maxOutputTokens, failedCalls }: Trace): Cause | undefined {
  switch (ending) {
    case 'turn_limit':
      return { kind: 'turn_limit', finding: { type: 'turn_limit', turns } }
    case 'cost_limit':
      return { kind: 'cost_limit', finding: { type: 'cost_limit' } }
    case 'cut_off':
      return { kind: 'cut_off_reply', finding: { type: 'cut_off', tokens: maxOutputTokens } }
    case 'error_limit':
      return badCalls(failedCalls) ?? { kind: 'bad_tool_calls', finding: { type: 'too_many_refusals' } }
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
  const findings = [...suiteFindings(grade), ...stateFindings(grade)]
  const onlyOmissions = findings.every(({ kind }) => kind === 'missing_step' || kind === 'fact_not_told')
  const noWrongAction = onlyOmissions || findings.every(({ kind }) => kind === 'wrong_answer')
  const cause =
    interruption(trace) ??
    (noWrongAction ? swallowedCall(trace) : undefined) ??
    (onlyOmissions ? badCalls(unrecoveredCalls(trace)) : undefined)
  const all = cause ? [cause, ...findings] : findings
  const [first] = all
  if (!first) return diagnosisOf('wrong_answer', { type: 'no_reason' })

  const shown = all.slice(0, MAX_NAMED).map(({ finding }) => finding)
  if (all.length > MAX_NAMED) shown.push({ type: 'more', count: all.length - MAX_NAMED })
  const calledNothing = first.kind === 'missing_step' && !trace.messages.some(({ tool_calls }) => tool_calls?.length)
  if (calledNothing) shown.unshift({ type: 'no_tool_call' })
  return diagnosisOf(first.kind, ...shown)
}
