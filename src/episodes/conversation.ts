import type { Aside, Ending, Trace } from '../core/episode-result.ts'
import { type AssistantMessage, type Message, textOf } from '../core/messages.ts'
import type { Journal, Reply } from '../models/model.ts'
import type { Environment, Side, ToolResult } from '../suites/suite.ts'
import { type SimulatedUser, simulatedUser } from './simulated-user.ts'
import type { SuiteModelCall } from './suite-models.ts'

/** One turn of the agent, from a model or from an outside client. */
export type AgentTurn = Pick<Reply, 'message' | 'finishReason' | 'brokenCalls' | 'maxOutputTokens'>

export interface ConversationOptions {
  maxTurns: number
  journal: Journal
  /** Calls the model that plays the user. */
  askUser?: SuiteModelCall
}

/** An episode's conversation with its environment. Whoever produces the agent's turns, they all pass through `step`. */
export class Conversation {
  readonly messages: Message[]
  readonly asides: Aside[] = []
  readonly failedCalls: Trace['failedCalls'] = []
  ending: Ending | null = null
  turns = 0
  maxOutputTokens: number | undefined

  readonly #user: SimulatedUser | undefined
  #steps = 0
  #calls = 0
  #failures = 0

  constructor(
    readonly environment: Environment,
    private readonly options: ConversationOptions,
  ) {
    this.messages = [...environment.messages]
    this.#user = environment.user && simulatedUser(environment.user, environment.messages, options.askUser)
  }

  /** Lets a simulated user answer the suite's greeting. Call it once, before the first step. */
  async begin(): Promise<void> {
    if (this.messages.at(-1)?.role !== 'user') await this.#runUserTurn()
  }

  /** Takes the agent's turn, and returns the messages that answer it: tool results, or what the user says. */
  async step(turn: AgentTurn): Promise<Message[]> {
    const before = this.messages.push(turn.message)
    this.turns += 1
    this.#steps += 1
    this.maxOutputTokens = turn.maxOutputTokens
    await this.#respondTo(turn)
    if (!this.ending && this.turns >= this.options.maxTurns) this.ending = 'turn_limit'
    return this.messages.slice(before)
  }

  async #respondTo({ message, finishReason, brokenCalls }: AgentTurn): Promise<void> {
    const callsTools = Boolean(message.tool_calls?.length)
    const speaksToUser = this.#user !== undefined && !callsTools && textOf(message).trim() !== ''
    if (finishReason === 'length' && !speaksToUser) return this.#checkpoint('cut_off')
    if (this.environment.stops?.(message, 'agent')) return this.#checkpoint('stop')
    if (callsTools) {
      this.messages.push(...(await this.#runCalls(message, 'agent', brokenCalls)))
      return this.#checkpoint()
    }
    if (!speaksToUser) return this.#checkpoint('reply')
    this.#checkpoint()
    this.#user?.addAgentMessage(textOf(message))
    await this.#runUserTurn()
  }

  async #runUserTurn(): Promise<void> {
    while (this.#user && !this.ending) {
      const message = await this.#user.nextMessage()
      this.#steps += 1
      if (!message.tool_calls?.length) {
        this.messages.push({ role: 'user', content: textOf(message) })
        return this.#checkpoint(this.environment.stops?.(message, 'user') ? 'stop' : null)
      }
      const results = await this.#runCalls(message, 'user')
      this.#user.addToolResults(results)
      this.asides.push({ after: this.messages.length, messages: [{ ...message, role: 'user' }, ...results] })
      this.#checkpoint()
    }
  }

  /** Sets the ending once every tool call has its result. The suite's limits take precedence over any other ending. */
  #checkpoint(ending: Ending | null = null): void {
    const { steps = Infinity, failedCalls = Infinity } = this.environment.limits ?? {}
    if (this.#failures >= failedCalls) this.ending = 'error_limit'
    else this.ending = this.#steps >= steps ? 'turn_limit' : ending
  }

  async #runCalls(message: AssistantMessage, by: Side, broken: AgentTurn['brokenCalls'] = {}): Promise<Message[]> {
    const answers: Message[] = []
    for (const { id, function: call } of message.tool_calls ?? []) {
      const problem = Object.hasOwn(broken, id) ? broken[id]?.problem : undefined
      const { content, failed } =
        problem === undefined ? await this.#call(call, by) : { content: this.environment.refuse(problem), failed: true }
      if (failed) this.#failures += 1
      if (failed && by === 'agent') this.failedCalls.push({ id, name: call.name, problem: problem ?? content })
      answers.push({ role: 'tool', tool_call_id: id, content })
    }
    this.#steps += 1
    return answers
  }

  async #call(call: { name: string; arguments: string }, by: Side): Promise<ToolResult> {
    const request = { name: call.name, arguments: call.arguments, by, index: this.#calls++ }
    const run = async (): Promise<ToolResult> => this.environment.call(request)
    return this.environment.external ? this.options.journal.once(`tool/${request.index}`, run) : run()
  }
}
