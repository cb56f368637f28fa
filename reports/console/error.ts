import type { ApiError } from '../../src/core/errors.ts'
import { html } from '../components/html.ts'
import { linkButton, withCode } from './parts.ts'
import { HOME } from './paths.ts'
import type { ConsolePage } from './viewer.ts'

const TITLES: Record<number, string> = {
  403: 'Not allowed',
  404: 'Not found',
  429: 'Too many requests',
  500: 'The server failed',
}

export function errorPage({ status, message }: ApiError): ConsolePage {
  return {
    title: TITLES[status] ?? 'That did not work',
    status,
    body: html`<p role="alert">${withCode(message)}</p><p>${linkButton('Go to the console’s first page', HOME)}</p>`,
  }
}
