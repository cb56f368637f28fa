import { MIN_DECISIVE } from '../../../src/scoring/paired.ts'
import { html } from '../../components/html.ts'
import type { Catalogue } from '../en/index.ts'
import { agree, integer, pValue, rate, signedPoints, tasks } from './format.ts'
import { describeBasis } from './verdict.ts'

export const leaderboard: Catalogue['leaderboard'] = {
  title: 'Classifica',
  rank: 'Pos.',
  scaleHint: (start) => `Su una scala da ${rate(start)} a 100`,
  costPerRunHint: 'Tutti i compiti, una volta ciascuno',
  costPerSuccess: 'Costo per successo',
  costPerSuccessHint: 'Il costo totale diviso per gli episodi superati',
  range: 'Min–max',
  rangeHint: 'I punteggi dell’esecuzione peggiore e della migliore',
  passKHint: (k) => `La probabilità di superare un compito ${k} volte su ${k}`,
  medianLatency: 'Latenza mediana',
  latencyHint: 'Il tempo che un episodio passa nelle chiamate al modello',
  p95Hint: 'Un episodio su venti è più lento',
  errorsHint: 'Episodi persi per un problema esterno al modello, che non incidono sui punteggi',
  graded: 'Valutati',
  gradedHint: 'Per entrare in classifica serve il 90%',
  note: 'Il punteggio è la percentuale di episodi superati, a parità di peso tra i compiti. L’intervallo indica dove cadrebbe probabilmente il punteggio su altri compiti simili. Un’esecuzione comprende tutti i compiti, una volta ciascuno.',
  reliability: (k) =>
    `Min–max riporta l’esecuzione peggiore e la migliore; pass^${k} è la probabilità di superare lo stesso compito ${k} volte su ${k}.`,
  scoredOn: (basis) =>
    `I punteggi in classifica sono calcolati su ${describeBasis(basis)}, cioè su quanto è stato valutato per tutti. Il costo per esecuzione è riproporzionato al totale.`,
  unranked:
    'Il punteggio di un modello fuori classifica è calcolato sui suoi soli episodi valutati, quindi i suoi valori non sono confrontabili con gli altri.',
  ownScores: 'Punteggi su tutti gli episodi valutati',
  ownScore: 'Punteggio individuale',
  ownScoreHint: 'Su tutti i suoi episodi valutati, in comune o no',
  gradedEpisodes: 'Episodi valutati',
  everyK: 'pass^k per ogni k',
}

export const headToHead: Catalogue['headToHead'] = {
  title: 'Confronti diretti',
  separatesNone: (best, rivals) => html`I dati non bastano a distinguere ${best} da ${rivals}.`,
  separatesNoneOfMany: (best, rivals) =>
    html`I dati non bastano a distinguere ${best} da nessuno degli altri ${integer(rivals)}.`,
  separatesAll: (best, rivals) => html`I dati distinguono ${best} da ${rivals}.`,
  separatesSome: (best, rivals, close) => html`I dati distinguono ${best} da ${rivals}, ma non da ${close}.`,
  neverCould: (number) =>
    `Con ${agree(number, 'un solo compito', tasks(number))} è impossibile: il test ne richiede almeno ${MIN_DECISIVE} in cui i due modelli hanno risultati diversi.`,
  needsEveryTask: `Il test richiede almeno ${MIN_DECISIVE} compiti in cui i due modelli hanno risultati diversi, quindi qui uno dei due dovrebbe prevalere in tutti.`,
  needsTasks: `Il test richiede almeno ${MIN_DECISIVE} compiti in cui i due modelli hanno risultati diversi.`,
  moreTasks: 'Aggiungere compiti aiuta molto più che aggiungere ripetizioni.',
  againstRest: (best) => html`${best} contro gli altri`,
  tableLabel: (best) => `${best} contro ciascuno degli altri modelli`,
  against: 'Contro',
  lead: 'Vantaggio',
  leadHint: 'In punti, sui compiti che contano in entrambi i punteggi',
  won: 'Vinti',
  wonHint: 'I compiti che ha superato più spesso dell’altro',
  lost: 'Persi',
  tied: 'Pari',
  pHint: 'Quanto spesso due modelli equivalenti mostrerebbero una differenza simile',
  separated: 'Significativo?',
  level: 'no: finora alla pari',
  needs: (needed) => `no: servono circa ${tasks(Number(needed.toPrecision(2)))}`,
  note: 'Ogni coppia è confrontata compito per compito con un test esatto, sui compiti che contano in entrambi i punteggi. La differenza è significativa per p\u00a0≤\u00a00,05.',
  manyTests:
    'Non c’è correzione per confronti multipli: tra molti modelli equivalenti, fino a una coppia su venti risulta diversa per caso.',
  everyPair: 'Tutte le coppie',
  topPairs: (models) => `Tutte le coppie tra i primi ${models}`,
  matrixLabel: 'Tutte le coppie di modelli',
  matrixNote: 'Il vantaggio della riga sulla colonna, in punti. L’asterisco indica una differenza significativa.',
  pairTip: ({ interval: [low, high], p }) =>
    `da ${signedPoints(low, 1)} a ${signedPoints(high, 1)} punti, ${pValue(p)}`,
}
