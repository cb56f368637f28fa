import { rankByUtility, type UtilityTerms } from '../../src/scoring/utility.ts'
import { AXES, type ByAxis } from '../components/weights.ts'
import { words } from './words.ts'

/** The sliders are kept for the tab, so that Back from a transcript finds them as they were. */
const STORAGE_KEY = `weights ${location.pathname}`

// Storage throws where it is blocked, as it may be in a frame on another site. The sliders work without it.
function save(weights: ByAxis): void {
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(weights))
  } catch {}
}

function saved(): Partial<ByAxis> | null {
  try {
    return JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? 'null')
  } catch {
    return null
  }
}

function rerank(body: Element, weights: ByAxis): void {
  const candidates = [...body.querySelectorAll<HTMLElement>('[data-terms]')].map((row) => {
    const terms: UtilityTerms = JSON.parse(row.dataset.terms ?? '')
    return { ...terms, row }
  })
  body.append(...rankByUtility(candidates, weights).map(({ row }) => row))
  const choice = body.querySelector('.model')?.cloneNode(true)
  document.querySelector('[data-choice]')?.replaceChildren(choice ?? '')
}

export function addSliders(): void {
  const sliders = document.querySelector('.sliders')
  const body = document.querySelector('.choices tbody')
  if (!sliders || !body) return
  const sliderOf = (axis: string): HTMLInputElement | null => sliders.querySelector(`[name="${axis}"]`)
  const update = (): void => {
    const weights: ByAxis = { outcome: 0, cost: 0, latency: 0 }
    for (const axis of AXES) {
      weights[axis] = Number(sliderOf(axis)?.value)
      sliderOf(axis)?.nextElementSibling?.replaceChildren(words.weight(weights[axis]))
    }
    document.querySelector('[data-weights="words"]')?.replaceChildren(words.weights(weights))
    document.querySelector('[data-weights="json"]')?.replaceChildren(JSON.stringify(weights))
    rerank(body, weights)
    save(weights)
  }
  sliders.addEventListener('input', update)

  const earlier = saved()
  if (!earlier) return
  for (const axis of AXES) Object.assign(sliderOf(axis) ?? {}, { value: earlier[axis] })
  update()
}
