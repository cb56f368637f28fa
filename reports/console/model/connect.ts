import { type Content, html } from '../../components/html.ts'
import { commandBlock, note } from '../../components/prose.ts'
import { caution } from '../../components/table.ts'
import { linkButton, section } from '../parts.ts'
import { pathOf } from '../paths.ts'
import type { ConsolePage, Viewer } from '../viewer.ts'

const LOOPBACK = /^https?:\/\/(localhost|127\.[\d.]+|\[::1\])(:|$)/

/** A model's id holds no character that a shell would act on, so it needs no quotes. */
export function connectInstructions({ origin }: Viewer, id: string, token?: string): Content {
  const lines = [
    `export ROSTRUM_URL=${origin}`,
    `export ROSTRUM_API_KEY=${token ?? 'ITS_CONNECT_TOKEN'}`,
    'curl -fsSO "$ROSTRUM_URL/connect.mjs"',
    `node connect.mjs ${id} --upstream http://localhost:11434/v1`,
  ]
  return [
    html`<p>Run this on the device, which needs Node 18.17 or later. <code>--upstream</code> is its model server: here, Ollama’s usual address.</p>`,
    commandBlock(lines.join('\n')),
    LOOPBACK.test(origin) &&
      note(
        html`That address works only on the server’s own machine. For another, serve with <code>--host 0.0.0.0</code>, and use this machine’s address on the network.`,
      ),
  ]
}

export function renderConnectCommand(viewer: Viewer, id: string, token: string): ConsolePage {
  const address = pathOf('models', id)
  return {
    section: 'models',
    title: `Connect ${id}`,
    address,
    body: [
      caution('Copy this now. It holds the device’s connect token, which cannot be shown again.'),
      section('On the device', connectInstructions(viewer, id, token)),
      html`<div class="buttons">${linkButton('See whether it is online', address, 'primary')}</div>`,
    ],
  }
}
