const REFRESH_MS = 3000

/** Reloads a page that shows work under way, until the reader does something that a reload would undo. */
export function refreshWhileLive(): void {
  const status = document.querySelector('[data-refresh] span')
  const button = document.querySelector('[data-refresh] button')
  if (!status || !button) return
  let isPaused = false

  const pause = (): void => {
    isPaused = true
    status.textContent = 'Refreshing is paused.'
    button.textContent = 'Resume'
  }
  button.addEventListener('click', () => (isPaused ? location.reload() : pause()))
  document.addEventListener('focusin', ({ target }) => {
    if (target instanceof Element && target !== button && target.matches('input, select, summary, button')) pause()
  })
  // A reload would send someone who moves by keyboard back to the top.
  document.addEventListener('keydown', ({ key }) => key === 'Tab' && pause())
  // A reload would also cancel the way to a page that is slow to come.
  window.addEventListener('beforeunload', () => {
    isPaused = true
  })

  setInterval(() => {
    if (!isPaused && !document.hidden && getSelection()?.isCollapsed !== false) location.reload()
  }, REFRESH_MS)
}
