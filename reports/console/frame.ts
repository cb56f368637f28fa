// What surrounds every page of the console: the navigation, who is signed in, and the heading.

import { attributes, type Content, type Html, html } from '../components/html.ts'
import { note } from '../components/prose.ts'
import { renderDocument } from '../pages/document.ts'
import { method } from '../text/en/method.ts'
import { CONSOLE_ASSETS } from './assets.ts'
import { HOME, pathOf, SIGN_OUT } from './paths.ts'
import type { Ability, ConsolePage, SectionName, Viewer } from './viewer.ts'

const SECTIONS: Record<SectionName, { title: string; needs: Ability }> = {
  overview: { title: 'Overview', needs: 'listEvaluations' },
  evaluations: { title: 'Evaluations', needs: 'listEvaluations' },
  models: { title: 'Models', needs: 'listModels' },
  trials: { title: 'Trials', needs: 'readLiveTraffic' },
  episodes: { title: 'Live episodes', needs: 'readLiveTraffic' },
  jobs: { title: 'Jobs', needs: 'listJobs' },
  spend: { title: 'Spend', needs: 'readSpend' },
  keys: { title: 'Keys', needs: 'manageKeys' },
}

const BRAND = html`<a class="brand" href="${HOME}"><svg viewBox="0 0 16 16" aria-hidden="true"><path d="M0 7h5v8H0zM5.5 1h5v14h-5zM11 10h5v5h-5z"/></svg>Rostrum</a>`

function refreshControl({ isRateLimited }: Viewer): Html {
  return html`<p class="live needs-script" data-refresh="${isRateLimited ? 30 : 3}"><span>This page refreshes itself.</span>
    <button type="button" class="as-link">Pause</button></p>`
}

function navigation({ abilities }: Viewer, current: SectionName | undefined): Html {
  const names = (Object.keys(SECTIONS) as SectionName[]).filter((name) => abilities.has(SECTIONS[name].needs))
  const items = names.map((name) => {
    const marks = attributes({ href: pathOf(name), 'aria-current': name === current && 'page' })
    return html`<li><a${marks}>${SECTIONS[name].title}</a></li>`
  })
  return html`<nav aria-label="Console"><ul>${items}</ul></nav>`
}

function account({ key, scopes, csrf }: Viewer): Html {
  return html`<form class="account" method="post" action="${SIGN_OUT}"><input type="hidden" name="csrf" value="${csrf}">
    <p><strong>${key?.name ?? 'Admin key'}</strong> ${key && html`<span>${scopes.join(', ')}</span>`}</p>
    <button class="as-link">Sign out</button></form>`
}

function breadcrumb({ section, title, parent }: ConsolePage): Content {
  const list = section && { title: SECTIONS[section].title, href: pathOf(section) }
  const above = parent ?? (list?.title === title ? undefined : list)
  return above && html`<p class="kicker"><a href="${above.href}">← ${above.title}</a></p>`
}

function main(page: ConsolePage, notice: string | undefined, footer?: Content): Html {
  const { title, lead, actions, body, address } = page
  const buttons = html`${actions}`
  return html`<main id="main"${attributes({ 'data-address': address })}>
    ${notice && html`<p class="notice" role="status">${notice}</p>`}${breadcrumb(page)}
    <div class="heading"><div><h1>${title}</h1>${lead && html`<p class="scope">${lead}</p>`}</div>
    ${buttons.markup !== '' && html`<div class="actions">${buttons}</div>`}</div>
    ${body}${footer}</main>`
}

function consoleDocument({ title }: ConsolePage, body: Html): Promise<string> {
  return renderDocument(
    { title: `${title} · Rostrum`, description: 'The console of a Rostrum server.' },
    body,
    CONSOLE_ASSETS,
  )
}

/** Found in the markup, because the API's messages hold commands too. */
function cloneNote({ lead, body }: ConsolePage): Content {
  return html`${lead}${body}`.markup.includes('<code>rostrum ') && note(method.inClone)
}

export function renderConsolePage(viewer: Viewer, page: ConsolePage, notice?: string): Promise<string> {
  const header = html`<header><a class="skip" href="#main">Skip to the content</a>${BRAND}${navigation(viewer, page.section)}${account(viewer)}</header>`
  const content = main(page, notice, [cloneNote(page), page.isLive && refreshControl(viewer)])
  return consoleDocument(page, html`<div class="console signed-in">${header}${content}</div>`)
}

export function renderSignedOutPage(page: ConsolePage, notice?: string): Promise<string> {
  return consoleDocument(
    page,
    html`<div class="console signed-out"><header>${BRAND}</header>${main(page, notice)}</div>`,
  )
}
