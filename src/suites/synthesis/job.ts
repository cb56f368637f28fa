import type { JobStep } from '../../models/job.ts'

export const synthesisStep: JobStep<unknown, unknown> = () => {
  throw new Error('Not built yet.')
}
