// The files that each domain is made from. The command line reads them from a checkout, and the server parses them.

export const DOMAINS = ['retail', 'airline', 'telecom'] as const
export type DomainName = (typeof DOMAINS)[number]

const TASKS = ['tasks.json', 'split_tasks.json']
const SHOP = { required: [...TASKS, 'db.json', 'policy.md', 'simulation_guidelines.md'], optional: [] }

export const DOMAIN_FILES: Record<DomainName, { required: string[]; optional: string[] }> = {
  retail: SHOP,
  airline: SHOP,
  telecom: {
    required: [
      ...TASKS,
      'db.toml',
      'user_db.toml',
      'main_policy.md',
      'tech_support_manual.md',
      'simulation_guidelines_tools.md',
    ],
    optional: ['main_policy_solo.md', 'tech_support_workflow.md', 'tech_support_workflow_solo.md'],
  },
}

/** A file's path under a checkout's `data/tau2`. */
export function checkoutPathOf(domain: DomainName, name: string): string {
  return name.startsWith('simulation_guidelines') ? `user_simulator/${name}` : `domains/${domain}/${name}`
}
