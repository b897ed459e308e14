// Asks cache-age-gate's one question before a prompt meets a cold cache.
import type { EngineInterface, On } from 'claude-code'

import { ask, hasGate } from './binary'
import type { Orders } from './envelope'
import { askInPane, orRefusal } from './question'
import { measureShed, shrink, standDown } from './shed'

const BINARY = 'cache-age-gate'
// Whole characters, since half of one is not valid JSON to the binary.
const PROMPT_START = /^.{0,100}/su

// The prompt that the gate has let pass, while the host is sending it.
let passed: string | undefined

async function ordersFor($: EngineInterface, prompt: string): Promise<Partial<Orders>> {
  let orders = await ask($, BINARY, { event: 'prompt' })
  if (orders.measure_shed) {
    orders = await ask($, BINARY, { event: 'cold', shed_tokens: await measureShed($), prompt: prompt.match(PROMPT_START)?.[0] })
  }
  if (orders.question === undefined) return orders
  const { choice, refusal } = orRefusal(orders.question, await askInPane($, orders.question))
  return refusal === undefined ? ask($, BINARY, { event: 'chosen', choice }) : { refusal }
}

export function registerGate(on: On) {
  // If this fails before the prompt is sent, the host goes on, and cache-age-gate's hook stops the prompt.
  on('prompt.submit', async ($, e, next) => {
    const isTyped = e.origin.kind === 'composer' && e.turnId === undefined
    if (!isTyped || !(await hasGate($))) return next(e)

    const orders = await ordersFor($, e.text)
    if (orders.shrink !== undefined) await shrink($, orders.shrink)
    if (orders.refusal !== undefined) return { drop: orders.refusal }
    passed = orders.pass ? e.text : undefined
    const result = await next(e).finally(() => (passed = undefined))
    if (orders.shrink !== undefined && result.drop !== undefined) await standDown($)
    return result
  })

  // The gate's hook runs all the same, and would read the transcript to judge the prompt a second time.
  on('classic.UserPromptSubmit', (_, e, next) => {
    if (passed === undefined || e.prompt !== passed) return next(e)
    const event = { ...e, octet_passed: true }
    return next(event)
  })
}
