/** Reloads a page that shows work under way, until the reader does something that a reload would undo. */
export function refreshWhileLive(): void {
  const control = document.querySelector<HTMLElement>('[data-refresh]')
  const [status, button] = control?.children ?? []
  if (!control || !status || !button) return
  let state: 'live' | 'paused' | 'reloading' = 'live'

  const reload = (): void => {
    state = 'reloading'
    location.reload()
  }
  const pause = (): void => {
    if (state !== 'live') return
    state = 'paused'
    status.textContent = 'Refreshing is paused.'
    button.textContent = 'Resume'
  }
  button.addEventListener('click', () => (state === 'live' ? pause() : reload()))
  document.addEventListener('focusin', ({ target }) => {
    if (target instanceof Element && target !== button && target.matches('input, select, summary, button')) pause()
  })
  // A reload would send someone who moves by keyboard back to the top.
  document.addEventListener('keydown', ({ key }) => key === 'Tab' && pause())
  // It would also cancel the way to a page that is slow to come.
  window.addEventListener('beforeunload', pause)

  const tick = (): void => {
    if (state === 'live' && !document.hidden && getSelection()?.isCollapsed !== false) reload()
  }
  setInterval(tick, 1000 * Number(control.dataset.refresh))
}
