import { AXES, type ByAxis, weightedReward, weightsInWords } from '../components/weights.ts'

function rerank(body: Element, weights: ByAxis): void {
  const rows = [...body.querySelectorAll<HTMLElement>('[data-rewards]')]
    .map((row) => ({ row, reward: weightedReward(weights, JSON.parse(row.dataset.rewards ?? '')) }))
    .sort((a, b) => b.reward - a.reward)
  const top = rows[0]?.reward || 1
  for (const { row, reward } of rows) {
    Object.assign(row.querySelector('meter') ?? {}, { max: top, value: reward })
    row.querySelector('meter + span')?.replaceChildren(reward.toFixed(2))
    body.append(row)
  }
}

export function addSliders(): void {
  const sliders = document.querySelector('.sliders')
  const body = document.querySelector('.rewards tbody')
  if (!sliders || !body) return
  sliders.addEventListener('input', () => {
    const weights: ByAxis = { outcome: 0, cost: 0, latency: 0 }
    for (const axis of AXES) {
      const slider = sliders.querySelector<HTMLInputElement>(`[name="${axis}"]`)
      weights[axis] = Number(slider?.value)
      slider?.nextElementSibling?.replaceChildren(slider.value)
    }
    document.querySelector('[data-weights="words"]')?.replaceChildren(weightsInWords(weights))
    document.querySelector('[data-weights="json"]')?.replaceChildren(JSON.stringify(weights))
    rerank(body, weights)
  })
}
