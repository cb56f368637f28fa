import type { Section } from '../analysis.ts'
import { type Content, type Html, html } from '../components/html.ts'
import { ENGLISH, type Wording } from '../text/index.ts'

interface Notebook {
  /** The lines above and below the title. */
  kicker: Content
  title: string
  scope: Content
  banner?: Content
  sections: Section[]
  footnote?: Content
  wording?: Wording
}

/** The frame of every report: a heading, the contents, and the sections in one column. */
export function notebook({ kicker, title, scope, banner, sections, footnote, wording = ENGLISH }: Notebook): Html {
  const { contents, madeWith } = wording.text.page
  return html`<div class="report">
    <header><p class="kicker">${kicker}</p>
      <h1>${title}</h1><p class="scope">${scope}</p>${banner}</header>
    <nav aria-label="${contents}"><ol>${sections.map(({ id, title }) => html`<li><a href="#${id}">${title}</a></li>`)}</ol></nav>
    <main>${sections.map(({ id, title, body }) => html`<section id="${id}"><h2>${title}</h2>${body}</section>`)}</main>
    <footer><p>${madeWith} ${footnote}</p></footer></div>`
}
