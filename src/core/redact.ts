// Removes secrets and account ids from text that another server wrote.

/** Anything shorter would be found in ordinary text. Any stretch of a key this long is taken for the key. */
export const MIN_SECRET_LENGTH = 8
const SECRET_PARAMETER = /key|token|secret|auth|code|sig/i
/** A part of a URL that may be a key: long, and more than lower-case words. */
const KEY_LIKE = /^(?=.*[\dA-Z]).{16}/

/** What Rostrum sends to a server, and that server may quote back. */
export interface Secrets {
  apiKey?: string | undefined
  /** Many services take their key in the path or the query. */
  url?: string | undefined
  /** The values of a model's private params. */
  params?: readonly string[]
}

function keysIn(url: string): string[] {
  const { pathname, searchParams } = new URL(url)
  const inQuery = [...searchParams].filter(([name, value]) => SECRET_PARAMETER.test(name) || KEY_LIKE.test(value))
  return [...pathname.split('/').filter((part) => KEY_LIKE.test(part)), ...inQuery.map(([, value]) => value)]
}

/** Providers quote a key that they refuse, whole or with its middle starred out. */
function redactKeyFragments(text: string, key: string | undefined): string {
  if (!key) return text
  const whole = key.length < 4 ? text : text.replaceAll(key, '[key]')
  return whole.replace(/[\w*.+/=%-]{8,}/g, (word) => {
    for (let start = 0; start + MIN_SECRET_LENGTH <= word.length; start++) {
      if (key.includes(word.slice(start, start + MIN_SECRET_LENGTH))) return '[key]'
    }
    return word.includes('***') ? '[key]' : word
  })
}

/** For an error's text, where redacting too much costs little. */
export function redactSecrets(text: string, { apiKey, url, params = [] }: Secrets): string {
  const longestFirst = [...params].sort((a, b) => b.length - a.length)
  const withoutParams = longestFirst.reduce((rest, value) => rest.replaceAll(value, '[param]'), text)
  return [apiKey, ...(url ? keysIn(url) : [])].reduce<string>(redactKeyFragments, withoutParams)
}

/** For a result, which must otherwise stay as it is: only the whole key is replaced. */
export function redactKey(text: string, { apiKey }: Secrets): string {
  return apiKey && apiKey.length >= MIN_SECRET_LENGTH ? text.replaceAll(apiKey, '[key]') : text
}

// Providers name the account in their errors: its organization, project, team or user, by id, name or e-mail address.

const REDACTED = '[account]'

/** The start of a word, which in JSON text may follow an escape such as `\n`. */
const WORD_START = String.raw`(?:(?<![A-Za-z\d])|(?<=\\[nrt]))`
const OWNER = '(?:org|organi[sz]ation|project|team|user|account|workspace|tenant|subscription|customer)'
const OWNER_FIELD = `${OWNER}[ _-]?(?:id|name|number)`
/** Raw JSON is often quoted inside a message, with its quotation marks escaped. */
const QUOTE = String.raw`\\?["'\x60]`
const UNQUOTED = String.raw`[^\s"'\x60\\,;()<>[\]{}]`

/** OpenAI's and Groq's ids. They are distinctive enough to look for in any text. */
const DISTINCTIVE_IDS = new RegExp(`${WORD_START}(?:org|proj)[-_](?=[a-z]{0,100}[A-Z\\d])[A-Za-z\\d]{12,}`, 'g')

/** Each match is redacted whole. They would also match a task's own data, so they are for error messages alone. */
const ACCOUNT_PATTERNS = [
  // name@example.com
  /[\p{L}\p{N}._%+-]{1,64}(?:@|%40)[\p{L}\p{N}-]{1,63}(?:\.[\p{L}\p{N}-]{1,63}){1,8}/gu,
  // Amazon's resource names, and the bare UUIDs by which Anthropic, xAI and Azure name an account
  new RegExp(`\\barn:${UNQUOTED}+`, 'g'),
  /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi,
  // org-acme, proj_Ab12
  new RegExp(`${WORD_START}(?:org|proj|acct|wrkspc)[-_](?!(?:id|name|number)\\b)[\\w-]{3,}`, 'g'),
  // user_2aB9xQ, but not user_message
  new RegExp(`${WORD_START}(?:${OWNER}|ak|cus)[-_](?=[\\w-]{0,100}[A-Z\\d])[\\w-]{4,}`, 'g'),
  // projects/acme/locations/…, and the organization in the name of a fine-tuned model
  new RegExp(`(?<=\\b${OWNER}s/)[\\w.-]*\\w`, 'gi'),
  /(?<=\bft:[\w.-]{1,100}:)[\w.-]+/g,
  // "user_id": "ann", project 'acme'
  new RegExp(
    `(?<=\\b(?:${OWNER_FIELD}|${OWNER})(?:(?:${QUOTE})? ?[:=] ?| )${QUOTE})[^"'\\x60\\\\\\n]{1,200}(?=${QUOTE})`,
    'gi',
  ),
  // project_number:4711, team acme-7
  new RegExp(`(?<=\\b(?:${OWNER_FIELD}|${OWNER})(?:(?:${QUOTE})? ?[:=] ?| [(#]?))(?=[\\w-]{0,100}\\d)[\\w-]{4,}`, 'gi'),
  // team_id=acme
  new RegExp(`(?<=\\b(?:${OWNER_FIELD}|${OWNER})=)[\\w-]+`, 'gi'),
]

/** For an error's or a warning's text. */
export function redactAccounts(text: string): string {
  return ACCOUNT_PATTERNS.reduce((rest, pattern) => rest.replace(pattern, REDACTED), text)
}

/** For a conversation, where a tool or a model may have repeated a provider's error among the task's own data. */
export function redactDistinctiveIds(text: string): string {
  return text.replace(DISTINCTIVE_IDS, REDACTED)
}
