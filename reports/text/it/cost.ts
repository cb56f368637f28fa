import { type Html, html } from '../../components/html.ts'
import type { Catalogue } from '../en/index.ts'
import type { Scored } from '../en/verdict.ts'
import { agree, integer, list, percent, usd } from './format.ts'

const describe = (model: Scored): Html =>
  html`${model.name} (${percent(model.score)}; ${model.usd === 0 ? 'gratis' : usd(model.usd)})`

export const cost: Catalogue['cost'] = {
  title: 'Costo e punteggio',
  noCosts: 'Non si conosce il costo di nessun modello, quindi non c’è nulla da confrontare con i punteggi.',
  givePrices: html`Assegna un <code>price</code> ai modelli e la prossima valutazione mostrerà qual è il più conveniente.`,
  noFrontier: (withoutBaselines) =>
    `${withoutBaselines ? 'Baseline a parte, nessun' : 'Nessun'} modello in classifica ha sia un costo noto sia un episodio superato, quindi non c’è una frontiera da tracciare.`,
  frontierOfOne: (model) =>
    html`${describe(model)} è l’unico sulla frontiera: tra i modelli in classifica dal costo noto nessuno ha un punteggio più alto, e nessuno che superi almeno un episodio costa meno.`,
  frontierOfFew: (models) =>
    html`La frontiera, cioè il miglior punteggio ottenibile per ogni livello di spesa, è formata da ${list(models.map(describe))}.`,
  frontierOfMany: (models, first, last) =>
    html`La frontiera, cioè il miglior punteggio ottenibile per ogni livello di spesa, passa per ${integer(models)} modelli, da ${describe(first)} a ${describe(last)}.`,
  beaten(models, passingOnly) {
    const others = models === 1 ? 'l’unico altro modello' : `ciascuno degli altri ${integer(models)} modelli`
    return `Per ${others} dal costo noto${passingOnly ? ' e con almeno un successo' : ''}, ce n’è uno sulla frontiera che fa almeno altrettanto bene senza costare di più.`
  },
  blueDots: 'I punti blu più grandi formano la frontiera: i modelli migliori sono in alto a sinistra.',
  logarithmic: 'La scala dei costi è logaritmica.',
  hollowDots: 'I punti vuoti sono baseline o modelli fuori classifica.',
  freeMeans: '«Gratis» non tiene conto di hardware ed energia.',
  unknownLane: 'I modelli dal costo non noto hanno una fascia a parte e non possono stare sulla frontiera.',
  crowded: 'I nomi che non trovano posto nel grafico sono nei dati qui sotto.',
  chartLabel: 'Il punteggio di ogni modello rispetto al costo per esecuzione',
  tableLabel: 'Costo e punteggio',
  onFrontier: 'Sulla frontiera',
  dotTip: (model, score, amount) => `${model}: ${percent(score)}, costo per esecuzione ${usd(amount)}`,
  sharedDot: (model, others) => `${model} e ${agree(others, 'un altro', `altri ${others}`)}`,
}

export const weights: Catalogue['weights'] = {
  title: 'Secondo le tue priorità',
  intro: 'Un router metterebbe i modelli in quest’ordine.',
  choice: (model) => html`La sua prima scelta è ${model}.`,
  slidersLabel: 'Pesi',
  axes: { outcome: 'Esito', cost: 'Costo', latency: 'Latenza' },
  tableLabel: 'I modelli nell’ordine di un router',
  latencyPerTurn: 'Latenza per turno',
  rule: 'Un router parte dal punteggio di ogni modello e ne sottrae costo e latenza, espressi come frazione dei valori più alti; ogni termine è moltiplicato per il suo peso. Con peso 1 per l’esito e 0,2 per il costo, un modello che fa risparmiare metà del costo più alto resta preferito anche con 10 punti in meno.',
  leftOut: (models, number) =>
    html`${agree(number, 'Escluso, perché composto', 'Esclusi, perché composti')} o dal costo non noto: ${models}.`,
  rankedOnly: 'I modelli fuori classifica sono esclusi.',
  command:
    'Questo comando crea il router e lo addestra su questa valutazione, senza chiamare alcun modello. Il router segue quest’ordine, tranne quando i compiti di verifica mostrano che a una richiesta si adatta meglio un altro modello. Se hai già un modello chiamato «auto», il comando si ferma e chiede un altro nome:',
  invalidIds: (names, number) =>
    html`Nessun comando può usare questi risultati, perché ${names} ${agree(number, 'non è un id di modello valido', 'non sono id di modello validi')}. Importali di nuovo con id composti da lettere, cifre e <code>_ . : @ + / -</code>, che inizino con una lettera o una cifra.`,
  registerFirst: 'Prima registra i modelli con i nomi usati nel comando.',
}
