import { loadBundle, readBundle } from '../../src/suites/tau2/bundle.ts'
import type { DomainName } from '../../src/suites/tau2/files.ts'
import { tau2TaskSchema } from '../../src/suites/tau2/task.ts'
import { startTask } from '../../src/suites/tau2/task-state.ts'
import { inventedFiles, task } from './tau2-checkout.ts'

/** A domain as a server has it, after being stored and loaded. */
export async function loadDomain(domain: DomainName, files = inventedFiles(domain)) {
  return loadBundle(JSON.parse(JSON.stringify(await readBundle(domain, files))))
}

export const domains = {
  retail: await loadDomain('retail'),
  airline: await loadDomain('airline'),
  telecom: await loadDomain('telecom'),
}

/** An episode in one of the invented domains. */
export function startInventedTask(domain: keyof typeof domains, setUp: object[] = []) {
  const state = startTask({ open: domains[domain].open, task: tau2TaskSchema.parse(task('t', {}, setUp)), solo: false })
  const by =
    (side) =>
    (name, args = {}) =>
      state.call(side, name, typeof args === 'string' ? args : JSON.stringify(args)).content
  const agent = by('agent')
  return { state, agent, user: by('user'), read: (name, args) => JSON.parse(agent(name, args)) }
}
