import type { CallErrors } from '../tool-calls/error-messages.ts'

type Translation = [english: RegExp, italian: string]

/** The validator's errors for the keywords that the travel tools use. */
const SCHEMA_VIOLATIONS: Translation[] = [
  [/^Instance does not have required property (".*")\.$/, "Manca l'argomento $1."],
  [/^Instance type (".*?") is invalid\. Expected (".*")\.$/, 'Il tipo è $1, ma deve essere $2.'],
  [/^(\S+) is less than (\S+)\.$/, '$1 è inferiore al minimo, $2.'],
  [/^(\S+) is greater than (\S+)\.$/, '$1 è superiore al massimo, $2.'],
]

const REJECTIONS: Translation[] = [[/^There is no tool named (".*)\.$/, 'Lo strumento $1 non esiste.']]

function translate(english: string, translations: Translation[]): string | undefined {
  const translation = translations.find(([pattern]) => pattern.test(english))
  return translation && english.replace(...translation)
}

export const ITALIAN: CallErrors = {
  unknownTool: (name, known) => `Lo strumento ${name} non esiste. Gli strumenti sono ${known}.`,
  tooLong: (maxLength) => `Gli argomenti superano i ${maxLength} caratteri.`,
  notJson: 'Gli argomenti non sono JSON valido.',
  notObject: (value) => `Gli argomenti devono essere un oggetto JSON, non ${value}.`,
  tooDeep: (maxDepth) => `Gli argomenti hanno più di ${maxDepth} livelli di annidamento.`,
  brokenName: 'Il nome di un argomento contiene un carattere Unicode incompleto.',
  schemaViolation: ({ error }) => translate(error, SCHEMA_VIOLATIONS) ?? 'Il valore non rispetta lo schema.',
  usage: (signature) => `Uso corretto: ${signature}.`,
  rejected: (problem) =>
    translate(problem, REJECTIONS) ??
    'La chiamata non è valida. Servono il nome di uno strumento e, come argomenti, un oggetto JSON valido e completo.',
}
