import type { Domain } from './bundle.ts'
import type { Tau2Task } from './task.ts'

/** Telecom's modes. Both flags are false in the other domains. */
export interface Mode {
  solo: boolean
  /** The technical policy is a flow chart in place of the manual. */
  workflow: boolean
}

const WITH_USER = `You are a customer support agent, and you act only as the policy below allows.
In each turn, either write to the user or call a tool. Never do both in one turn.
The arguments of a tool call must be valid JSON.`

const SOLO = `You are a customer support agent, and you act only as the policy below allows.
Resolve the ticket below on your own. There is no user to talk to: you have the tools of their phone beside your own.
Call a tool in every turn, with arguments that are valid JSON. When the ticket is resolved, call done, and nothing else in that turn.`

/** The files that make up the agent's policy. */
export function policyFiles({ name }: Pick<Domain, 'name'>, { solo, workflow }: Mode): string[] {
  if (name !== 'telecom') return ['policy.md']
  const suffix = solo ? '_solo' : ''
  return [`main_policy${suffix}.md`, workflow ? `tech_support_workflow${suffix}.md` : 'tech_support_manual.md']
}

function tag(name: string, text = ''): string {
  return `<${name}>\n${text}\n</${name}>`
}

export function agentPrompt(domain: Domain, mode: Mode, task: Tau2Task): string {
  const [main, technical] = policyFiles(domain, mode).map((name) => domain.texts[name])
  const policy =
    technical === undefined ? main : `${tag('main_policy', main)}\n${tag('tech_support_policy', technical)}`
  const ticket = mode.solo ? [tag('ticket', task.ticket ?? task.reason)] : []
  return [tag('instructions', mode.solo ? SOLO : WITH_USER), tag('policy', policy), ...ticket].join('\n')
}

export function userPrompt({ name, texts }: Domain, task: Tau2Task): string {
  const guidelines = texts[name === 'telecom' ? 'simulation_guidelines_tools.md' : 'simulation_guidelines.md']
  return `${guidelines}\n\n${tag('scenario', task.scenario)}`
}
