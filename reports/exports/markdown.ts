// The Markdown export is converted from the page's HTML, so that no section is written twice.

import { encodeBase64 } from 'hono/utils/encode'
import { inlineCode } from '../../src/core/markdown.ts'
import { analyse } from '../analysis.ts'
import { type DomNode, parseBody, TEXT_NODE } from '../components/dom.ts'
import { reportBody } from '../pages/report.ts'
import type { Snapshot } from '../snapshot.ts'
import base from '../style/base.css?raw'
import { codeBlock, escapeMarkdown, tableOf } from './markdown-syntax.ts'
import { notesMarkdown } from './notes-markdown.ts'

const LEFT_OUT = 'nav, svg, progress, .needs-script, .needs-links, figure + details'

function inline(node: DomNode): string {
  if (node.nodeType === TEXT_NODE) return escapeMarkdown(node.textContent)
  if (node.matches(LEFT_OUT)) return ''
  if (node.matches('code')) return inlineCode(node.textContent)
  const text = node.childNodes.map(inline).join('')
  if (node.matches('.tag')) return `(${text})`
  if (node.matches('strong')) return `**${text.trim()}**`
  return node.matches('div.quiet') ? ` — ${text}` : text
}

function line(node: DomNode): string {
  return inline(node).replace(/ +/g, ' ').replace(/^ ?— /, '').trim()
}

function definitionPart(node: DomNode): string {
  return node.matches('dt') ? `- **${line(node)}:** ` : `${line(node)}\n`
}

/** A chart as an image of its own, in the light theme's colours and on its background, so that it reads on any page. */
function image(chart: DomNode, drawing: string): string {
  const colourOf = (name: string): string => base.match(new RegExp(`${name}: (#\\w+)`))?.[1] ?? 'none'
  const svg = drawing
    .replace('<svg', '<svg xmlns="http://www.w3.org/2000/svg"')
    .replace('>', '><rect width="100%" height="100%" fill="var(--paper)"/>')
    .replace(/="var\((--[\w-]+)\)"/g, (_, name: string) => `="${colourOf(name)}"`)
  const data = encodeBase64(new TextEncoder().encode(svg).buffer)
  return `![${escapeMarkdown(chart.getAttribute('aria-label') ?? '')}](data:image/svg+xml;base64,${data})`
}

/** `written` holds the Markdown of the nodes that are not converted from the DOM. */
function blocks(node: DomNode, written: Map<DomNode, string>): string[] {
  if (node.matches(LEFT_OUT)) return []
  if (written.has(node)) return [written.get(node) ?? '']
  if (node.matches('.notes')) return [notesMarkdown(node)]
  if (node.matches('table')) return [tableOf(node, line)]
  if (node.matches('h1, h2, h3, h4')) return [`${'#'.repeat(Number(node.localName[1]))} ${line(node)}`]
  if (node.matches('p')) return [line(node)]
  if (node.matches('figcaption')) return [`*${line(node)}*`]
  if (node.matches('summary')) return [`**${line(node)}**`]
  if (node.matches('ul, ol')) return [node.children.map((item) => `- ${line(item)}`).join('\n')]
  if (node.matches('dl')) return [node.children.map(definitionPart).join('').trimEnd()]
  if (node.matches('pre')) return [codeBlock(node.textContent)]
  return node.children.flatMap((child) => blocks(child, written))
}

/** The report for a blog, without transcripts. Its charts are SVG images, inline as `data:` URLs. */
export function renderMarkdown(snapshot: Snapshot): string {
  const content = reportBody(analyse(snapshot, { episode: () => undefined }))
  const page = parseBody(content)
  // Charts are taken from the markup, which is well-formed XML. What linkedom would write back is not.
  const drawn = [...content.markup.matchAll(/<div class="wide">(<svg.*?<\/svg>)/gs)].map(([, svg = '']) => svg)
  const charts = page.querySelectorAll('.chart')
  const written = new Map(charts.map((chart, index) => [chart, image(chart, drawn[index] ?? '')]))
  return `${blocks(page, written).filter(Boolean).join('\n\n')}\n`
}
