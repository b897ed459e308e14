// Sends a request of one token whenever cache-age-gate says so, which renews the cache.
import type { EngineInterface, On } from 'claude-code'

import { FLUSH_MS, ask, hasGate, show } from './binary'
import type { News, Orders } from './envelope'
import { type Follower, TICK_MS, inOrder, isResting, takeWake } from './follow'

// A tick that comes this late shows that the machine has slept.
const SLEEP_MS = 60_000

const gate: Follower = {}
let isInteractive = false
let isInTurn = false
let modelOfLastTurn: string | undefined
let runningTools = 0
let lastTick: number | undefined

async function exchange($: EngineInterface, news: News): Promise<Orders | undefined> {
  if (!isInteractive || !(await hasGate($))) return undefined
  const { rateLimits, promptCache } = await $.session.usage()
  const percents = rateLimits.map(limit => limit.percentUsed)
  const orders = await ask($, 'cache-age-gate', {
    event: 'warm',
    news,
    is_just_resumed: promptCache === undefined,
    has_switched_model: modelOfLastTurn !== undefined && modelOfLastTurn !== (await $.session.model()),
    is_in_turn: isInTurn,
    is_working: isInTurn && runningTools === 0,
    limit_percent: percents.length > 0 ? Math.max(...percents) : null,
  })
  if (orders.send) $.clock.after(0, () => void send($))
  return orders
}

export function wishWarm($: EngineInterface, words: string) {
  return inOrder($, gate, () => exchange($, { kind: 'wish', words }))
}

async function tell($: EngineInterface, news: News) {
  show($, await inOrder($, gate, () => exchange($, news)))
}

async function tellOfChange($: EngineInterface) {
  if (!(await isResting($, gate))) await tell($, { kind: 'none' })
}

/** It has the conversation's own prefix, and leaves no row in it. */
function renew($: EngineInterface) {
  return $.model.complete({ from: {}, prompt: '.', maxTokens: 1 }).catch(() => undefined)
}

async function send($: EngineInterface) {
  const reply = await renew($)
  // One token may be thinking, which makes an empty reply. The cache has been read all the same.
  const hasReply = reply !== undefined && (reply.isAnswered || reply.reason === 'empty-reply')
  await tell($, { kind: 'answered', cache_read: hasReply ? reply.usage.cache_read_input_tokens : null })
}

async function tick($: EngineInterface) {
  const now = await $.clock.now()
  const hasSlept = now - (lastTick ?? now) > SLEEP_MS
  lastTick = now
  if (takeWake(gate, hasSlept ? Infinity : now)) await tell($, { kind: hasSlept ? 'slept' : 'none' })
}

export function warmAtStart($: EngineInterface, isAtTerminal: boolean) {
  isInteractive = isAtTerminal
  if (isInteractive) $.clock.every(TICK_MS, () => void tick($))
}

export async function warmAtTurnStart($: EngineInterface) {
  isInTurn = true
  modelOfLastTurn = await $.session.model()
  $.clock.after(0, () => void tellOfChange($))
}

export function countTool(change: 1 | -1) {
  runningTools += change
}

export async function warmAtTurnEnd($: EngineInterface) {
  isInTurn = false
  // The user has agreed to this one request in `usage-checkup benchmark --levers`.
  if ((await $.env.get('OCTET_BENCHMARK_KEEP_WARM')) === '1') await renew($)
  $.clock.after(FLUSH_MS, () => void tellOfChange($))
}

export function registerWarm(on: On) {
  on('classic.PostModelSwitch', ($, e, next) => {
    $.clock.after(FLUSH_MS, () => void tellOfChange($))
    return next(e)
  })

  on('command.run', { command: 'oct-warm' }, async ($, e) => {
    const orders = await wishWarm($, e.args)
    return { text: orders?.say ?? 'A cache is kept warm only in a terminal session.', isTextDisplayOnly: true }
  })
}
