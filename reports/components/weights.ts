// Shared by the page and its script.

export const AXES = ['outcome', 'cost', 'latency'] as const
export type ByAxis = Record<(typeof AXES)[number], number>
