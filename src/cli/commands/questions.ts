import type { Command } from 'commander'
import { group } from '../flags.ts'
import { addImportQuestions } from '../questions/import.ts'
import { addSynthesize } from './synthesize.ts'

export function addQuestionsCommands(program: Command): void {
  const suites = group(program, 'suites', 'write, add, import, list and check suites')
  addImportQuestions(group(suites, 'import', 'add a suite from data in another format'))
  addSynthesize(suites)
}
