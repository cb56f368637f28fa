import fc from 'fast-check'
import { expect, test } from 'vitest'
import { createLoadingCache } from '../../../src/core/cache.ts'
import { PRESET_WEIGHTS } from '../../../src/core/preferences.ts'
import { featuresOf, viewOf } from '../../../src/routing/router/features.ts'
import { forecast, readPolicy, sigmoid } from '../../../src/routing/router/policy.ts'
import { rankByUtility, scoreCandidates } from '../../../src/routing/router/ranking.ts'
import { FeatureCounter, vectorize } from '../../../src/routing/router/vocabulary.ts'
import { gainOverMix, randomMix } from '../../../src/scoring/frontier.ts'
import { grpoGradient, softmaxOfUtility } from '../../../src/training/grpo.ts'
import { EMPTY_TABLE, samplingRate, sizeWithShard } from '../../../src/training/recorded/table.ts'

// workerd has this, and Node 20 does not.
Uint8Array.fromBase64 ??= (text) => Uint8Array.from(Buffer.from(text, 'base64'))

const priced = (id, rate, more = {}) => ({ id, price: rate === null ? null : { input: rate, output: rate }, ...more })
const choose = (candidates, weights) =>
  rankByUtility(scoreCandidates(candidates, 10_000), { outcome: 1, cost: 0, latency: 0, ...weights })[0].id
const tiers = [priced('small', 0.4), priced('medium', 2), priced('large', 10)]

test('untrained, the presets go by price', () => {
  const chosen = Object.values(PRESET_WEIGHTS).map((weights) => choose(tiers, weights))
  expect(chosen).toEqual(['large', 'medium', 'small', 'small'])
})

test('results outweigh the guess by price', () => {
  const results = (passed) => ({ results: { passed, graded: 12 } })
  expect(choose([priced('small', 1, results(11)), priced('large', 10, results(7))], {})).toBe('small')
})

test('an unknown price never passes for a low one', () => {
  expect(choose([priced('unpriced', null), ...tiers], PRESET_WEIGHTS.cheapest)).toBe('small')
})

test('measured latency and a favoured model tilt the choice', () => {
  const timed = (latencyMs) => ({ recent: { calls: 5, latencyMs, outputTokens: null } })
  expect(choose([priced('small', 1, timed(900)), priced('large', 10, timed(200))], PRESET_WEIGHTS.fastest)).toBe(
    'large',
  )
  expect(choose(tiers, { tools: { small: 0.5 } })).toBe('small')
})

test.each([undefined, 2000])(
  'a dear model that was asked for short answers is not the cheapest (others: %s)',
  (other) => {
    const wrote = (outputTokens) => ({ recent: outputTokens && { calls: 50, latencyMs: 100, outputTokens } })
    const options = scoreCandidates([priced('large', 10, wrote(3)), priced('small', 1, wrote(other))], 10)
    expect(rankByUtility(options, PRESET_WEIGHTS.cheapest)[0].id).toBe('small')
  },
)

test('at like prices, the model that writes less is the cheaper', () => {
  const wrote = (outputTokens) => ({ recent: { calls: 50, latencyMs: 100, outputTokens } })
  const options = scoreCandidates([priced('wordy', 1, wrote(900)), priced('terse', 2, wrote(100))], 10)
  expect(rankByUtility(options, PRESET_WEIGHTS.cheapest)[0].id).toBe('terse')
})

test('a policy is loaded once for all the decisions that want it together, and only the latest are kept', async () => {
  const kept = createLoadingCache(1)
  const loads: string[] = []
  const want = (key) => kept(key, async () => loads.push(key))
  expect(await Promise.all(['a', 'a', 'a'].map(want))).toEqual([1, 1, 1])
  await want('b')
  await want('a')
  expect(loads).toEqual(['a', 'b', 'a'])
})

test('a warm cache can make the dearer model the cheaper', () => {
  const warm = (cachedTokens) => ({ id: 'warm', price: { input: 2, output: 2, cachedInput: 0.2 }, cachedTokens })
  expect(choose([warm(0), priced('cold', 1)], PRESET_WEIGHTS.cheapest)).toBe('cold')
  expect(choose([warm(9500), priced('cold', 1)], PRESET_WEIGHTS.cheapest)).toBe('warm')
})

