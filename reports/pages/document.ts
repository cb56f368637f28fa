// The HTML document around every page.
import type { Language } from '../../src/core/language.ts'
import { type Assets, REPORT_ASSETS, securityPolicy } from '../assets.ts'
import { type Content, Html, html } from '../components/html.ts'
import { wordingOf } from '../text/index.ts'

const ICON = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path fill="#2166ac" d="M0 7h5v8H0zM5.5 1h5v14h-5zM11 10h5v5h-5z"/></svg>',
)}`

export interface Head {
  title: string
  /** What a link's preview says. */
  description: string
  language?: Language
  /** Whether search engines may list it. */
  isIndexable?: boolean
}

/** A page up to its body's content. It carries its own security policy, so that a saved copy keeps it. */
export async function documentStart(head: Head, assets: Assets = REPORT_ASSETS): Promise<string> {
  const { title, description, language = 'en', isIndexable } = head
  return html`<!doctype html>
    <html lang="${language}"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${await securityPolicy(assets)}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta name="color-scheme" content="light dark">
    ${!isIndexable && html`<meta name="robots" content="noindex, nofollow">`}
    <meta name="referrer" content="no-referrer">
    <title>${title}</title>
    <meta name="description" content="${description}">
    <meta property="og:type" content="article">
    <meta property="og:site_name" content="Rostrum">
    <meta property="og:locale" content="${wordingOf(language).text.page.locale}">
    <meta property="og:title" content="${title}">
    <meta property="og:description" content="${description}">
    <meta name="twitter:card" content="summary">
    <link rel="icon" href="${ICON}">
    <style>${new Html(assets.style)}</style></head><body>`.markup
}

const documentEnd = ({ script }: Assets): string => `<script>${script}</script></body></html>\n`

export const DOCUMENT_END = documentEnd(REPORT_ASSETS)

export async function renderDocument(head: Head, body: Content, assets: Assets = REPORT_ASSETS): Promise<string> {
  return (await documentStart(head, assets)) + html`${body}`.markup + documentEnd(assets)
}
