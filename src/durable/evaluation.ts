import { Coordinator } from '../evaluations/coordinator.ts'
import type { Env } from './env.ts'
import { servicesOf } from './services.ts'

/** One evaluation's coordinator, with this Worker's services. */
export class Evaluation extends Coordinator {
  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, servicesOf(env))
  }
}
