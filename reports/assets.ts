import { encodeBase64 } from 'hono/utils/encode'
import script from './browser/main.ts?script'
import base from './style/base.css?raw'
import grid from './style/grid.css?raw'
import preferences from './style/preferences.css?raw'
import print from './style/print.css?raw'
import sections from './style/sections.css?raw'
import tables from './style/tables.css?raw'
import transcript from './style/transcript.css?raw'

export const SCRIPT = script
export const STYLE = [base, tables, grid, sections, preferences, transcript, print]
  .join('')
  .replace(/\/\*.*?\*\/|\n\s*/gs, ' ')

async function hashOf(text: string): Promise<string> {
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text))
  return `'sha256-${encodeBase64(digest)}'`
}

/** What a page may run and do. */
export interface Assets {
  script: string
  style: string
  /** Whether it may post forms to its own server. */
  hasForms?: boolean
}

export const REPORT_ASSETS: Assets = { script: SCRIPT, style: STYLE }

/** Lets a page run its own script and style, and nothing else: no other host and no frame. */
export async function securityPolicy({ script, style, hasForms }: Assets = REPORT_ASSETS): Promise<string> {
  const [scriptHash, styleHash] = await Promise.all([hashOf(script), hashOf(style)])
  return `default-src 'none'; script-src ${scriptHash}; style-src ${styleHash}; img-src data:; base-uri 'none'; form-action '${hasForms ? 'self' : 'none'}'`
}
