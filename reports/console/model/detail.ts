import { stringOf } from '../../../src/core/json.ts'
import { formatUsd } from '../../../src/core/money.ts'
import { capitalise, duration } from '../../components/format.ts'
import { attributes, type Content, type Html, html, join } from '../../components/html.ts'
import { caution, definitionList } from '../../components/table.ts'
import type { ModelCheck, ModelView } from '../api-types.ts'
import { postButton, submitButton } from '../form.ts'
import { badge, link, linkButton, moment, section, withCode } from '../parts.ts'
import { newPath, pathOf, withQuery } from '../paths.ts'
import type { ConsolePage, Viewer } from '../viewer.ts'
import { connectInstructions } from './connect.ts'
import { isLeaf, isRegistered, labelOf, membersOf, priceText } from './facts.ts'

/** With `checkedAt` it is an earlier check, which a screen reader need not announce. */
function checkResult({ ok, message, latencyMs, costUsd, repairs }: ModelCheck, checkedAt?: string): Html {
  const measured = ok && ` It took ${duration(latencyMs)}, and its cost is ${formatUsd(costUsd)}.`
  const repaired = repairs.length > 0 && ` Repaired on the way: ${repairs.join(', ')}.`
  const outcome = ok ? 'passed' : 'failed'
  const title = checkedAt ? html`The last check ${outcome}, on ${moment(checkedAt)}.` : `The check ${outcome}.`
  return html`<p class="outcome is-${outcome}"${attributes({ role: !checkedAt && 'status' })}><strong>${title}</strong> ${withCode(message)}${measured}${repaired}</p>`
}

const yesOrNo = (value: unknown): Content => typeof value === 'boolean' && (value ? 'Yes' : 'No')
const asNumber = (value: unknown): Content => typeof value === 'number' && value
const asJson = (value: unknown): Content =>
  value !== undefined && value !== null && html`<code>${JSON.stringify(value)}</code>`

/** The API has already left out what this key may not see. */
function settingsOf(model: ModelView): Html {
  const members = membersOf(model).map((id) => link(id, pathOf('models', id)))
  const { training, policyVersion } = model
  return definitionList([
    [
      'Price',
      isLeaf(model) &&
        html`${priceText(model)} ${model.priceSource !== 'self-hosted' && model.price && html`<span class="quiet">for a million tokens</span>`}`,
    ],
    ['Address', stringOf(model.baseUrl)],
    ['Name upstream', stringOf(model.model)],
    ['Protocol', stringOf(model.protocol)],
    ['Has a stored key', yesOrNo(model.hasApiKey)],
    ['Self-hosted', yesOrNo(model.local)],
    ['Calls at a time', asNumber(model.maxConcurrency)],
    ['Timeout in seconds', asNumber(model.timeoutSeconds)],
    ['Calls', members.length > 0 && join(members, ', ')],
    ['Chain', model.chain?.join(' → ')],
    ['Accepts by', stringOf(model.accept)],
    ['Version', policyVersion === null ? 'Untrained' : policyVersion],
    ['Last training', training && link(training.status, pathOf('jobs', training.id))],
    ['Parameters', asJson(model.params)],
    ['Preferences', asJson(model.preferences)],
    ['Constraints', asJson(model.constraints)],
    ['Card', stringOf(model.card)],
  ])
}

function relatedLinks({ abilities }: Viewer, model: ModelView): Content {
  const { id, scripted, trial } = model
  const links = [
    trial && link('Trial results', pathOf('trials', id)),
    abilities.has('listEvaluations') && link('Evaluations', withQuery(pathOf('evaluations'), { q: id })),
    abilities.has('readLiveTraffic') &&
      !scripted &&
      link('Live episodes', withQuery(pathOf('episodes'), { model: id })),
    abilities.has('readSpend') && isLeaf(model) && link('Spend', withQuery(pathOf('spend'), { model: id })),
  ].filter(Boolean)
  return links.length > 0 && html`<p class="note">See also: ${join(links, ' · ')}</p>`
}

export function renderModel(viewer: Viewer, model: ModelView, nonce: string, check?: ModelCheck): ConsolePage {
  const { id, kind, scripted, online, price, lastCheck } = model
  const { abilities, csrf } = viewer
  const mayChange = abilities.has('changeModels') && isRegistered(model)
  const action = (text: string, name: string): Html => linkButton(text, pathOf('models', id, name))
  const changes = html`<div class="buttons">${action('Edit', 'edit')}${kind === 'device' && action('New token', 'token')}${action('Remove', 'remove')}</div>`
  const unpriced = 'It has no price, so its calls have an unknown cost, and it cannot run under a budget.'
  return {
    section: 'models',
    title: id,
    lead: html`${online !== undefined && badge(online ? 'online' : 'offline')} ${[capitalise(kind), labelOf(model)].filter(Boolean).join(' · ')}`,
    address: check && pathOf('models', id),
    actions: [
      abilities.has('checkModels') &&
        !scripted &&
        postButton({ csrf, nonce }, pathOf('models', id, 'check'), submitButton('Check', 'plain')),
      abilities.has('evaluate') && linkButton('Evaluate', withQuery(newPath('evaluation'), { models: id }), 'primary'),
    ],
    body: [
      check ? checkResult(check) : lastCheck && checkResult(lastCheck, lastCheck.checkedAt),
      isLeaf(model) && !price && caution(unpriced),
      settingsOf(model),
      mayChange && changes,
      relatedLinks(viewer, model),
      online === false && mayChange && section('Connect it', connectInstructions(viewer, id)),
    ],
  }
}
