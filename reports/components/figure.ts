import * as Plot from '@observablehq/plot'
import { parseHTML } from 'linkedom'
import { ENGLISH, type Wording } from '../text/index.ts'
import { type DomNode, TEXT_NODE } from './dom.ts'
import { type Content, type Html, html } from './html.ts'
import { disclosure } from './table.ts'

/** The page's colours, which follow its theme. Blue and orange stay distinct in every kind of colour blindness. */
export const COLOURS = {
  ink: 'var(--ink)',
  quiet: 'var(--quiet)',
  rule: 'var(--rule)',
  paper: 'var(--paper)',
  good: 'var(--good)',
} as const

export const FONT_SIZE = 12

/** A chart is drawn once for a desktop and once for a phone, since shrinking one would shrink its text too. */
const WIDTHS = { wide: 800, narrow: 350 }

interface Figure {
  /** What the chart shows, for screen readers. */
  label: string
  caption: Content
  chart(width: number, narrow: boolean): Plot.PlotOptions
  /** The numbers behind the chart, as a table. */
  data: Html
  wording?: Wording
}

/** Estimates the width of chart text, erring on the wide side. A Worker has no fonts to measure with. */
export function textWidth(text: string): number {
  let ems = 0
  for (const character of text) {
    if (/[ijlftr.,:;/()|!' -]/.test(character)) ems += 0.33
    else if (/[mwMW@%…]|[^\p{Script=Latin}\p{ASCII}]/u.test(character)) ems += 1
    else ems += /\p{Lu}/u.test(character) ? 0.74 : 0.57
  }
  return Math.ceil(ems * FONT_SIZE)
}

/** The left margin that these labels of a y axis need. */
export function marginFor(labels: string[]): number {
  return labels.reduce((widest, label) => Math.max(widest, textWidth(label)), 0) + 14
}

/**
 * Writes Plot's output as well-formed XML, which linkedom does not. It leaves out styles, which the page's security
 * policy would refuse, and the labels of groups, which mean nothing inside an image.
 */
function serialise(node: DomNode): Content {
  if (node.nodeType === TEXT_NODE) return node.textContent
  if (node.localName === 'style') return null
  const kept = [...node.attributes].filter(({ name }) => !/^(style|aria-.*)$/.test(name))
  const written = kept.map(({ name, value }) => {
    const rounded = /^(d|transform|c?[xy][12]?|width|height)$/.test(name) ? value.replace(/(\.\d\d)\d+/g, '$1') : value
    return html` ${name}="${rounded}"`
  })
  return html`<${node.localName}${written}>${node.childNodes.map(serialise)}</${node.localName}>`
}

function draw(options: Plot.PlotOptions, width: number): Content {
  const { document } = parseHTML('<!doctype html><html><body></body></html>')
  const svg = Plot.plot({ document, width, className: 'plot', ...options })
  svg.setAttribute('font-family', 'Helvetica, Arial, sans-serif')
  svg.setAttribute('font-size', String(FONT_SIZE))
  return serialise(svg)
}

/** A chart, its caption and its data. Plot's legends need a canvas, so put labels on the chart or in the caption. */
export function figure({ label, caption, chart, data, wording = ENGLISH }: Figure): Html {
  const drawings = Object.entries(WIDTHS).map(
    ([size, width]) => html`<div class="${size}">${draw(chart(width, size === 'narrow'), width)}</div>`,
  )
  return html`<figure><div class="chart" role="img" aria-label="${label}">${drawings}</div><figcaption>${caption}</figcaption></figure>
    ${disclosure(wording.text.terms.data, data)}`
}
