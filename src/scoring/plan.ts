import { z } from 'zod'
import { constraintsSchema, preferencesSchema } from './preferences.ts'

const id = z.string().min(1).max(200)

/** The settings that all episodes of an evaluation share, and that never change. */
export const settingsSchema = z.strictObject({
  variants: z.int().min(1).max(100_000).optional().describe('Run this many seeded draws of each task.'),
  seed: z.int().min(0).max(0xffffffff).default(0).describe('Chooses the draws.'),
  maxTurns: z.int().min(1).max(1000).optional().describe("Default: the suite's."),
  maxOutputTokens: z.int().min(1).max(1_000_000).optional().describe("Default: the model's, or else 8,192."),
  concurrency: z.int().min(1).max(1000).default(16).describe('Episodes at a time.'),
  judge: id.optional().describe('The model that judges, where the suite asks for one.'),
  user: id.optional().describe('The model that plays the user, where the suite has one.'),
  tools: z.array(id).max(64).optional().describe('The ids of tools to give to every model.'),
  preferences: preferencesSchema.optional(),
  constraints: constraintsSchema.optional(),
})
export type Settings = z.infer<typeof settingsSchema>
