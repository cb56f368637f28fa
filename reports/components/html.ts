import { escapeControls } from '../../src/core/control-characters.ts'

/** Markup that is safe to put in a page. Everything else is text, and is escaped on its way in. */
export class Html {
  constructor(readonly markup: string) {}
}

/** What a template takes. `false`, null and undefined leave nothing, so that a condition can stand in a template. */
export type Content = Html | string | number | false | null | undefined | readonly Content[]

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' }

/** Control characters are shown as escapes. A character reference cannot hold C1 in HTML, or C0 in a chart's XML. */
export function escapeText(text: string): string {
  return escapeControls(text).replace(/[&<>"']/g, (character) => ENTITIES[character] ?? character)
}

function markupOf(content: Content): string {
  if (content instanceof Html) return content.markup
  if (content === false || content === null || content === undefined) return ''
  return typeof content === 'object' ? content.map(markupOf).join('') : escapeText(String(content))
}

const unindented = new WeakMap<TemplateStringsArray, string[]>()

/** A template that escapes whatever is put into it. Attribute values must stand in quotes. */
export function html(strings: TemplateStringsArray, ...values: Content[]): Html {
  const pieces = unindented.get(strings) ?? strings.map((piece) => piece.replace(/\n\s*/g, '\n'))
  unindented.set(strings, pieces)
  return new Html(pieces.map((piece, index) => piece + markupOf(values[index])).join(''))
}

export function join(items: readonly Content[], separator: Content): Html {
  return new Html(items.map(markupOf).join(markupOf(separator)))
}

/** Attributes for a tag, each with a space before it. Those without a value are left out. */
export function attributes(values: Record<string, string | number | boolean | null | undefined>): Html {
  const present = Object.entries(values).filter(([, value]) => value !== false && value !== null && value !== undefined)
  return html`${present.map(([name, value]) => (value === true ? html` ${name}` : html` ${name}="${value}"`))}`
}

/** What markup of our own says, without its tags. */
export function plainText({ markup }: Html): string {
  const text = markup
    .replace(/<[^>]*>/g, '')
    .replace(/\s+/g, ' ')
    .trim()
  return text.replace(/&[#\w]+;/g, (entity) => Object.keys(ENTITIES).find((key) => ENTITIES[key] === entity) ?? entity)
}
