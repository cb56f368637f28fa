import type { Grade, Trace } from '../../core/episode-result.ts'
import { ApiError, quote } from '../../core/errors.ts'
import { type Message, type ToolDefinition, textOf } from '../../core/messages.ts'
import type { Script } from '../../models/model.ts'
import { diagnosisOf } from '../../scoring/diagnosis-text.ts'
import type { Environment, Judge, Suite, Task } from '../suite.ts'
import type { Domain } from './bundle.ts'
import { runChecks, toGrade } from './grade.ts'
import { judgeAssertions } from './judge.ts'
import { agentPrompt, type Mode, userPrompt } from './prompts.ts'
import { needsJudge, type Tau2Task } from './task.ts'
import { loadsArguments, startTask, type TaskState } from './task-state.ts'
import { object, toolFailure } from './toolkit.ts'

const EPISODE_LIMITS = { steps: 200, failedCalls: 10 }
const PARAMS = { temperature: 0 }
const GREETING = 'Hi! How can I help you today?'
const STOP = '###STOP###'
const USER_STOPS = [STOP, '###TRANSFER###', '###OUT-OF-SCOPE###']

const DONE: ToolDefinition = {
  type: 'function',
  function: { name: 'done', description: 'Close the ticket, which ends your work.', parameters: object({}) },
}

export function suiteId({ name }: Pick<Domain, 'name'>, { solo, workflow }: Mode): string {
  return `tau2-${name}${workflow ? '-workflow' : ''}${solo ? '-solo' : ''}`
}

export function agentTools({ world: { toolkits }, solo }: TaskState): ToolDefinition[] {
  return [...toolkits.agent.definitions(), ...(solo ? [...toolkits.user.definitions(), DONE] : [])]
}

function callsDone({ tool_calls }: Message): boolean {
  return tool_calls?.some((call) => call.function.name === DONE.function.name) ?? false
}

function userStops(message: Message): boolean {
  return !message.tool_calls?.length && USER_STOPS.some((token) => textOf(message).includes(token))
}

function solutionOf({ task, solo }: TaskState): Script {
  const calls = task.actions.map(({ name, by, arguments: argumentText }) => ({
    name,
    arguments: loadsArguments(argumentText),
    by: solo ? ('agent' as const) : by,
  }))
  return {
    calls: solo ? [...calls, { name: DONE.function.name, arguments: {} }] : calls,
    reply: task.facts.join('; ') || 'That is all done.',
  }
}

async function grade(state: TaskState, trace: Trace, judge: Judge | undefined): Promise<Grade> {
  const last = trace.messages.at(-1)
  if (trace.ending === 'reply' && last && textOf(last).trim() === '') {
    throw new Error("The agent's message was blank. τ²-bench does not grade such an episode, but runs it again.")
  }
  const messages = trace.messages.map((message) =>
    state.solo && callsDone(message) ? { role: message.role, content: STOP } : message,
  )
  // An evaluation without a judge is refused, so only the suite check comes here without one.
  const isJudged = judge && trace.ending === 'stop' && needsJudge(state.task)
  const judgements = isJudged ? await judgeAssertions(judge, state.task.claims, { ...trace, messages }) : []
  const verdict = toGrade(state, runChecks(state, messages, judgements), trace.ending)
  if (trace.ending !== 'reply') return verdict
  return { ...verdict, diagnosis: diagnosisOf('missing_step', { type: 'message_for_tool_call' }) }
}

function openEpisode(domain: Domain, mode: Mode, task: Tau2Task): Environment {
  const state = startTask({ open: domain.open, task, solo: mode.solo })
  const system: Message = { role: 'system', content: agentPrompt(domain, mode, task) }
  const common = {
    tools: agentTools(state),
    limits: EPISODE_LIMITS,
    call: ({ by, name, arguments: argumentText }) => state.call(by, name, argumentText),
    refuse: (problem) => toolFailure(problem).content,
    grade: (trace, judge) => grade(state, trace, judge),
    scripts: async () => ({ solution: solutionOf(state) }),
  } satisfies Partial<Environment>
  if (mode.solo) {
    // Several providers refuse a conversation that is only a system message.
    const messages: Message[] = [system, { role: 'user', content: 'Resolve the ticket.' }]
    return { ...common, messages, params: { ...PARAMS, tool_choice: 'required' }, stops: callsDone }
  }
  return {
    ...common,
    messages: [system, { role: 'assistant', content: GREETING }],
    params: PARAMS,
    user: { system: userPrompt(domain, task), tools: state.world.toolkits.user.definitions(), params: PARAMS },
    stops: (message, by) => by === 'user' && userStops(message),
  }
}

function describeTask(task: Tau2Task, { solo }: Mode): Task {
  return {
    id: task.id,
    prompt: (solo && task.ticket) || task.reason,
    summary: task.purpose ?? undefined,
    needs: [...(solo ? [] : ['user' as const]), ...(needsJudge(task) ? ['judge' as const] : [])],
  }
}

export function describeSuite({ name }: Domain, { solo, workflow }: Mode): string {
  const policy = workflow ? ' under its workflow policy' : ''
  return `τ²-bench's ${name} domain${policy}, ${solo ? 'in solo mode: a ticket and no user' : 'with a simulated user'}.`
}

export function tau2Suite(domain: Domain, mode: Mode, version: string): Suite {
  const id = suiteId(domain, mode)
  return {
    id,
    version,
    kind: 'tau2',
    description: describeSuite(domain, mode),
    tasks: Array.from(domain.tasks.values(), (task) => describeTask(task, mode)),
    splits: domain.splits,
    defaultSplit: domain.splits.base ? 'base' : undefined,
    hasVariants: false,
    // Every turn is a step, so the limit on steps is always met first.
    maxTurns: EPISODE_LIMITS.steps,
    distractors: [],
    checkHints: { isPublishedBenchmark: true },
    async open(start) {
      const task = domain.tasks.get(start.task)
      if (!task) throw new ApiError(404, 'unknown_task', `${id} has no task ${quote(start.task)}.`, 'task')
      return openEpisode(domain, mode, task)
    },
  }
}