test('more weight on cost never picks a dearer option, and only ratios matter', () => {
  const unit = fc.integer({ min: 0, max: 64 }).map((value) => value / 64)
  const option = fc.record({ quality: unit, costShare: unit, latencyShare: unit, turnShare: fc.constant(1) })
  fc.assert(
    fc.property(fc.array(option, { minLength: 1 }), unit, unit, (options, first, second) => {
      const pick = (cost, scale = 1) =>
        rankByUtility(options, { outcome: scale * (1 - cost), cost: scale * cost, latency: 0 })[0]
      expect(pick(Math.max(first, second)).costShare).toBeLessThanOrEqual(pick(Math.min(first, second)).costShare)
      expect(pick(first, 0.25)).toBe(pick(first))
    }),
  )
})

test("GRPO's gradient is the derivative of the advantage times the log-probability, until it is clipped", () => {
  const weights = { outcome: 0.8, cost: 0.2, latency: 0 }
  const optionsAt = (logOdds) =>
    logOdds.map((value, index) => ({ quality: sigmoid(value), costShare: index / 2, latencyShare: 0, turnShare: 1 }))
  const at = [0.3, -0.5, 1.2]
  const objective = (logOdds) => 1.5 * Math.log(softmaxOfUtility(optionsAt(logOdds), weights)[1])
  const numeric = at.map((value, index) => (objective(at.with(index, value + 1e-6)) - objective(at)) / 1e-6)
  const gradientOf = (draw) => grpoGradient(optionsAt(at), weights, [{ chosen: 1, advantage: 1.5, ...draw }])
  expect(gradientOf({})).toEqual(numeric.map((gradient) => expect.closeTo(gradient, 4)))
  expect(gradientOf({ oldProbability: 0.01 })).toEqual([0, 0, 0])
})

test('the gain is the mean lead over the hull of the single models', () => {
  const singles = [
    { cost: 0, score: 0.5 },
    { cost: 5, score: 0.55 },
    { cost: 10, score: 0.9 },
    { cost: 20, score: 0.8 },
  ]
  expect(randomMix(singles)).toEqual([singles[0], singles[2]])
  expect(gainOverMix([{ cost: 5, score: 0.9 }], singles)).toBeCloseTo(0.1, 2)
  expect(gainOverMix([{ cost: 5, score: 0.7 }], singles)).toBeCloseTo(0, 9)
})

test('a stored policy of format 1 still reads a conversation as it did', () => {
  const call = { id: 'a', type: 'function', function: { name: 'find', arguments: '{}' } }
  const messages = [
    { role: 'system', content: 'Help.' },
    { role: 'user', content: 'Perché 42?' },
    { role: 'assistant', content: null, tool_calls: [call] },
    { role: 'tool', content: 'ok' },
  ]
  const view = viewOf({ messages })
  expect([...featuresOf(view)].join(' ')).toMatchInlineSnapshot(
    `"464552 779466 80175 30963 551822 399028 740275 222758 205455 35082 959646 215707 338804 994059 731378 486535 148627 964869 793141 865396 1045811 579234"`,
  )

  const base64 = (numbers) => Buffer.from(numbers.buffer).toString('base64')
  const blob = {
    format: 1,
    steps: 1,
    models: [{ id: 'a', price: null, bias: 0.5, cost: 100, latencyMs: null }],
    features: base64(Uint32Array.of([...featuresOf(view)][0])),
    emphasis: base64(Float32Array.of(2)),
    weights: base64(Float32Array.of(1, Math.LN2)),
  }
  const policy = readPolicy(JSON.stringify(blob))
  const [option] = scoreCandidates([priced('a', null)], 1, forecast(policy, vectorize(policy.vocabulary, view)))
  expect(option).toMatchObject({ quality: expect.closeTo(sigmoid(1.5)), cost: expect.closeTo(200) })
})

test('a table is thinned by what its inputs take in memory, whatever the length of its text', () => {
  function fitOf(prompt: string, rows: number) {
    const view = viewOf({ messages: [{ role: 'user', content: prompt }] })
    const row = { fingerprints: [1], view, inputTokens: 1, outcomes: [{ model: 0, passed: true }] }
    const share = samplingRate(sizeWithShard(EMPTY_TABLE, Array(rows).fill(row)))
    const count = new FeatureCounter()
    count.add(view)
    return { share, bytes: share * rows * vectorize(count.toVocabulary(Infinity), view).indices.byteLength }
  }
  const prose = Array.from({ length: 400 }, (_, index) => `lemma ${index}`).join(' ')
  const chinese = Array.from(prose, (_, index) => String.fromCharCode(0x4e00 + index)).join('')
  expect(fitOf(prose, 4000).share).toBe(1)
  expect(fitOf(chinese, 4000).bytes).toBeCloseTo(32_000_000)
})
