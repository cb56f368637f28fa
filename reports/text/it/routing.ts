import { type Html, html } from '../../components/html.ts'
import type { Catalogue } from '../en/index.ts'
import type { ExpertShare } from '../en/routing.ts'
import { agree, calls, cost, count, integer, percent, tasks, thePercent } from './format.ts'

export const routers: Catalogue['routers'] = {
  title: 'Ripartizione delle chiamate',
  agreeing: (cascade) =>
    html`A ogni passo ${cascade} ha interrogato i suoi modelli uno dopo l’altro, fino a trovarne due concordi. Il suo costo comprende le risposte scartate.`,
  verifying: (cascade) =>
    html`${cascade} ha affidato ogni episodio ai suoi modelli uno dopo l’altro, finché il controllo non ha accettato un risultato. Il suo costo comprende le risposte scartate.`,
  trained: (router, version) =>
    html`${router} ha scelto un modello a ogni turno, con la versione ${version} della sua policy.`,
  untrained: (router) =>
    html`${router}, non addestrato, ha scelto un modello a ogni turno in base ai prezzi e ai risultati precedenti.`,
  trainedOnThese: (router, same, all) =>
    html`${router} è stato addestrato sui compiti di questa valutazione (${integer(same)} su ${integer(all)}), quindi il suo punteggio è sovrastimato. Valutalo su altri compiti, o su varianti generate con un altro seed.`,
  trainedOnVariants: (related, all) =>
    `È stato addestrato su altre varianti di ${tasks(related)} su ${integer(all)}, ma su nessuna di quelle eseguite qui. Il suo punteggio vale per compiti di questo tipo.`,
  tableLabel: (router) => `Le chiamate di ${router}`,
  shareOfCalls: 'Quota delle chiamate',
  atLeast: (nano) => `almeno ${cost(nano)}`,
}

export const check: Catalogue['check'] = {
  title: 'Affidabilità del controllo',
  summary({ accepted, acceptedWrong, rejected, rejectedRight }) {
    const share = acceptedWrong > 0 ? ` (${percent(acceptedWrong / accepted)})` : ''
    return `Il controllo ha accettato ${count(accepted, 'risultato', 'risultati')}, di cui ${count(acceptedWrong, 'sbagliato', 'sbagliati')} secondo il valutatore${share}. Ne ha ${agree(rejected, 'respinto', 'respinti')} ${integer(rejected)}, di cui ${count(rejectedRight, 'giusto', 'giusti')}.`
  },
  stakes:
    'In una cascata, accettare un risultato sbagliato abbassa il punteggio, mentre respingerne uno giusto costa un altro tentativo.',
  attempts: 'La riga di una cascata conta tutti i suoi tentativi.',
  tableLabel: 'Il controllo a confronto con il valutatore',
  accepted: 'Accettati',
  butWrong: 'Di cui sbagliati',
  butWrongHint: 'Risultati accettati che per il valutatore sono sbagliati',
  rejected: 'Respinti',
  butRight: 'Di cui giusti',
  butRightHint: 'Risultati respinti che per il valutatore sono giusti',
}

function received({ experts, share, even }: ExpertShare): string {
  return `${agree(experts, 'ha', 'hanno')} ricevuto ${thePercent(share)} delle deleghe, contro ${thePercent(even)} di una ripartizione uniforme`
}

function theExperts({ names, experts }: ExpertShare, one: string, many: string): Html {
  return html`${agree(experts, `l’esperto più ${one}`, `gli esperti più ${many}`)}, ${names},`
}

export const delegation: Catalogue['delegation'] = {
  title: 'Chi ha fatto il lavoro',
  steps: (conductor, delegations, toolCalls) =>
    html`Il suo coordinatore, ${conductor}, ha compiuto ${count(delegations + toolCalls, 'passo', 'passi')}: ${count(delegations, 'delega', 'deleghe')} e ${calls(toolCalls)} agli strumenti.`,
  toCostliest: ({ names, experts }, ofSteps) =>
    html`Ha affidato ${thePercent(ofSteps)} dei passi ${agree(experts, 'al modello più costoso', 'ai modelli più costosi')}, ${names}.`,
  favoursCostliest: (taken) =>
    html`Il coordinatore favorisce ${agree(taken.experts, 'il modello più costoso', 'i modelli più costosi')}: ${taken.names} ${received(taken)}.`,
  askedToSave: 'Eppure le preferenze gli chiedevano di risparmiare.',
  notAskedToSave: 'Le preferenze, del resto, non davano peso al costo.',
  favoursFamily: (taken) =>
    html`Il coordinatore favorisce i modelli della propria famiglia: ${taken.names} ${received(taken)}.`,
  modelOrTool: 'Modello o strumento',
  share: 'Quota',
  meanLatency: 'Latenza media',
  againstPreferences: 'Rispetto alle sue preferenze:',
  favoured: (names, followed, steps) =>
    html`Favorivano ${names}, a cui ${agree(followed, 'è andato', 'sono andati')} ${count(followed, 'passo', 'passi')} su ${integer(steps)}${followed > 0 && ` (${percent(followed / steps)})`}.`,
  cheapest: (taken) => html`Davano peso al costo, e ${theExperts(taken, 'economico', 'economici')} ${received(taken)}.`,
  fastest: (taken) => html`Davano peso alla latenza, e ${theExperts(taken, 'veloce', 'veloci')} ${received(taken)}.`,
  givenTools: 'Chiamate agli strumenti a disposizione di tutti i modelli',
}
