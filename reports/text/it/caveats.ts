import { type Html, html } from '../../components/html.ts'
import type { Scores, Size } from '../en/caveats.ts'
import type { Catalogue } from '../en/index.ts'
import {
  agree,
  count,
  episodes,
  integer,
  list,
  percent,
  repetitions,
  spellNumber,
  tasks,
  thePercent,
  withArticle,
} from './format.ts'
import { describeBasis } from './verdict.ts'

function listScores(scores: Scores): Html {
  return list(scores.map(({ name, score }) => html`${name} ha ottenuto ${thePercent(score)}`))
}

const sizeOf = (size: Size): string => `${tasks(size.tasks)} × ${repetitions(size.repetitions)}`
const ofTheTime = (share: number): string => `${withArticle('nel', percent(share))} dei casi`

export const caveats: Catalogue['caveats'] = {
  rankedOn: (basis) =>
    html`<strong>Classifica calcolata su ${describeBasis(basis)}.</strong> Punteggi e costi tengono conto solo di ciò che è stato valutato per tutti i modelli in classifica, così un errore non può nascondere un fallimento.`,
  ownScores: (scores) => html`Contando tutti gli episodi valutati di ciascuno, ${listScores(scores)}.`,

  notRepeated: html`<strong>Stabilità non misurata.</strong> Senza ripetizioni, un successo fortuito non si distingue da uno sicuro.`,
  stable: html`<strong>Risultati stabili.</strong> Ogni modello in classifica ha avuto sempre lo stesso esito nel ripetere un compito.`,
  unstable(model, flips, runs) {
    const range =
      runs &&
      `, e i punteggi delle sue esecuzioni vanno ${withArticle('dal', percent(runs[0]))} ${withArticle('al', percent(runs[1]))}`
    return html`<strong>Risultati instabili.</strong> ${model} ha avuto esiti diversi in ${agree(flips, 'un compito', tasks(flips))}${range}.`
  },
  alsoUnstable: (models, number) =>
    html`Anche ${models} ${agree(number, 'ha', 'hanno')} cambiato esito in almeno un compito.`,

  commonestFailure({ kind, ofKind, all, instance, isExample }) {
    const every = all === 1 ? 'L’unico fallimento è' : 'Tutti i fallimenti sono'
    const subject = ofKind === all ? every : `Il fallimento più frequente (${integer(ofKind)} su ${integer(all)}) è`
    return html`${subject} del tipo «${kind}»${instance && html`${isExample && ', per esempio'}: ${instance}`}.`
  },
  hardestTasks: (names, share) =>
    html`<strong>I compiti più difficili</strong> sono ${names}, ${share === 0 ? 'mai superati' : `superati ciascuno ${ofTheTime(share)}`}.`,
  hardestTask: (task, summary, share) =>
    html`<strong>Il compito più difficile</strong> è ${task}${summary && ` («${summary}»)`}, ${share === 0 ? 'mai superato' : `superato ${ofTheTime(share)}`}.`,

  saturated({ models, isAll, isPerfect }) {
    const who = isAll ? 'Tutti i modelli in classifica' : `${spellNumber(models)} modelli in classifica`
    return html`<strong>La suite è satura.</strong> ${who} hanno ${isPerfect ? 'superato ogni episodio' : 'ottenuto almeno il 95%'}: resta poco margine per distinguerli o per farne emergere uno migliore.`
  },
  nearlySaturated: (score) =>
    html`<strong>La suite è quasi satura.</strong> Con un modello ${withArticle('al', percent(score))}, resta poco margine per farne emergere uno migliore.`,
  notSaturated: (score) =>
    html`<strong>La suite non è satura.</strong> Il punteggio più alto, ${percent(score)}, lascia margine a modelli migliori.`,

  checkHarness: html`Prima di dare la colpa ai compiti, controlla il sistema che li ha eseguiti e che come <code>passed</code> sia stata importata la colonna giusta.`,
  checkOutputCap: html`Prima di dare la colpa ai compiti, leggi <a href="#failures">qualche fallimento</a>: anche un limite di output troppo basso azzera il punteggio.`,
  checkCapAndServer: html`Prima di dare la colpa ai compiti, leggi <a href="#failures">qualche fallimento</a>: anche un limite di output troppo basso, o un server che perde le chiamate agli strumenti, azzera il punteggio.`,

  earlierGrading: html`<strong>Esiti assegnati da una versione precedente.</strong> Una nuova valutazione potrebbe giudicare diversamente le stesse risposte.`,
  matchedOnly:
    'Non è stato indicato un giudice, quindi una risposta giusta ma formulata in altro modo conta come sbagliata.',
  unjudged(rows) {
    const counts = rows.map((row) => html`${row.name} (${integer(row.unjudged)} su ${integer(row.failures)})`)
    return html`<strong>Non è stato indicato un giudice.</strong> Un giudice avrebbe forse accettato alcune risposte respinte di ${list(counts, 5)}. Le risposte che non coincidono con quella giusta, pur senza esserne chiaramente diverse, contano come sbagliate.`
  },

  baselines: (scores) => html`<strong>Le baseline sono script, non modelli.</strong> ${listScores(scores)}.`,
  baselinesAsReference: 'Servono da riferimento e non vengono mai consigliate.',
  baselinesAsCheck:
    'Verificano che la suite distingua gli esiti giusti da quelli sbagliati e non dicono nulla sui modelli linguistici.',
  addModel: html`<strong>Ora aggiungi un modello vero.</strong> Imposta la variabile con la chiave del tuo fornitore, per esempio <code>OPENAI_API_KEY</code>: questo comando ne esegue uno sugli stessi compiti, e il report dirà com’è andato e quanto è costato.`,

  ungraded: 'Non tutto è stato valutato.',
  errors: (errors) =>
    html`${errors === 1 ? 'Un episodio si è concluso' : `${episodes(errors)} si sono conclusi`} con <a href="#errors">un errore</a>, che non dipende dal modello e non incide sui punteggi.`,
  tooFewGraded: (models, number) =>
    html`${models} ${agree(number, 'è', 'sono')} fuori classifica, con meno del 90% degli episodi valutati.`,
  tooFewShared: (models, number) =>
    html`${models} ${agree(number, 'è', 'sono')} fuori classifica, perché altrimenti i modelli avrebbero in comune meno della metà dei compiti.`,
  unevenImport: 'Le esecuzioni importate non coprono tutte gli stessi compiti e le stesse ripetizioni.',

  reused(total, models, source) {
    const counts = models.map((model) => html`${integer(model.episodes)} di ${model.name}`)
    return html`<strong>${count(total, 'episodio riutilizzato', 'episodi riutilizzati')}:</strong> ${list(counts, 5)}. La fonte è ${source}, dove modello, compito e impostazioni erano gli stessi. Esito, costo e durata restano quelli originali.`
  },
  leftOut(models, whole) {
    const sizes = models.map((model) => html`${model.name} resta a ${sizeOf(model)}`)
    return html`<strong>${agree(models.length, 'Escluso', 'Esclusi')} dall’ultima estensione.</strong> ${list(sizes, 5)}, mentre la valutazione comprende ${sizeOf(whole)}.`
  },
}
