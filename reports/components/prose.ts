import type { Wording } from '../text/index.ts'
import { type Content, type Html, html, join } from './html.ts'

/** Whole sentences in a row. Those that do not apply are given as `false`, null or undefined. */
export function sentences(...all: Content[]): Html {
  return join(all.filter(Boolean), ' ')
}

export function paragraph(...all: Content[]): Html {
  return html`<p>${sentences(...all)}</p>`
}

/** A paragraph in small print. */
export function note(...all: Content[]): Html {
  return html`<p class="note">${sentences(...all)}</p>`
}

export function strong(content: Content): Html {
  return html`<strong>${content}</strong>`
}

export function code(content: Content): Html {
  return html`<code>${content}</code>`
}

/** A command on lines of its own, which the page's script gives a button that copies it. */
export function commandBlock(command: Content): Html {
  return html`<pre tabindex="0"><code>${command}</code></pre>`
}

/** A message that was recorded in English. In another language's page it is marked, for screen readers too. */
export function recorded({ language }: Wording, message: string): Content {
  return language === 'en' || message === '' ? message : html`<span lang="en">${message}</span>`
}
