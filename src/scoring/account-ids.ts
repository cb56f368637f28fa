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
