import { html } from '../components/html.ts'
import { renderDocument } from './document.ts'

export function renderMissingReport(): Promise<string> {
  const title = 'No such report'
  const description = 'This link is mistyped, or its author has withdrawn or replaced it. Ask them for the current one.'
  return renderDocument({ title, description }, html`<main class="sheet"><h1>${title}</h1><p>${description}</p></main>`)
}
