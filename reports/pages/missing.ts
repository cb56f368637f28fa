import { html } from '../components/html.ts'
import { renderDocument } from './document.ts'

/** In both languages, since there is no report to say which one its reader has. */
export function renderMissingReport(): Promise<string> {
  const title = 'No such report'
  const description = 'This link is mistyped, or its author has withdrawn or replaced it. Ask them for the current one.'
  const body = html`<main class="sheet"><h1>${title}</h1><p>${description}</p>
    <section lang="it"><h2>Report non trovato</h2>
    <p>Il link contiene un errore, oppure l’autore lo ha ritirato o sostituito. Chiedigli quello attuale.</p></section></main>`
  return renderDocument({ title, description }, body)
}
