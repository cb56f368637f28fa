const MIN_EPISODES = 25
const MIN_MS = 10 * 60 * 1000

/** Tells a provider that is gone from one that is having a bad few minutes, which must not end a night's evaluation. */
export class Outages {
  readonly #byModel = new Map<number, { since: number; episodes: number }>()

  /** Notes how an episode ended, and says whether its model has now been down for too long. */
  note(model: number, down: boolean, now: number): boolean {
    if (!down) {
      this.#byModel.delete(model)
      return false
    }
    const { since, episodes } = this.#byModel.get(model) ?? { since: now, episodes: 0 }
    this.#byModel.set(model, { since, episodes: episodes + 1 })
    return episodes + 1 >= MIN_EPISODES && now - since >= MIN_MS
  }
}
