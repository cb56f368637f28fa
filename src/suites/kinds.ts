// The table of kinds of suite. Each kind is a folder, with a NAME-suite.ts that implements Suite and a storage.ts.
import { z } from 'zod'
import { ApiError, quote } from '../core/errors.ts'
import type { Store } from '../store/store.ts'
import type { SuiteRow } from '../store/suites.ts'
import { addHostedSuite, hostedUploadSchema, loadHostedSuite } from './hosted/storage.ts'
import { addModuleSuite, inlineModuleSuite, loadModuleSuite, moduleUploadSchema } from './module/storage.ts'
import { inlineProgramSuite, loadProgramSuite, programUploadSchema } from './program/storage.ts'
import { addQuestionSuite, loadQuestionSuite, questionsUploadSchema } from './questions/storage.ts'
import type { AddedSuite, InlineSuite } from './storage.ts'
import type { Suite, SuiteKind } from './suite.ts'
import { loadTau2Suite } from './tau2/storage.ts'
import { viaggiSuites } from './viaggi/viaggi-suite.ts'

export const builtInSuites: Suite[] = viaggiSuites

/** The compiler requires an entry for every kind in the `suites` table of store/schema.ts. */
export const SUITE_LOADERS: Record<SuiteRow['kind'], (store: Store, row: SuiteRow) => Promise<Suite>> = {
  module: loadModuleSuite,
  hosted: loadHostedSuite,
  questions: loadQuestionSuite,
  tau2: loadTau2Suite,
  program: loadProgramSuite,
}

export const SUITE_KINDS = ['built-in', ...Object.keys(SUITE_LOADERS)] as SuiteKind[]

/** The kinds that `POST /v1/suites` adds. τ²-bench has a route of its own, since one import makes several suites. */
export const suiteUploadSchema = z.union([moduleUploadSchema, hostedUploadSchema, questionsUploadSchema])

export function refuseBuiltIn(id: string): void {
  if (!builtInSuites.some((suite) => suite.id === id)) return
  const message = `${quote(id)} is built in, and can be neither replaced nor removed. Use another id.`
  throw new ApiError(409, 'built_in_suite', message, 'id')
}

/** Checks a suite, and stores it as the current version of its id. */
export function addSuite(store: Store, upload: z.infer<typeof suiteUploadSchema>): Promise<AddedSuite> {
  refuseBuiltIn(upload.id)
  if ('questions' in upload) return addQuestionSuite(store, upload)
  return 'source' in upload ? addModuleSuite(store, upload) : addHostedSuite(store, upload)
}

/** The kinds that can come with an evaluation. A hosted suite cannot, since it has the server call an address. */
export const inlineSuiteSchema = z.union([moduleUploadSchema, programUploadSchema])

export function buildInlineSuite(upload: z.infer<typeof inlineSuiteSchema>): Promise<InlineSuite> {
  refuseBuiltIn(upload.id)
  return 'source' in upload ? inlineModuleSuite(upload) : inlineProgramSuite(upload)
}
