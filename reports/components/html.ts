import { html as honoHtml } from 'hono/html'
import { escapeControls } from '../../src/core/control-characters.ts'

/** Markup that is safe to put in a page. Hono's `raw` is typed as a string, so text could be mistaken for it. */
export class Html {
  /** Tells Hono to insert it as it is. */
  readonly isEscaped = true
  constructor(readonly markup: string) {}
  toString(): string {
    return this.markup
  }
}

/** What a template takes. `false`, null and undefined render as nothing, so that `condition && content` works. */
export type Content = Html | string | number | false | null | undefined | readonly Content[]

/** A character reference cannot hold C1 controls in HTML, or C0 in a chart's XML, so they are written as `\uXXXX`. */
function printable(content: Content): Content {
  if (Array.isArray(content)) return content.map(printable)
  return typeof content === 'string' ? escapeControls(content) : content
}

/** A template that escapes whatever is put into it. Attribute values must be in quotes. */
export function html(strings: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(String(honoHtml(strings, ...values.map(printable))))
}

export function join(items: readonly Content[], separator: Content): Html {
  return html`${items.map((item, index) => [index > 0 && separator, item])}`
}

/** Attributes for a tag, each with a space before it. Those without a value are left out. */
export function attributes(values: Record<string, string | number | boolean | null | undefined>): Html {
  const present = Object.entries(values).filter(([, value]) => value !== false && value !== null && value !== undefined)
  return html`${present.map(([name, value]) => (value === true ? html` ${name}` : html` ${name}="${value}"`))}`
}
