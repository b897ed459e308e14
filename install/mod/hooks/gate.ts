// Asks cache-age-gate's one question before a prompt meets a cold cache.
import type { EngineInterface, On } from 'claude-code'

import { ask, hasGate } from './binary'
import { askInPane } from './question'
import { type Job, beforeNextRequest, forecast, standDown, whenIdle } from './shed'

type Choice = 'send' | 'shed' | 'clean' | 'cancel'
type Question = { text: string; choices: [Choice, string][]; can_compact_first: boolean }

// Whole characters, since half of one is not valid JSON to the binary.
const PROMPT_START = /^.{0,100}/su

function tell<Answer>($: EngineInterface, event: object): Promise<Answer> {
  return ask($, 'cache-age-gate', 'step', event)
}

/** Escape is a cancel. */
async function choose($: EngineInterface, { text, choices }: Question): Promise<Choice> {
  const question = { text, choices: choices.map(([choice, label]) => ({ choice, label })) }
  return (await askInPane($, question)) ?? 'cancel'
}

export function registerGate(on: On) {
  // If this fails before the prompt is sent, the host goes on, and cache-age-gate's hook stops the prompt.
  on('prompt.submit', async ($, e, next) => {
    const isTyped = e.origin.kind === 'composer' && e.turnId === undefined
    if (!isTyped || !(await hasGate($)) || !(await tell<boolean>($, { event: 'prompt' }))) return next(e)

    const shedTokens = await forecast($).then(({ tokens }) => tokens, () => 0)
    const question = await tell<Question>($, { event: 'cold', shed_tokens: shedTokens, prompt: e.text.match(PROMPT_START)?.[0] })
    const choice = await choose($, question)
    if (choice === 'cancel') return { drop: 'Not sent.' }
    const job = await tell<Job>($, { event: 'chosen', choice })
    if (choice === 'send') return next(e)
    if (!question.can_compact_first) {
      whenIdle($, job)
      return { drop: 'Octet makes the context smaller first. Then press Enter to send.' }
    }
    await beforeNextRequest($, job)
    const result = await next(e)
    if (result.drop !== undefined) await standDown($)
    return result
  })
}
