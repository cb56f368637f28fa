// The two pages that belong to no evaluation.
import { EXAMPLE_MODELS } from '../../src/core/example-models.ts'
import { type Html, html } from '../components/html.ts'
import { renderDocument } from './document.ts'

const PURPOSE = 'Finds the cheapest model that does an agent’s job, shows the evidence, and routes to it.'

function command(text: string): Html {
  return html`<pre><code>${text}</code></pre>`
}

export function renderHome(origin: string): Promise<string> {
  const request = `curl ${origin}/v1/evaluations \\
  -H "Authorization: Bearer $ROSTRUM_API_KEY" -H "Content-Type: application/json" \\
  -d '{"suite": "viaggi-long", "models": ["baseline/reference", "baseline/idle"]}'`
  const body = html`<main class="sheet"><h1>Rostrum</h1><p>${PURPOSE} This server is ready.</p>
    <section><h2>Try it</h2>
    <p>Baselines are scripts, so they need no provider and cost nothing. The command prints a leaderboard and the link to its report.
      In a clone, write <code>npm start --</code> for <code>rostrum</code>.</p>
    ${command('rostrum eval viaggi-long --model baseline/reference --model baseline/idle')}</section>
    <section><h2>Evaluate a real model</h2>
    <p>Set your provider’s usual key variable, name the model, and put a ceiling on the cost.</p>
    ${command(`OPENAI_API_KEY=… rostrum eval viaggi-long --model ${EXAMPLE_MODELS.small} --budget 1`)}</section>
    <section><h2>Or use the API</h2>
    <p>The answer holds the <code>reportUrl</code>. <a href="openapi.json">openapi.json</a> describes every route, and OpenAI’s clients can
      use <code>${origin}/v1</code> as their base URL.</p>
    ${command(request)}</section></main>`
  return renderDocument({ title: 'Rostrum', description: PURPOSE }, body)
}

export function renderMissing(what: 'report' | 'transcript'): Promise<string> {
  const title = `No such ${what}`
  const description = {
    report: 'This link is mistyped, or its author has withdrawn or replaced it. Ask them for the current one.',
    transcript: 'This report shares no transcripts, or has none by that id.',
  }[what]
  return renderDocument({ title, description }, html`<main class="sheet"><h1>${title}</h1><p>${description}</p></main>`)
}
