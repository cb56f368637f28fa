import type { OutputUnit } from '@cfworker/json-schema'

/** What a model is told about a tool call that cannot run. Each suite has these in its own language. */
export interface CallErrors {
  unknownTool(quotedName: string, known: string): string
  tooLong(maxLength: number): string
  notJson: string
  notObject(quotedValue: string): string
  tooDeep(maxDepth: number): string
  brokenName: string
  /** One error from the JSON Schema validator. */
  schemaViolation(violation: OutputUnit): string
  usage(signature: string): string
  /** A call that was rejected before it reached the suite. `problem` is in English, and may be a provider's own words. */
  rejected(problem: string): string
}

export const ENGLISH: CallErrors = {
  unknownTool: (name, known) => `There is no tool ${name}. The tools are ${known}.`,
  tooLong: (maxLength) => `The arguments are over ${maxLength} characters long.`,
  notJson: 'The arguments are not valid JSON.',
  notObject: (value) => `The arguments must be a JSON object, not ${value}.`,
  tooDeep: (maxDepth) => `The arguments are nested over ${maxDepth} deep.`,
  brokenName: "An argument's name holds half of a Unicode character.",
  schemaViolation: ({ error }) =>
    error
      .replace(/^Instance does not have required property/, 'Missing')
      .replace(/^Instance type (".*?") is invalid\. Expected/, 'Got $1, expected')
      .replace(/^Instance does not match (any of )?(?=["[\d])/, (_, many) => (many ? 'Must be one of ' : 'Must be '))
      .replace(/^Property (".*") does not match additional properties schema/, 'Unknown argument $1'),
  usage: (signature) => `Call it as ${signature}.`,
  rejected: (problem) => problem,
}
