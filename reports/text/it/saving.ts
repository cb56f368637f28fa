import { SLACK, tasksNeeded } from '../../../src/scoring/savings/margins.ts'
import { html } from '../../components/html.ts'
import type { Catalogue } from '../en/index.ts'
import { integer, list, margin, percent, rate, signedPoints, tasks, usd, withArticle } from './format.ts'

export const saving: Catalogue['saving'] = {
  title: 'Quanto potresti risparmiare',
  leads: {
    too_few_tasks: 'Troppo pochi compiti per dirlo.',
    inconclusive: 'Nessun risparmio è confermato.',
    none: 'Nessun risparmio in vista.',
  },
  noSaving({ status, within, independentTasks, best }) {
    if (status === 'too_few_tasks') {
      return `Per dimostrare che un’alternativa più economica tiene il passo di ${best.model} servono almeno ${integer(tasksNeeded(within))} compiti diversi, e i modelli ne hanno in comune ${integer(independentTasks)}.`
    }
    if (status === 'none') {
      return `Nessuna delle alternative provate arriva entro ${margin(within, 1)} da ${best.model} costando nettamente meno.`
    }
    return `Un’alternativa più economica è arrivata entro ${margin(within, 1)} da ${best.model} sui compiti usati per sceglierla, ma i compiti di verifica non confermano insieme il risparmio e una perdita inferiore a ${margin(within + SLACK, 1)}. Con più compiti la questione potrebbe chiarirsi.`
  },
  amount: (usdPerTask) => `${usd(1000 * usdPerTask)} in meno ogni 1.000 compiti.`,
  finding(single, best, { costShare, costShareInterval: [low, high], difference, differenceInterval }) {
    const shares = `${withArticle('dal', rate(low))}% ${withArticle('al', rate(high))}%`
    const gaps = differenceInterval.map((end) => signedPoints(end, 1)).join('\u00a0a\u00a0')
    return html`${single ? html`${single} da solo` : 'Una cascata'} costa ${withArticle('il', rate(costShare))}% di quanto costa ${best} (intervallo al 95%: ${shares}), con una differenza di punteggio pari a ${signedPoints(difference, 1)} (da\u00a0${gaps} punti).`
  },
  tableLabel: 'Punteggio e costo sui compiti di verifica, con intervalli al 95%',
  choice: 'Scelta',
  cascade: 'La cascata',
  perThousand: 'Ogni 1.000 compiti',
  untilAgreed: (first) => html`Interroga prima ${first} e prosegue finché due risposte non coincidono.`,
  untilAccepted: (first) => html`Interroga prima ${first} e prosegue finché il tuo controllo non accetta un risultato.`,
  reached: (later) =>
    html`Sarebbe arrivata ${list(later.map(({ name, share }) => html`a ${name} ${withArticle('nel', percent(share))}`))} dei compiti.`,
  create: 'Questo comando la crea:',
  createOnceRegistered: 'Questo comando la crea, dopo che i modelli sono stati registrati con questi nomi:',
  attempts: html`È la tua applicazione a eseguire il controllo e a numerare i tentativi nell’intestazione <code>x-rostrum-attempt</code>. Senza quell’intestazione risponde l’ultimo modello. Il risparmio tiene conto delle chiamate ai modelli fatte dal controllo, ma non del suo tempo né delle sue risorse di calcolo.`,
  importedAnswers:
    'Ogni risposta importata è trattata come l’unica risposta del modello. Se invece è la conclusione dell’episodio di un agente, questo risparmio non vale, perché una cascata decide un passo alla volta.',
  method: (found) =>
    `Il risultato è ricavato senza costi dagli episodi di questa valutazione e vale per compiti simili. La scelta punta a restare entro ${margin(found.within, 1)} dal modello migliore. È stata ripetuta cinque volte su ${tasks(found.tasks)}, tenendone da parte ogni volta un quinto: i valori vengono da questi compiti di verifica.`,
  triedCascades: 'Sono stati provati modelli singoli e cascate.',
  triedSingles:
    'Sono stati provati solo modelli singoli. Per una cascata servono un tuo controllo oppure tre modelli con risposte confrontabili.',
  routerMayDoBetter: 'Un router, che legge ogni prompt, potrebbe fare di meglio.',
  tryRouters:
    'Questo comando prova anche i router, senza chiamare alcun modello, e crea la soluzione più semplice tra quelle confermate dai compiti di verifica:',
  tryRoutersOnceRegistered:
    'Dopo che i modelli sono stati registrati con questi nomi, questo comando prova anche i router, senza chiamare alcun modello, e crea la soluzione più semplice tra quelle confermate dai compiti di verifica:',
}
