// One run of the user's program, and then of the user's check.

import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Handout, ProgramOutcome } from '../../evaluations/program/exchange.ts'
import { environmentOf, execute, type Server } from './execute.ts'

export interface Commands {
  run: string
  verify?: string | undefined
}

const ERROR_LENGTH = 200

function verdictOf(check: ProgramOutcome): { verified: boolean } | { verifyError: string } {
  if ('timedOut' in check) return { verifyError: 'It ran out of time.' }
  if (check.exitCode === 0 || check.exitCode === 1) return { verified: check.exitCode === 0 }
  const ending = check.output?.trim().slice(-ERROR_LENGTH)
  return { verifyError: `It exited with ${check.exitCode}, where 0 accepts and 1 rejects: ${ending}` }
}

/** Undefined if `signal` ended it. The check gets what the program printed, and never its exit status, which grades it. */
export async function runOnce(
  { run, verify }: Commands,
  handout: Handout,
  server: Server,
  signal: AbortSignal,
  beforeCheck: () => Promise<unknown>,
): Promise<ProgramOutcome | undefined> {
  const scratch = await mkdtemp(join(tmpdir(), 'rostrum-episode-'))
  try {
    const surroundings = { env: environmentOf(handout, server, scratch), key: server.key }
    const outcome = await execute(run, handout, surroundings, signal)
    if (verify === undefined || !outcome || 'timedOut' in outcome || outcome.exitCode > 1) return outcome
    await beforeCheck()
    const check = await execute(
      verify,
      { ...handout, task: { ...handout.task, output: outcome.stdout } },
      surroundings,
      signal,
    )
    return check && { ...outcome, ...verdictOf(check) }
  } finally {
    // What a program has made read-only must not cost the episode its outcome.
    await rm(scratch, { recursive: true, force: true }).catch(() => undefined)
  }
}
