// The usage limit: passes readings on, asks before a burst of subagents, and says how to go on at the limit.
import type { AgentSpawnInput, EngineInterface, On } from 'claude-code'

import { ask, sendEvent } from './binary'
import { type Question, askAbovePrompt, withdraw } from './question'

type Choice = 'go_on' | 'cheaper' | 'stop'
type Asked = { question: Question<Choice>; answer: Promise<Choice>; isOpen: boolean }

const BINARY = 'saturation-check'
const DENIAL = 'The user has stopped further subagents in this turn, because their usage limit is near. Do not start others.'
// Subagents of one response start within this time of each other, and wait for one answer together.
const GATHER_MS = 150

let isInteractive = false
let hasLimits = false
// The subagents of this turn, those of them that have not started yet, and what the user was asked about them.
let count = 0
const waiting = new Set<AgentSpawnInput>()
let asked: Asked | undefined

function show($: EngineInterface, text: string | null | undefined) {
  for (const line of text?.split('\n') ?? []) $.ui.log(line)
}

function role(e: AgentSpawnInput): string {
  if (e.fork) return 'fork'
  if (e.resume !== undefined) return 'resumed'
  if (e.workflow !== undefined) return 'workflow'
  return e.isTeammate ? 'teammate' : 'subagent'
}

function describe(e: AgentSpawnInput) {
  return { kind: e.subagentType, provider: e.provider.plugin, model: e.model, parent_model: e.parentModel, role: role(e) }
}

/** What else bears on a subagent's model. */
async function setup($: EngineInterface) {
  return {
    project: await $.session.root(),
    subagent_model: await $.env.get('CLAUDE_CODE_SUBAGENT_MODEL'),
    force_subagent_model: await $.env.get('CLAUDE_CODE_SUBAGENT_MODEL_FORCE'),
    no_small_models: await $.env.get('CLAUDE_CODE_SUBAGENT_NO_SMALL_MODELS'),
    workflow_model: await $.env.get('CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL'),
    fable_model: await $.env.get('ANTHROPIC_DEFAULT_FABLE_MODEL'),
    opus_model: await $.env.get('ANTHROPIC_DEFAULT_OPUS_MODEL'),
    sonnet_model: await $.env.get('ANTHROPIC_DEFAULT_SONNET_MODEL'),
    haiku_model: await $.env.get('ANTHROPIC_DEFAULT_HAIKU_MODEL'),
    available_models: await $.settings.read({ key: 'availableModels' }),
  }
}

async function askIfDue($: EngineInterface) {
  const burst = { event: 'subagents', setup: await setup($), count, waiting: [...waiting].map(describe) }
  const question = await ask<Question<Choice> | null>($, BINARY, 'step', burst)
  if (question === null || asked !== undefined) return
  const answer = askAbovePrompt($, question).then(choice => {
    current.isOpen = false
    return choice ?? 'stop'
  })
  const current: Asked = { question, answer, isOpen: true }
  asked = current
  await $.ui.notify(question.text, { title: 'Octet' })
}

/** An interrupt is a stop. */
async function awaitAnswer($: EngineInterface, current: Asked, signal: AbortSignal): Promise<Choice> {
  signal.addEventListener('abort', () => withdraw(current.question))
  if (signal.aborted) withdraw(current.question)
  // Only a hook that waits for a program is spared the host's time limit, past which its subagent would start.
  while (current.isOpen) {
    const pause = ask($, BINARY, 'step', { event: 'wait' }).catch(() => withdraw(current.question))
    await Promise.race([current.answer, pause])
  }
  return current.answer
}

async function decide($: EngineInterface, e: AgentSpawnInput, signal: AbortSignal): Promise<Choice> {
  count += 1
  waiting.add(e)
  await new Promise<void>(resolve => $.clock.after(GATHER_MS, resolve))
  if (asked === undefined) await askIfDue($).catch(() => undefined)
  waiting.delete(e)
  return asked === undefined ? 'go_on' : awaitAnswer($, asked, signal)
}

export function limitsAtStart(isAtTerminal: boolean) {
  isInteractive = isAtTerminal
}

export function limitsAtTurnStart() {
  if (asked?.isOpen) return
  count = 0
  asked = undefined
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
    const choice = await decide($, e, next.signal)
    if (choice === 'stop') return { deny: DENIAL }
    if (choice === 'go_on') return next(e)
    const model = await ask<string | null>($, BINARY, 'step', { event: 'cheaper', agent: describe(e), setup: await setup($) })
    return next(model === null ? e : { ...e, model })
  })
}
