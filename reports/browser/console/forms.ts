/** A page is not told when its visitor stops a post, so a form must not stay locked for good. */
const BUSY_MS = 30_000

/** Shows that a form is on its way, and drops a second click. The server also guards what must not happen twice. */
export function markSentForms(): void {
  for (const form of document.querySelectorAll<HTMLFormElement>('form[method=post]')) {
    const release = (): void => form.removeAttribute('aria-busy')
    form.addEventListener('submit', (event) => {
      if (form.ariaBusy) event.preventDefault()
      form.ariaBusy = 'true'
      setTimeout(release, BUSY_MS)
    })
    // The page may come back from the browser's history just as it was left.
    window.addEventListener('pageshow', release)
  }
}

/** Makes a reload neither post a form again nor repeat a notice. */
export function tidyAddress(): void {
  const address = new URL(document.querySelector('main')?.dataset.address ?? location.href, location.href)
  if (address.searchParams.has('done')) address.searchParams.delete('done')
  if (address.href !== location.href) history.replaceState(null, '', address)
}
