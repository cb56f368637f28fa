import type { JobStep } from '../../models/job.ts'

export const trainingStep: JobStep<unknown, unknown> = () => {
  throw new Error('Not built yet.')
}
