const MARGIN = 8

/** Moves an element's title to `data-tip` on first use, so that the browser's own tooltip does not show as well. */
function tipOf(element: HTMLElement | SVGElement): string | undefined {
  const drawn = element instanceof SVGElement ? element.querySelector(':scope > title') : null
  const text = drawn?.textContent ?? element.getAttribute('title')
  if (text) {
    element.dataset.tip = text
    element.setAttribute('aria-description', text)
    element.removeAttribute('title')
    drawn?.remove()
  }
  return element.dataset.tip
}

/** Shows titles as tooltips without delay, and for the keyboard and for touch as well as for the mouse. */
export function addTips(): void {
  const tip = Object.assign(document.createElement('div'), { className: 'tip', hidden: true, ariaHidden: 'true' })
  document.body.append(tip)
  const hide = (): void => {
    tip.hidden = true
  }
  const show = ({ target }: Pick<Event, 'target'>): void => {
    const owner =
      target instanceof Element && target.closest<HTMLElement | SVGElement>('[title], [data-tip], svg :has(> title)')
    const text = owner && tipOf(owner)
    tip.hidden = !text
    if (!owner || !text) return
    tip.textContent = text
    const { left, width, top, bottom } = owner.getBoundingClientRect()
    const furthest = document.documentElement.clientWidth - tip.offsetWidth - MARGIN
    const above = top - tip.offsetHeight - MARGIN
    tip.style.left = `${Math.max(MARGIN, Math.min(furthest, left + (width - tip.offsetWidth) / 2))}px`
    tip.style.top = `${above > 0 ? above : bottom + MARGIN}px`
  }
  document.addEventListener('pointerover', show)
  document.addEventListener('focusin', show)
  // Focus scrolls its element into view, and that must not hide its tooltip.
  document.addEventListener('scroll', () => show({ target: document.querySelector(':focus-visible') }), true)
  window.addEventListener('hashchange', hide)
  document.addEventListener('keydown', ({ key }) => key === 'Escape' && hide())
}
