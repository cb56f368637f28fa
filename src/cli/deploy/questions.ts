// What wrangler may have to ask the user. It asks nothing in a step whose output we read, and fails instead.
import { messageOf } from '../../core/errors.ts'
import { CliError, note } from '../output.ts'
import { hasTerminal, type Wrangler } from './wrangler.ts'

interface Question {
  /** Matches the error of a step that lacks the answer. */
  symptom: RegExp
  problem: string
  /** A command in which wrangler asks it, and after which the answer holds for all others. */
  command: string[]
  notice?: string
  remedy: string
}

export const SIGN_IN: Question = {
  // `whoami` has no other job, and its words depend on how the sign-in went wrong.
  symptom: /^/,
  problem: 'Wrangler is not signed in to Cloudflare.',
  command: ['login'],
  remedy: 'Set CLOUDFLARE_API_TOKEN, or run this in a terminal to sign in.',
}

export const ACCOUNT: Question = {
  symptom: /More than one account/,
  problem: 'You have more than one Cloudflare account.',
  command: ['d1', 'list'],
  remedy: 'Set CLOUDFLARE_ACCOUNT_ID to one of the ids below, or run this in a terminal to choose.',
}

export const SUBDOMAIN: Question = {
  symptom: /workers\.dev subdomain/,
  problem: 'This Cloudflare account has no workers.dev subdomain.',
  // `deploy` asks only after its upload, which Cloudflare refuses to an account without one (error 10063).
  command: ['triggers', 'deploy'],
  notice:
    'Wrangler will ask for one. If it then says that the Worker does not exist, ignore that: it is deployed next.',
  remedy: "Open Workers & Pages in Cloudflare's dashboard to get one, or run this in a terminal to choose one.",
}

/** Runs a step. If it fails for want of an answer, wrangler asks on the terminal, once, and the step runs again. */
export function askingIfNeeded<Result>(wrangler: Wrangler, question: Question, step: () => Result): Result {
  const { symptom, problem, command, notice = '', remedy } = question
  function attempt(mayAsk: boolean): Result {
    try {
      return step()
    } catch (error) {
      if (!symptom.test(messageOf(error))) throw error
      if (!mayAsk) throw new CliError(`${problem} ${remedy}\n\n${messageOf(error)}`)
    }
    note(`${problem} ${notice}`.trim())
    wrangler.interact(command)
    return attempt(false)
  }
  return attempt(hasTerminal())
}
