import { DurableObject } from 'cloudflare:workers'
import { Coordinator, type Extension, type RunningEpisode } from '../evaluations/coordinator.ts'
import type { EvaluationProgress } from '../evaluations/queue.ts'
import type { StopMode } from '../ledger/graceful-stop.ts'
import type { EvaluationRow } from '../store/evaluations.ts'
import type { Env } from './env.ts'
import { servicesOf } from './services.ts'

/** Gives one evaluation's coordinator its storage and its alarm. */
export class Evaluation extends DurableObject<Env> {
  readonly #coordinator = new Coordinator(servicesOf(this.env), this.ctx.storage)

  start(id: string): Promise<void> {
    return this.#coordinator.start(id)
  }

  progress(id: string): Promise<EvaluationProgress> {
    return this.#coordinator.progress(id)
  }

  unfinishedModels(row: EvaluationRow): Promise<number[]> {
    return this.#coordinator.unfinishedModels(row)
  }

  extend(id: string, extension: Extension): Promise<void> {
    return this.#coordinator.extend(id, extension)
  }

  cancel(id: string, mode: StopMode): Promise<void> {
    return this.#coordinator.cancel(id, mode)
  }

  pause(id: string): Promise<void> {
    return this.#coordinator.pause(id)
  }

  remove(id: string): Promise<void> {
    return this.#coordinator.remove(id)
  }

  peek(row: EvaluationRow, episode: string): Promise<RunningEpisode | undefined> {
    return this.#coordinator.peek(row, episode)
  }

  override alarm(): Promise<void> {
    return this.#coordinator.alarm()
  }
}
