import { expect, test } from 'vitest'
import { createRedactor } from '../../reports/redaction.ts'
import { EMPTY_TRANSCRIPT } from '../../src/store/episodes.ts'

const redact = createRedactor('full', [])

test.each([
  ['Rate limit reached for gpt-5 in organization %s on tokens per min', 'org-Zx81kQp2LmN4vB7tYw03RsDe'],
  ['Rate limit reached for model `llama` in organization `%s` service tier', 'org_01hq2x7k9fe3vtb5n8m4c6d0ja'],
  ['Too large for %s.', 'org-acme'],
  ['Project `%s` does not have access to model `o3`', 'proj_9fKq2LmX'],
  ['This would exceed the rate limit for your organization (%s) of 30,000', '3f2b8c1e-5a6d-4e7f-8a9b-0c1d2e3f4a5b'],
  ["Quota exceeded for consumer 'project_number:%s'.", '471108154711'],
  ['The API has not been used in project %s before', 'acme-prod-417'],
  ['Publisher model projects/%s/locations/us-central1 was not found', 'acme-prod'],
  ['User: %s is not authorized', 'arn:aws:iam::471108154711:user/ann'],
  ['{"error":"No credit","user_id":"%s"}', 'annlee'],
  [String.raw`answered 402: "{\"team\": \"%s\"}"`, 'Acme Research'],
  [String.raw`answered 402: "Refused.\n%s has no credit"`, 'user_2aB9xQ7'],
  ['Budget has been exceeded for team_id=%s', 'research'],
  ['Your account org-12ab<%s> is suspended', 'ak-f3k9x2m7q1'],
  ['The model `ft:gpt-4o:%s:support:9a` does not exist', 'acme'],
  ['The account of %s is past due.', 'ann.lee+llm@acme.co.uk'],
])('an error loses the account in: %s', (message, id) => {
  expect(redact.text(message.replace('%s', id))).toBe(
    message.replace('%s', '[account]').replace('org-12ab', '[account]'),
  )
})

test.each([
  '"team/small" is rate-limited (HTTP 429: Limit 30000, Requested 41000). Try again later.',
  '"user-sim" has no credit left. Add credit to the provider\'s account.',
  'the argument "user_id" is required, and "org_id" must be a string',
  'A user message must follow the system message of this project.',
])('an error keeps its other words: %s', (message) => {
  expect(redact.text(message)).toBe(message)
})

test("a transcript keeps the task's own users and addresses", () => {
  const record = '{"user_id": "sara_doe_496", "email": "sara@example.com"}'
  const transcript = { ...EMPTY_TRANSCRIPT, messages: [{ role: 'tool' as const, tool_call_id: 'a', content: record }] }
  expect(redact.transcript(transcript)).toEqual(transcript)
})
