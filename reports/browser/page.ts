import { words } from './words.ts'

const RELOAD_MS = 5000

export function addCopyButtons(): void {
  // A page served over plain HTTP, other than from this machine, has no clipboard.
  if (!navigator.clipboard) return
  for (const code of document.querySelectorAll('section pre > code')) {
    const button = Object.assign(document.createElement('button'), { className: 'copy', textContent: words.copy })
    button.addEventListener('click', async () => {
      button.textContent = await navigator.clipboard.writeText(code.textContent ?? '').then(
        () => words.copied,
        () => words.cannotCopy,
      )
    })
    code.parentElement?.before(button)
  }
}

/** Expands collapsed content while the page is printed, since it cannot be opened on paper. */
export function unfoldForPrint(): void {
  let collapsed: HTMLDetailsElement[] = []
  window.addEventListener('beforeprint', () => {
    collapsed = [...document.querySelectorAll<HTMLDetailsElement>('details:not([open], figure + details)')]
    for (const details of collapsed) details.open = true
  })
  window.addEventListener('afterprint', () => {
    for (const details of collapsed) details.open = false
  })
}

/** A browser prints the page's address and keeps its links in a PDF. Both hold the token, which opens the report. */
export function hideAddressInPrint(): void {
  const isServedReport = location.protocol !== 'file:' && /\/r\/[^/]+$/.test(location.pathname)
  if (!isServedReport) return
  let restore: (() => void) | undefined
  window.addEventListener('beforeprint', () => {
    if (restore) return
    const { href, pathname } = location
    const links = [...document.links]
      .filter((link) => link.pathname === pathname)
      .map((link) => ({ link, target: link.getAttribute('href') ?? '' }))
    for (const { link } of links) link.removeAttribute('href')
    history.replaceState(history.state, '', './')
    restore = () => {
      history.replaceState(history.state, '', href)
      for (const { link, target } of links) link.setAttribute('href', target)
    }
  })
  window.addEventListener('afterprint', () => {
    restore?.()
    restore = undefined
  })
}

/** Reloads a running report while its top is in view, until the reader does something that a reload would undo. */
export function followProgress(): void {
  const banner = document.querySelector('[data-live] p')
  if (!banner) return
  const timer = setInterval(() => {
    const watching = !document.hidden && scrollY < innerHeight && getSelection()?.isCollapsed !== false
    if (watching) location.reload()
  }, RELOAD_MS)
  const paused = new AbortController()
  const pause = ({ type, target }: Event): void => {
    const atControl = target instanceof Element && target.closest('summary, button, input')
    if (type === 'click' && !atControl) return
    clearInterval(timer)
    paused.abort()
    banner.append(` ${words.reload}`)
  }
  for (const type of ['click', 'focusin']) document.addEventListener(type, pause, { signal: paused.signal })
}
