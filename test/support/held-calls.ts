// A provider that keeps its replies back until a test lets them go, so that calls are in flight for as long as it likes.
import { startStandIn } from './stand-in.ts'

export async function startHoldingStandIn(answer) {
  const held: (() => void)[] = []
  const state = { holding: true, hungUp: 0 }
  const standIn = await startStandIn(async (body, exchange) => {
    exchange.response.on('close', () => {
      if (!exchange.response.writableEnded) state.hungUp += 1
    })
    if (state.holding) await new Promise<void>((resolve) => held.push(resolve))
    return answer(body, exchange)
  })
  return {
    ...standIn,
    /** How many calls their caller has dropped. */
    hungUp: () => state.hungUp,
    /** Answers the calls that are held, and all later ones at once. */
    release() {
      state.holding = false
      for (const resolve of held.splice(0)) resolve()
    },
  }
}
