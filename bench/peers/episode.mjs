// The benchmark's episode as a bare fetch loop that stores nothing. It is also promptfoo's provider, since promptfoo's
// own providers do not send a tool's result back to the model.

/** `script` has the endpoint's `url`, the opening `messages`, the `tools`, and each tool's recorded result. */
export async function playEpisode({ url, messages: opening, tools, results }) {
  const messages = [...opening]
  for (;;) {
    const response = await fetch(`${url}/chat/completions`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ model: 'instant', messages, tools }),
    })
    const { message } = (await response.json()).choices[0]
    messages.push(message)
    if (!message.tool_calls) return messages
    for (const call of message.tool_calls) {
      messages.push({ role: 'tool', tool_call_id: call.id, content: results[call.function.name] })
    }
  }
}

export default class Provider {
  constructor({ config }) {
    this.script = config
  }

  id() {
    return 'scripted'
  }

  async callApi() {
    return { output: JSON.stringify(await playEpisode(this.script)) }
  }
}
