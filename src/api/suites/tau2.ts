import { z } from 'zod'
import { LIMITS } from '../../core/limits.ts'
import { fileSchema } from '../../evaluations/import.ts'
import { requireSuiteRow } from '../../suites/catalog.ts'
import { DOMAIN_FILES, DOMAINS } from '../../suites/tau2/files.ts'
import { replayFile } from '../../suites/tau2/replay.ts'
import { importDomain, requireDomain } from '../../suites/tau2/storage.ts'
import { replayVerdictOf, verdictSchema } from '../../suites/tau2/verdict.ts'
import { route } from '../http/route.ts'
import { rowView, suiteSchema } from './view.ts'

const fileNames = DOMAINS.map((domain) => {
  const { required, optional } = DOMAIN_FILES[domain]
  return `${domain}: ${[...required, ...optional.map((name) => `${name} (optional)`)].join(', ')}.`
})

const importSuites = route({
  method: 'post',
  path: '/v1/suites/tau2',
  summary: 'Import one domain of τ²-bench',
  description: 'Makes the suite `tau2-DOMAIN`, and for telecom one more for each mode whose policy is among the files.',
  scopes: ['admin'],
  body: z.strictObject({
    domain: z.enum(DOMAINS),
    files: z
      .record(z.string(), z.string())
      .describe(`The text of the benchmark's files, by name. ${fileNames.join(' ')}`),
  }),
  maxBodyBytes: LIMITS.uploadBytes,
  status: 201,
  response: z.object({ data: z.array(suiteSchema) }),
  async handle({ store, body }) {
    const suites = await importDomain(store, body.domain, body.files)
    const rows = await Promise.all(suites.map(({ id, version }) => requireSuiteRow(store, id, version)))
    return { data: rows.map(rowView) }
  },
})

const replay = route({
  method: 'post',
  path: '/v1/suites/:id/replay',
  summary: 'Grade recorded τ²-bench conversations again',
  description: 'Each is held to the task recorded with it. No model is called, and nothing is stored.',
  scopes: ['read', 'evaluate'],
  body: z.strictObject({ file: fileSchema }),
  maxBodyBytes: LIMITS.resultsBytes,
  response: z.object({ data: z.array(verdictSchema) }),
  async handle({ store, params, body }) {
    const { domain } = await requireDomain(store, params.id)
    return { data: Array.from(replayFile(domain, body.file), replayVerdictOf) }
  },
})

export const tau2Routes = [importSuites, replay]
