const NAME = '(?:seed:)?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad|analysis)'

const OPENS = String.raw`[<[◁]${NAME}[>\]▷]|<\|(?:begin_of_thought|start_thinking)\|>|<\|channel\|>analysis`
const CLOSES = String.raw`[<[◁]/${NAME}[>\]▷]|<\|end_(?:of_thought|thinking)\|>|<\|channel\|>final<\|message\|>`
const TAGS = new RegExp(`(${OPENS})|${CLOSES}`, 'gi')

/**
 * A reply without the blocks in which a model thinks aloud. A block that is never closed runs to the end. One that is
 * never opened runs from the start, since some chat templates write the opening tag themselves.
 */
export function withoutReasoning(reply: string): string {
  let visible = ''
  let [depth, position] = [0, 0]
  for (const { 0: tag, 1: opens, index } of reply.matchAll(TAGS)) {
    if (depth === 0) visible = opens ? `${visible}${reply.slice(position, index)}\n` : ''
    depth = opens ? depth + 1 : Math.max(0, depth - 1)
    position = index + tag.length
  }
  return depth > 0 ? visible : visible + reply.slice(position)
}
