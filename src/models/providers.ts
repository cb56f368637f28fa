import type { ProtocolName } from './wire/routes.ts'

interface Provider {
  baseUrl: string
  /** Default: chat completions. */
  protocol?: ProtocolName
  /** The environment variable that usually holds its key. Servers that the user runs have none. */
  keyVariable?: string
}

const PROVIDERS = new Map<string, Provider>([
  ['openai', { baseUrl: 'https://api.openai.com/v1', keyVariable: 'OPENAI_API_KEY', protocol: 'responses' }],
  ['openrouter', { baseUrl: 'https://openrouter.ai/api/v1', keyVariable: 'OPENROUTER_API_KEY' }],
  ['deepseek', { baseUrl: 'https://api.deepseek.com', keyVariable: 'DEEPSEEK_API_KEY' }],
  ['anthropic', { baseUrl: 'https://api.anthropic.com/v1', keyVariable: 'ANTHROPIC_API_KEY', protocol: 'messages' }],
  ['gemini', { baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai', keyVariable: 'GEMINI_API_KEY' }],
  ['groq', { baseUrl: 'https://api.groq.com/openai/v1', keyVariable: 'GROQ_API_KEY' }],
  ['mistral', { baseUrl: 'https://api.mistral.ai/v1', keyVariable: 'MISTRAL_API_KEY' }],
  ['zai', { baseUrl: 'https://api.z.ai/api/paas/v4', keyVariable: 'ZAI_API_KEY' }],
  ['xai', { baseUrl: 'https://api.x.ai/v1', keyVariable: 'XAI_API_KEY' }],
  ['ollama', { baseUrl: 'http://localhost:11434/v1' }],
  ['llamacpp', { baseUrl: 'http://localhost:8080/v1' }],
  ['vllm', { baseUrl: 'http://localhost:8000/v1' }],
  ['lmstudio', { baseUrl: 'http://localhost:1234/v1' }],
])

const HOSTED = new Map([...PROVIDERS.values()].map((provider) => [new URL(provider.baseUrl).origin, provider]))

export const PROVIDER_NAMES: string[] = [...PROVIDERS.keys()]

export const KEY_VARIABLES: string[] = [...PROVIDERS.values()].flatMap(({ keyVariable }) => keyVariable ?? [])

/** The hosted provider that a URL belongs to. */
export function providerAt(url: string): Provider | undefined {
  return HOSTED.get(/^https:\/\/[^/?#]+/i.exec(url)?.[0].toLowerCase() ?? '')
}

/** What an id of the form `provider/model` stands for, if it starts with a provider's name. */
export function providerOf(id: string): (Provider & { model: string; local: boolean }) | undefined {
  const [name = '', ...rest] = id.split('/')
  const provider = PROVIDERS.get(name)
  const model = rest.join('/')
  if (!provider || !model) return undefined
  // Ollama hands a model tagged "cloud" on to its own servers, so the prompt does leave the machine.
  const forwarded = name === 'ollama' && /[:-]cloud$/.test(model)
  return { ...provider, model, local: !provider.keyVariable && !forwarded }
}
