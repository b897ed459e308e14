// The usage limit: passes readings on, asks before a burst of subagents, and says how to go on at the limit.
import type { EngineInterface, On } from 'claude-code'

import { ask, sendEvent } from './binary'

type Question = { text: string; cheaper: string | null }
type Decision = { deny?: string; model?: string }

const BINARY = 'saturation-check'
const GO_ON = 'Go on'
const STOP = 'Stop: start no more of them in this turn'
const DENIAL = 'The user has stopped further subagents in this turn, because their usage limit is near. Do not start others.'
// Subagents of one response start within this time of each other, and wait for one answer together.
const GATHER_MS = 150

let isInteractive = false
let hasLimits = false
// The subagents of this turn, and what the user has said about them.
let count = 0
let decision: Promise<Decision> | undefined

function show($: EngineInterface, text: string | null | undefined) {
  for (const line of text?.split('\n') ?? []) $.ui.log(line)
}

/** Escape and typed text are a stop. */
async function choose($: EngineInterface, { text, cheaper }: Question): Promise<Decision> {
  const useCheaper = `Go on with a cheaper model: ${cheaper}`
  const options = cheaper === null ? [GO_ON, STOP] : [GO_ON, useCheaper, STOP]
  const answer = await $.ui.ask(text, { header: 'Usage limit', options }).catch(String)
  if (answer === GO_ON) return {}
  return answer === useCheaper && cheaper !== null ? { model: cheaper } : { deny: DENIAL }
}

async function decide($: EngineInterface, model: string): Promise<Decision> {
  count += 1
  await new Promise<void>(resolve => $.clock.after(GATHER_MS, resolve))
  if (decision === undefined) {
    const question = await ask<Question | null>($, BINARY, 'step', { event: 'subagents', count, model }).catch(() => null)
    if (question !== null) decision ??= choose($, question)
  }
  return decision ?? {}
}

export function limitsAtStart(isAtTerminal: boolean) {
  isInteractive = isAtTerminal
}

export function limitsAtTurnStart() {
  count = 0
  decision = undefined
}

/** The host shows nothing of what a hook says after a failed turn, so the mod asks again. */
export function limitsAtFailure($: EngineInterface) {
  if (!isInteractive) return
  const event = { hook_event_name: 'StopFailure', error: 'rate_limit' }
  $.clock.after(0, () => void sendEvent($, 'nap-note', event).then(reply => show($, reply.systemMessage), () => undefined))
}

export function registerLimits(on: On) {
  on('session.measure', ($, e, next) => {
    if (e.changed.includes('rateLimits') && e.rateLimits.length > 0) {
      hasLimits = true
      const reading = { event: 'reading', limits: e.rateLimits, is_interactive: isInteractive }
      $.clock.after(0, () => void ask<string | null>($, BINARY, 'step', reading).then(text => show($, text), () => undefined))
    }
    return next(e)
  })

  on('agent.spawn', async ($, e, next) => {
    if (!isInteractive || !hasLimits) return next(e)
    const { deny, model } = await decide($, e.model ?? e.parentModel)
    if (deny !== undefined) return { deny }
    return next(model === undefined ? e : { ...e, model })
  })
}
