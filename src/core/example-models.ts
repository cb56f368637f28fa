/** The hosted models that examples name. Providers retire models, so a test holds the docs to this list. */
export const EXAMPLE_MODELS = {
  small: 'openai/gpt-6-luna',
  medium: 'openai/gpt-5.4-mini',
  large: 'openai/gpt-6-sol',
  claude: 'anthropic/claude-sonnet-5-5',
  throughGateway: 'openrouter/deepseek/deepseek-v4-flash',
}
