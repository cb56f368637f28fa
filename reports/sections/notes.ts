import MarkdownIt from 'markdown-it'
import { escapeControls } from '../../src/core/control-characters.ts'
import type { Report, Section } from '../analysis.ts'
import { Html, html } from '../components/html.ts'

// Raw HTML is escaped, and an image becomes a link, since a report loads nothing from another host.
const markdown = new MarkdownIt({ html: false, linkify: false }).disable('image')

markdown.core.ruler.push('fit_the_page', ({ tokens }) => {
  for (const token of tokens) {
    // The page's own headings take the first two levels.
    if (token.type.startsWith('heading_')) token.tag = token.tag <= 'h2' ? 'h3' : 'h4'
    // Alignment arrives as a style, which the page's security policy refuses.
    const alignment = String(token.attrGet('style') ?? '').replace('text-align:', '')
    if (alignment) token.attrs = [['class', `align-${alignment}`]]
  }
})

export function notesSection({ snapshot, text }: Report): Section | null {
  if (!snapshot.notes?.trim()) return null
  const rendered = new Html(escapeControls(markdown.render(snapshot.notes)))
  return { id: 'notes', title: text.page.notes, body: html`<div class="notes">${rendered}</div>` }
}
