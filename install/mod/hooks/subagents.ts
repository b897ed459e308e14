// Holds a burst of subagents while the user answers saturation-check's question about it.
import type { AgentSpawnInput, EngineInterface, On } from 'claude-code'

import { ask } from './binary'
import type { Answer, Question } from './envelope'
import { areLimitsWatched } from './limits'
import { askAbovePrompt, orRefusal, withdraw } from './question'

type Asked = { question: Question; answer: Promise<Answer>; isOpen: boolean }

const BINARY = 'saturation-check'
// Subagents of one response start within this time of each other, and wait for one answer together.
const GATHER_MS = 150

// The subagents of this turn, those of them that have not started yet, and what the user was asked about them.
let count = 0
const waiting = new Set<AgentSpawnInput>()
let asked: Asked | undefined

function role(e: AgentSpawnInput): string {
  if (e.fork) return 'fork'
  if (e.resume !== undefined) return 'resumed'
  if (e.workflow !== undefined) return 'workflow'
  return e.isTeammate ? 'teammate' : 'subagent'
}

/** All that bears on a subagent's model. crates/host/src/claude/subagents.rs reads it. */
async function describe($: EngineInterface, e: AgentSpawnInput) {
  return {
    kind: e.subagentType,
    provider: e.provider.plugin,
    model: e.model,
    parent_model: e.parentModel,
    role: role(e),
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
  const agents = await Promise.all([...waiting].map(e => describe($, e)))
  const { question } = await ask($, BINARY, { event: 'subagents', count, waiting: agents })
  if (question === undefined || asked !== undefined) return
  const answer = askAbovePrompt($, question).then(given => {
    current.isOpen = false
    return orRefusal(question, given)
  })
  const current: Asked = { question, answer, isOpen: true }
  asked = current
  await $.ui.notify(question.text, { title: 'Octet' })
}

/** An interrupt withdraws the question. */
async function awaitAnswer($: EngineInterface, current: Asked, signal: AbortSignal): Promise<Answer> {
  signal.addEventListener('abort', () => withdraw(current.question))
  if (signal.aborted) withdraw(current.question)
  // Only a hook that waits for a program is spared the host's time limit, past which its subagent would start.
  while (current.isOpen) {
    const pause = ask($, BINARY, { event: 'wait' }).catch(() => withdraw(current.question))
    await Promise.race([current.answer, pause])
  }
  return current.answer
}

/** What the user has answered in this turn, if they were asked. */
async function answerFor($: EngineInterface, e: AgentSpawnInput, signal: AbortSignal): Promise<Answer | undefined> {
  count += 1
  waiting.add(e)
  await new Promise<void>(resolve => $.clock.after(GATHER_MS, resolve))
  if (asked === undefined) await askIfDue($).catch(() => undefined)
  waiting.delete(e)
  return asked && awaitAnswer($, asked, signal)
}

export function subagentsAtTurnStart() {
  if (asked?.isOpen) return
  count = 0
  asked = undefined
}

export function registerSubagents(on: On) {
  on('agent.spawn', async ($, e, next) => {
    const answer = areLimitsWatched() ? await answerFor($, e, next.signal) : undefined
    if (answer === undefined) return next(e)
    if (answer.refusal !== undefined) return { deny: answer.refusal }
    const { model } = await ask($, BINARY, { event: 'chosen', choice: answer.choice, agent: await describe($, e) })
    return next(model === undefined ? e : { ...e, model })
  })
}
