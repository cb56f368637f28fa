const RELOAD_MS = 5000

export function addCopyButtons(): void {
  // A page served over plain HTTP, other than from this machine, has no clipboard.
  if (!navigator.clipboard) return
  for (const code of document.querySelectorAll('section pre > code')) {
    const button = Object.assign(document.createElement('button'), { className: 'copy', textContent: 'Copy' })
    button.addEventListener('click', async () => {
      button.textContent = await navigator.clipboard.writeText(code.textContent ?? '').then(
        () => 'Copied',
        () => 'Select it to copy',
      )
    })
    code.parentElement?.before(button)
  }
}

/** Paper cannot be clicked, so what is folded away is opened for as long as the page is printed. */
export function unfoldForPrint(): void {
  let folded: HTMLDetailsElement[] = []
  window.addEventListener('beforeprint', () => {
    folded = [...document.querySelectorAll<HTMLDetailsElement>('details:not([open], figure + details)')]
    for (const details of folded) details.open = true
  })
  window.addEventListener('afterprint', () => {
    for (const details of folded) details.open = false
  })
}

/** Reloads a running evaluation's report, until the reader opens, sorts or types something that a reload would undo. */
export function followProgress(): void {
  const banner = document.querySelector('[data-live] p')
  if (!banner) return
  const timer = setInterval(() => {
    if (!document.hidden && getSelection()?.isCollapsed !== false) location.reload()
  }, RELOAD_MS)
  const paused = new AbortController()
  const pause = ({ target }: Event): void => {
    if (!(target instanceof Element && target.closest('summary, button, input'))) return
    clearInterval(timer)
    paused.abort()
    banner.append(' Reload the page for newer results.')
  }
  for (const type of ['click', 'input']) document.addEventListener(type, pause, { signal: paused.signal })
}
