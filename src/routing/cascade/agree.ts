// Asks a cascade's members in turn, until two give the same answer.

import { type ComparableAnswer, comparableAnswer } from '../../episodes/comparable-answer.ts'
import type { CallContext, ChatRequest, Reply } from '../../models/model.ts'
import { choicesAskedFor } from '../../models/params.ts'
import { recoverableIfConstraint, recoverableIfModelFault, tryJournaled, tryStreaming } from '../../tools/recovery.ts'
import { takeTurn } from '../handover.ts'

type Vote = { member: string } & (
  | (ComparableAnswer & { reply: Reply })
  | { form: 'failed'; answer: null; error: string }
)

const UNUSABLE = { empty: 'gave an empty reply', cut: 'was cut off', broken: 'gave a broken reply' }

function describe(vote: Vote): string {
  if (vote.form === 'failed') return `${vote.member} failed (${vote.error})`
  if (vote.answer === null) return `${vote.member} ${UNUSABLE[vote.form]}`
  return `${vote.member} ${vote.form === 'prose' ? 'wrote prose' : `gave ${vote.answer}`}`
}

/** A member's reply is held back from a streaming client, since it may not be accepted. */
async function castVote(member: string, place: number, request: ChatRequest, given: CallContext): Promise<Vote> {
  const context = { ...given, onDelta: undefined, path: `${given.path}/vote/${place}` }
  const ask = async (): Promise<Reply> => takeTurn(await context.host.resolve(member), request, context)
  const tried = await tryJournaled(context, ask, recoverableIfModelFault)
  if ('failure' in tried) return { member, form: 'failed', answer: null, error: tried.failure.message }
  return { member, reply: tried.value, ...comparableAnswer(request, tried.value) }
}

/** Waits for all even if one throws, so that each call is billed and journaled before the work ends. */
async function together(votes: Promise<Vote>[]): Promise<Vote[]> {
  await Promise.allSettled(votes)
  return Promise.all(votes)
}

/** The latest vote and the earlier one that it agrees with, if there is one. */
function agreementIn(votes: Vote[]): [Vote & { reply: Reply }, Vote] | undefined {
  const latest = votes.at(-1)
  const earlier = votes.find(({ answer }) => answer !== null && answer === latest?.answer)
  return latest && earlier && earlier !== latest && 'reply' in earlier ? [earlier, latest] : undefined
}

const isAllProse = (votes: Vote[]): boolean => votes.length > 0 && votes.every(({ form }) => form === 'prose')

async function gatherVotes(voters: string[], request: ChatRequest, context: CallContext): Promise<Vote[]> {
  // A lone voter could agree only with the last member, whose answer stands either way.
  if (voters.length < 2 || choicesAskedFor(request) > 1) return []
  const vote = (member: string, index: number): Promise<Vote> => castVote(member, index + 1, request, context)
  const votes = await together(voters.slice(0, 2).map(vote))
  for (const member of voters.slice(2)) {
    if (agreementIn(votes) || isAllProse(votes)) break
    votes.push(await vote(member, votes.length))
  }
  return votes
}

function withWarnings(reply: Reply, id: string, votes: Vote[]): Reply {
  const warnings = [
    ...(reply.warnings ?? []),
    ...votes.flatMap(({ form, member }) =>
      form === 'failed' ? `${id} went on without ${member}, whose calls failed.` : [],
    ),
    ...(isAllProse(votes) && !agreementIn(votes)
      ? [`${id} cannot compare replies in free prose, so its last member gave those, after the first two were paid.`]
      : []),
  ]
  return warnings.length > 0 ? { ...reply, warnings } : reply
}

function whyLast(votes: Vote[]): string {
  if (votes.length === 0) return 'No two replies could be compared before the last member.'
  if (isAllProse(votes)) return 'The replies are free prose, which cannot be compared.'
  return `No two agreed: ${votes.map(describe).join('; ')}.`
}

export async function askUntilAgreed(
  id: string,
  chain: string[],
  request: ChatRequest,
  context: CallContext,
): Promise<Reply> {
  const explain = (chose: string, reason: string): void =>
    context.explain({ path: context.path, by: id, chose, reason })
  const votes = await gatherVotes(chain.slice(0, -1), request, context)
  const [first, second] = agreementIn(votes) ?? []
  if (first && second) {
    explain(first.member, `${first.member} and ${second.member} agreed.`)
    return withWarnings(first.reply, id, votes)
  }

  const last = chain.at(-1) ?? ''
  explain(last, whyLast(votes))
  // Had the limit left no room for the last member from the start, the one before it would have answered.
  const fallback = votes.findLast((vote) => vote.answer !== null)
  const tried = await tryStreaming(
    { ...context, path: `${context.path}/last` },
    async (watched) => takeTurn(await context.host.resolve(last), request, watched),
    (error) => fallback && recoverableIfConstraint(error) && fallback,
  )
  if ('value' in tried) return withWarnings(tried.value, id, votes)
  explain(tried.failure.member, `maxCostUsd has no room left for ${last}.`)
  return withWarnings(tried.failure.reply, id, votes)
}
